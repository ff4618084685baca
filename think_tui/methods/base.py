"""What all card tools share."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field

from think_tui.arguments.lenient import Arguments, read_integer, within
from think_tui.session.blocks import Card
from think_tui.session.records import Json
from think_tui.text.limits import LARGEST_NUMBER

Iteration = Annotated[int | None, within(read_integer, 0, LARGEST_NUMBER, "a whole number from 0")]
Texts = Annotated[list[str], Field(default_factory=list)]


class Method(Arguments):
    strict: ClassVar[bool] = True
    spans_session: ClassVar[bool] = False
    echoed: ClassVar[tuple[str, ...]] = ()

    @property
    def card_id(self) -> str | None:
        """Calls with one id are versions of one card."""
        return None

    def identified(self, history: Sequence[Any]) -> Self:
        """This call with any id that it lacks, and that later calls need in order to refer to it."""
        return self

    def work_out(self, history: Sequence[Any]) -> Card:
        """`history` holds the calls that this one builds on, oldest first, and this one among them."""
        raise NotImplementedError

    def merged(self, history: Sequence[Self]) -> Self:
        """The card as it stands: each field as the latest version that gave it."""
        return self.model_copy(update={name: getattr(each, name) for each in history for name in each.model_fields_set})

    def stored(self) -> Json:
        return self.model_dump(by_alias=True, exclude_unset=True, exclude={"session"})

    def echo(self) -> Json:
        return self.model_dump(by_alias=True, include=set(self.echoed), exclude_none=True)
