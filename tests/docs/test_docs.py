import re
import subprocess
import sys
from dataclasses import fields, is_dataclass

import pytest

from tests.docs import reference
from tests.support.agent import texts
from tests.support.data import ROOT
from tests.support.golden import check_golden
from tests.support.processes import environment, run
from think_tui.cli.parser import build_parser
from think_tui.config.loading import parse_settings
from think_tui.config.settings import Settings
from think_tui.ui.keys import Keymap

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]


def read(page):
    return (DOCS / page).read_text(encoding="utf-8")


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", read(page), re.DOTALL)


def test_the_tool_reference_is_current(home):
    check_golden(DOCS / "tools.md", reference.tools_page(home))


def test_the_key_table_is_current():
    check_golden(DOCS / "keys.md", reference.keys_page())


def test_the_python_example_prints_what_the_page_says(home, repository):
    words = [sys.executable, "-c", *examples("formats.md", "python")]
    printed = subprocess.check_output(words, env=environment(THINK_TUI_HOME=str(home)), text=True)
    assert [printed] == examples("formats.md", "text")
    assert texts(repository) == [["Checkout got slow on Tuesday.", "Guest lookups have no index."]]


def test_the_config_page_gives_every_default_and_a_valid_example():
    def names(settings):
        for field in fields(settings):
            yield field.name
            yield from names(value) if is_dataclass(value := getattr(settings, field.name)) else ()

    defaults, example = examples("config.md", "toml")
    assert parse_settings(defaults.encode()) == Settings()
    assert set(names(Settings())) <= set(re.findall(r"\w+", defaults))
    assert Keymap(parse_settings(example.encode()).keys).action("f2") == "note"


def test_the_example_files_import(home, repository, tmp_path):
    for example in examples("formats.md", "json"):
        (path := tmp_path / "example.json").write_text(example)
        assert run(home, "import", path).returncode == 0
    assert sorted(texts(repository)) == [["Checkout is slow."], ["The cache may be cold."]]


def test_the_command_list_has_every_command_and_flag():
    root = build_parser()
    (synopsis,) = examples("config.md", "text")
    rows = dict(re.findall(r"^(?:think-tui| ) ((?:[a-z]+ )*)(.*)", synopsis, re.MULTILINE))
    rows = {name.strip(): usage for name, usage in rows.items()}
    commands = {"": root}
    for name, parser in root._subparsers._group_actions[0].choices.items():
        actions = parser._subparsers._group_actions[0].choices if parser._subparsers else {"": parser}
        commands |= {f"{name} {word}".strip(): each for word, each in actions.items()}
    for name, parser in commands.items():
        flags = {flag for action in parser._actions for flag in action.option_strings if flag.startswith("--")}
        assert set(re.findall(r"--[\w-]+", rows[name])) == flags - {"--help", "--home"}, name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(`+).+?\1", "", read(page))
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", read(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_readme_lists_every_page():
    table = read(ROOT / "README.md").partition("## Docs")[2]
    assert set(re.findall(r"\(docs/([\w-]+\.md)\)", table)) == {page.name for page in DOCS.glob("*.md")}
