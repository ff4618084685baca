"""The catalogs and the sessions, as resources."""

import time

import mcp_types as types
from mcp import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from think_tui.config.catalogs import CATALOGS, catalog
from think_tui.errors import ThinkError
from think_tui.export import formats
from think_tui.server.icons import icon_for
from think_tui.server.identity import Context
from think_tui.store import session_list
from think_tui.store.repository import SessionRepository
from think_tui.text.display import counted, to_json
from think_tui.text.markdown import inline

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
    def __init__(self, library: SessionRepository) -> None:
        self._library = library

    async def list_resources(
        self, ctx: Context, params: types.PaginatedRequestParams | None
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
                    icons=[icon_for(name)],
                )
                for name, title in _TITLES.items()
            ]
        )

    async def list_templates(
        self, ctx: Context, params: types.PaginatedRequestParams | None
    ) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(
            resource_templates=[
                types.ResourceTemplate(
                    uri_template=f"{SCHEME}{name}/" + ("{name}" if name in CATALOGS else "{id}"),
                    name=f"{name}-entry",
                    description=f"One of the {title.lower()}",
                    mime_type=_JSON if name in CATALOGS else _MARKDOWN,
                    icons=[icon_for(name)],
                )
                for name, title in _TITLES.items()
            ]
        )

    async def read(self, ctx: Context, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
        uri = str(params.uri)
        collection, _, entry = uri.removeprefix(SCHEME).partition("/")
        try:
            text = self._text(collection, entry) if uri.startswith(SCHEME) else None
        except ThinkError as error:
            raise MCPError(types.INTERNAL_ERROR, str(error)) from error
        if text is None:
            code = types.INVALID_PARAMS if ctx.protocol_version in MODERN_PROTOCOL_VERSIONS else _NOT_FOUND_BEFORE_2026
            raise MCPError(code, "Resource not found", {"uri": uri})
        mime_type = _JSON if collection in CATALOGS else _MARKDOWN
        return types.ReadResourceResult(contents=[types.TextResourceContents(uri=uri, mime_type=mime_type, text=text)])

    async def complete(self, ctx: Context, params: types.CompleteRequestParams) -> types.CompleteResult:
        collection = getattr(params.ref, "uri", "").removeprefix(SCHEME).partition("/")[0]
        typed, values = params.argument.value.lower(), []
        if collection in CATALOGS:
            values = [name for name in catalog(collection) if name.startswith(typed)]
        elif collection == "sessions":
            values = [each.id for each in session_list.starting_with(self._library.db, typed)]
        completion = types.Completion(
            values=values[:_MOST_COMPLETIONS], total=len(values), has_more=len(values) > _MOST_COMPLETIONS
        )
        return types.CompleteResult(completion=completion)

    def _text(self, collection: str, entry: str) -> str | None:
        if collection in CATALOGS:
            found = (
                catalog(collection).get(entry) if entry else {CATALOGS[collection]: list(catalog(collection).values())}
            )
            return to_json(found, indent=2) if found else None
        if collection != "sessions":
            return None
        if entry:
            is_there = session_list.find(self._library.db, entry)
            return formats.render(self._library.require(entry), "markdown", with_private=False) if is_there else None
        now = time.time()
        lines = [
            f"- {SESSIONS}/{each.id}: {inline(each.title)} ({each.status(now)}, {counted(each.thoughts, 'thought')})"
            for each in session_list.newest_first(self._library.db, _LISTED_SESSIONS)
        ]
        return "# Sessions\n\n" + ("\n".join(lines) or "There are none yet.") + "\n"
