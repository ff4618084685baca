from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price
from hypothesis import given
from hypothesis import strategies as st

from think_tui.costs.cost import Cost
from think_tui.costs.prices import cost_of
from think_tui.session.activity import Tokens

MODELS = ["claude-opus-4-6", "claude-sonnet-4-5", "gpt-5.5", "gpt-5-codex", "gemini-2.5-pro", "deepseek-chat"]
counts = st.one_of(st.integers(0, 150_000), st.sampled_from([200_000, 200_001, 272_000, 272_001]))


@given(
    st.sampled_from(MODELS),
    st.tuples(counts, counts, counts, counts, counts),
    st.integers(1_750_000_000, 1_800_000_000),
)
def test_a_request_costs_what_the_library_says(model, parts, at):
    fresh, output, cached, short, hour = parts
    tokens = Tokens(fresh + cached + short + hour, output, cached, short + hour, hour)
    names = ("input", "output", "cache_read", "cache_write", "cache_write_1h")
    usage = Usage(**{f"{name}_tokens": count for name, count in zip(names, tokens, strict=True)})
    expected = calc_price(usage, model, genai_request_timestamp=datetime.fromtimestamp(at, UTC)).total_price
    assert cost_of(tokens, model, tokens.input, at).dollars == pytest.approx(float(expected), abs=1e-8)


def test_a_cache_write_for_an_hour_costs_more():
    short, hour = (cost_of(Tokens(10**5, 0, 0, 10**5, each), "claude-opus-4-5", 10**5, 1.78e9) for each in (0, 10**5))
    assert (short.dollars, hour.dollars) == pytest.approx((0.625, 1.0))


@pytest.mark.parametrize("name", ["anthropic/claude-sonnet-4.5", "us.anthropic.claude-sonnet-4-5-20250929-v1:0"])
def test_a_model_is_known_by_a_routers_or_a_clouds_name(name):
    assert 0.3 <= cost_of(Tokens(100_000), name, 0, 1.78e9).dollars < 0.35


@pytest.mark.parametrize("name", ["", "house-model-7", "gpt-99", "<synthetic>", "a/b/", "\0"])
def test_an_unknown_model_has_no_cost(name):
    assert cost_of(Tokens(10, 5), name, 10, 1.78e9) == Cost(None, 15, frozenset([name]))


def test_the_words_say_what_is_left_out():
    known, unknown = Cost(1.904), Cost(None, 1500, frozenset(["house"]))
    assert (known.brief, known.sentence) == ("about $1.90", "$1.90, an estimate at API prices.")
    assert (unknown.brief, unknown.figure) == ("", "")
    assert unknown.sentence == "not known. There is no price for 1,500 tokens of house."
    assert (known.plus(unknown).brief, unknown.plus(known).figure) == ("at least $1.90", "$1.90+")
    assert "leaves out 1,500 tokens of house" in known.plus(unknown).sentence
    assert (Cost(0.001).brief, Cost().sentence) == ("<$0.01", "")
