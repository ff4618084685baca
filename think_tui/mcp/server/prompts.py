"""The built-in prompts and the user's own from the home folder, over MCP."""

import re
import tomllib
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import mcp_types as types
from mcp import MCPError

from think_tui.arguments.lenient import read_text
from think_tui.errors import Refusal, ThinkError
from think_tui.mcp.server.icons import icon_for
from think_tui.mcp.server.identity import RequestContext
from think_tui.mcp.tools.dispatcher import Dispatcher
from think_tui.text.display import first_sentence, mend
from think_tui.text.files import decode
from think_tui.text.limits import TEXT_BYTES, parse_json

_SLOT = re.compile(r"\{\{\s*([A-Za-z_][\w-]*)(\?|:list)?\s*\}\}")


@dataclass(frozen=True)
class Prompt:
    """A prompt. In `template`, `{{name}}` is an argument, `{{name?}}` an optional one, and `{{name:list}}` a list."""

    description: str
    template: str
    fault: str | None = None

    @property
    def arguments(self) -> dict[str, bool]:
        """Each argument, and whether it is required."""
        return {name: mark != "?" for name, mark in _SLOT.findall(self.template)}

    def fill(self, given: Mapping[str, str]) -> str:
        if self.fault:
            raise Refusal(self.fault)
        if missing := [name for name, needed in self.arguments.items() if needed and not given.get(name, "").strip()]:
            raise Refusal(f"This prompt needs the argument {', '.join(missing)}.")
        filled = _SLOT.sub(
            lambda slot: (_as_list if slot[2] == ":list" else str)(given.get(slot[1], "")), self.template
        )
        return mend(filled)


def available_prompts(home: Path, tools: Collection[str]) -> dict[str, Prompt]:
    built_in = tomllib.loads(files("think_tui").joinpath("data", "prompts.toml").read_text(encoding="utf-8"))
    prompts = {
        name: _built_in(entry["description"], entry["opening"], entry["steps"], tools)
        for name, entry in built_in.items()
    }
    return prompts | {mend(path.stem): _users_own(path) for path in sorted((home / "prompts").glob("*.md"))}


def _built_in(description: str, opening: str, steps: list[dict[str, str]], tools: Collection[str]) -> Prompt:
    """A built-in prompt, worded for the tools that are on.

    Each step has wordings for several tools. That of the first tool that is on is used, else the one under `plain`.
    """
    worded = [next((text for tool, text in step.items() if tool in tools), step.get("plain")) for step in steps]
    return Prompt(description, "\n".join([opening.strip(), "", *(f"- {step}" for step in worded if step)]))


def _users_own(path: Path) -> Prompt:
    try:
        if path.stat().st_size > TEXT_BYTES:
            raise Refusal("longer than the limit of 256 KiB")
        text = decode(path.read_bytes()).replace("\r\n", "\n")
    except (OSError, Refusal) as error:
        fault = mend(f"{path.name} cannot be read: {getattr(error, 'strerror', None) or error}")
        return Prompt(fault, "", fault)
    return Prompt(first_sentence(text) or mend(path.stem), text)


def _as_list(text: str) -> str:
    entries = text.splitlines() if "\n" in text.strip() else text.split(",")
    with suppress(ValueError):
        if isinstance(parsed := parse_json(text), list):
            entries = [read_text(each) for each in parsed]
    return "\n".join(f"- {each.strip().removeprefix('- ')}" for each in entries if each.strip())


class Prompts:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher

    def _available(self) -> dict[str, Prompt]:
        return available_prompts(self._dispatcher.repository.home, self._dispatcher.tools)

    async def list_prompts(
        self, ctx: RequestContext, params: types.PaginatedRequestParams | None
    ) -> types.ListPromptsResult:
        return types.ListPromptsResult(
            prompts=[
                types.Prompt(
                    name=name,
                    description=prompt.description,
                    icons=[icon_for("speech")],
                    arguments=[
                        types.PromptArgument(name=each, required=needed) for each, needed in prompt.arguments.items()
                    ],
                )
                for name, prompt in self._available().items()
            ]
        )

    async def get(self, ctx: RequestContext, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        prompts = self._available()
        if (prompt := prompts.get(params.name)) is None:
            raise MCPError(types.INVALID_PARAMS, f"Unknown prompt. The prompts are {', '.join(prompts)}.")
        try:
            content = types.TextContent(type="text", text=prompt.fill(params.arguments or {}))
        except ThinkError as error:
            raise MCPError(types.INVALID_PARAMS, str(error)) from error
        return types.GetPromptResult(
            description=prompt.description, messages=[types.PromptMessage(role="user", content=content)]
        )
