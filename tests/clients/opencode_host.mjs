// Stands in for opencode 1: loads a plugin, and calls its hooks as the lines on stdin say.
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const say = (line) => console.log(JSON.stringify(line));
const prompt = async ({ path, body }) => {
  say({ prompted: path.id, body });
  return body.agent === "gone" ? { error: {} } : {};
};
const get = async ({ path }) => ({ data: { parentID: path.id === "child" ? "root" : undefined } });
const showToast = async ({ body }) => say({ toast: body.message });
const client = { session: { get, prompt, promptAsync: prompt }, tui: { showToast } };
const { default: plugin } = await import(pathToFileURL(process.argv[2]));
const hooks = await plugin.server({ client, directory: process.cwd() });

for await (const line of createInterface({ input: process.stdin })) {
  const { id, name, input, output } = JSON.parse(line);
  hooks[name](input, output).then(
    () => say({ id, output }),
    (error) => say({ id, error: error.message }),
  );
}
