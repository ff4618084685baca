"""A conversation with an event of every kind, in which each kind leaves a trace."""

from think_tui.session import events as e
from think_tui.session import facts
from think_tui.session.activity import Notice
from think_tui.session.marks import Marked
from think_tui.session.projection import Session
from think_tui.session.records import Audit, DeadEnd, Extension, Note, Nudge, Question, Thought

AT = 1_790_000_000.0


def every_event():
    def on(thought, remark):
        return {"id": remark, "on": thought, "after": 3, "at": AT + 10 + remark}

    edit = {"diffs": [("/shop/cart.py", "@@\n-a - b\n+a + b")], "files": [("/shop/cart.py", 1, 1)]}
    seen = facts.SeenFile("/shop/cart.py", "100644 aaaa", "100644 bbbb", AT + 12, None, 1, 1, has_diff=True)
    return [
        e.Opened("claude-code", "/shop", "everything"),
        facts.Forked("original", "r7", "parent", "4.2", AT),
        facts.Described("The cart", "main"),
        facts.PlanSet([("Mend the total", "active")]),
        Thought(id=1, number=1, at=AT + 1, text="Fix the cart.", kind="prompt", record="r1"),
        Thought(id=2, number=2, at=AT + 2, parent=1, text="Perhaps", kind="native", record="r2", model="model-a"),
        e.Rewritten(2, "Perhaps the sign is wrong."),
        Thought(id=3, number=3, at=AT + 3, parent=2, text="Or a cache is stale.", confidence=4),
        e.Repeated(3),
        facts.CallStarted(**on(2, 1), tool="Edit", call_id="t1", kind="edit", record="r3", model="model-a", **edit),
        facts.CallEnded(1, "done", seconds=0.5),
        facts.FilesSeen(1, AT + 11, AT + 12, [seen], [("/shop/cart.py", "@@ -3 +3 @@\n-a - b\n+a + b")]),
        facts.Bisected(1, "pytest", "test_total", 4),
        facts.TokensUsed(900, 40, 500, 300, 100, action=1, context=900),
        facts.TokensUsed(50, 5, thought=2),
        facts.CallStarted(**on(2, 2), tool="Bash", call_id="t2", kind="command", subject="pytest", digest="d2"),
        facts.CallEnded(2, "failed", "1 failed", exit_code=1, output="FAILED test_cart.py::test_total\n1 failed"),
        Notice(**on(2, 3), text="You refused `git push`."),
        facts.CallStopped(3, "person", "Bash", "t3", "git push", "Not yet."),
        Notice(**on(2, 4), text="Skipped: 1"),
        e.NoticeReworded(4, "Skipped: 2"),
        Notice(**on(2, 5), text="The client compacted the conversation.", marker="compaction"),
        Nudge(**on(3, 6), rule="loop", text="This repeats."),
        Nudge(**on(3, 7), rule="false_success", text="The tests did not pass."),
        e.Retracted(7),
        Note(**on(2, 8), text="Check the rounding"),
        e.NoteEdited(8, "Check the rounding too.", "queued"),
        e.NoteDelivered(8, AT + 40, 3),
        Note(**on(2, 9), text="Never mind."),
        e.NoteWithdrawn(9),
        DeadEnd(**on(3, 10), thoughts=[3], reason="No cache"),
        e.DeadEndReworded(10, "There is no cache."),
        DeadEnd(**on(2, 11), thoughts=[2], reason="Too hasty."),
        e.DeadEndLifted(11),
        Extension(**on(2, 12), type="critique", text="Which sign?", target=2),
        Question(**on(2, 13), text="Cents or euros?"),
        e.QuestionClosed(13, "ended"),
        Audit(**on(2, 14), path=[1, 2], summary="The sign.", passed=True),
        Notice(**on(3, 15), text="You rewound to 2.2: 1 file put back.", marker="rewind"),
        facts.Rewound(15, "2.2", [], [2], 1),
        Marked("thought", 2, "good"),
        e.Renamed("A wrong total"),
        e.StateSet("closed"),
        e.HoldChanged(),
        e.Revealed(),
    ]


def store(repository, session_id, events):
    opened, *rest = events
    with repository.writing():
        repository.open(session := Session(session_id), opened, AT)
        for event in rest:
            repository.record(session, event, AT + 50)
    return session
