"""`--reasoning`, `--all` and what `--remove` puts back, in a scratch HOME with no client on the PATH."""

import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.files import EVERYDAY_VARIANTS
from think_tui.cli import main
from think_tui.cli.parser import CLIENTS
from think_tui.clients.registry import client_named
from think_tui.config.loading import load_settings
from think_tui.setup import toml_keys
from think_tui.setup.files import backup_of
from think_tui.setup.hooks import installed_hook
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
    is_followed = name in ("claude", "codex", "gemini", "opencode", "copilot")
    assert load_settings(home).follow == records_reasoning(client) == is_followed != ("Passed over following" in said)

    once = tree(user_home)
    setup(f"{name} --all")
    assert "Would remove" in setup(f"{name} --remove --print") and tree(user_home) == once
    setup(f"{name} --remove")
    assert tree(user_home) == before


def test_print_shows_every_part_and_makes_no_token(setup, home):
    said = setup("claude --all --print --http")
    parts = ("token=TOKEN", "PreToolUse", "Thinking aloud", '"showThinkingSummaries": true', "follow = true")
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
        ("claude", CLAUDE, '{\n  "showThinkingSummaries": false, // quiet\n  "model": "m"\n}\n'),
        ("claude", CLAUDE, '{\n  "showThinkingSummaries": null\n}\n'),
        ("claude", CLAUDE, '{\n  "model": "m"\n}\n'),
        ("claude", OURS, "follow = false  # not yet\n"),
        ("claude", OURS, '# Mine\n\n# Looks\n[ui]\ntheme = "light"\n'),
    ],
)
def test_remove_gives_back_the_same_bytes(setup, write, home, name, file, text, variant):
    path = write(file, original := EVERYDAY_VARIANTS[variant](text))
    setup(f"{name} --all")
    assert records_reasoning(client_named(name)) and load_settings(home).follow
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


def test_remove_reasoning_takes_out_only_that(setup, home):
    setup("claude --all")
    assert setup("claude --remove --reasoning") == "Removed from claude: the reasoning setting\n"
    client = client_named("claude")
    assert not records_reasoning(client) and registered(client) and installed_hook(client)
    assert load_settings(home).follow


def test_following_lasts_until_the_last_client_that_asked_is_removed(setup, home):
    for words in ("claude --all", "codex --all", "gemini", "gemini --remove"):
        setup(words)
    assert "for codex" in setup("claude --remove") and load_settings(home).follow
    setup("codex --remove")
    assert list(home.iterdir()) == []


def test_only_a_file_that_setup_made_and_that_is_empty_goes(setup, write, user_home):
    was_empty = write(".claude/CLAUDE.md", "")
    setup("claude --all")
    commented = write(OURS, "# Mine\n" + (user_home / OURS).read_text())
    setup("claude --remove")
    assert (was_empty.read_text(), commented.read_text(), (user_home / CLAUDE).exists()) == ("", "# Mine\n", False)


def test_without_its_record_remove_leaves_the_settings_and_names_them(setup, home):
    setup("claude --all")
    (home / "setup.json").unlink()
    said, client = setup("claude --remove"), client_named("claude")
    assert '"showThinkingSummaries": true stays' in said and "follow = true stays" in said
    assert records_reasoning(client) and not registered(client) and not installed_hook(client)


@pytest.mark.parametrize(
    ("file", "content"),
    [
        (CLAUDE, "{"),
        (CLAUDE, '{"hooks": []}'),
        (".claude/CLAUDE.md", b"caf\xe9 au lait"),
        (OURS, "follow ="),
        (OURS, "[follow]\n"),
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
    write(OURS, "follow =")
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
