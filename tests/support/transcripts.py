"""Conversations in each client's format, written where that client would put them."""

import hashlib
import json
import re
from copy import copy
from itertools import count
from pathlib import Path

from tests.support.data import write_jsonl


class Claude:
    def __init__(self, conversation="c1", project=None, agent=None):
        self.conversation, self.project, self.agent = conversation, project or Path.cwd(), agent
        self.ids = (f"{agent}-{number}" for number in count(1))
        self.begin()

    def begin(self):
        name = f"{self.conversation}/subagents/agent-{self.agent}" if self.agent else self.conversation
        self.path = Path.home() / ".claude" / "projects" / re.sub(r"\W|_", "-", str(self.project)) / f"{name}.jsonl"

    def write(self, *records):
        write_jsonl(self.path, records, "a")

    def message(self, role, content):
        about = {"sessionId": self.conversation, "cwd": str(self.project), "uuid": next(self.ids), "type": role}
        self.write(about | {"isSidechain": bool(self.agent), "agentId": self.agent, "message": {"content": content}})

    def prompt(self, text):
        self.message("user", text)

    def reason(self, text):
        self.message("assistant", [{"type": "thinking", "thinking": text}])

    def call(self, tool, arguments, result="", failed=False):
        key = next(self.ids)
        self.message("assistant", [{"type": "tool_use", "id": key, "name": tool, "input": arguments}])
        self.message("user", [{"type": "tool_result", "tool_use_id": key, "content": result, "is_error": failed}])


class Codex(Claude):
    def begin(self):
        self.path = Path.home() / ".codex" / "sessions" / "2026" / "01" / "02" / f"rollout-{self.conversation}.jsonl"
        self.write({"type": "session_meta", "payload": {"id": self.conversation, "cwd": str(self.project)}})

    def item(self, **payload):
        self.write({"type": "response_item", "payload": payload})

    def prompt(self, text):
        self.item(type="message", role="user", content=[{"type": "input_text", "text": text}])

    def reason(self, text):
        self.write({"type": "event_msg", "payload": {"type": "agent_reasoning", "text": text}})
        self.item(type="reasoning", id=next(self.ids), summary=[{"type": "summary_text", "text": text}])

    def call(self, tool, arguments, result="", failed=False):
        key = next(self.ids)
        self.item(type="function_call", call_id=key, name=tool, arguments=json.dumps(arguments))
        self.item(type="function_call_output", call_id=key, output=f"Exit code: {failed:d}\nOutput:\n{result}")


class Gemini(Claude):
    def begin(self):
        self.path = Path.home() / ".gemini" / "tmp" / "project" / "chats" / f"session-{self.conversation}.jsonl"
        digest = hashlib.sha256(str(self.project).encode()).hexdigest()
        self.write({"sessionId": self.conversation, "projectHash": digest})

    def prompt(self, text):
        self.write({"id": next(self.ids), "type": "user", "content": [{"text": text}]})

    def reason(self, text, key=None):
        self.write({"id": key or next(self.ids), "type": "gemini", "thoughts": [{"description": text}]})

    def call(self, tool, arguments, result="", failed=False):
        call = {"id": next(self.ids), "name": tool, "args": arguments, "status": "error" if failed else "success"}
        call["result"] = [{"functionResponse": {"response": {"output": result}}}]
        self.write({"id": next(self.ids), "type": "gemini", "toolCalls": [call]}, {"$set": {"lastUpdated": "now"}})


def subagent_of(parent, name, directory=None):
    """A subagent's own log, in the place where the parent's client puts it."""
    log = copy(parent)
    log.project, log.agent = directory or parent.project, name
    log.ids = (f"{name}-{number}" for number in count(1))
    if isinstance(parent, Codex):
        log.path = parent.path.with_name(f"rollout-{name}.jsonl")
        source = {"subagent": {"thread_spawn": {"parent_thread_id": parent.conversation}}}
        log.write({"type": "session_meta", "payload": {"id": name, "cwd": str(log.project), "source": source}})
    elif isinstance(parent, Gemini):
        log.path = parent.path.parent / parent.conversation / f"{name}.jsonl"
        digest = hashlib.sha256(str(log.project).encode()).hexdigest()
        log.write({"sessionId": name, "projectHash": digest, "kind": "subagent"})
    else:
        log.path = parent.path.with_suffix("") / "subagents" / f"agent-{name}.jsonl"
    return log


class Pi(Claude):
    def begin(self):
        name = re.sub(r"[/\\:]", "-", str(self.project).lstrip("/"))
        self.path, self.last = Path.home() / ".pi/agent/sessions" / f"--{name}--" / f"0_{self.conversation}.jsonl", None
        self.write({"type": "session", "version": 3, "id": self.conversation, "cwd": str(self.project)})

    def message(self, role, content, **more):
        parent, self.last = self.last, next(self.ids)
        message = {"role": role, "content": content, **more}
        self.write({"type": "message", "id": self.last, "parentId": parent, "message": message})

    def call(self, tool, arguments, result="", failed=False):
        self.message("assistant", [{"type": "toolCall", "id": "c", "name": tool, "arguments": arguments}])
        self.message("toolResult", result, toolCallId="c", toolName=tool, isError=failed)


class Qwen(Claude):
    def begin(self):
        name = re.sub(r"\W|_", "-", str(self.project))
        self.path = Path.home() / ".qwen" / "projects" / name / "chats" / f"{self.conversation}.jsonl"

    def message(self, role, part):
        about = {"sessionId": self.conversation, "cwd": str(self.project), "uuid": next(self.ids), "type": role}
        self.write(about | {"message": {"parts": [part]}})

    def prompt(self, text):
        self.message("user", {"text": text})

    def reason(self, text):
        self.message("assistant", {"text": text, "thought": True})

    def call(self, tool, arguments, result="", failed=False):
        self.message("assistant", {"functionCall": {"id": "c", "name": tool, "args": arguments}})
        self.message(
            "tool_result", {"functionResponse": {"id": "c", "response": {"error" if failed else "output": result}}}
        )
