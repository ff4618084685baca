"""The hooks that `setup` installs, and what `doctor` says of them, in a scratch HOME with no client on the PATH."""

import json
import shlex
import subprocess
import sys

import pytest

from think_tui.cli import doctor, main
from think_tui.cli import setup as setup_command
from think_tui.clients.codex.trust import fingerprint
from think_tui.clients.installed import InstalledHook
from think_tui.clients.registry import client_named
from think_tui.setup.files import ConfigFile
from think_tui.setup.hooks import our_hooks
from think_tui.setup.probe import ProbeAnswer

HOOKED = ["claude", "codex", "gemini"]
MINE = {"hooks": [{"type": "command", "command": "mine"}]}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("GEMINI_CLI_TRUST_WORKSPACE", "true")
    (folder := tmp_path / "work" / "project").mkdir(parents=True)
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def examine(capsys, monkeypatch):
    """The mark and the text of one row. No server is started, as test_setup.py does that."""
    monkeypatch.setattr(doctor, "_port", lambda *_: "free")

    def row(name, tools=("think",)):
        monkeypatch.setattr(doctor, "probe", lambda *_: ProbeAnswer(list(tools), 0))
        capsys.readouterr()
        status, lines = main(["doctor"]), capsys.readouterr().out.splitlines()
        assert status == any(line.startswith("FAIL") for line in lines)
        return next((line[:5].strip(), line[22:]) for line in lines if line[6:21].strip() == name)

    return row


def is_sound(row):
    """Whether nothing is wrong with hooks that have yet to run."""
    return row[0] == "-" and row[1].startswith("installed, but not seen to run")


def edit(path, change):
    path.parent.mkdir(parents=True, exist_ok=True)
    document = json.loads(path.read_text()) if path.exists() else {}
    change(document)
    path.write_text(json.dumps(document, indent=2))


def installed(name):
    return our_hooks(ConfigFile(client_named(name).hooks.settings))


def event_before_a_call(dialect):
    return next(event for event, moment in dialect.moments.items() if moment == "before_call")


def trust_in_codex():
    codex = client_named("codex")
    with codex.config.open("a") as config:
        for each in installed("codex"):
            event = "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in each.event)[1:]
            key = json.dumps(f"{codex.hooks.settings}:{event}:{each.at}:{each.place}")
            config.write(f'\n[hooks.state.{key}]\ntrusted_hash = "{fingerprint(each)}"\n')


@pytest.mark.parametrize("name", HOOKED)
def test_every_event_gets_a_hook_that_gives_up_before_its_client_does(name):
    dialect = client_named(name).hooks
    main(["setup", name, "--hooks"])
    assert [each.event for each in installed(name)] == list(dialect.moments)
    for each in installed(name):
        *_, flag, patience = shlex.split(each.command.partition(" || ")[0])
        limits = (flag, int(patience), each.hook["timeout"] / dialect.timeout_units_in_a_second)
        assert limits == ("--patience", *((2, 3) if dialect.moments[each.event] == "end" else (86_000, 86_400)))


@pytest.mark.parametrize("name", ["claude", "gemini"])
def test_the_first_releases_hooks_are_noticed_replaced_and_removed(name, home, examine):
    dialect = client_named(name).hooks
    main(["setup", name])
    event, command = event_before_a_call(dialect), f"{sys.executable} -m think_tui hook --home {home}"
    old = {"matcher": ".*", "hooks": [{"type": "command", "command": command, "timeout": 600}]}
    shared = {"hooks": [*old["hooks"], *MINE["hooks"]]}
    edit(dialect.settings, lambda it: it.update(hooks={event: [old, MINE, old, shared], "Retired": [old]}))
    assert examine(f"{name} hooks") == (
        "FAIL",
        f"They are from an older `setup`. Run `think-tui setup {name} --hooks` again.",
    )
    main(["setup", name, "--hooks"])
    assert sorted(each.event for each in installed(name)) == sorted(dialect.moments)
    assert is_sound(examine(f"{name} hooks"))
    main(["setup", name, "--remove"])
    assert json.loads(dialect.settings.read_text()) == {"hooks": {event: [MINE, MINE]}}


@pytest.mark.parametrize("name", HOOKED)
def test_having_no_hooks_is_no_failure(name, examine):
    main(["setup", name])
    assert examine(name)[0] == "ok" and examine(f"{name} hooks")[0] == "-"


def rewording(old, new):
    return lambda groups: groups[0]["hooks"][0].update(command=groups[0]["hooks"][0]["command"].replace(old, new, 1))


@pytest.mark.parametrize("name", HOOKED)
@pytest.mark.parametrize(
    ("harm", "said"),
    [
        (lambda groups: groups.clear(), "There is none at"),
        (lambda groups: groups.append(groups[0]), "more than one"),
        (lambda groups: groups[0].update(matcher="Bash"), "A matcher"),
        (lambda groups: groups[0]["hooks"][0].update(timeout=600), "a held call could run"),
        (lambda groups: groups[0]["hooks"][0].pop("timeout"), "a held call could run"),
        (rewording("86000", "soon"), "a held call could run"),
        (rewording("/", "/gone/"), "does not exist"),
        (rewording("--home ", "--home /elsewhere"), "The hook reads /elsewhere"),
        (rewording("--home ", "--home '"), "unclosed quote"),
    ],
)
def test_a_faulty_hook_is_named_and_its_remedy_works(name, harm, said, examine):
    dialect = client_named(name).hooks
    main(["setup", name, "--hooks"])
    edit(dialect.settings, lambda it: harm(it["hooks"][event_before_a_call(dialect)]))
    mark, text = examine(f"{name} hooks")
    assert mark == "FAIL" and said in text and f"setup {name} --hooks" in text
    main(["setup", name, "--hooks"])
    if name == "codex":
        trust_in_codex()
    assert is_sound(examine(f"{name} hooks"))


def test_the_fingerprint_is_the_one_that_codex_gave():
    hook = {"type": "command", "command": "/bin/true hook é", "timeout": 86400}
    assert fingerprint(InstalledHook("PreToolUse", 1, 0, {"hooks": [hook]})) == (
        "sha256:731f06256e86b62c1ca266139a1994c9c83a5e1a5d4d5d6d1f7ca55ae16294b9"
    )


def test_codex_counts_as_hooked_only_once_the_user_trusts_it(home, examine, capsys):
    codex, marker = client_named("codex"), home / "hook-codex"
    main(["setup", "codex", "--all"])
    assert "Hooks need review" in capsys.readouterr().out
    assert "trust" not in codex.config.read_text().replace(str(home), "") and not marker.exists()
    assert examine("codex hooks")[1].startswith("They are not yet trusted")

    trust_in_codex()
    marker.touch()
    main(["setup", "codex", "--all"])
    assert is_sound(examine("codex hooks")) and marker.exists()

    edit(codex.hooks.settings, lambda it: it["hooks"]["Stop"][0]["hooks"][0].update(timeout=90_000))
    assert examine("codex hooks")[1].startswith("Those at Stop changed since")
    main(["setup", "codex", "--all"])
    assert not marker.exists()

    trusted = codex.config.read_text()
    for more, said in (("enabled = false\n", "switched off"), ("[features]\nhooks = false\n", "[features]")):
        codex.config.write_text(trusted + more)
        assert said in examine("codex hooks")[1]


def test_the_users_codex_hooks_never_move(tmp_path):
    file = client_named("codex").hooks.settings
    edit(file, lambda it: it.update(hooks={"PreToolUse": [MINE]}))
    main(["setup", "codex", "--hooks"])
    edit(file, lambda it: it["hooks"]["PreToolUse"].append(MINE))
    main(["setup", "codex", "--hooks", "--home", str(tmp_path / "moved")])
    first, ours, last = json.loads(file.read_text())["hooks"]["PreToolUse"]
    assert first == last == MINE and "moved" in ours["hooks"][0]["command"]
    main(["setup", "codex", "--remove"])
    assert json.loads(file.read_text()) == {"hooks": {"PreToolUse": [MINE, {"hooks": []}, MINE]}}


def test_claudes_strongest_setting_decides_whether_hooks_run(project, examine):
    main(["setup", "claude", "--hooks"])
    edit(client_named("claude").hooks.settings, lambda it: it.update(disableAllHooks=True))
    assert "disableAllHooks" in examine("claude hooks")[1]
    edit(project / ".claude" / "settings.local.json", lambda it: it.update(disableAllHooks=False))
    assert is_sound(examine("claude hooks"))


def test_geminis_settings_can_turn_us_off(examine):
    config = client_named("gemini").config
    main(["setup", "gemini", "--hooks"])
    for row, settings, said in (
        ("gemini hooks", {"hooksConfig": {"enabled": False}}, "hooksConfig.enabled"),
        ("gemini hooks", {"hooksConfig": {"disabled": [installed("gemini")[0].command]}}, "hooksConfig.disabled"),
        ("gemini", {"mcp": {"excluded": ["think"]}}, "mcp.excluded"),
        ("gemini", {"mcp": {"allowed": ["other"]}}, "mcp.allowed"),
    ):
        config.write_text(json.dumps(json.loads(config.read_text()) | settings))
        mark, text = examine(row)
        assert mark == "FAIL" and said in text


@pytest.mark.parametrize(
    ("rules", "is_trusted"),
    [
        ({}, False),
        ({"work/project": "TRUST_FOLDER"}, True),
        ({"work": "TRUST_FOLDER"}, True),
        ({"work/pro": "TRUST_FOLDER"}, False),
        ({"work/other": "TRUST_PARENT"}, True),
        ({"work": "TRUST_FOLDER", "work/project": "DO_NOT_TRUST"}, False),
        ({"work": "DO_NOT_TRUST", "work/project": "TRUST_FOLDER"}, True),
    ],
)
def test_gemini_runs_us_only_in_a_trusted_folder(rules, is_trusted, tmp_path, monkeypatch, examine):
    monkeypatch.delenv("GEMINI_CLI_TRUST_WORKSPACE")
    config = client_named("gemini").config
    main(["setup", "gemini", "--hooks"])
    config.with_name("trustedFolders.json").write_text(json.dumps({str(tmp_path / k): v for k, v in rules.items()}))
    for row in ("gemini", "gemini hooks"):
        mark, text = examine(row)
        assert (mark != "FAIL", "does not trust" in text) == (is_trusted, not is_trusted)
    edit(config, lambda it: it.update(security={"folderTrust": {"enabled": False}}))
    assert examine("gemini")[0] == "ok"
    monkeypatch.setenv("GEMINI_CLI_TRUST_WORKSPACE", "false")
    assert "Unset it" in examine("gemini")[1]


def test_gemini_is_made_to_pass_the_search_key_beside_the_users_variables(examine):
    config = client_named("gemini").config
    main(["setup", "gemini"])
    edit(config, lambda it: it["mcpServers"]["think"].update(env={"MINE": "1"}))
    for tools, expected in ((["think"], "ok"), (["search"], "FAIL")):
        mark, text = examine("gemini", tools)
        assert mark == expected and "TAVILY_API_KEY" in text
    main(["setup", "gemini"])
    assert ConfigFile(config).get(("mcpServers", "think", "env")) == {"MINE": "1", "TAVILY_API_KEY": "$TAVILY_API_KEY"}
    assert examine("gemini", ["search"])[0] == "ok"


def installed_lines(name):
    dialect = client_named(name).hooks
    for event, entries in json.loads(dialect.settings.read_text())["hooks"].items():
        for hook in (hook for each in entries for hook in each.get("hooks", [each])):
            yield event, hook.get("command") or hook["bash"]


@pytest.mark.parametrize("name", [*HOOKED, "copilot"])
@pytest.mark.parametrize("program", [None, "exit 1", '[ "$1" = --version ] || kill -9 $$'])
def test_no_line_fails_without_our_program_and_a_killed_hook_refuses_its_call(name, program, tmp_path, monkeypatch):
    script, dialect = tmp_path / "think-tui", client_named(name).hooks
    monkeypatch.setattr(setup_command, "lasting_command", lambda: [str(script)])
    if program:
        script.write_text(f"#!/bin/sh\n{program}\n")
        script.chmod(0o700)
    main(["setup", name, "--hooks"])
    said = {}
    for event, line in installed_lines(name):
        ran = subprocess.run(line, shell=True, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        assert ran.returncode == 0, line
        said |= {event: json.loads(ran.stdout)} if ran.stdout else {}
    assert "cannot start" in str(said.pop(dialect.event_at("start")))
    assert list(said) == [dialect.event_at("before_call")] * ("kill" in str(program))
    assert all("deny" in str(each) for each in said.values())


def test_doctor_fails_a_line_that_would_block_gemini_without_us(examine):
    main(["setup", "gemini", "--hooks"])
    settings = client_named("gemini").hooks.settings
    settings.write_text(settings.read_text().replace(" || true", ""))
    mark, text = examine("gemini hooks")
    assert mark == "FAIL" and "would block Gemini CLI" in text


def test_hooks_of_another_install_that_cannot_open_the_store_fail(examine, tmp_path):
    main(["setup", "claude", "--hooks"])
    (other := tmp_path / "think-tui").write_text("#!/bin/sh\necho The store is from a newer think-tui. >&2; exit 1\n")
    other.chmod(0o700)
    settings, ours = client_named("claude").hooks.settings, shlex.split(installed("claude")[0].command)[0]
    settings.write_text(settings.read_text().replace(ours, str(other)))
    verdict, said = examine("claude hooks")
    assert verdict == "FAIL" and "holds no call: The store is from a newer think-tui. Run" in said
