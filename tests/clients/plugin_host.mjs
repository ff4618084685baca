// Stands in for pi or opencode 2: loads our plugin, and calls its handlers as the lines on stdin say.
import { EventEmitter, on } from "node:events";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const say = (line) => console.log(JSON.stringify(line));
const handlers = {};
const register = (name, handler) => void (handlers[name] = handler);
const { default: plugin } = await import(pathToFileURL(process.argv[2]));
const turn = new AbortController();
const sessionManager = { getSessionId: () => "root", getSessionFile: () => undefined };
const context = { cwd: process.cwd(), sessionManager, signal: turn.signal, hasUI: true, isIdle: () => true };

if (plugin.setup) {
  const events = new EventEmitter();
  register("event", (event) => void events.emit("event", event));
  async function* subscribe() {
    for await (const [event] of on(events, "event")) yield event;
  }
  const get = async ({ sessionID }) => ({ parentID: sessionID === "child" ? "root" : undefined });
  const [synthetic, prompt] = [async ({ text }) => say({ told: text }), async ({ text }) => say({ prompted: text })];
  const session = { hook: register, get, synthetic, prompt };
  await plugin.setup({ location: { directory: process.cwd() }, session, tool: { hook: register }, event: { subscribe } });
} else {
  register("escape", () => turn.abort());
  const [sendMessage, sendUserMessage] = [({ content }) => say({ told: content }), (text) => say({ prompted: text })];
  plugin({ on: register, sendMessage, sendUserMessage });
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, name, input } = JSON.parse(line);
  Promise.resolve(handlers[name](input, context)).then(
    (output) => say({ id, input, output }),
    (error) => say({ id, error: error.message }),
  );
}
