
// opencode 1.
// `opencode run` exits as soon as its session is idle.
const exitsWhenIdle = process.argv.slice(2).includes("run");

async function server({ client, directory }) {
  const warn = (message) => attempt(() => client.tui.showToast({ body: { message, variant: "warning" } }));
  const parentOf = async (id) => (await client.session.get({ path: { id } })).data.parentID;
  const tracked = trackSessions({ directory, parentOf, warn });
  const { sessionOf, rootOf, run, step, cut, report, reportDialog, end } = tracked;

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
    await tracked.reported();
    if (cuts !== session.cuts) return;
    const take = async (text) => (goesOn = await prompt(session, text, false));
    if ((await run(session, "idle", {}, take)) && !goesOn) await rouse(session, "--wake", false);
  }

  function notePart(session, part) {
    if (part.type === "tool") {
      session.calls.set(part.callID, { tool: part.tool, input: part.state.input, response: part.messageID });
    } else if (part.time && ["reasoning", "text"].includes(part.type)) session.thoughts.set(part.id, part.text);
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
      session.dialogs.set(about.id, { tool_name, tool_input: call?.input });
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
      tracked.beginRequest(session);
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

  // An MCP tool's result may yet be cut, so its notes go with the next request.
  async function afterCall(session, { tool, callID, args }, result) {
    if (session.isInterrupted) return;
    const call = { tool_name: tool, tool_input: args, tool_use_id: callID, response: session.calls.get(callID)?.response };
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
    "tool.execute.before": async ({ sessionID, tool, callID }, { args }) => {
      const session = sessionOf(sessionID);
      const call = { tool_name: tool, tool_input: args, tool_use_id: callID };
      const describe = async () => ({ ...call, ...(await tracked.leadUp(session, callID)) });
      const reason = await attempt(() => tracked.beforeCall(session, describe));
      if (reason) throw new Error(reason);
    },
    "tool.execute.after": (call, result) => attempt(() => afterCall(sessionOf(call.sessionID), call, result)),
    // Where nothing can follow an idle session, a prompt stored before the answer ends keeps its turn going.
    "experimental.text.complete": ({ sessionID }) =>
      attempt(async () => {
        const session = sessionOf(sessionID);
        if (exitsWhenIdle || (await rootOf(session)) !== session) await rouse(session, "--peek", true);
      }),
    dispose: tracked.dispose,
  };
}
