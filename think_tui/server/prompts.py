"""Prompts over MCP."""

import mcp_types as types
from mcp import MCPError

from think_tui.errors import ThinkError
from think_tui.server.icons import icon_for
from think_tui.server.identity import Context
from think_tui.server.prompt_templates import Prompt, available_prompts
from think_tui.tools.dispatcher import Dispatcher


class Prompts:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher

    def _available(self) -> dict[str, Prompt]:
        return available_prompts(self._dispatcher.repository.home, self._dispatcher.tools)

    async def list_prompts(self, ctx: Context, params: types.PaginatedRequestParams | None) -> types.ListPromptsResult:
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

    async def get(self, ctx: Context, params: types.GetPromptRequestParams) -> types.GetPromptResult:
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
