"""One thing that `setup` can add to a client, and take out again."""

from abc import ABC, abstractmethod
from pathlib import Path

from think_tui.clients.client import Client
from think_tui.setup.job import SetupJob


class SetupPart(ABC):
    """One thing that `setup` can add. It writes through its job, so that it can be rehearsed.

    `flag` is the option that asks for it. Without one, only `--all` does.
    """

    title: str
    flag: str | None = None

    def obstacle(self, client: Client) -> str | None:
        """Why this client cannot have it."""
        return None

    def risk(self, client: Client) -> str | None:
        """How it may break this client. `--all` then leaves it to its own flag."""
        return None

    def remark(self, client: Client) -> str | None:
        """What else the person should know."""
        return None

    @abstractmethod
    def place(self, job: SetupJob) -> Path | None:
        """The file that it goes in, or None if the client has no use for it."""

    @abstractmethod
    def preview(self, job: SetupJob, path: Path) -> str: ...

    @abstractmethod
    def install(self, job: SetupJob, path: Path) -> bool:
        """Add it to the file. Returns whether anything changed."""

    @abstractmethod
    def remove(self, job: SetupJob, path: Path) -> bool:
        """Take it out of the file. Returns whether anything changed."""

    def report(self, job: SetupJob, path: Path, is_new: bool) -> str:
        return f"{'Added' if is_new else 'Already there:'} {self.title} in {path}"
