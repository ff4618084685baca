// Lets think-tui hold and refuse opencode's calls, and hand notes to its model.
// `think-tui setup opencode --hooks` rewrites this file, and `--remove` deletes it.
import { spawn } from "node:child_process";

const { command, patience, timeout, ourTools } = SETTINGS;
const MOST_ENDINGS = 8;
// `opencode run` exits as soon as its session is idle.
const exitsWhenIdle = process.argv.slice(2).includes("run");

function launch(sent, flags) {
  // In a group of its own: if Ctrl-C ended the hook before opencode, a held call would run.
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

export const ThinkTui = async ({ client, directory }) => {
  const sessions = new Map();
  const endings = new Map();
  let isDisposed = false;
  const warn = (message) => attempt(() => client.tui.showToast({ body: { message, variant: "warning" } }));

  function sessionOf(id) {
    if (!sessions.has(id)) {
      const [thoughts, told, calls, dialogs] = [new Map(), new Map(), new Map(), new Map()];
      sessions.set(id, { id, thoughts, told, calls, dialogs, runs: new Set(), cuts: 0 });
    }
    return sessions.get(id);
  }

  // A subagent has a session of its own, below its conversation's.
  async function rootOf(session) {
    session.info ??= (await attempt(() => client.session.get({ path: { id: session.id } })))?.data;
    return session.info?.parentID ? rootOf(sessionOf(session.info.parentID)) : session;
  }

  // Without --confirm the hook waits for its input to close, so this one reports the end however opencode dies.
  function endingOf({ id }) {
    const ending = endings.get(id) ?? launch({ hook_event_name: "end", session_id: id, cwd: directory }, []);
    endings.delete(id);
    endings.set(id, ending);
    if (endings.size > MOST_ENDINGS) {
      const [[oldest, { child }]] = endings;
      child.kill();
      endings.delete(oldest);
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
    const sent = { hook_event_name: name, session_id: root.id, agent_id, cwd: directory, ...more };
    const hook = start(sent, take, warn, flags);
    session.runs.add(hook);
    return hook.done.finally(() => session.runs.delete(hook));
  }

  function cut(session) {
    session.cuts++;
    for (const hook of session.runs) hook.cut();
  }

  // opencode does not wait for its events to be handled, so their reports are put in order here.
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
    const wasTold = (text) => {
      take(text);
      session.isRoused = false;
      return true;
    };
    const isWhole = cuts === session.cuts && (await run(session, name, more, wasTold));
    reportDialog(session);
    return isWhole;
  }

  // With the last prompt's agent and model, so that a note never takes a session out of plan mode.
  async function prompt(session, text, noReply) {
    const { agent, model, system, tools, format } = session.asked;
    const body = { agent, model, variant: model?.variant, system, tools, format, noReply };
    const request = { path: { id: session.id }, body: { ...body, parts: [{ type: "text", text }] } };
    return !(await (noReply ? client.session.prompt(request) : client.session.promptAsync(request))).error;
  }

  // Only a prompt that says there is a note. Until one has been handed over, it is not given again.
  async function rouse(session, flag, noReply) {
    if (session.isRoused) return;
    const take = (text) => {
      Object.assign(session, { rousing: text, isRoused: true });
      return prompt(session, text, noReply);
    };
    await run(session, "idle", {}, take, [flag]);
  }

  async function endTurn(session) {
    session.dialogs.clear();
    if (!session.asked || exitsWhenIdle || (await rootOf(session)) !== session) return;
    if (session.isInterrupted) return report(() => run(session, "interrupted"));
    let goesOn = false;
    const { cuts } = session;
    await reports;
    if (cuts !== session.cuts) return;
    const take = async (text) => (goesOn = await prompt(session, text, false));
    if ((await run(session, "idle", {}, take)) && !goesOn) await rouse(session, "--wake", false);
  }

  function notePart(session, part) {
    if (part.type === "tool") session.calls.set(part.callID, { ...part, state: { input: part.state.input } });
    else if (part.time && ["reasoning", "text"].includes(part.type)) session.thoughts.set(part.id, part.text);
  }

  // A call can start before opencode has published the parts that came before it.
  async function leadUp(session, callID) {
    const find = () => session.calls.get(callID) ?? session.calls.get(callID.split("/")[0]);
    for (let tries = 0; tries < 100 && !find(); tries++) await sleep(10);
    return { response: find()?.messageID, thought: [...session.thoughts.values()].join("\n") };
  }

  async function onEvent({ type, properties: about }) {
    const id = about.sessionID ?? about.part?.sessionID;
    if (!id) return;
    const session = sessionOf(id);
    if (type === "message.part.updated") notePart(session, about.part);
    else if (type === "message.part.delta" && session.thoughts.has(about.partID)) {
      session.thoughts.set(about.partID, session.thoughts.get(about.partID) + about.delta);
    } else if (type === "permission.asked" || type === "question.asked") {
      const call = session.calls.get(about.tool?.callID);
      const tool_name = type === "question.asked" ? "question" : (call?.tool ?? about.permission);
      session.dialogs.set(about.id, { tool_name, tool_input: call?.state.input });
      reportDialog(session);
    } else if (["permission.replied", "question.replied", "question.rejected"].includes(type)) {
      session.dialogs.delete(about.requestID);
      report(() => run(session, "answered"));
      reportDialog(session);
    } else if (type === "session.error" && about.error?.name === "MessageAbortedError") {
      session.isInterrupted = true;
      cut(session);
    } else if (type === "session.status" && about.status.type === "idle") {
      if (!session.isBusy) return;
      session.isBusy = false;
      cut(session);
      await endTurn(session);
    } else if (type === "session.status") {
      session.isBusy = true;
    } else if (type === "session.deleted") await end(session);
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

  async function onPrompt(session, { message, parts }) {
    const isOurs = session.rousing && parts[0]?.text === session.rousing;
    session.asked = message;
    session.isInterrupted = false;
    if (!isOurs) session.isRoused = false;
    // A veto that went out with a prompt in mid-turn would not stop the call that is on its way.
    if (session.isBusy) return;
    cut(session);
    session.thoughts.clear();
    const place = { id: `${parts.at(-1)?.id ?? `prt_${message.id}`}t`, messageID: message.id, sessionID: session.id };
    const take = (text) => parts.push({ ...place, type: "text", text, synthetic: true });
    await step(session, (await rootOf(session)) === session ? "prompt" : "subagent", {}, take);
  }

  // What is added to a request is not stored, so it is added to each later one too.
  async function onRequest(messages) {
    const { info: last } = messages.at(-1);
    const session = sessionOf(last.sessionID);
    if (session.isCompacting) session.isCompacting = false;
    else {
      if (session.hasActed) session.thoughts.clear();
      session.hasActed = false;
      session.calls.clear();
      const summary = messages.findLast(({ info }) => info.summary === true)?.info.id;
      const source = summary === session.summary ? undefined : "compact";
      session.summary = summary;
      const take = (text) => session.told.set(last.id, [...(session.told.get(last.id) ?? []), text]);
      await step(session, "request", { source }, take);
    }
    const asked = messages.findLast(({ info }) => info.role === "user").info;
    for (const [id, texts] of session.told) {
      const at = messages.findIndex(({ info }) => info.id === id);
      const parts = texts.map((text) => ({ type: "text", text, synthetic: true }));
      if (at >= 0) messages.splice(at + 1, 0, { info: { ...asked, id: `${id}t` }, parts });
    }
  }

  // The reason to refuse it, if there is one.
  async function beforeCall(session, { tool, callID }, args) {
    const { cuts } = session;
    const call = { tool_name: tool, tool_input: args, tool_use_id: callID, ...(await leadUp(session, callID)) };
    const words = Object.values(args ?? {}).filter((each) => typeof each === "string");
    if (tool.startsWith(ourTools)) session.thoughts.set(callID, words.join("\n"));
    else session.hasActed = true;
    let reason;
    const isWhole = cuts === session.cuts && (await step(session, "before", call, (text) => (reason = text)));
    return reason ?? (isWhole ? undefined : "The call was interrupted, and did not run.");
  }

  // An MCP tool's result may yet be cut, so its notes go with the next request.
  async function afterCall(session, { tool, callID, args }, result) {
    if (session.isInterrupted) return;
    const call = { tool_name: tool, tool_input: args, tool_use_id: callID, response: session.calls.get(callID)?.messageID };
    const isPlain = typeof result?.output === "string";
    const reply = tool.startsWith(ourTools) ? { tool_response: result?.content } : {};
    const take = (text) => (result.output += `\n\n${text}`);
    await step(session, isPlain ? "after" : "after-mcp", { ...call, ...reply }, take);
  }

  return {
    event: ({ event }) => attempt(() => onEvent(event)),
    "chat.message": ({ sessionID }, output) => attempt(() => onPrompt(sessionOf(sessionID), output)),
    "experimental.session.compacting": async ({ sessionID }) => void (sessionOf(sessionID).isCompacting = true),
    "experimental.chat.messages.transform": (_, { messages }) => attempt(() => onRequest(messages)),
    "tool.execute.before": async (call, { args }) => {
      const reason = await attempt(() => beforeCall(sessionOf(call.sessionID), call, args));
      if (reason) throw new Error(reason);
    },
    "tool.execute.after": (call, result) => attempt(() => afterCall(sessionOf(call.sessionID), call, result)),
    // Where nothing can follow an idle session, a prompt stored before the answer ends keeps its turn going.
    "experimental.text.complete": ({ sessionID }) =>
      attempt(async () => {
        const session = sessionOf(sessionID);
        if (exitsWhenIdle || (await rootOf(session)) !== session) await rouse(session, "--peek", true);
      }),
    dispose: async () => {
      isDisposed = true;
      await Promise.all([...sessions.values()].map((each) => attempt(() => end(each))));
    },
  };
};
