"""The pages of docs/ that are made from the code."""

import json
from itertools import groupby

from tests.support.agent import SETS, fresh_agent
from think_tui.arguments.schema import input_schema
from think_tui.config.catalogs import CATALOGS, catalog
from think_tui.config.settings import Settings
from think_tui.mcp.server.prompts import available_prompts
from think_tui.mcp.tools.tool import description
from think_tui.ui.keys import COMMANDS

NOTICE = "<!-- Made by tests/docs/reference.py. To remake it: UPDATE_GOLDEN=1 pytest tests/docs -->"
TOOLS_OPENING = """\
`--tools` takes one or more sets, separated by commas. `core` is the default, `--advanced` adds `advanced`, and `all` is
every tool. A model pays for each tool on every turn, so offer only those that it needs.
"""
RULES = """\
Every tool also takes [`session`](formats.md#thinking-calls), and a **bold** argument is required. A reply is one
JSON object, sent both as `structuredContent` and as text. It holds `session` and, when they have something
to say, [`human`, `coach` and `paused`](steering.md), and `warnings`. In the methods, confidences, weights and
probabilities run from 0 to 1, and calls with one id are versions of one card.
"""


def code(words, separator=", "):
    return separator.join(f"`{each}`" for each in words)


def table(head, rows):
    return "".join(f"| {' | '.join(row)} |\n" for row in (head, ["---"] * len(head), *rows))


def keys_page():
    about = (
        "The last column is the action's name under `[keys]` in [the config](config.md). A key that you bind there\n"
        "is taken from the action that has it here, which stays in the command palette.\n"
    )
    parts = [NOTICE, f"# Keys\n\n{about}"]
    for group, actions in groupby(COMMANDS.values(), lambda each: each.group):
        rows = [(code(each.keys, " "), each.summary, f"`{each.id}`") for each in actions]
        parts += [f"## {group}\n", table(("Keys", "Does", "Action"), rows)]
    return "\n".join(parts)


def tools_page(home):
    sets = {name: tools for name, tools in SETS.items() if name != "all"}
    rows = [(f"`{name}`", ", ".join(f"[`{each}`](#{each}-tool)" for each in tools)) for name, tools in sets.items()]
    parts = [NOTICE, "# Tools, resources and prompts\n", TOOLS_OPENING, table(("Set", "Tools"), rows), RULES]
    for name, tools in sets.items():
        if name != "think":
            parts += [f"## {name.capitalize()}\n", *map(tool_section, tools.values())]
    return "\n".join([*parts, resources_section(), prompts_section(home)])


def tool_section(tool):
    rows = [row for row in argument_rows(input_schema(tool.arguments)) if row[0] != "`session`"]
    example = [
        f"→ {json.dumps(tool.example, ensure_ascii=False)}",
        *([] if tool.fetch else [f"← {json.dumps(example_reply(tool), ensure_ascii=False)}"]),
    ]
    return "\n".join(
        [
            f"### `{tool.name}` tool\n",
            description(tool, Settings()) + "\n",
            *([table(("Argument", "Takes"), rows)] if rows else []),
            "```text",
            *example,
            "```\n",
        ]
    )


def argument_rows(schema, prefix=""):
    for name, field in schema.get("properties", {}).items():
        inner, label = field.get("items", field), prefix + name + ("[]" if "items" in field else "")
        takes = code(inner["enum"]) if "enum" in inner else inner["type"]
        about = f": {field['description']}" if "description" in field else ""
        yield (f"**`{label}`**" if name in schema.get("required", ()) else f"`{label}`"), takes + about
        yield from argument_rows(inner, f"{label}.")


def example_reply(tool):
    with fresh_agent() as agent:
        agent.chain("Checkout is slow.", "The connection pool is full.", "Reads are slow.", "Guests have no index.")
        return steadied(agent.call(tool.name, **tool.example), agent.id)


def steadied(value, session):
    """Without what changes from run to run, and with long texts cut."""
    if isinstance(value, dict):
        fixed = {"processingTime": 1, "version": "…", "content": "…"}
        return {key: fixed[key] if key in fixed else steadied(each, session) for key, each in value.items()}
    if isinstance(value, list):
        return [steadied(each, session) for each in value]
    if isinstance(value, str) and len(value) > 60:
        return value[:40] + "…"
    return "k3x9f2" if value == session else value


def resources_section():
    rows = [(f"`think://{name}`", f"JSON: {code(catalog(name))}") for name in CATALOGS]
    rows.append(("`think://sessions`", "Markdown: the newest sessions"))
    return (
        "## Resources\n\nEach entry is also at `…/{name}`, and each session at `think://sessions/{id}`, with "
        "completion. Sessions send update notifications.\n\n" + table(("Resource", "Holds"), rows)
    )


def prompts_section(home):
    rows = [
        (
            f"`{name}`",
            ", ".join(f"**`{each}`**" if needed else f"`{each}`" for each, needed in prompt.arguments.items()),
            prompt.description,
        )
        for name, prompt in available_prompts(home, SETS["all"]).items()
    ]
    return (
        "## Prompts\n\nA prompt names only the tools that are switched on. "
        "You can [add your own](config.md#your-own-prompts).\n\n" + table(("Prompt", "Arguments", "Does"), rows)
    )
