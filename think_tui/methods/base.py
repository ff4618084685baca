"""What all card tools share."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field

from think_tui.arguments.lenient import Arguments, read_integer, within
from think_tui.session.blocks import Card
from think_tui.text.json import Json
from think_tui.text.limits import LARGEST_NUMBER

Iteration = Annotated[int | None, within(read_integer, 0, LARGEST_NUMBER, "a whole number from 0")]
Texts = Annotated[list[str], Field(default_factory=list)]
# The name of what a later call replaces whole: a field, or one entry of a list as its noun and then its ids.
Slot = tuple[str, ...]


class Method(Arguments):
    strict: ClassVar[bool] = True
    spans_session: ClassVar[bool] = False
    echoed: ClassVar[tuple[str, ...]] = ()

    @property
    def card_id(self) -> str | None:
        """The id that makes calls versions of one card, if this call has one."""
        return None

    def identified(self, history: Sequence[Any]) -> Self:
        """This call with any id that it lacks, and that later calls need in order to refer to it."""
        return self

    def work_out(self, history: Sequence[Any]) -> Card:
        """The card for this call. `history` holds the calls that it builds on, oldest first, and itself among them."""
        raise NotImplementedError

    def outcome(self, history: Sequence[Any]) -> Card:
        """The card without its blocks, which is all that storing the call and replying need."""
        return self.work_out(history)

    @classmethod
    def endings(cls, cards: Sequence[Sequence[Any]], history: Sequence[Any]) -> list[Card]:
        """The final state of each card, given its versions, for a document that has the cards in this order.

        `history` is all of this tool's calls. What a method shows of all its cards goes on the last one alone.
        """
        return [versions[-1].work_out(versions) for versions in cards]

    def updates(self, state: Mapping[Slot, Any]) -> Iterator[tuple[Slot, Any]]:
        """Each slot that this call sets, with its value, or None to remove it.

        The caller keeps `state` current meanwhile.
        """
        return self._fields_but()

    def _fields_but(self, *others: str) -> Iterator[tuple[Slot, Any]]:
        own = (name for name in type(self).model_fields if name in self.model_fields_set and name not in others)
        return (((name,), getattr(self, name)) for name in own)

    def merged(self, history: Sequence[Self]) -> Self:
        """The card as it stands: each field as the latest version that gave it."""
        return self.model_copy(update={name: getattr(each, name) for each in history for name in each.model_fields_set})

    def stored(self) -> Json:
        return self.model_dump(by_alias=True, exclude_unset=True, exclude={"session"})

    def echo(self) -> Json:
        return self.model_dump(by_alias=True, include=set(self.echoed), exclude_none=True)
