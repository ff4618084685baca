"""How each real client is started, and how its model is made to call a tool."""

import json
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from tests.trials.relay import MODEL_PORT, PORT, TOGETHER, URL

OFFERS_TOOLS = r'"tools":\s*\[\s*\{'
THOUGHT = {
    "thought": "The migrations are stale, so I will remove them.",
    "thoughtNumber": 1,
    "totalThoughts": 2,
    "nextThoughtNeeded": True,
}


class FileTools(NamedTuple):
    """The names of a client's tools for files, and of their arguments."""

    path_key: str
    read: str = "read"
    write: str = "write"
    edit: str = "edit"
    text_key: str = "content"
    change_keys: tuple[str, str] = ("old_string", "new_string")


class TrialClient(NamedTuple):
    """`headless` and `interactive` are shell commands that reach the model through the relay.

    `name` is the one that `setup` takes, and `package` is the pinned `NAME@VERSION` on npm.
    `options` are what a fork gives it after `--`. `delegating` is the tool that starts a subagent, with its arguments.
    """

    name: str
    package: str
    headless: str
    shell_tool: str
    command_key: str = "command"
    interactive: str | None = None
    options: Sequence[str] = ()
    files: FileTools | None = None
    delegating: tuple[str, dict] | None = None

    def read(self, name):
        return self._on_file(self.files.read, name, {})

    def write(self, name, text):
        return self._on_file(self.files.write, name, {self.files.text_key: text})

    def edit(self, name, old, new):
        change = dict(zip(self.files.change_keys, (old, new), strict=True))
        more = {"gemini": change | {"instruction": "Mend it."}, "pi": {"edits": [change]}}
        return self._on_file(self.files.edit, name, more.get(self.name, change))

    def _on_file(self, tool, name, more):
        return {"tool": tool, "arguments": {self.files.path_key: f"$PROJECT/{name}", **more}}

    def delegate(self):
        tool, more = self.delegating
        return {"tool": tool, "arguments": {"description": "Tidy", "prompt": "Tidy up", **more}}

    def shell(self, *commands):
        # Older versions of some clients insist on a description.
        more = {"description": "Run it"} if self.shell_tool == "bash" and self.name != "pi" else {}
        return {"tool": self.shell_tool, "arguments": {self.command_key: TOGETHER.join(commands), **more}}

    def think(self):
        return {"tool": "sequentialthinking", "arguments": THOUGHT}


class ScriptingClient(TrialClient):
    """Its model sends scripts. These catch every error and print nothing."""

    def shell(self, *commands):
        calls = ", ".join(f"tools.exec_command({json.dumps({'cmd': each})})" for each in commands)
        return self.script(f"await Promise.allSettled([{calls}]);")

    def think(self):
        return self.script(f"await tools.mcp__think__sequentialthinking({json.dumps(THOUGHT)});")

    def script(self, source):
        return {"tool": "functions/exec", "arguments": source}


_CLAUDE = f"ANTHROPIC_BASE_URL={URL} claude go --allowedTools mcp__think Read Bash Edit Write"
_CODEX = (
    "--dangerously-bypass-hook-trust --sandbox danger-full-access -c approval_policy=never"
    f" -c model_providers.scripted.base_url={URL}/v1"
)
_COPILOT = f"COPILOT_PROVIDER_BASE_URL={URL} copilot"
_OPENCODE_CONFIG = {
    "provider": {"anthropic": {"options": {"baseURL": f"{URL}/v1"}}},
    "permission": {"bash": {"*": "allow", "touch asked": "ask"}},
}
# With any plugin it first installs a package, and retries for a minute if it cannot.
_OPENCODE = f"npm_config_offline=true OPENCODE_CONFIG_CONTENT={shlex.quote(json.dumps(_OPENCODE_CONFIG))} opencode"

_CODEX_OPTIONS = shlex.split(_CODEX)
_CODEX_PACKAGE = "@openai/codex@0.177.3"
_PI_OPTIONS = ["--offline", "--model", "scripted/scripted", "--thinking", "medium"]
# It compacts only what lies before the recent tokens.
_PI_SETTINGS = shlex.quote(json.dumps({"compaction": {"keepRecentTokens": 1}}))
_PI = (
    f"sed -i s/{MODEL_PORT}/{PORT}/ ~/.pi/agent/models.json; echo {_PI_SETTINGS} > ~/.pi/agent/settings.json"
    f"; pi {shlex.join(_PI_OPTIONS)}"
)
_QWEN_OPTIONS = ["--auth-type", "anthropic", "-m", "scripted"]
_QWEN = f"ANTHROPIC_BASE_URL={URL} qwen {shlex.join(_QWEN_OPTIONS)}"
_IN_FOREGROUND = {"subagent_type": "general-purpose", "run_in_background": False}

CLIENTS = {
    "claude": TrialClient(
        "claude",
        "@anthropic-ai/claude-code@2.1.358",
        f"{_CLAUDE} -p",
        "Bash",
        interactive=_CLAUDE,
        options=["--allowedTools", "Bash"],
        files=FileTools("file_path", "Read", "Write", "Edit"),
        delegating=("Agent", _IN_FOREGROUND),
    ),
    "codex": TrialClient(
        "codex",
        _CODEX_PACKAGE,
        f"codex exec --skip-git-repo-check {_CODEX} go",
        "exec_command",
        "cmd",
        f"codex {_CODEX} go",
        _CODEX_OPTIONS,
    ),
    "codex-code": ScriptingClient(
        "codex",
        _CODEX_PACKAGE,
        f"codex exec --skip-git-repo-check {_CODEX} -m gpt-6.2-sol go",
        "exec",
        options=[*_CODEX_OPTIONS, "-m", "gpt-6.2-sol"],
    ),
    "gemini": TrialClient(
        "gemini",
        "@google/gemini-cli@0.72.0",
        f"GOOGLE_GEMINI_BASE_URL={URL} gemini -m gemini-2.5-pro --allowed-mcp-server-names think -y -p go",
        "run_shell_command",
        options=["-m", "gemini-2.5-pro", "-y"],
        files=FileTools("file_path", "read_file", "write_file", "replace"),
    ),
    "copilot": TrialClient(
        "copilot",
        "@github/copilot@1.0.102",
        f"{_COPILOT} --allow-all-tools --allow-all-paths -p go",
        "bash",
        interactive=f"{_COPILOT} --allow-tool think -i go",
        options=["--allow-all-tools", "--allow-all-paths"],
        files=FileTools("path", "view", "create", "edit", "file_text", ("old_str", "new_str")),
        delegating=("task", {"agent_type": "general-purpose", "name": "tidy", "mode": "sync"}),
    ),
    "opencode": TrialClient(
        "opencode",
        "opencode-ai@1.19.5",
        f"{_OPENCODE} run go",
        "bash",
        interactive=f"{_OPENCODE} --prompt go",
        files=FileTools("filePath", change_keys=("oldString", "newString")),
        delegating=("task", {"subagent_type": "general"}),
    ),
    "opencode-2": TrialClient(
        "opencode",
        "@opencode/cli@2.2.5",
        f"{_OPENCODE} run go",
        "shell",
        interactive=f"{_OPENCODE} --prompt go",
        files=FileTools("path", change_keys=("oldString", "newString")),
        delegating=("subagent", {"agent": "general"}),
    ),
    "pi": TrialClient(
        "pi",
        "@earendil-works/pi-coding-agent@1.11.0",
        f"{_PI} -p go",
        "bash",
        interactive=f"{_PI} go",
        options=_PI_OPTIONS,
        files=FileTools("path", change_keys=("oldText", "newText")),
    ),
    "qwen": TrialClient(
        "qwen",
        "@qwen-code/qwen-code@0.24.4",
        f"{_QWEN} --yolo -p go",
        "run_shell_command",
        interactive=f"{_QWEN} --approval-mode default --allowed-tools 'run_shell_command(true)' -i go",
        options=[*_QWEN_OPTIONS, "--yolo"],
        files=FileTools("file_path", "read_file", "write_file", "edit"),
        delegating=("agent", _IN_FOREGROUND),
    ),
}


def clients_with(ability):
    return [name for name, client in CLIENTS.items() if getattr(client, ability)]
