import pytest


@pytest.fixture
def tree(agent):
    """1 forks into cache (2, 3) and pool (4), and goes on to 5."""
    agent.think("Checkout is slow.", 1)
    agent.think("A cold cache?", 2, branchFromThought=1, branchId="cache")
    agent.think("Misses would spike.", 3, branchId="cache", confidence=3)
    agent.think("Too few connections?", 4, branchFromThought=1, branchId="pool")
    agent.think("The query scans.", 5)
    return agent


def marked(agent, key):
    return [each["number"] for each in agent.export["thoughts"] if each[key]]


def test_a_passed_audit_marks_the_path_and_finishes_the_session(agent):
    agent.chain("One.", "Two.", "Three.")
    assert agent.audit("1, 3") == {"canProceed": True, "blockers": [], "warnings": [], "session": agent.id}
    assert marked(agent, "winning") == [1, 3]
    assert agent.export["session"]["status"] == "finished"


@pytest.mark.parametrize(
    ("trouble", "blocker"),
    [
        (lambda agent, person: agent.extend(5, "critique", "One sample.", "high"), "open high critique"),
        (lambda agent, person: agent.extend(5, "Critique", "One sample.", "BLOCKER"), "open blocker critique"),
        (lambda agent, person: agent.think("Only for guests.", 6, revisesThought=5), "revised by 6"),
        (lambda agent, person: agent.audit([5], "needs_more_work", "No scan."), "dead end: No scan."),
        (lambda agent, person: person.note(agent.id, 5, "Hold on."), "`human`"),
    ],
)
def test_blockers(tree, person, trouble, blocker):
    trouble(tree, person)
    reply = tree.audit([1, 5])
    assert not reply["canProceed"] and [blocker in each for each in reply["blockers"]] == [True]
    assert marked(tree, "winning") == []


def test_an_unknown_number_blocks_and_gives_the_range(tree):
    assert tree.audit([1, 9])["blockers"] == ["Thought 9 does not exist (thoughts run from 1 to 5)."]


def test_a_correction_or_revision_resolves_a_critique_and_a_mild_one_never_blocks(tree):
    tree.extend(1, "critique", "Which percentile?", "high")
    tree.extend(5, "critique", "One sample.", "blocker")
    tree.extend(1, "correction", "The 99th.")
    assert tree.think("It scans on every replica.", 6, revisesThought=5)["thoughtHistoryLength"] == 6
    tree.extend(6, "critique", "Wordy.", "medium")
    assert tree.audit([1, 5, 6])["canProceed"]
    assert [each["resolved"] for each in tree.export["extensions"] if each["type"] == "critique"] == [True, True, False]


@pytest.mark.parametrize(
    ("path", "warning"),
    [
        ([1, 2, 3], "Thought 3 has confidence below 5."),
        ([1, 2, 4], "The path jumps from branch cache to pool."),
        ([1, 5], "Branch cache, pool was left open."),
        ([5], "The path discards 80% of the thoughts."),
    ],
)
def test_warnings(tree, path, warning):
    reply = tree.audit(path)
    assert reply["canProceed"] and warning in reply["warnings"]


@pytest.mark.parametrize(("path", "dead"), [([1, 2, 3, 5], [2, 3]), ([1, 5], [5])])
def test_needs_more_work_gives_up_the_last_side_branch_or_the_last_thought(tree, path, dead):
    assert not tree.audit(path, "needs_more_work")["canProceed"]
    assert marked(tree, "deadEnd") == dead


def test_a_veto_on_the_winning_path_takes_the_win_away(tree, person):
    tree.audit([1, 5])
    person.veto(tree.id, 5, "It does not.")
    assert marked(tree, "winning") == []


def test_a_failed_audit_with_a_mistyped_last_number_marks_nothing(agent):
    agent.chain("Checkout is slow.", "Use a lock.")
    assert "does not exist" in agent.audit([1, 3], "needs_more_work")["blockers"][0]
    assert agent.session.dead == {}


@pytest.mark.parametrize(("refuted", "passes"), [("cache", True), ("index", False)])
def test_refuting_one_hypothesis_of_an_inquiry_leaves_the_others_standing(agent, refuted, passes):
    for name, status in (("index", "supported"), (refuted, "refuted")):
        claim = {"hypothesisId": name, "statement": f"It is the {name}.", "status": status}
        agent.call("hypothesis", stage="analysis", inquiryId="slow", hypothesis=claim)
    assert agent.audit([1])["canProceed"] is passes
