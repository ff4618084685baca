import pytest
import tomlkit
from hypothesis import given
from hypothesis import strategies as st

from tests.support.files import EVERYDAY_VARIANTS
from tests.support.processes import run
from tests.support.strategies import mutated
from think_tui.config.loading import parse_settings
from think_tui.config.settings import Settings
from think_tui.errors import ThinkError
from think_tui.ui.app import ThinkApp
from think_tui.ui.keys import Keymap

CONFIG = """stages = ["Idée", "Test"]
[coach]
loop = false
low_confidence.below = 7
[ui]
theme = "light"
[keys]
note = ["m", "f2"]
"""


@pytest.mark.parametrize("variant", EVERYDAY_VARIANTS)
def test_an_everyday_variant_gives_the_same_settings(variant):
    settings = parse_settings(EVERYDAY_VARIANTS[variant](CONFIG))
    assert (settings.stages, settings.ui.theme, settings.keys) == (("Idée", "Test"), "light", {"note": ("m", "f2")})
    assert (settings.coach.loop.enabled, settings.coach.low_confidence.below) == (False, 7)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[coach.lop]", "unknown key coach.lop; the keys here are .*loop"),
        ("coach.low_confidence.below = 11", "coach.low_confidence.below must be a whole number from 1 to 10"),
        ("coach.stagnation.similarity = nan", "coach.stagnation.similarity must be a number"),
        ('follow = "yes"', "follow must be true or false"),
        ("stages = []", "stages must be a list of names"),
        ('ui.glyphs = "emoji"', "ui.glyphs must be unicode or ascii"),
        ('port = 1\nui.theme = "li', "line 2"),
        ("a = " + "[" * 5000, "nested too deeply"),
        ('ui.theme = "pink"', "ui.theme must be one of dark, light"),
        ('keys.nope = "m"', "unknown action keys.nope"),
        ('keys.note = "control-m"', "keys.note: 'control-m' is not a key"),
        ('keys.quit = "q"\nkeys.note = "q"', "keys.note takes 'q', which keys.quit has"),
    ],
)
def test_a_fault_names_its_key_or_line(home, text, cause):
    with pytest.raises(ThinkError, match=cause):
        ThinkApp(home, parse_settings(text.encode()))


def test_two_keys_can_be_swapped():
    keymap = Keymap({"note": ["x"], "veto": ["n"]})
    assert (keymap.action("x"), keymap.action("n")) == ("note", "veto")


def test_the_server_reads_the_file_and_names_it_in_a_fault(home):
    home.mkdir()
    (home / "config.toml").write_text("prot = 1")
    result = run(home, "serve", input="")
    assert result.returncode == 1 and f"{home / 'config.toml'}: unknown key prot" in result.stderr


def as_toml(document):
    try:
        return tomlkit.dumps(document).encode()
    except (ValueError, TypeError):
        return repr(document).encode()


@given(mutated(st.just(tomlkit.parse(CONFIG).unwrap())).map(as_toml) | st.binary(max_size=40))
def test_any_file_gives_settings_or_a_one_line_message(content):
    try:
        settings = parse_settings(content)
        assert isinstance(settings, Settings) and Keymap(settings.keys).keys
    except ThinkError as error:
        assert str(error).isprintable()
