"""What every kind of remark shares."""

from dataclasses import dataclass, field

# The metadata of a field that the projection fills in. No event and no export holds such a field.
DERIVED = {"derived": True}


@dataclass(slots=True, kw_only=True, eq=False)
class Anchored:
    """The base of every remark: something that hangs on the thought `on`, or else on `after`, the newest then.

    The repository gives it `id` and `after` as it is added, and `seq` is the event that added it. Each kind names its
    list in the JSON export, as `exported_as`; there is no default here, so that mypy asks for it.
    """

    id: int = 0
    on: int | None = None
    after: int = 0
    at: float = 0.0
    seq: int = field(default=0, metadata=DERIVED)

    @property
    def anchor(self) -> int:
        return self.on or self.after

    @property
    def is_gone(self) -> bool:
        return False
