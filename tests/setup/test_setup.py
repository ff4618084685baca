"""`setup` and `doctor`, in a scratch HOME with no client on the PATH."""

import json
import socket
import sys
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.agent import exports
from tests.support.clients import served
from tests.support.files import EVERYDAY_VARIANTS
from think_tui.cli import main
from think_tui.cli.parser import CLIENTS
from think_tui.clients.client import ServerTarget
from think_tui.clients.registry import known_clients
from think_tui.errors import ThinkError
from think_tui.setup import jsonc, launcher, registration

JSON_WITH_COMMENTS = """{
    // My servers, naïvely
    "KEY": {
        "other": {"command": "x", "url": "http://a//b"}, /* keep */
    },
    "theme": "dark" // last
}
"""
WAIT = "mcp_optional_startup_grace_ms"
TOML_WITH_COMMENTS = """# My settings, naïvely
model = "m"  # the best

[mcp_servers.other]
command = "x"

# Profiles
[profiles.fast]
model = "n"
"""


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(folder := tmp_path / "bin"))
    folder.mkdir()
    return folder


def with_config(name, content=None):
    client = known_clients()[name]
    client.config.parent.mkdir(parents=True, exist_ok=True)
    text = TOML_WITH_COMMENTS if name == "codex" else JSON_WITH_COMMENTS.replace("KEY", client.key)
    if "comments" in client.unreadable_forms(client.config):
        text = json.dumps({client.key: {"other": {"command": "other"}}}, indent=2)
    client.config.write_bytes(content(text) if content else text.encode())
    return client


def files_under(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", CLIENTS)
def test_setup_keeps_the_rest_of_the_file_and_remove_undoes_it(name, home, user_home):
    client = with_config(name)
    original = files_under(user_home)
    assert main(["setup", name, "--print"]) == 0 and files_under(user_home) == original

    assert main(["setup", name, "--tools", "stages", "--advanced"]) == 0
    program, *words = ServerTarget.of(registration.registered(client)).command
    assert Path(program).is_absolute() and Path(program).exists()
    assert words[-5:] == ["serve", "--home", str(home), "--tools", "stages,advanced"]
    once = files_under(user_home)
    assert [content for path, content in once.items() if path not in original] == [original[client.config]]

    assert main(["setup", name, "--tools", "stages", "--advanced"]) == 0 and files_under(user_home) == once
    assert main(["setup", name, "--remove"]) == 0
    assert client.config.read_bytes() == original[client.config]


@pytest.mark.parametrize("name", ["cursor", "codex"])
@pytest.mark.parametrize("variant", ["byte order mark", "CRLF", "UTF-16", "blank lines"])
def test_a_files_encoding_and_line_ends_are_kept(name, variant):
    client = with_config(name, EVERYDAY_VARIANTS[variant])
    original = client.config.read_bytes()
    main(["setup", name])
    changed = client.config.read_bytes()
    assert registration.registered(client) and (b"\r" not in original or changed.count(b"\r") == changed.count(b"\n"))
    main(["setup", name, "--remove"])
    assert client.config.read_bytes() == original


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("cursor", '{"mcpServers": {', "cannot be parsed"),
        ("cursor", '{"mcpServers": []}', "cannot be parsed"),
        ("codex", "[mcp_servers", "cannot be parsed"),
        ("cursor", '{"mcpServers": {"think": {"command": "another"}}}', "another server"),
    ],
)
def test_a_file_that_cannot_be_changed_safely_is_left_alone(user_home, capsys, name, content, cause):
    with_config(name, lambda _: content.encode())
    before = files_under(user_home)
    assert main(["setup", name]) == 1 and cause in capsys.readouterr().err
    assert files_under(user_home) == before


@pytest.mark.parametrize(
    "text", ['mcp_servers = { other = { command = "x" } }\n', 'mcp_servers.other.command = "x"', ""]
)
def test_any_way_of_writing_a_toml_table_is_kept(text):
    client = with_config("codex", lambda _: text.encode())
    assert main(["setup", "codex"]) == 0 and registration.registered(client)
    assert main(["setup", "codex", "--remove"]) == 0
    assert tomllib.loads(client.config.read_text()) == tomllib.loads(text)


def test_codex_keeps_what_the_user_added():
    own = (
        '[mcp_servers.think]\ncommand = "/old/think-tui"\ntool_timeout_sec = 90  # slow\n\n# Next\n[tui]\nbell = true\n'
    )
    client = with_config("codex", lambda _: own.encode())
    main(["setup", "codex"])
    entry = tomllib.loads(client.config.read_text())["mcp_servers"]["think"]
    assert (entry.get("required"), entry["env_vars"], entry["tool_timeout_sec"]) == (None, ["TAVILY_API_KEY"], 90)
    main(["setup", "codex", "--remove"])
    assert client.config.read_text() == "\n# Next\n[tui]\nbell = true\n"


def test_codex_is_made_to_wait_for_a_first_start(capsys):
    client = with_config("codex")
    main(["setup", "codex", "--http"])
    assert WAIT not in client.config.read_text()
    main(["setup", "codex"])
    assert tomllib.loads(client.config.read_text())[WAIT] == 5000 and WAIT in capsys.readouterr().out
    client.config.write_text(client.config.read_text().replace("5000", "9000"))
    main(["setup", "codex", "--remove"])
    assert tomllib.loads(client.config.read_text())[WAIT] == 9000


@pytest.mark.parametrize("own", [0, 200, 5000])
def test_the_users_own_wait_is_left_alone(own):
    client = with_config("codex", lambda text: f"{WAIT} = {own}\n{text}".encode())
    for flags in ([], ["--remove"]):
        main(["setup", "codex", *flags])
        assert tomllib.loads(client.config.read_text())[WAIT] == own


def test_a_codex_entry_that_is_required_still_works_and_setup_frees_it(capsys, free_port):
    client = with_config("codex")
    original = client.config.read_text()
    main(["setup", "codex"])
    today = client.config.read_text()
    released = today.replace("env_vars", "required = true\nenv_vars")
    for text in (today, released):
        client.config.write_text(text)
        assert main(["doctor", "--port", free_port]) == 0
        assert ("required = true" in capsys.readouterr().out) == (text == released)
    main(["setup", "codex"])
    assert tomllib.loads(client.config.read_text()) == tomllib.loads(today)
    client.config.write_text(released)
    main(["setup", "codex", "--remove"])
    assert client.config.read_text() == original


@pytest.mark.skipif(sys.platform == "win32", reason="uses a shell script")
def test_the_clients_own_command_is_used_where_there_is_one(programs, tmp_path):
    (programs / "claude").write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/asked\n')
    (programs / "claude").chmod(0o755)
    main(["setup", "claude"])
    assert (tmp_path / "asked").read_text().startswith("mcp add --scope user think -- /")


def test_hooks_and_instructions_are_added_only_when_asked_beside_the_users_own(user_home):
    settings, instructions = user_home / ".claude" / "settings.json", user_home / ".claude" / "CLAUDE.md"
    settings.parent.mkdir()
    settings.write_text(json.dumps({"hooks": {"PreToolUse": [{"hooks": [{"command": "mine"}]}]}}, indent=2))
    instructions.write_text("Be brief.\n")
    before = (settings.read_text(), instructions.read_text())
    main(["setup", "claude"])
    assert (settings.read_text(), instructions.read_text()) == before
    for _ in range(2):
        main(["setup", "claude", "--hooks", "--instructions"])
    counts = {event: len(groups) for event, groups in json.loads(settings.read_text())["hooks"].items()}
    assert counts == dict.fromkeys(known_clients()["claude"].hooks.moments, 1) | {"PreToolUse": 2, "Stop": 2}
    assert instructions.read_text().count("Thinking aloud") == 1
    main(["setup", "claude", "--remove"])
    assert (settings.read_text(), instructions.read_text()) == before


def test_with_no_name_it_lists_the_clients_that_it_finds(capsys):
    with_config("cursor")
    main(["setup"])
    assert [line.split()[:3] for line in capsys.readouterr().out.splitlines()[:-1]] == [["cursor", "not", "registered"]]


def test_a_copy_in_a_throw_away_cache_is_never_registered(monkeypatch, programs):
    monkeypatch.setattr(sys, "prefix", "/cache/uv/archive-v0/abc")
    with pytest.raises(ThinkError, match="uv tool install"):
        launcher.lasting_command()
    (programs / "think-tui").touch(0o755)
    assert launcher.lasting_command() == [str(programs / "think-tui")]


objects = st.recursive(
    st.dictionaries(st.sampled_from(["a", "//", '"']), st.sampled_from([1, "/* , */", "}", []])),
    lambda inner: st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=4,
)


@given(objects, st.lists(st.sampled_from(["", " ", "\n", "// c,\n", "/* } */", "\r\n\t"]), min_size=1), st.booleans())
def test_editing_json_changes_one_value_and_keeps_every_comment(document, gaps, with_servers):
    document = document | ({"servers": {"other": 1}} if with_servers else {})
    lines = json.dumps(document, indent=0).split("\n")
    source = "".join(line + gaps[at % len(gaps)] for at, line in enumerate(lines))
    added = jsonc.assign(source, ("servers", "think"), {"args": ["x"]})
    removed = jsonc.remove(added, ("servers", "think"))
    assert jsonc.parse(added) == document | {"servers": document.get("servers", {}) | {"think": {"args": ["x"]}}}
    assert jsonc.parse(removed) == document
    assert all(source.count(mark) == added.count(mark) == removed.count(mark) for mark in ("// c,", "/* } */"))


@pytest.fixture
def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return str(listener.getsockname()[1])


@pytest.mark.parametrize("sets", ["core", "think"])
def test_doctor_calls_the_registered_command_and_leaves_no_session(repository, capsys, free_port, sets):
    main(["setup", "cursor", "--tools", sets])
    assert main(["doctor", "--port", free_port]) == 0
    assert "a call was answered" in capsys.readouterr().out
    assert exports(repository) == []


def test_doctor_checks_http_without_showing_the_token(home, capsys):
    with served(home) as url:
        main(["setup", "cursor", "--http"])
        assert registration.registered(known_clients()["cursor"]) == {"url": url}
        assert main(["doctor"]) == 0
    output = capsys.readouterr().out
    assert "HTTP: 25 tools" in output and url.partition("token=")[2] not in output


def test_doctor_says_how_to_mend_each_fault(capsys, tmp_path):
    with_config("cursor", lambda _: b'{"mcpServers": {"think": {"command": "/gone/think-tui"}}}')
    main(["setup", "vscode", "--home", str(tmp_path / "elsewhere")])
    with socket.create_server(("127.0.0.1", 0)) as stranger:
        assert main(["doctor", "--port", str(stranger.getsockname()[1])]) == 1
    failures = {line.split()[1]: line for line in capsys.readouterr().out.splitlines() if line.startswith("FAIL")}
    assert "taken by another program" in failures.pop("port")
    assert "does not exist. Run `think-tui setup cursor`" in failures.pop("cursor")
    assert "elsewhere, but this UI reads" in failures.pop("vscode")
    assert failures == {}


def test_doctor_reads_a_home_given_with_an_equals_sign(tmp_path, capsys, free_port):
    other, file = tmp_path / "other", Path.home() / ".cursor" / "mcp.json"
    main(["--home", str(other), "setup", "cursor"])
    config = json.loads(file.read_text())
    words = config["mcpServers"]["think"]["args"]
    at = words.index("--home")
    words[at : at + 2] = [f"--home={other}"]
    file.write_text(json.dumps(config))
    main(["--home", str(other), "doctor", "--port", free_port])
    assert "It writes to" not in capsys.readouterr().out
    main(["doctor", "--port", free_port])
    assert f"It writes to {other}," in " ".join(capsys.readouterr().out.split())
