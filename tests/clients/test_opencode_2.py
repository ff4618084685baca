"""opencode 2's tables beside version 1's, and the exports of both."""

import json

import pytest

from tests.support.agent import exports
from tests.support.files import EVERYDAY_VARIANTS, bring_in
from tests.support.opencode import VERSION_2, Conversation, Database
from think_tui.errors import ThinkError


class Upgraded:
    """A conversation of one turn that version 1 began, and that the upgrade has copied."""

    def __init__(self):
        self.old = Conversation(Database())
        self._asked = self.old.prompt("First")
        self.old.say("One")

    def upgrade(self):
        self.old.database.db.executescript(VERSION_2)
        self.add("user", self._asked, text="First")
        self.reply({"type": "text", "text": "One"}, key=self.old.reply)
        return self

    def add(self, kind, key=None, **data):
        key = key or f"msg_{self.old.now()}"
        row = (key, kind, int(key[4:]), json.dumps(data))
        self.old.database.run("INSERT INTO session_message VALUES (?1, 'ses_1', ?2, ?3, ?3, ?4)", *row)
        return key

    def reply(self, *content, key=None, is_done=True):
        now = self.old.now()
        return self.add("assistant", key, content=content, time={"created": now, "completed": is_done and now})


def shell(command, *texts, **details):
    content = [{"type": "text", "text": each} for each in texts]
    state = {"status": "completed", "input": {"command": command}, "content": content, "metadata": details}
    return {"type": "tool", "id": "c1", "name": "shell", "state": state}


def said(export):
    return [each["text"] for each in export["thoughts"]]


def test_turns_that_were_followed_before_the_upgrade_show_once(follow, home, repository):
    talk = Upgraded()
    assert said(*follow()) == ["First", "One"]
    talk.upgrade().add("user", text="Second")
    talk.reply({"type": "text", "text": "Two"})
    assert said(*follow()) == ["First", "One", "Second", "Two"]
    talk.old.prompt("Third, in version 1 again")
    talk.old.say("Three")
    assert said(*follow())[4:] == ["Third, in version 1 again", "Three"]


def test_parts_that_stand_in_their_own_table_are_read(follow):
    talk = Upgraded().upgrade()
    key = talk.reply(is_done=False)
    talk.old.database.run("INSERT INTO session_part VALUES (?, 0, 1, ?)", key, json.dumps(shell("ls", "a", exit=0)))
    assert [(each["subject"], each["exitCode"]) for each in follow()[0]["actions"]] == [("ls", 0)]


def test_commands_that_time_out_or_run_in_the_background(follow):
    talk = Upgraded().upgrade()
    talk.reply(shell("sleep 9", "Command exceeded timeout", timeout=True))
    talk.reply(shell("pytest", "Command moved to the background", "Do not poll.", status="running", shellID="sh_1"))
    assert follow()[0]["actions"][0]["state"] == "failed"
    assert follow()[0]["verdict"]["state"] != "failing"
    report = '<shell id="sh_1" state="completed" command="pytest">\n1 failed\n\nExited with code 1\n</shell>'
    talk.add("synthetic", text=report, metadata={"shellID": "sh_1", "exit": 1})
    assert follow()[0]["verdict"]["state"] == "failing" and said(*follow()) == ["First", "One"]


def test_markers_and_a_message_of_an_unknown_kind(follow):
    talk = Upgraded().upgrade()
    talk.add("compaction", status="completed", summary="A summary")
    talk.add("idle", outcome="interrupted")
    talk.add("hologram")
    notices = [each.get("marker") or each["text"] for each in follow()[0]["notices"][1:]]
    assert notices == ["compaction", "interruption", "Skipped records that this version cannot read: 1"]


def exported(version):
    time = {"created": 1_800_000_000_000, "completed": 1_800_000_000_500}
    if version == 2:
        messages = [
            {"id": "msg_1", "type": "user", "text": "Test it", "time": time},
            {"id": "msg_2", "type": "assistant", "time": time, "content": [shell("pytest", "1 failed", exit=1)]},
        ]
        return {"info": {"id": "ses_9", "title": "Tests", "location": {"directory": "/p"}}, "messages": messages}
    state = {"status": "completed", "input": {"command": "pytest"}, "output": "1 failed", "metadata": {"exit": 1}}
    parts = (
        {"id": "prt_1", "type": "text", "text": "Test it"},
        {"id": "prt_2", "type": "tool", "tool": "bash", "state": state},
    )
    messages = [
        {"info": {"id": f"msg_{place}", "role": role, "time": time}, "parts": [parts[place]]}
        for place, role in enumerate(("user", "assistant"))
    ]
    return {"info": {"id": "ses_9", "title": "Tests", "directory": "/p"}, "messages": messages}


@pytest.mark.parametrize("variant", EVERYDAY_VARIANTS)
@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("version", [1, 2])
def test_an_export_is_imported_once(version, indent, variant, home, repository, tmp_path):
    (file := tmp_path / "shared").write_bytes(EVERYDAY_VARIANTS[variant](json.dumps(exported(version), indent=indent)))
    assert [bring_in(home, file).is_new for _ in range(2)] == [True, False]
    (export,) = exports(repository)
    assert [export["session"][key] for key in ("client", "title", "directory")] == ["opencode", "Tests", "/p"]
    assert said(export) == ["Test it"] and export["verdict"]["state"] == "failing"


def test_an_export_that_was_cut_short_says_so(home, tmp_path):
    (file := tmp_path / "cut.json").write_text(json.dumps(exported(1), indent=2)[:-40])
    with pytest.raises(ThinkError, match="is not valid JSON"):
        bring_in(home, file)
