
// opencode 2. The plugin runs in its background service, once for each directory.
const SERVER_START_TRIES = 50;

async function setup(ctx) {
  // Some builds of version 1 call this too, with less in it.
  if (!ctx.tool?.hook || !ctx.session?.hook) return;
  const parentOf = async (sessionID) => (await ctx.session.get({ sessionID })).parentID;
  const tracked = trackSessions({ directory: ctx.location.directory, parentOf, warn: console.error });
  const { sessions, sessionOf, rootOf, run, step, cut, report, reportDialog } = tracked;
  const hook = (domain, name, handler) => domain.hook(name, (event) => attempt(() => handler(sessionOf(event.sessionID), event)));

  // Stores the text in the session. The model reads it with its next request.
  const tell = ({ id }, resume) => (text) => ctx.session.synthetic({ sessionID: id, text, description: "think-tui", resume });

  // For an entry that was written for version 1. Otherwise the model could reach our tools only from a script.
  const offerDirectly = (servers) => servers.update(ourTools.slice(0, -1), (entry) => void (entry.codemode ??= false));
  await attempt(() => ctx.mcp.transform((servers) => servers.get(ourTools.slice(0, -1)) && offerDirectly(servers)));

  // opencode sends its first request without the tools of a server that is still starting.
  let serverStart;
  async function waitForServer() {
    for (let tries = 0; tries < SERVER_START_TRIES; tries++) {
      const listed = await ctx.mcp.list();
      const ours = (listed.data ?? listed).find(({ name }) => `${name}_` === ourTools);
      const isOffered = async () => (await ctx.tool.list()).some(({ id }) => id.startsWith(ourTools));
      if (!["pending", "connected"].includes(ours?.status.status) || (await isOffered())) return;
      await sleep(100);
    }
  }

  await hook(ctx.session, "prompt", async (session, { prompt }) => {
    if (prompt.text !== session.rousing) session.isRoused = false;
    await (serverStart ??= attempt(waitForServer));
    // A veto that went out with a prompt in mid-turn would not stop the call that is on its way.
    if (session.isBusy) return;
    cut(session);
    session.thoughts.clear();
    await step(session, (await rootOf(session)) === session ? "prompt" : "subagent", {}, tell(session, false));
  });

  // What is added to a request is not stored, so it is added to each later one too.
  await hook(ctx.session, "context", async (session, { messages }) => {
    tracked.beginRequest(session);
    const source = session.isCompacted ? "compact" : undefined;
    session.isCompacted = false;
    const last = messages.findLast(({ id }) => id)?.id;
    const take = (text) => session.told.set(last, [...(session.told.get(last) ?? []), text]);
    await step(session, "request", { source }, take);
    for (const [id, texts] of session.told) {
      let at = messages.findLastIndex((each) => each.id === id);
      if (at < 0) continue;
      while (messages[at + 1]?.role === "tool") at++;
      messages.splice(at + 1, 0, { role: "user", content: texts.map((text) => ({ type: "text", text })) });
    }
  });

  await hook(ctx.session, "compaction", (session) => void (session.isCompacted = true));
  await hook(ctx.session, "experimental.idle", (session) => step(session, "idle", {}, tell(session)));

  const described = ({ tool, input, id, messageID }) => {
    return { tool_name: tool, tool_input: input, tool_use_id: id, response: messageID };
  };

  await ctx.tool.hook("execute.before", async (call) => {
    const session = sessionOf(call.sessionID);
    const describe = async () => ({ ...(await tracked.leadUp(session, call.id)), ...described(call) });
    const reason = await attempt(() => tracked.beforeCall(session, describe));
    if (reason) throw new Error(reason);
  });

  await hook(ctx.tool, "execute.after", (session, call) => {
    const reply = call.tool.startsWith(ourTools) ? { tool_response: call.result?.content } : {};
    return step(session, "after", { ...described(call), ...reply }, tell(session, false));
  });

  async function endRun(session, hasSucceeded) {
    session.isBusy = false;
    session.dialogs.clear();
    cut(session);
    if ((await rootOf(session)) !== session) return;
    if (!hasSucceeded) return report(() => run(session, "interrupted"));
    // Only a prompt that says there is a note. Until one has been handed over, it is not given again.
    const wake = (text) => {
      Object.assign(session, { rousing: text, isRoused: true });
      // The prompt's own hook ends this one, so it is not waited for.
      void attempt(() => ctx.session.prompt({ sessionID: session.id, text }));
      return true;
    };
    if (!session.isRoused) void attempt(() => run(session, "idle", {}, wake, ["--wake"]));
  }

  function onEvent({ type, data }) {
    // Some events go to the plugin of every directory.
    const session = sessions.get(data?.sessionID ?? data?.form?.sessionID);
    if (!session) return;
    if (type === "session.reasoning.ended" || type === "session.text.ended") {
      session.thoughts.set(`${data.assistantMessageID}/${type}/${data.ordinal}`, data.text);
    } else if (type === "session.tool.input.started") session.calls.set(`name/${data.id}`, data.name);
    else if (type === "session.tool.called") {
      const tool = session.calls.get(`name/${data.id}`);
      session.calls.set(data.id, { tool, input: data.input, response: data.assistantMessageID });
    } else if (type === "permission.asked" || type === "form.created") {
      const call = session.calls.get(data.source?.id);
      const tool_name = type === "form.created" ? "question" : (call?.tool ?? data.action);
      session.dialogs.set(data.form?.id ?? data.id, { tool_name, tool_input: call?.input });
      reportDialog(session);
    } else if (["permission.replied", "form.replied", "form.cancelled"].includes(type)) {
      session.dialogs.delete(data.requestID ?? data.id);
      report(() => run(session, "answered"));
      reportDialog(session);
    } else if (type === "session.execution.started") session.isBusy = true;
    else if (type.startsWith("session.execution.")) return endRun(session, type.endsWith("succeeded"));
    else if (type === "session.deleted") return tracked.end(session);
  }

  void attempt(async () => {
    for await (const event of ctx.event.subscribe()) void attempt(() => onEvent(event));
  });
  return tracked.dispose;
}
