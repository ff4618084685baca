"""The HTML page, as text and in a real browser."""

import re
from html.parser import HTMLParser
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.agent import act_out, fresh_agent
from tests.support.browser import chromium
from tests.support.data import OUTSIDE
from tests.support.demo import play_demo
from tests.support.everything import every_event, store
from tests.support.exports import render
from tests.support.files import bring_in
from tests.support.priced import Priced, struggle_and_dead_end
from tests.support.processes import run
from tests.support.screen import watching
from tests.support.strategies import stories
from think_tui.export.page.prose import prose

TRAPS = [
    "<script>document.title = 'ran'</script>",
    "<img src=pixel.png onerror=\"document.title = 'ran'\">",
    "![picture](pixel.png) [link](javascript:alert(1)) <https://example.invalid/a>",
    '"><style>body { display: none }</style></details></pre><meta http-equiv=refresh content="0;url=pixel.png">',
    '\n\n[ref]: pixel.png\n\n| a |\n|:-:|\n| <b> |\n\n```"><iframe src=pixel.png>\n</code>\n```',
]
TRAP = " ".join(TRAPS)
ELEMENTS = """html head meta style title body main header section footer h1 h2 h3 p div span a code pre strong em s
ul ol li br hr blockquote table thead tbody tr th td details summary aside meter small ins del i b q u dfn"""
ATTRIBUTES = "lang charset http-equiv content name class id href open value low high optimum start"


class Parsed(HTMLParser):
    """It fails on an element or an attribute that is not ours, and on one that is not closed in order."""

    def __init__(self, text):
        super().__init__()
        self.text, self.ids, self.links, self.open = "", [], [], []
        self.feed(text)
        assert not self.open and len(set(self.ids)) == len(self.ids)
        assert set(self.links) <= {f"#{each}" for each in self.ids}

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        assert tag in ELEMENTS.split() and set(given) <= set(ATTRIBUTES.split())
        assert tag not in ("meta", "style", "title") or self.open == ["html", "head"]
        self.open += [tag] * (tag not in ("meta", "br", "hr"))
        self.ids += [given["id"]] if "id" in given else []
        self.links += [given["href"]] if "href" in given else []

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        self.text += data * ("style" not in self.open)


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


def exported(home, *flags):
    assert run(home, "export", "-o", "page.html", *flags).returncode == 0
    return Path("page.html").resolve()


def text_of(home, *flags):
    return Parsed(exported(home, *flags).read_text(encoding="utf-8")).text


def hostile():
    log = Priced()
    log.prompt(TRAP)
    log.reason(TRAP)
    log.run(f"echo '{TRAP}' | tool", TRAP, 1)
    log.edit("<img src=x>.html", "a", TRAP)
    log.call(TRAPS[1], {"text": TRAP})
    log.say(TRAP)


@given(
    st.lists(st.sampled_from([*TRAPS, *"*_`~<>&|#-[]()!\\\n", "\n\n", "1. ", "> ", "    ", "&lt;", "word"])).map(
        "".join
    )
)
def test_any_markdown_stays_text(text):
    assert not Parsed(prose(text)).links


@pytest.mark.parametrize("depth", [8, 9, 10, 11, 30])
def test_nothing_is_lost_after_deep_nesting(depth):
    for nested in ("".join(f"{'  ' * at}- item\n" for at in range(depth)), "> " * 2 * depth + "item\n"):
        text = Parsed(prose(f"{nested}\nDo not deploy.")).text
        assert "Do not deploy." in text and text.count("item") == nested.count("item")


@given(stories, st.booleans())
def test_any_thinking_session_is_a_sound_page_with_every_thought(story, winning):
    with fresh_agent() as agent:
        act_out(agent, story)
        page = Parsed(render(agent.session, "html", winning))
        assert winning or sum(each.startswith("step-") for each in page.ids) == len(agent.session.thoughts)


def test_every_kind_of_event_gives_a_sound_page(repository):
    store(repository, "whole", every_event())
    assert "git push" in Parsed(render(repository.require("whole"), "html")).text


def test_branches_nest_only_so_deep(agent):
    agent.think("Root.", 1)
    for number in range(2, 600):
        agent.think(f"Idea {number}.", number, branchFromThought=number - 1, branchId=f"b{number}")
    ids = Parsed(render(agent.session, "html")).ids
    assert [each for each in ids if each.startswith("step-")] == [f"step-{each}" for each in range(1, 600)]


def test_the_answer_comes_first_with_the_costs(home):
    struggle_and_dead_end(Priced())
    text = text_of(home)
    order = [
        "Cost: $11.00, an estimate at API prices",
        "Tests pass",
        "cart.py",
        "about $3.00",
        "Undone",
        "Turn 1",
        "Turn 2",
    ]
    assert sorted(order, key=text.index) == order
    assert "Turn 1" not in text_of(home, "--winning") + text_of(home, "--turn", "2")
    assert "Cost: $6.00" in text_of(home, "--turn", "2")


def test_a_result_from_before_later_changes_says_so(home):
    log = Priced()
    log.prompt("Go.")
    log.run("cargo build", "    Finished `dev` profile [unoptimized + debuginfo] target(s) in 0.10s")
    log.edit("main.rs", "a", "b")
    log.tests()
    assert "before changes to 1 file" in text_of(home, "--winning")


def test_a_thinking_session_has_its_confidence_nudges_dead_ends_notes_and_cards(home, agent):
    play_demo(agent)
    text = text_of(home)
    for words in (
        "The audit passed",
        "Conclusion",
        "confidence 8/10",
        "Coach (",
        "Dead end",
        "Branch ",
        "✎ You",
        "decide",
    ):
        assert words in text


def test_secrets_private_notes_and_the_home_folder_are_as_in_markdown(home, agent, person, user_home):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    agent.think(f"Use {token} from {user_home}/keys.\n\n```python\nkey = [{token}]\n```")
    person.note(agent.id, None, "Between us.", private=True)
    text = text_of(home)
    assert token not in text and str(user_home) not in text and "Between us" not in text
    assert f"{text.count('[secret]')} secrets masked" in text
    assert "Between us" in text_of(home, "--private") and "Between us" not in text_of(home, "--private", "--winning")
    assert token in text_of(home, "--no-redact")


def test_real_conversations_give_sound_pages_of_less_than_half_their_size(home, repository):
    if not (logs := [each for each in (OUTSIDE / "long-logs").glob("*-*.jsonl") if each.stat().st_size > 10**6]):
        pytest.skip("the real logs are not here")
    for path in logs:
        page = render(repository.require(bring_in(home, path).sessions[0]), "html")
        assert Parsed(page).links and len(page.encode()) < path.stat().st_size / 2


@pytest.mark.anyio
async def test_the_dialog_writes_it(home, agent):
    play_demo(agent)
    async with watching(home, (60, 45)) as screen:
        await screen.press("e", "shift+tab")
        assert "● HTML" in screen.text
        await screen.press("enter")
    (path,) = Path.cwd().glob("*.html")
    assert "The audit passed" in Parsed(path.read_text(encoding="utf-8")).text


def test_in_a_browser_a_logs_text_stays_text_and_nothing_is_fetched(home, browser):
    hostile()
    page, heard = browser.new_page(), []
    page.on("request", lambda request: heard.append(request.url))
    page.on("console", lambda message: heard.append(message.text))
    page.goto(address := exported(home).as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert heard == [address] and page.title() != "ran"
    assert page.locator("script, img, iframe, body style, a:not([href^='#'])").count() == 0
    assert all(page.inner_text("body").count(each) >= 4 for each in TRAPS[:3])
    text_of(home)


def test_in_a_browser_the_policy_stops_what_might_get_through(home, browser):
    struggle_and_dead_end(Priced())
    path = exported(home)
    path.write_text(path.read_text(encoding="utf-8").replace("<main>", f"<main>{TRAPS[0]}{TRAPS[1]}"), encoding="utf-8")
    page, refusals = browser.new_page(), []
    page.on("console", lambda message: refusals.append(message.text))
    page.goto(path.as_uri())
    assert page.title() == "Fix the total." and sum("Content Security Policy" in each for each in refusals) >= 2


def test_with_scripts_off_folds_open_and_a_link_reaches_a_folded_step(home, browser):
    struggle_and_dead_end(Priced())
    page = browser.new_context(java_script_enabled=False).new_page()
    page.goto(exported(home).as_uri())
    inside = page.get_by_text("The sign is wrong.")
    assert not inside.is_visible()
    page.locator(".answer p", has_text="test_total fails").get_by_role("link").click()
    assert inside.is_visible()
    page.locator("#turn-1 > summary").click()
    assert not inside.is_visible()


def test_it_fits_a_phone_and_follows_light_and_dark(home, browser):
    log = struggle_and_dead_end(Priced())
    log.say(f"{'x' * 300}\n\n| {'a | ' * 30}\n|{'-|' * 30}\n\n```\n{'y' * 300}\n```")
    log.edit("long/" * 30 + "name.py", "a", "return " + "z + " * 90)
    address, looks = exported(home).as_uri(), []
    for scheme in ("light", "dark"):
        page = browser.new_context(viewport={"width": 360, "height": 640}, color_scheme=scheme).new_page()
        page.goto(address)
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        colour = "selector => getComputedStyle(document.querySelector(selector))"
        looks.append(int(re.search(r"\d+", page.evaluate(f"{colour}.backgroundColor", "body"))[0]))
        assert page.evaluate(f"{colour}.color", "ins b") != page.evaluate(f"{colour}.color", "ins")
    assert looks[0] > 200 > 50 > looks[1]
