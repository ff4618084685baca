"""What the rest of the program may ask of an agent client. The hook loads this, so it imports little."""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from think_tui.clients.hooks import HookDialect

if TYPE_CHECKING:
    from think_tui.clients.forking import Forker
    from think_tui.clients.installed import ClientEnvironment, InstalledHook
    from think_tui.clients.reader import LogReader
    from think_tui.clients.trajectory import TrajectoryReader

SERVER = "think"
SEARCH_KEY = "TAVILY_API_KEY"
# Ways to save JSON that not every client reads. `comments` stands for trailing commas too.
JsonForm = Literal["comments", "byte order mark", "UTF-16"]


class ServerTarget(NamedTuple):
    """The server to register: a command for stdio, or a URL."""

    command: list[str]
    url: str | None

    @classmethod
    def of(cls, entry: dict[str, Any]) -> "ServerTarget":
        """The server that an entry in any client's config points at."""
        command = entry.get("command") or []
        words = [command, *(entry.get("args") or [])] if isinstance(command, str) else command
        return cls([str(word) for word in words], entry.get("url") or entry.get("httpUrl"))

    def plain_entry(self) -> dict[str, Any]:
        return {"url": self.url} if self.url else {"command": self.command[0], "args": self.command[1:]}

    def typed_entry(self) -> dict[str, Any]:
        return {"type": "http" if self.url else "stdio"} | self.plain_entry()


class ClientSetting(NamedTuple):
    """A top-level key of a JSON or TOML file. `setup` writes `value`; those in `also_on` turn it on too."""

    file: Path
    key: str
    value: str | bool
    also_on: tuple[str, ...] = ()


class InstructionList(NamedTuple):
    """A config key that lists further instruction files. `ours` is the file that `setup` adds to it.

    The first of `configs` that has the key wins.
    """

    configs: Sequence[Path]
    key: str
    ours: Path


class Client(ABC):
    """One agent client: where its files are, how it is set up, and its hooks and log reader if it has them.

    Paths are worked out when they are asked for, since the environment may move them.
    """

    # The key in `config` under which its MCP servers are listed.
    key = "mcpServers"
    program: str | None = None
    takes_http = True
    # The top-level TOML key for how many milliseconds the client's first turn waits for a server to start.
    start_wait_key: str | None = None
    place_in_lists = 99
    # The name that its conversations are stored under, if we can read its logs.
    log_name: str | None = None
    always_records_reasoning = False
    # A sentence on when `reasoning_setting` has no effect.
    reasoning_limit: str | None = None
    # How `reasoning_setting` can break the client, as a sentence. Then it is set only when asked for by name.
    reasoning_risk: str | None = None
    # A sentence on how the person trusts a hook, if the client asks first. It remembers trust by the hook's position.
    how_to_trust_hooks: str | None = None
    # The newest version that has been seen not to work with our hooks, as `setup` installs them.
    newest_without_hooks: str | None = None

    @property
    def stored_name(self) -> str:
        """The client's name in the store, for its conversations and for the file that marks its hooks as installed."""
        return self.log_name or self.name

    @property
    def name(self) -> str:
        """The name that the person types, which is that of the client's folder here."""
        return self.__module__.rpartition(".")[2].replace("_", "-")

    @property
    @abstractmethod
    def title(self) -> str: ...

    @property
    @abstractmethod
    def config(self) -> Path:
        """The file that lists its MCP servers."""

    @property
    def instructions(self) -> Path | None:
        return None

    @property
    def hooks(self) -> HookDialect | None:
        return None

    @property
    def reasoning_setting(self) -> ClientSetting | None:
        """The setting that makes the client write the model's reasoning to its log."""
        return None

    @property
    def shell_diffs_setting(self) -> ClientSetting | None:
        """The setting that makes the client write to its log what each shell command changed."""
        return None

    def reasoning_advice(self) -> str | None:
        """A sentence on how to get reasoning, for a conversation that has none."""
        if self.reasoning_setting is None:
            return None
        return f"`think-tui setup {self.name} --reasoning` asks it to record some."

    @property
    def log_folder(self) -> Path | None:
        """The folder that its log reader is given. Asking for it does not load the reader."""
        return None

    @property
    def may_have_logs(self) -> bool:
        return self.log_folder is not None and os.path.isdir(self.log_folder)

    def log_reader(self) -> "LogReader | None":
        return None

    def forker(self) -> "Forker | None":
        return None

    def trajectory_reader(self, agent: str) -> "TrajectoryReader | None":
        return None

    def entry(self, target: ServerTarget) -> dict[str, Any]:
        """Our server's entry, in the shape of the client's config."""
        return target.plain_entry()

    def unreadable_forms(self, file: Path) -> tuple[JsonForm, ...]:
        """The ways of saving that file which make the client ignore it, without a word to the user."""
        return ()

    def instruction_list(self) -> "InstructionList | None":
        """The list to add our instructions to, where creating `instructions` would hide other rules of the user's."""
        return None

    def key_path(self, config: Mapping[str, Any]) -> tuple[str, ...]:
        """Where our entry stands in its parsed config."""
        return self.key, SERVER

    def add_command(self, target: ServerTarget) -> list[str] | None:
        """The arguments with which its own program registers a server."""
        return None

    def remove_command(self) -> list[str] | None:
        return None

    def resume_command(self, conversation: str) -> list[str] | None:
        """The whole command that takes up that conversation again, when run in its directory."""
        return None

    def advice_on(self, entry: Mapping[str, Any]) -> str | None:
        """For `doctor`: what could be better in a stdio entry of ours that works."""
        return None

    def withholds_search_key(self, entry: Mapping[str, Any]) -> bool:
        """Whether it would start our stdio entry without the variable that `search` needs."""
        return False

    def why_server_is_off(self, environment: "ClientEnvironment") -> str | None:
        """For `doctor`: which choice of the user's keeps it from using our server, and how to change that."""
        return None

    def why_hooks_are_off(self, environment: "ClientEnvironment", hooks: Sequence["InstalledHook"]) -> str | None:
        """For `doctor`: which choice of the user's keeps it from running our hooks, and how to change that."""
        return None

    def always_load_meta(self) -> dict[str, Any]:
        """What a tool's `_meta` needs so that the model sees the tool unprompted."""
        return {}

    def thread_of_call(self, meta: Mapping[str, Any]) -> str | None:
        """The conversation that an MCP call names in its `_meta`."""
        return None

    def conversation_of_server(self, client_name: str) -> str | None:
        """The conversation for which this stdio server was started, by the name that its MCP client gives."""
        return None

    def cancels_finished_calls(self, client_name: str) -> bool:
        """Whether the MCP client of that name sends a cancellation even for a call whose reply it took."""
        return False

    @property
    def executable(self) -> str | None:
        import shutil

        return shutil.which(self.program) if self.program else None

    @property
    def is_installed(self) -> bool:
        has_folder = self.config.parent != Path.home() and self.config.parent.is_dir()
        return bool(self.executable) or self.config.exists() or has_folder


def folder_from(variable: str, default: str | Path) -> Path:
    """Return the folder that an environment variable names, or else the default, which may start with `~`."""
    return Path(os.environ.get(variable) or os.path.expanduser(default))
