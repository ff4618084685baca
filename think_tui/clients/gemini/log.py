"""Gemini CLI: `~/.gemini/tmp/<project>/chats/session-*.jsonl`, and formerly one `.json`."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from think_tui.clients.records import Entry, Origin, as_arguments, digest, moment, nested, objects, string, text_of
from think_tui.session.records import Json

_EXIT_CODE = re.compile(r"^Exit Code: -?[1-9]", re.MULTILINE)
_REWOUND = "The conversation was rewound here. What came before is kept."


class GeminiReader:
    client = "gemini-cli"

    def folders(self, home: Path, environment: Mapping[str, str], project: Path) -> Iterable[Path]:
        return (Path(environment.get("GEMINI_CLI_HOME") or home) / ".gemini" / "tmp").glob("*/chats")

    def origin(self, record: Json) -> Origin | None:
        if not (string(record.get("sessionId")) and "projectHash" in record):
            return None
        agent = record["sessionId"] if record.get("kind") == "subagent" else None
        return Origin(record["sessionId"], None, agent, string(record["projectHash"]))

    def entries(self, record: Json) -> list[Entry] | None:
        if "$rewindTo" in record:
            return [Entry("notice", f"rewind/{record['$rewindTo']}", _REWOUND)]
        if "$set" in record or self.origin(record):
            messages = objects(nested(record, "$set", "messages") or record.get("messages"))
            return [entry for message in messages for entry in _message(message) or ()]
        return _message(record)


def _message(message: Json) -> list[Entry] | None:
    key, at, text = string(message.get("id")) or digest(message), moment(message), text_of(message.get("content"))
    match message.get("type"):
        case "user":
            return (
                []
                if text.lstrip().startswith(("<session_context>", "<hook_context>"))
                else [Entry("prompt", key, text, at)]
            )
        case "gemini":
            thoughts = enumerate(objects(message.get("thoughts")))
            return [
                *(Entry("native", f"{key}/{place}", _reasoning(each), moment(each) or at) for place, each in thoughts),
                Entry("said", key, text, at),
                *(entry for call in objects(message.get("toolCalls")) for entry in _call(call, at)),
            ]
        case "info" | "warning" | "error":
            return []
    return None


def _reasoning(thought: Json) -> str:
    subject, description = text_of(thought.get("subject")), text_of(thought.get("description"))
    return f"**{subject}**\n\n{description}".rstrip() if subject else description


def _call(call: Json, at: float | None) -> list[Entry]:
    # The call's own timestamp is when it ended, so it takes its message's.
    key = string(call.get("id")) or digest(call.get("args"))
    found = [Entry("call", key, text_of(call.get("name")), at, arguments=as_arguments(call.get("args")))]
    if call.get("status") in ("success", "error", "cancelled"):
        responses = [nested(each, "functionResponse", "response") for each in objects(call.get("result"))]
        text = text_of([nested(each, "output") or nested(each, "error") for each in responses])
        failed = call["status"] != "success" or _EXIT_CODE.search(text) is not None
        found.append(Entry("result", key, text or text_of(call.get("resultDisplay")), at, failed=failed))
    return found
