"""`ask_human`: a question for the person, and the wait for its answer."""

from pydantic import Field

from think_tui.arguments.lenient import Arguments
from think_tui.mcp.tools.tool import Invocation, Tool
from think_tui.session.events import QuestionClosed
from think_tui.session.records import Note, Question
from think_tui.store import note_queue, presence
from think_tui.text.json import Json


class Ask(Arguments):
    question: str | None = None
    options: list[str] = Field(default_factory=list)


def _has_answer(call: Invocation) -> bool:
    return any(each.message["kind"] == "answer" for each in note_queue.waiting_in(call.repository.db, call.session.id))


def _ask(call: Invocation, args: Ask) -> Json:
    """Store the question. `call.fetched` is an answer that the person gave in the client's own dialog."""
    session, repository = call.session, call.repository
    last = next(reversed(session.all(Question)), None)
    asked_again = last is not None and last.text == args.question and (last.state == "open" or _has_answer(call))
    if not args.question or asked_again:
        return {}
    call.join()
    if session.question:
        repository.record(session, QuestionClosed(session.question.id, "ended"))
    on = session.last_id or None
    question = repository.add(session, Question(on=on, text=args.question, options=args.options), call=call.fingerprint)
    if call.fetched:
        repository.record(session, QuestionClosed(question.id, "answered"))
        repository.add(session, Note(on=on, kind="answer", text=call.fetched, state="delivered", question=question.id))
    return {}


def _waits(call: Invocation, args: Ask) -> bool | None:
    """Whether the reply waits for an answer. None leaves it to the usual rule, which waits for a pause to end."""
    if call.fetched or _has_answer(call):
        return False
    return True if call.session.question and presence.is_watched(call.repository.home) else None


def _conclude(call: Invocation, args: Ask) -> Json:
    if call.fetched:
        return {"status": "answered", "answer": call.fetched}
    if _has_answer(call) or any(queued.message["kind"] == "answer" for queued in call.queued_notes):
        return {"status": "answered"}
    question, is_watched = call.session.question, presence.is_watched(call.repository.home)
    if question and not is_watched:
        call.repository.record(call.session, QuestionClosed(question.id, "ended"))
        return {"status": "nobody_watching"}
    if question or call.paused:
        return {"status": "waiting"}
    if args.question:
        return {"status": "nobody_watching"}
    return {"status": "resumed" if is_watched or call.was_held else "nobody_watching"}


ASK_HUMAN = Tool(
    "ask_human",
    "Ask the user",
    "Ask the watching user a question; the answer comes under `human`. Waits up to 50 s. Call it with no question "
    "to keep waiting, or when a reply says paused.",
    Ask,
    {"question": "Build the index now?", "options": ["Now", "Tonight"]},
    sets=("core",),
    icon="speech",
    run=_ask,
    conclude=_conclude,
    waits=_waits,
    effect="changes",
    always_load=True,
    importable=False,
)
