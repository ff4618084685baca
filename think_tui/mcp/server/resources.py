"""The catalogs and the sessions, as resources."""

import re
import time

import mcp_types as types
from mcp import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from think_tui.config.catalogs import CATALOGS, catalog
from think_tui.errors import ThinkError
from think_tui.export.choices import Choices
from think_tui.export.parts import DocumentPart, SplitDocument
from think_tui.mcp.calls.callers import Caller
from think_tui.mcp.server.icons import icon_for
from think_tui.mcp.server.identity import Callers, RequestContext
from think_tui.mcp.server.long_reads import LongReads
from think_tui.mcp.tools.tool import Services
from think_tui.store import session_list
from think_tui.text.display import counted
from think_tui.text.json import to_json
from think_tui.text.limits import CAPPED
from think_tui.text.markdown import inline
from think_tui.text.secrets import mask

SCHEME = "think://"
SESSIONS = f"{SCHEME}sessions"
_JSON, _MARKDOWN = "application/json", "text/markdown"
_LISTED_SESSIONS = 200
_MOST_COMPLETIONS = 100
_NOT_FOUND_BEFORE_2026 = -32002
_TITLES = {
    "models": "Mental models",
    "patterns": "Design patterns",
    "paradigms": "Programming paradigms",
    "debug-approaches": "Debugging approaches",
    "sessions": "Thinking sessions",
}


class Resources:
    def __init__(self, services: Services, callers: Callers, long_reads: LongReads) -> None:
        self._long_reads = long_reads
        self._repository = services.repository
        self._router = services.router
        self._parts = services.parts
        self._callers = callers

    async def list_resources(
        self, ctx: RequestContext, params: types.PaginatedRequestParams | None
    ) -> types.ListResourcesResult:
        return types.ListResourcesResult(
            resources=[
                types.Resource(
                    uri=SCHEME + name,
                    name=name,
                    title=title,
                    description=f"{title}: "
                    + ("when to use each, its steps and pitfalls" if name in CATALOGS else "the newest"),
                    mime_type=_JSON if name in CATALOGS else _MARKDOWN,
                    icons=[icon_for("page")],
                )
                for name, title in _TITLES.items()
            ]
        )

    async def list_templates(
        self, ctx: RequestContext, params: types.PaginatedRequestParams | None
    ) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(
            resource_templates=[
                types.ResourceTemplate(
                    uri_template=f"{SCHEME}{name}/" + ("{name}" if name in CATALOGS else "{id}"),
                    name=f"{name}-entry",
                    description=f"One of the {title.lower()}",
                    mime_type=_JSON if name in CATALOGS else _MARKDOWN,
                    icons=[icon_for("page")],
                )
                for name, title in _TITLES.items()
            ]
        )

    async def read(self, ctx: RequestContext, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
        uri = str(params.uri)
        later = re.fullmatch(r"(.*)\?part=([0-9]{1,9})", uri)
        whole, number = (later[1], int(later[2])) if later else (uri, 1)
        collection, _, entry = whole.removeprefix(SCHEME).partition("/")
        try:
            if whole.startswith(f"{SESSIONS}/") and entry:
                text = await self._session(ctx, entry, number)
            else:
                text = self._text(self._callers.of(ctx), collection, entry) if uri.startswith(SCHEME) else None
                text = text and _text_of(SplitDocument(text, "markdown").part(number), whole, number)
        except ThinkError as error:
            raise MCPError(types.INTERNAL_ERROR, str(error)) from error
        if text is None:
            code = types.INVALID_PARAMS if ctx.protocol_version in MODERN_PROTOCOL_VERSIONS else _NOT_FOUND_BEFORE_2026
            raise MCPError(code, "Resource not found", {"uri": uri})
        mime_type = _JSON if collection in CATALOGS else _MARKDOWN
        return types.ReadResourceResult(contents=[types.TextResourceContents(uri=uri, mime_type=mime_type, text=text)])

    async def complete(self, ctx: RequestContext, params: types.CompleteRequestParams) -> types.CompleteResult:
        collection = getattr(params.ref, "uri", "").removeprefix(SCHEME).partition("/")[0]
        typed, values = params.argument.value.lower(), []
        if collection in CATALOGS:
            values = [name for name in catalog(collection) if name.startswith(typed)]
        elif collection == "sessions":
            values = [
                each.id
                for each in self._reachable(
                    self._callers.of(ctx), session_list.starting_with(self._repository.db, typed)
                )
            ]
        completion = types.Completion(
            values=values[:_MOST_COMPLETIONS], total=len(values), has_more=len(values) > _MOST_COMPLETIONS
        )
        return types.CompleteResult(completion=completion)

    def _reachable(self, caller: Caller, listings: list[session_list.Listing]) -> list[session_list.Listing]:
        reach = self._router.within_reach(caller)
        return [each for each in listings if reach is None or each.id in reach]

    def _text(self, caller: Caller, collection: str, entry: str) -> str | None:
        if collection in CATALOGS:
            found = (
                catalog(collection).get(entry) if entry else {CATALOGS[collection]: list(catalog(collection).values())}
            )
            return to_json(found, indent=2) if found else None
        return self._sessions(caller) if collection == "sessions" else None

    async def _session(self, ctx: RequestContext, session_id: str, number: int) -> str | None:
        caller = self._callers.of(ctx)
        if not (session_list.find(self._repository.db, session_id) and self._router.may_reach(caller, session_id)):
            return None
        choices = Choices(redact=not caller.is_author_of(session_id))
        part = await self._long_reads.run(
            ctx, lambda repository: self._parts.part(repository, caller.key, session_id, choices, number)
        )
        return _text_of(part, f"{SESSIONS}/{session_id}", number)

    def _sessions(self, caller: Caller) -> str:
        now, lines = time.time(), []
        for each in self._reachable(caller, session_list.newest_first(self._repository.db))[:_LISTED_SESSIONS]:
            title = inline(each.title if caller.is_author_of(each.id) else mask(each.title)[0])
            lines.append(f"- {SESSIONS}/{each.id}: {title} ({each.status(now)}, {counted(each.thoughts, 'thought')})")
        return "# Sessions\n\n" + ("\n".join(lines) or "There are none yet.") + "\n"


def _text_of(part: DocumentPart, uri: str, number: int) -> str | None:
    """The part with a line that says where the next is. None if it is not the one that was asked for."""
    if part.number != number:
        return None
    if part.is_whole:
        return part.text
    onward = f" The next is {uri}?part={part.number + 1}" if part.number < part.total else ""
    return f"{part.text}\n_{CAPPED}, so this is part {part.number} of {part.total}._{onward}\n"
