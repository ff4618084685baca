"""`--reasoning`, `--all` and what `--remove` puts back, in a scratch HOME with no client on the PATH."""

import json
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.files import EVERYDAY_VARIANTS
from think_tui.cli import main
from think_tui.cli.parser import CLIENTS
from think_tui.clients.client import ServerTarget
from think_tui.clients.registry import client_named
from think_tui.config.loading import load_settings
from think_tui.setup import toml_keys
from think_tui.setup.files import backup_of
from think_tui.setup.hooks import installed_hook
from think_tui.setup.instructions import INSTRUCTIONS
from think_tui.setup.launcher import flags_in
from think_tui.setup.registration import registered
from think_tui.setup.switches import records_reasoning

CODEX, CLAUDE, OURS = ".codex/config.toml", ".claude/settings.json", ".think-tui/config.toml"


@pytest.fixture(autouse=True)
def no_programs(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))


@pytest.fixture
def write(user_home):
    def written(name, content):
        (path := user_home / name).parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return written


@pytest.fixture
def setup(capsys):
    def run(words, status=0):
        assert main(["setup", *words.split()]) == status
        return "".join(capsys.readouterr())

    return run


def tree(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("name", CLIENTS)
def test_all_does_what_the_client_allows_once_and_remove_leaves_no_trace(name, setup, home, user_home):
    home.mkdir()
    client, before = client_named(name), tree(user_home)
    setup(f"{name} --all --print")
    assert tree(user_home) == before

    said = setup(f"{name} --all")
    assert registered(client)
    assert bool(installed_hook(client)) == bool(client.hooks) != ("Passed over the hooks" in said)
    is_followed = name in ("claude", "codex", "gemini", "opencode", "copilot", "pi", "qwen")
    assert not (home / "config.toml").exists() and ("bashEditDiffEnabled" in said) == (name == "claude")
    # Summaries can fail Codex's every request.
    assert records_reasoning(client) == (is_followed and name != "codex") != ("Passed over the reasoning" in said)

    once = tree(user_home)
    setup(f"{name} --all")
    assert "Would remove" in setup(f"{name} --remove --print") and tree(user_home) == once
    setup(f"{name} --remove")
    assert tree(user_home) == before


def test_print_shows_every_part_and_makes_no_token(setup, home):
    said = setup("claude --all --print --http")
    parts = (
        "token=TOKEN",
        "PreToolUse",
        "Thinking aloud",
        '"showThinkingSummaries": true',
        '"bashEditDiffEnabled": true',
    )
    assert [part for part in parts if part not in said] == [] and not home.exists()


def test_reasoning_says_what_each_client_needs(setup):
    assert "--thinking-display summarized" in setup("claude --reasoning")
    assert "needs no setting" in setup("gemini --reasoning")
    assert "Leave out --reasoning" in setup("cursor --reasoning", status=1)
    assert client_named("codex").reasoning_advice() == "`think-tui setup codex --reasoning` asks it to record some."
    assert client_named("gemini").reasoning_advice() is None


@pytest.mark.parametrize("variant", EVERYDAY_VARIANTS)
@pytest.mark.parametrize(
    ("name", "file", "text"),
    [
        ("codex", CODEX, "# Mine\nmodel_reasoning_summary  =  'none'  # quiet\n\n[tui]\nbell = true\n"),
        ("codex", CODEX, '# Mine\nmodel = "m"\n\n# Looks\n[tui]\nbell = true\n'),
        ("claude", CLAUDE, '{\n  "showThinkingSummaries": false,\n  "model": "m"\n}\n'),
        ("claude", CLAUDE, '{\n  "showThinkingSummaries": null\n}\n'),
        ("claude", CLAUDE, '{\n  "model": "m"\n}\n'),
        ("claude", CLAUDE, '{\n  "bashEditDiffEnabled": false\n}\n'),
    ],
)
def test_remove_gives_back_the_same_bytes(setup, write, name, file, text, variant):
    path = write(file, original := EVERYDAY_VARIANTS[variant](text))
    setup(f"{name} --all --reasoning")
    assert records_reasoning(client_named(name))
    assert backup_of(path).read_bytes() == original
    setup(f"{name} --remove")
    # A table cannot follow a line that has no end.
    gained = b"\n" if (file, variant) == (CODEX, "no last line break") else b""
    assert path.read_bytes() == original + gained


def test_a_setting_that_was_the_users_own_stays(setup, write):
    path = write(CODEX, text := 'model_reasoning_summary = "detailed"\n')
    for words in ("--reasoning", "--remove --reasoning", "--remove"):
        setup(f"codex {words}")
    assert path.read_text() == text


def test_a_setting_changed_since_stays_and_is_what_a_later_setup_remembers(setup, user_home):
    path = user_home / CODEX
    for value, runs in (("concise", ["--remove"]), ("none", ["--reasoning", "--remove"])):
        setup("codex --reasoning")
        path.write_text(path.read_text().replace("detailed", value))
        for words in runs:
            setup(f"codex {words}")
        assert tomllib.loads(path.read_text()) == {"model_reasoning_summary": value}


def test_remove_reasoning_takes_out_only_that(setup, user_home):
    setup("claude --all")
    assert setup("claude --remove --reasoning") == "Removed from claude: the reasoning setting\n"
    client = client_named("claude")
    assert not records_reasoning(client) and registered(client) and installed_hook(client)
    assert json.loads((user_home / CLAUDE).read_text())["bashEditDiffEnabled"] is True


def test_a_choice_not_to_follow_stays_and_doctor_names_it(setup, write, capsys):
    path = write(OURS, text := "follow = false\n")
    for words in ("claude --all", "claude --remove"):
        assert "follow" not in setup(words).replace(str(Path.home()), "") and path.read_text() == text
    assert main(["doctor", "--port", "0"]) == 0
    assert "has `follow = false`" in capsys.readouterr().out


@pytest.mark.parametrize(("before", "left"), [(None, "# Mine\n"), ("false", "# Mine\nfollow = false\n")])
def test_a_recorded_follow_setting_goes_with_the_last_client_that_asked(setup, write, home, before, left):
    path = write(OURS, "# Mine\nfollow = true\n")
    change = {"file": str(path), "key": "follow", "before": before, "clients": ["claude", "codex"]}
    record = write(".think-tui/setup.json", json.dumps({"changes": [change]}))
    setup("claude --all")
    assert "for codex" in setup("claude --remove") and load_settings(home).follow
    assert setup("codex --remove") == "Removed from codex: following\n"
    assert path.read_text() == left and not record.exists()


def test_only_a_file_that_setup_made_and_that_is_empty_goes(setup, write, user_home):
    was_empty = write(".claude/CLAUDE.md", "")
    setup("claude --all")
    setup("codex --all")
    commented = write(CODEX, "# Mine\n" + (user_home / CODEX).read_text())
    setup("claude --remove")
    setup("codex --remove")
    assert (was_empty.read_text(), (user_home / CLAUDE).exists()) == ("", False)
    assert commented.read_text().strip() == "# Mine"


def test_without_its_record_remove_leaves_the_settings_and_names_them(setup, home):
    setup("claude --all")
    (home / "setup.json").unlink()
    said, client = setup("claude --remove"), client_named("claude")
    assert '"showThinkingSummaries": true stays' in said and '"bashEditDiffEnabled": true stays' in said
    assert records_reasoning(client) and not registered(client) and not installed_hook(client)


@pytest.mark.parametrize(
    ("file", "content"),
    [
        (CLAUDE, "{"),
        (CLAUDE, '{"hooks": []}'),
        (".claude/CLAUDE.md", b"caf\xe9 au lait"),
        (".think-tui/setup.json", '{"changes": 3}'),
    ],
)
def test_one_faulty_file_is_named_and_nothing_is_written(setup, write, user_home, file, content):
    path = write(file, content)
    before = tree(user_home)
    assert f"{path} cannot be parsed" in setup("claude --all --http" if file == CLAUDE else "claude --all", status=1)
    assert tree(user_home) == before


def test_remove_too_writes_nothing_beside_a_faulty_file(setup, write, user_home):
    setup("claude --all")
    write(CLAUDE, "{")
    before = tree(user_home)
    assert "cannot be parsed" in setup("claude --remove", status=1) and tree(user_home) == before


def test_doctor_advises_on_reasoning_without_failing(setup, write, capsys):
    setup("codex")
    assert main(["doctor", "--port", "0"]) == 0
    assert "not set to record reasoning. `think-tui setup codex --reasoning`" in capsys.readouterr().out
    write(CODEX, 'model_reasoning_summary = "concise"\n' + client_named("codex").config.read_text())
    assert main(["doctor", "--port", "0"]) == 0
    assert "It is set to record reasoning." in capsys.readouterr().out


def test_a_new_key_does_not_part_a_table_from_its_comment():
    assert toml_keys.spell("a = 1\n\n# T\n[t]\n", "k", "2") == "a = 1\nk = 2\n\n# T\n[t]\n"
    assert toml_keys.spell("# Head\n\n# T\n[t]\n", "k", "2") == "# Head\nk = 2\n\n# T\n[t]\n"
    assert toml_keys.spell("# T\n[t]\n", "k", "2") == "k = 2\n# T\n[t]\n"


PIECES = ["", "# c", "a = 1 # d", 's = """\n[x]\n# k = 1"""', "l = [\n[1],\n]", "d.e = 1", "[t]\nk = 3", "[[u]]"]


@given(st.lists(st.sampled_from(PIECES), unique=True), st.sampled_from(["\n", "\r\n"]), st.booleans())
def test_a_toml_key_lands_at_the_top_level_and_leaves_no_trace(pieces, newline, is_ended):
    source = ("\n".join(pieces) + "\n" * is_ended).replace("\n", newline)
    added = toml_keys.spell(source, "k", "true")
    assert tomllib.loads(added) == tomllib.loads(source) | {"k": True}
    assert toml_keys.spell(added, "k", None) == source


def served_words(name):
    return ServerTarget.of(registered(client_named(name))).command


@pytest.mark.parametrize("name", CLIENTS)
def test_a_later_setup_keeps_the_tools_that_were_chosen(setup, name):
    for words, sets in [
        ("--tools stages", "stages"),
        ("--all", "stages"),
        ("--advanced", "stages,advanced"),
        ("--advanced", "stages,advanced"),
        ("", "stages,advanced"),
        ("--tools all", "all"),
        ("--tools core", None),
    ]:
        setup(f"{name} {words}")
        assert flags_in(served_words(name)).get("--tools") == sets, words


def test_a_later_setup_says_that_it_leaves_another_home(setup, tmp_path):
    setup(f"claude --home {tmp_path / 'other'}")
    assert f"breakpoints in {tmp_path / 'other'}" in setup("claude") and "--home" not in setup("claude")


def test_adding_a_part_keeps_http_and_a_bare_setup_goes_back_to_stdio(setup):
    setup("claude --http --port 7400")
    setup("claude --all")
    assert ":7400/mcp?token=" in registered(client_named("claude"))["url"]
    setup("claude")
    assert "serve" in served_words("claude")


@pytest.mark.parametrize(
    ("name", "file", "spoil", "cause"),
    [
        ("claude", CLAUDE, lambda text: text.replace("\n", "\n// Mine\n", 1), "line 2 has a comment"),
        ("claude", CLAUDE, lambda text: text.rstrip()[:-1] + ",}", "has a trailing comma"),
        ("codex", ".codex/hooks.json", lambda text: f"/* Mine */{text}", "line 1 has a comment"),
        ("codex", ".codex/hooks.json", EVERYDAY_VARIANTS["byte order mark"], "byte order mark"),
        ("codex", ".codex/hooks.json", EVERYDAY_VARIANTS["UTF-16"], "not UTF-8"),
        ("copilot", ".copilot/mcp-config.json", EVERYDAY_VARIANTS["UTF-16"], "not UTF-8"),
    ],
)
def test_a_file_that_its_client_would_ignore_fails_setup_and_doctor(
    setup, write, user_home, capsys, name, file, spoil, cause
):
    setup(f"{name} --all")
    write(file, spoil((user_home / file).read_text()))
    before = tree(user_home)
    assert cause in setup(f"{name} --all", status=1) and tree(user_home) == before
    assert main(["doctor", "--port", "0"]) == 1
    assert any(line.startswith("FAIL") and cause in line for line in capsys.readouterr().out.splitlines())
    setup(f"{name} --remove")
    assert not installed_hook(client_named(name))


def test_a_url_or_a_comment_that_its_client_takes_is_no_fault(setup, write):
    write(CLAUDE, '{"env": {"URL": "http://localhost/*,}"}}')
    write(".gemini/settings.json", "{\n  // Mine\n}\n")
    assert "Added the hooks" in setup("claude --all") and "Added the hooks" in setup("gemini --all")


@pytest.fixture
def opencode(user_home):
    (folder := user_home / ".config" / "opencode").mkdir(parents=True)
    return folder


@pytest.mark.parametrize("was_set_up_before", [False, True])
def test_opencode_gets_no_file_that_would_hide_the_users_rules(setup, opencode, was_set_up_before):
    (opencode / "opencode.jsonc").write_text("{}\n")
    (config := opencode / "opencode.json").write_text(text := '{\n  "instructions": ["mine.md"]\n}\n')
    if was_set_up_before:
        (opencode / "AGENTS.md").write_text(INSTRUCTIONS)
    setup("opencode --all")
    mine, ours = json.loads(config.read_text())["instructions"]
    assert (mine, Path(ours).read_text()) == ("mine.md", INSTRUCTIONS) and not (opencode / "AGENTS.md").exists()
    assert "instructions" not in (opencode / "opencode.jsonc").read_text()
    setup("opencode --remove")
    assert config.read_text() == text and not Path(ours).exists()


def test_opencodes_own_rules_get_our_lines_once(setup, opencode):
    setup("opencode --instructions")
    (rules := opencode / "AGENTS.md").write_text("Mine.\n")
    setup("opencode --instructions")
    assert rules.read_text() == f"Mine.\n\n{INSTRUCTIONS}"
    assert "instructions" not in (opencode / "opencode.json").read_text()
    setup("opencode --remove")
    assert rules.read_text() == "Mine.\n" and not (opencode / "think-tui.md").exists()
