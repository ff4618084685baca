"""Small trajectories in ATIF, and what they become in a store."""

import json

from tests.support.files import import_file
from think_tui.config.loading import load_settings


def trajectory(*steps, name="some-agent", **keys):
    numbered = [{"step_id": number, **step} for number, step in enumerate(steps, 1)]
    return {"schema_version": "ATIF-v1.7", "agent": {"name": name, "version": "1"}, "steps": numbered, **keys}


def user(message, **keys):
    return {"source": "user", "message": message, **keys}


def says(message, **keys):
    return {"source": "agent", "message": message, **keys}


def calls(tool, arguments, content=None, message="", **result):
    """Every call has the same id, as some agents' do."""
    step = says(message, tool_calls=[{"tool_call_id": "c", "function_name": tool, "arguments": arguments}])
    if content is not None:
        step["observation"] = {"results": [{"source_call_id": "c", "content": content, **result}]}
    return step


def delegates(**reference):
    return calls("hand_over", {"task": "Look."}, "Done.", subagent_trajectory_ref=[reference])


def save(path, document):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document, indent=1))
    return path


def bring_in(home, path):
    return import_file(home, load_settings(home), path, lambda done: None)


def lines(session):
    return [(each.agent, each.kind, each.text) for each in session.thoughts.values()]
