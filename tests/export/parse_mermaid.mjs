// Reads a JSON list of charts, and prints for each its parse error or null.
import { readFileSync } from "node:fs";
import { JSDOM } from "jsdom";

globalThis.window = new JSDOM("").window;
globalThis.document = window.document;
const { default: mermaid } = await import("mermaid");

const faults = [];
for (const chart of JSON.parse(readFileSync(0, "utf8"))) {
  faults.push(await mermaid.parse(chart).then(() => null, String));
}
console.log(JSON.stringify(faults));
