import copy

from hypothesis import strategies as st

from tests.support.data import HOSTILE

json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12) | st.sampled_from(["1", "[", "{}"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=5,
)

MARKS = ["`", "```", "~~~", "\n", "\n\n", "    ", "> ", "- ", "1. ", "# ", "===", "---", "<b>", "<", "|", "\\", "&lt;"]
hostile_text = st.lists(
    st.sampled_from([*HOSTILE, *MARKS, "[a]", "(b)", ": ", "word "]) | st.text(max_size=3), min_size=1, max_size=8
).map(lambda parts: "".join(parts) + "x")


def places(value):
    for key, child in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield value, key
        yield from places(child)


@st.composite
def mutated(draw, documents):
    """A sound document with a few values replaced or removed."""
    document = copy.deepcopy(draw(documents))
    for _ in range(draw(st.integers(1, 3))):
        if found := list(places(document)):
            holder, key = found[draw(st.integers(0, len(found) - 1))]
            if draw(st.booleans()):
                holder[key] = draw(json_values)
            else:
                del holder[key]
    return document


numbers = st.integers(0, 6)
sentences = st.sampled_from(["The cache is cold.", "The pool is full.", "索引がない。"]) | hostile_text
thoughts = st.fixed_dictionaries(
    {"thought": sentences},
    optional={
        "thoughtNumber": numbers,
        "revisesThought": numbers,
        "branchFromThought": numbers,
        "branchId": st.sampled_from(["a", "b", "c", "main", "", HOSTILE[7]]),
        "confidence": numbers,
        "nextThoughtNeeded": st.booleans(),
        "deadEnd": st.sampled_from(["", "", "It failed."]),
        "tags": st.lists(sentences, max_size=2),
        "custom": json_values,
    },
)
steps = st.one_of(
    st.tuples(st.sampled_from(["sequentialthinking", "process_thought"]), thoughts),
    st.tuples(st.just("trace"), thoughts),
    st.tuples(st.just("criticize"), st.fixed_dictionaries({"criticism": sentences})),
    st.tuples(st.just("debate"), st.fixed_dictionaries({"claim": sentences, "argumentType": st.just("thesis")})),
    st.tuples(st.just("ask_human"), st.fixed_dictionaries({"question": sentences})),
    st.tuples(
        st.just("consolidate_and_verify"),
        st.fixed_dictionaries(
            {
                "winningPath": st.lists(numbers, min_size=1, max_size=3),
                "summary": sentences,
                "verdict": st.sampled_from(["ready", "needs_more_work"]),
            }
        ),
    ),
    st.tuples(st.sampled_from(["note", "private", "veto", "withdraw"]), sentences),
)
stories = st.lists(steps, min_size=4, max_size=25)
