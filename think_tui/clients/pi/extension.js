
// pi.
export default function (pi) {
  // Both are set as a session starts, since pi also loads extensions in runs that have none.
  let tracked, session;
  const on = (name, handler) => pi.on(name, (event, ctx) => attempt(() => handler(event, ctx)));
  const message = (content) => ({ customType: "think-tui", content, display: true });

  // Runs the hook until it ends or the person interrupts the turn.
  async function unlessInterrupted({ signal }, action) {
    const cut = () => tracked.cut(session);
    signal?.addEventListener("abort", cut);
    return action().finally(() => signal?.removeEventListener("abort", cut));
  }

  // What the hook has for the model, if anything.
  async function ask(ctx, name, more) {
    let told;
    await unlessInterrupted(ctx, () => tracked.step(session, name, more, (text) => (told = text)));
    return told;
  }

  // Adds it to the session. An older pi has no `entries`, and would drop it.
  async function askAtBoundary({ entries, outcome }, ctx, name) {
    const told = entries && outcome === "completed" && (await ask(ctx, name));
    return told ? { entries: [...entries, { type: "custom_message", ...message(told) }], continue: true } : undefined;
  }

  on("session_start", async ({ reason }, ctx) => {
    const warn = (text) => (ctx.hasUI ? ctx.ui.notify(text, "warning") : console.error(text));
    tracked = trackSessions({ directory: ctx.cwd, parentOf: () => null, warn });
    session = tracked.sessionOf(ctx.sessionManager.getSessionId());
    session.about = { transcript_path: ctx.sessionManager.getSessionFile() };
    await tracked.run(session, "start", { source: reason === "new" ? "clear" : reason });
  });

  on("before_agent_start", async (_, ctx) => {
    tracked.cut(session);
    session.thoughts.clear();
    const source = session.isCompacted ? "compact" : undefined;
    Object.assign(session, { isBusy: true, isCompacted: false });
    const told = await ask(ctx, "prompt", { source });
    return told ? { message: message(told) } : undefined;
  });

  on("message_end", ({ message: { role, content, timestamp } }) => {
    if (role !== "assistant") return;
    tracked.beginRequest(session);
    session.response = String(timestamp);
    for (const [at, block] of content.entries()) {
      const text = block.thinking ?? block.text;
      if (text) session.thoughts.set(`${timestamp}/${at}`, text);
    }
  });

  const described = ({ toolName, input, toolCallId }) => {
    return { tool_name: toolName, tool_input: input, tool_use_id: toolCallId, response: session.response };
  };

  on("tool_call", async (event, ctx) => {
    const describe = () => ({ ...described(event), thought: [...session.thoughts.values()].join("\n") });
    const reason = await unlessInterrupted(ctx, () => tracked.beforeCall(session, describe));
    return reason ? { block: true, reason } : undefined;
  });

  on("tool_result", async (event, ctx) => {
    const reply = event.toolName.startsWith(ourTools) ? { tool_response: event.content } : {};
    if (!ctx.signal?.aborted) await ask(ctx, "after", { ...described(event), ...reply });
  });

  on("turn_end", (event, ctx) => {
    if (event.toolResults.length && !ctx.signal?.aborted) return askAtBoundary(event, ctx, "request");
  });
  on("agent_before_settle", (event, ctx) => askAtBoundary(event, ctx, "idle"));

  on("session_compact", () => void (session.isCompacted = true));

  // After a compaction in mid-turn. What is added to a request is not stored, so it is also sent to the session.
  on("context", async ({ messages }, ctx) => {
    if (!session.isCompacted) return;
    session.isCompacted = false;
    const told = await ask(ctx, "request", { source: "compact" });
    if (!told) return;
    pi.sendMessage(message(told), { triggerTurn: false });
    return { messages: [...messages, { role: "custom", ...message(told), timestamp: Date.now() }] };
  });

  on("ui_prompt_start", ({ title }) => {
    if (session.isBusy) session.dialogs.set("open", { tool_name: "question", tool_input: { title } });
    tracked.reportDialog(session);
  });
  on("ui_prompt_end", () => {
    if (session.dialogs.delete("open") && session.isBusy) tracked.report(() => tracked.run(session, "answered"));
  });

  on("agent_settled", async ({ aborted }, ctx) => {
    session.isBusy = false;
    session.dialogs.clear();
    // A turn that failed or was interrupted has not passed `agent_before_settle`.
    await tracked.step(session, "interrupted", {}, () => {});
    if (aborted || !ctx.hasUI || session.isRoused) return;
    // Only a prompt that says there is a note. Until one has been handed over, it is not given again.
    const wake = (text) => {
      if (!ctx.isIdle()) return false;
      pi.sendUserMessage(text);
      return (session.isRoused = true);
    };
    void attempt(() => tracked.run(session, "idle", {}, wake, ["--wake"]));
  });

  on("session_shutdown", async ({ reason }) => {
    if (reason === "new") await tracked.run(session, "end", { reason: "clear" });
    if (reason === "new" || reason === "reload") tracked.forget(session);
    await tracked.dispose();
  });
}
