"""Sessions of any length, of each kind whose export could outgrow it."""

from tests.support.files import import_file
from tests.support.work import Work
from think_tui.config.settings import Settings
from think_tui.steering.commands import Steering


def _text(what, at):
    return f"The {what} numbered {at} is a sentence of about the usual length."


def _council(at):
    said = [{"personaId": "ab"[at % 2], "content": _text("remark", at)}]
    return {"topic": "When to index", "personas": [{"id": "a"}, {"id": "b"}], "contributions": said}


def _decide(at):
    return {
        "decisionStatement": "Which queue?",
        "options": [{"id": "a", "description": _text("option", at)}, {"id": "b"}],
        "criteria": [{"id": "cost"}],
        "scores": [{"optionId": "ab"[at % 2], "criterionId": "cost", "score": at}],
    }


def _inquiry(at):
    return {
        "stage": "experiment",
        "hypothesis": {"hypothesisId": f"h{at}", "statement": _text("hypothesis", at)},
        "experiment": {"experimentId": f"e{at}", "design": _text("experiment", at)},
    }


def _map(at):
    elements = [{"id": f"n{at}", "label": f"Node {at}"}, {"source": f"n{at // 2}", "target": f"n{at}"}]
    return {"operation": "update", "diagramId": "flow", "elements": elements, "insight": _text("insight", at)}


def _argument(at):
    return {"claim": _text("claim", at), "argumentType": "rebuttal", "respondsTo": f"arg-{at - 1}"}


# By kind: the tool, and the arguments of its call with that number.
CARDS = {
    "debate": ("debate", _argument),
    "one argument": ("debate", lambda at: _argument(at) | {"argumentId": "a"}),
    "council": ("council", _council),
    "decide": ("decide", _decide),
    "hypotheses": ("hypothesis", _inquiry),
    "one inquiry": ("hypothesis", lambda at: _inquiry(at) | {"inquiryId": "i"}),
    "map": ("map", _map),
    "reflect": ("reflect", lambda at: {"task": "Diagnose", "claims": [{"claim": _text("claim", at)}]}),
    "debug": ("debug", lambda at: {"approachName": "backtracking", "issue": "Slow", "steps": [_text("step", at)]}),
    "plan": ("plan", lambda at: {"plan": _text("plan", at)}),
}
KINDS = [*CARDS, "thoughts", "conversation"]


def grow(agent, kind, size):
    """A session of that many calls, or of that many turns."""
    if kind == "conversation":
        return _converse(agent, size)
    person = Steering(agent.dispatcher.repository, "cli")
    with agent.dispatcher.repository.writing():
        for at in range(1, size + 1):
            if kind in CARDS:
                agent.call(CARDS[kind][0], **CARDS[kind][1](at))
            else:
                _think(agent, person, at)
    return agent.session


def _think(agent, person, at):
    """In each five there is a revision, a branch that fails, a note and a veto."""
    also = {
        2: {"revisesThought": at - 1},
        3: {"branchFromThought": at - 1, "branchId": f"b{at}", "deadEnd": _text("reason", at)},
    }
    agent.think(_text("thought", at), at, **also.get(at % 5, {}))
    if at % 5 == 4:
        person.veto(agent.id, at, _text("veto", at))
    if at % 5 == 0:
        person.note(agent.id, at, _text("note", at), False)


def _converse(agent, size):
    work = Work(f"c{size}", agent.home / "project")
    work.path = agent.home / f"c{size}.jsonl"
    for at in range(size):
        fork = work.parent
        work.prompt(_text("prompt", at))
        work.say(_text("message", at))
        work.tests(f"test_{at}", command=f"pytest tests/test_{at}.py")
        work.edit(f"file{at}.py", "total = 1", f"total = sum({at})", refusal="Not so." if at % 5 == 1 else None)
        work.tests(command=f"pytest tests/test_{at}.py")
        work.parent = fork if at % 5 == 3 else work.parent
    (session,) = import_file(agent.home, Settings(), work.path, lambda *_: None).sessions
    return agent.dispatcher.repository.require(session)
