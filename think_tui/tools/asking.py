"""`ask_human`: a question for the person, and the wait for its answer."""

from pydantic import Field

from think_tui.arguments.lenient import Arguments
from think_tui.session.records import Json, Note, Question
from think_tui.store import note_queue, presence
from think_tui.tools.tool import Call, Tool


class Ask(Arguments):
    question: str | None = None
    options: list[str] = Field(default_factory=list)


def _has_answer(call: Call) -> bool:
    return any(each.message["kind"] == "answer" for each in note_queue.waiting_in(call.library.db, call.session.id))


def _ask(call: Call, args: Ask) -> Json:
    """`call.fetched` is an answer that the person gave in the client's own dialog."""
    session, library = call.session, call.library
    last = next(reversed(session.all(Question)), None)
    asked_again = last is not None and last.text == args.question and (last.state == "open" or _has_answer(call))
    if not args.question or asked_again:
        return {}
    call.join()
    if session.question:
        library.update(session, session.question, state="ended")
    on = session.last_id or None
    question = library.add(session, Question, call=call.fingerprint, on=on, text=args.question, options=args.options)
    if call.fetched:
        library.update(session, question, state="answered")
        library.add(session, Note, on=on, kind="answer", text=call.fetched, state="delivered", question=question.id)
    return {}


def _waits(call: Call, args: Ask) -> bool | None:
    """None leaves it to the usual rule, which waits for a pause to end."""
    if call.fetched or _has_answer(call):
        return False
    return True if call.session.question and presence.is_watched(call.library.home) else None


def _conclude(call: Call, args: Ask) -> Json:
    if call.fetched:
        return {"status": "answered", "answer": call.fetched}
    if any(letter.message["kind"] == "answer" for letter in call.letters):
        return {"status": "answered"}
    question, is_watched = call.session.question, presence.is_watched(call.library.home)
    if question and not is_watched:
        call.library.update(call.session, question, state="ended")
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
    run=_ask,
    conclude=_conclude,
    waits=_waits,
    effect="changes",
    always_load=True,
    importable=False,
)
