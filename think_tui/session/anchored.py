"""What every kind of remark shares."""

from dataclasses import dataclass


@dataclass(slots=True, kw_only=True, eq=False)
class Anchored:
    """Something that hangs on a thought. `after` is the newest thought at the time it was made.

    The repository gives it `id` and `after` as it is added. Each kind names its list in the JSON export, as
    `exported_as`; there is no default here, so that mypy asks for it.
    """

    id: int = 0
    on: int | None = None
    after: int = 0
    at: float = 0.0

    @property
    def anchor(self) -> int:
        return self.on or self.after

    @property
    def is_gone(self) -> bool:
        return False
