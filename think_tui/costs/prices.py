"""What tokens cost, by the prices that `genai-prices` ships. It asks no server, and is slow to import."""

from bisect import bisect_left
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache, lru_cache
from operator import mul

from genai_prices import Usage, calc_price
from genai_prices.types import ModelInfo, ModelPrice, TieredPrices

from think_tui.costs.cost import Cost
from think_tui.session.activity import Tokens

# A price changes with the day or the hour, and every time zone is whole quarters of an hour from UTC.
PERIOD_SECONDS = 900
_LAST_DATE = datetime(9999, 1, 1, tzinfo=UTC).timestamp()


class _Tariff:
    """One model's prices at one time, as dollars for each of the counts in `Tokens`.

    The library takes 150 µs to price a request. Within a tier the price is linear in the counts, so it is asked once.
    """

    def __init__(self, price: ModelPrice) -> None:
        self._price = price
        self._tier_starts = _tier_starts(price)
        self._rates: dict[int, tuple[float, ...]] = {}

    def dollars(self, tokens: Tokens, context: int) -> float:
        tier = bisect_left(self._tier_starts, context)
        if tier not in self._rates:
            self._rates[tier] = self._rates_at(self._tier_starts[tier - 1] + 1 if tier else 1)
        total: float = sum(map(mul, tokens, self._rates[tier]))
        return total

    def _rates_at(self, size: int) -> tuple[float, ...]:
        """Return what one more of each count adds to a request of that size."""

        def price(**counts: int) -> float:
            return float(self._price.calc_price(Usage(**{"input_tokens": size} | counts))["total_price"])

        plain, written = price(), price(cache_write_tokens=size)
        return (
            (plain - price(input_tokens=0)) / size,
            (price(output_tokens=size) - plain) / size,
            (price(cache_read_tokens=size) - plain) / size,
            (written - plain) / size,
            (price(cache_write_tokens=size, cache_write_1h_tokens=size) - written) / size,
        )


_TARIFFS: dict[int, _Tariff] = {}


def cost_of(tokens: Tokens, model: str, context: int, at: float) -> Cost:
    """Return what tokens of a request of the size `context` cost at that time."""
    if tariff := _tariff(model, int(at // PERIOD_SECONDS)):
        return Cost(tariff.dollars(tokens, context))
    return Cost(None, tokens.input + tokens.output, frozenset([model]))


def tier_starts(model: str) -> set[int]:
    """Return the sizes of request above which the model is, or once was, priced differently."""
    if (info := _model(model)) is None:
        return set()
    prices = [info.prices] if isinstance(info.prices, ModelPrice) else [each.prices for each in info.prices]
    return {start for each in prices for start in _tier_starts(each)}


def _tier_starts(price: ModelPrice) -> list[int]:
    tiered = (each for each in vars(price).values() if isinstance(each, TieredPrices))
    return sorted({tier.start for each in tiered for tier in each.tiers})


@lru_cache(maxsize=4096)
def _tariff(model: str, period: int) -> _Tariff | None:
    if (info := _model(model)) is None:
        return None
    price = info.get_prices(datetime.fromtimestamp(min(max(0, period * PERIOD_SECONDS), _LAST_DATE), UTC))
    if id(price) not in _TARIFFS:
        # The library lists some models with no price for their tokens.
        if price.input_mtok is None or price.output_mtok is None:
            return None
        _TARIFFS[id(price)] = _Tariff(price)
    return _TARIFFS[id(price)]


@cache
def _model(name: str) -> ModelInfo | None:
    """Find a model by its name alone, or by the name that a router or a cloud gives it."""
    bare = name.rpartition("/")[2]
    routes = [(name, None), (bare, None), *[(bare, "aws")] * ("anthropic." in bare)]
    for reference, provider in [*routes, *[(name, "openrouter")] * ("/" in name)] if name else ():
        with suppress(LookupError):
            return calc_price(Usage(), reference, provider_id=provider).model
    return None
