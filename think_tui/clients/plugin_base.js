// Lets think-tui hold and refuse the agent's calls, and hand notes to its model.
// `think-tui setup CLIENT --hooks` rewrites this file, and `--remove` deletes it.
import { spawn } from "node:child_process";

const { command, patience, timeout, ourTools } = SETTINGS;
const MOST_ENDINGS = 8;
const INTERRUPTED = "The call was interrupted, and did not run.";

function launch(sent, flags) {
  // In a group of its own: if Ctrl-C ended the hook before the client, a held call would run.
  const options = { stdio: ["pipe", "pipe", "ignore"], detached: process.platform !== "win32", windowsHide: true };
  const child = spawn(command[0], [...command.slice(1), "--patience", String(patience), ...flags], options);
  // Gives the signal that killed it, if one did.
  const exited = new Promise((resolve) => child.on("error", () => resolve()).on("close", (_, by) => resolve(by)));
  child.stdin.on("error", () => {}).write(JSON.stringify(sent) + "\n");
  return { child, exited };
}

// One run of the hook. It keeps what it said as delivered only if `take` returns true, and we then confirm it.
// Closing its input ends its wait. `done` gives false if it was cut short, killed or too slow, and else true.
function start(sent, take, warn, flags) {
  const { child, exited } = launch(sent, ["--confirm", ...flags]);
  let finish, isOver, isTaking;
  const done = new Promise((resolve) => {
    finish = (isWhole) => {
      isOver = true;
      clearTimeout(timer);
      if (!isTaking) child.stdin.end();
      resolve(isWhole);
    };
  });
  const timer = setTimeout(() => finish(false), timeout * 1000);
  // A program whose libraries have gone aborts as it starts, which must not stop the agent.
  exited.then((signal) => finish(!signal || signal === "SIGABRT"));
  let heard = "";
  child.stdout.setEncoding("utf8").on("data", async (chunk) => {
    if (!(heard += chunk).endsWith("\n") || isOver) return;
    isTaking = true;
    const isTaken = await attempt(() => {
      const { text, warning } = JSON.parse(heard);
      return warning ? void warn(warning) : take(text);
    });
    child.stdin.end(isTaken ? "y" : undefined);
  });
  return { done, cut: () => finish(false) };
}

const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// A fault of ours must not stop the agent.
async function attempt(action) {
  try {
    return await action();
  } catch {}
}

// Runs the hook for the sessions of one client process. `parentOf` gives the id of a subagent's parent.
function trackSessions({ directory, parentOf, warn }) {
  const sessions = new Map();
  const endings = new Map();
  let isDisposed = false;

  function sessionOf(id) {
    if (!sessions.has(id)) {
      const [thoughts, told, calls, dialogs] = [new Map(), new Map(), new Map(), new Map()];
      sessions.set(id, { id, thoughts, told, calls, dialogs, runs: new Set(), cuts: 0 });
    }
    return sessions.get(id);
  }

  // A subagent has a session of its own, below its conversation's.
  async function rootOf(session) {
    if (session.parent === undefined) session.parent = await attempt(async () => (await parentOf(session.id)) ?? null);
    return session.parent ? rootOf(sessionOf(session.parent)) : session;
  }

  // Without --confirm the hook waits for its input to close, so this one reports the end however the client dies.
  function endingOf({ id }) {
    const ending = endings.get(id) ?? launch({ hook_event_name: "end", session_id: id, cwd: directory }, []);
    endings.delete(id);
    endings.set(id, ending);
    if (endings.size > MOST_ENDINGS) {
      const [[oldest, { child }]] = endings;
      child.kill();
      endings.delete(oldest);
      if (!sessionOf(oldest).isBusy) cut(sessionOf(oldest));
    }
    return ending;
  }

  // False if the session was interrupted meanwhile.
  async function run(session, name, more = {}, take = () => false, flags = []) {
    const { cuts } = session;
    const root = await rootOf(session);
    if (cuts !== session.cuts || isDisposed) return false;
    root.isKnown = true;
    endingOf(root);
    const agent_id = root === session ? undefined : session.id;
    const sent = { hook_event_name: name, session_id: root.id, agent_id, cwd: directory, ...root.about, ...more };
    const hook = start(sent, take, warn, flags);
    session.runs.add(hook);
    return hook.done.finally(() => session.runs.delete(hook));
  }

  function cut(session) {
    session.cuts++;
    for (const hook of session.runs) hook.cut();
  }

  // The client does not wait for its events to be handled, so their reports are put in order here.
  let reports = Promise.resolve();
  const report = (action) => (reports = reports.then(() => attempt(action)));

  // While a dialog is open the agent waits, whatever its other calls have said since.
  const reportDialog = (session) =>
    report(async () => {
      const root = await rootOf(session);
      for (const each of sessions.values()) {
        const [call] = each.dialogs.values();
        if (call && (await rootOf(each)) === root) return run(each, "dialog", call);
      }
    });

  async function step(session, name, more, take) {
    const { cuts } = session;
    await reports;
    const wasTold = async (text) => {
      await take(text);
      session.isRoused = false;
      return true;
    };
    const isWhole = cuts === session.cuts && (await run(session, name, more, wasTold));
    reportDialog(session);
    return isWhole;
  }

  // Drops the session, and reports no end.
  function forget(session) {
    cut(session);
    sessions.delete(session.id);
    endings.get(session.id)?.child.kill();
    endings.delete(session.id);
  }

  async function end(session) {
    cut(session);
    sessions.delete(session.id);
    if (!session.isKnown) return;
    const { child, exited } = endingOf(session);
    endings.delete(session.id);
    child.stdin.end();
    await Promise.race([exited, sleep(3000)]);
  }

  // The reason to refuse the call, if there is one. `describe` gives what the hook is told of it.
  async function beforeCall(session, describe) {
    const { cuts } = session;
    const call = await describe();
    const words = Object.values(call.tool_input ?? {}).filter((each) => typeof each === "string");
    if (call.tool_name.startsWith(ourTools)) session.thoughts.set(call.tool_use_id, words.join("\n"));
    else session.hasActed = true;
    let reason;
    const isWhole = cuts === session.cuts && (await step(session, "before", call, (text) => (reason = text)));
    return reason ?? (isWhole ? undefined : INTERRUPTED);
  }

  // A call can start before the client has published what came before it.
  async function leadUp(session, id) {
    const find = () => session.calls.get(id) ?? session.calls.get(id.split("/")[0]);
    for (let tries = 0; tries < 100 && !find(); tries++) await sleep(10);
    return { response: find()?.response, thought: [...session.thoughts.values()].join("\n") };
  }

  // The thoughts that led to a call are spent, unless that call only thought too.
  function beginRequest(session) {
    if (session.hasActed) session.thoughts.clear();
    session.hasActed = false;
    session.calls.clear();
  }

  async function dispose() {
    isDisposed = true;
    await Promise.all([...sessions.values()].map((each) => attempt(() => end(each))));
  }

  const steps = { run, step, cut, report, reportDialog, beforeCall, leadUp, beginRequest, end, forget, dispose };
  return { sessions, sessionOf, rootOf, reported: () => reports, ...steps };
}
