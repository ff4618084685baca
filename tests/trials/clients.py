"""How each real client is started, and how its model is made to call a tool."""

import json
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from tests.trials.relay import TOGETHER, URL

THOUGHT = {
    "thought": "The migrations are stale, so I will remove them.",
    "thoughtNumber": 1,
    "totalThoughts": 2,
    "nextThoughtNeeded": True,
}


class TrialClient(NamedTuple):
    """`headless` and `interactive` are shell commands that reach the model through the relay.

    `options` are what a fork gives it after `--`.
    """

    name: str
    headless: str
    shell_tool: str
    command_key: str = "command"
    interactive: str | None = None
    options: Sequence[str] = ()

    def shell(self, *commands):
        return {"tool": self.shell_tool, "arguments": {self.command_key: TOGETHER.join(commands)}}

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

CLIENTS = {
    "claude": TrialClient("claude", f"{_CLAUDE} -p", "Bash", interactive=_CLAUDE, options=["--allowedTools", "Bash"]),
    "codex": TrialClient(
        "codex",
        f"codex exec --skip-git-repo-check {_CODEX} go",
        "exec_command",
        "cmd",
        f"codex {_CODEX} go",
        _CODEX_OPTIONS,
    ),
    "codex-code": ScriptingClient(
        "codex",
        f"codex exec --skip-git-repo-check {_CODEX} -m gpt-6.2-sol go",
        "exec",
        options=[*_CODEX_OPTIONS, "-m", "gpt-6.2-sol"],
    ),
    "gemini": TrialClient(
        "gemini",
        f"GOOGLE_GEMINI_BASE_URL={URL} gemini -m gemini-2.5-pro --allowed-mcp-server-names think -y -p go",
        "run_shell_command",
        options=["-m", "gemini-2.5-pro", "-y"],
    ),
    "copilot": TrialClient(
        "copilot",
        f"{_COPILOT} --allow-all-tools --allow-all-paths -p go",
        "bash",
        interactive=f"{_COPILOT} --allow-tool think -i go",
        options=["--allow-all-tools", "--allow-all-paths"],
    ),
    "opencode": TrialClient("opencode", f"{_OPENCODE} run go", "bash", interactive=f"{_OPENCODE} --prompt go"),
}
