"""Claude Code's plan. A change waits for its call's result, since the client may turn it down."""

import re
from typing import Any, Literal

from think_tui.clients.entries import Entry, Plan, Result
from think_tui.clients.recall import clipped, forget, remember
from think_tui.clients.records import nested, objects, text_of
from think_tui.session.activity import PlanItem
from think_tui.text.json import Json

_STATES: dict[str, Literal["active", "done"]] = {"in_progress": "active", "completed": "done"}
_CREATED = re.compile(r"Task #(\w+) created")
_MOST_ITEMS = 100
_LONGEST_ITEM = 300


def asked(tool: str, arguments: Json, key: str, memory: Json) -> None:
    if tool == "TodoWrite":
        todos = objects(arguments.get("todos"))[:_MOST_ITEMS]
        remember(memory, "plan_calls", key, [tool, [_task(each, "content") for each in todos]], most=4)
    elif tool in ("TaskCreate", "TaskUpdate"):
        remember(memory, "task_calls", key, [tool, _task(arguments, "subject")], most=_MOST_ITEMS)


def answered(result: Result, details: Any, memory: Json) -> list[Entry]:
    call = forget(memory, "plan_calls", result.key) or forget(memory, "task_calls", result.key)
    if not call or result.failed or result.refusal is not None or nested(details, "success") is False:
        return []
    tool, change = call
    tasks: list[Json] = memory.get("tasks", [])
    if tool == "TodoWrite":
        tasks = change
    elif tool == "TaskCreate":
        told = _CREATED.match(result.output)
        change["id"] = str(nested(details, "task", "id") or (told and told[1]))[:40]
        # The client starts a new list once the last is done.
        earlier = [] if all(each["status"] == "completed" for each in tasks) else tasks
        tasks = memory["tasks"] = [*(each for each in earlier if each["id"] != change["id"]), change][-_MOST_ITEMS:]
    elif task := next((each for each in tasks if each["id"] == change["id"]), None):
        task.update({name: value for name, value in change.items() if value})
        tasks = memory["tasks"] = [each for each in tasks if each["status"] != "deleted"]
    else:
        return []
    items = [PlanItem(each["text"], _STATES.get(each["status"], "pending")) for each in tasks if each["text"]]
    return [Plan(key=f"{result.key}/plan", at=result.at, agent=result.agent, items=items)]


def _task(fields: Json, name: str) -> Json:
    text = clipped(text_of(fields.get(name)), _LONGEST_ITEM)
    return {"id": str(fields.get("taskId", ""))[:40], "text": text, "status": text_of(fields.get("status"))[:20]}
