"""Replies from the cache, against the SDK's own. A server's SDK can be held back, to show who answered."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager
from dataclasses import fields, is_dataclass, replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp_types.methods import validate_client_request
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS

from tests.support.agent import exports
from tests.support.data import ROOT
from tests.support.processes import PATIENCE, environment, wired
from think_tui.config.settings import Settings
from think_tui.mcp.server import reply_cache
from think_tui.mcp.server.calls import ToolHandlers
from think_tui.mcp.server.opening import OpeningExchange
from think_tui.mcp.tools.dispatcher import Dispatcher

# The import of the SDK waits until the file that is named first is gone. After 30 s it gives up.
GATED = """
import os, sys, time
class Gate:
    def find_spec(self, name, *_):
        for _ in range(600 if name == "mcp" else 0):
            if not os.path.exists(sys.argv[1]):
                break
            time.sleep(0.05)
        else:
            name == "mcp" and os._exit(9)
sys.meta_path.insert(0, Gate())
from think_tui.cli import main
sys.exit(main(sys.argv[2:]))
"""
MODERN, LEGACY = "2026-07-28", "2025-11-25"
LISTS = ["tools/list", "prompts/list", "resources/list", "resources/templates/list"]
ABLE = {"roots": {"listChanged": True}, "experimental": {"a/b": {}}, "elicitation": {"form": {}, "url": {}}}
ODD_IDS = [0, -7, "", 'é"\\\n\x01\x7f\u2028😀/', "1"]
THOUGHT = {"name": "sequentialthinking", "arguments": {"thought": "During the load."}}
both_eras = pytest.mark.parametrize("version", [LEGACY, MODERN])


def message(version, method, request_id, params=None, client="first", able=None):
    info, able = {"name": client, "version": "1"}, able or {}
    if version == MODERN:
        meta = {"protocolVersion": version, "clientInfo": info, "clientCapabilities": able}
        params = (params or {}) | {"_meta": {f"io.modelcontextprotocol/{key}": each for key, each in meta.items()}}
    elif method == "initialize":
        params = {"protocolVersion": version, "capabilities": able, "clientInfo": info}
    return {"jsonrpc": "2.0", "id": request_id, "method": method} | ({} if params is None else {"params": params})


def opening(version, ids=range(5), **client):
    methods = ["server/discover" if version == MODERN else "initialize", *LISTS]
    first, *lists = (message(version, method, each, **client) for method, each in zip(methods, ids, strict=False))
    return [first, *([] if version == MODERN else [{"jsonrpc": "2.0", "method": "notifications/initialized"}]), *lists]


def lines(messages):
    return b"".join((each if isinstance(each, bytes) else json.dumps(each).encode()) + b"\n" for each in messages)


def serve(home, messages, *flags, **variables):
    words = [sys.executable, "-m", "think_tui", "serve", "--home", home, *flags]
    env = environment(**variables)
    return subprocess.run(words, input=lines(messages), capture_output=True, env=env, timeout=PATIENCE)


@contextmanager
def held_back(home, *words):
    """Yields the process, and what lets its SDK load."""
    (gate := home.with_name("gate")).touch()
    with wired([sys.executable, "-c", GATED, gate, "--home", home, *words]) as wire:
        yield wire.process, gate.unlink


def exchange(process, messages):
    process.stdin.write(lines(messages))
    process.stdin.flush()
    return b"".join(process.stdout.readline() for each in messages if "id" in each)


def key(*messages):
    followed = OpeningExchange()
    return [followed.follow(each) for each in messages][-1]


@pytest.mark.parametrize("version", [*HANDSHAKE_PROTOCOL_VERSIONS, "1999-01-01", MODERN])
def test_another_client_gets_the_sdks_bytes_before_the_sdk_loads(home, tmp_path, version):
    serve(home, opening(version), "--tools", "all")
    asked = opening(version, ODD_IDS, client="second", able=ABLE)
    own = serve(tmp_path / "cold", asked, "--tools", "all", TAVILY_API_KEY="set").stdout
    assert own.count(b'"result"') == 5
    with held_back(home, "serve", "--tools", "all") as (process, _):
        assert exchange(process, asked) == own


def test_listening_for_the_lists_does_not_hold_them_back(home):
    first, *lists = opening(MODERN)
    listen = message(MODERN, "subscriptions/listen", "listen:0", {"notifications": {"toolsListChanged": True}})
    *own, closed = serve(home, asked := [first, listen, first | {"id": 8}, *lists]).stdout.splitlines(keepends=True)
    with held_back(home) as (process, release):
        assert exchange(process, asked) == b"".join(own) and b"acknowledged" in own[1]
        release()
        assert process.communicate(timeout=PATIENCE)[0] == closed
    assert key(first, listen) != key(first, listen | {"id": "listen:1"})
    listen["params"]["notifications"]["resourceSubscriptions"] = ["think://sessions"]
    assert key(first, listen) is None


@both_eras
def test_a_call_during_the_load_finds_the_sdk_as_if_it_had_answered(home, repository, version):
    serve(home, opening(version))
    call = message(version, "tools/call", 1, THOUGHT, client="second")
    other_era = message(MODERN, "tools/list", 9) if version == LEGACY else message(LEGACY, "initialize", 9)
    with held_back(home) as (process, release):
        for each in opening(version, client="second"):
            assert b'"error"' not in exchange(process, [each])
        process.stdin.write(lines([call])[:30])
        process.stdin.flush()
        release()
        out, _ = process.communicate(lines([call])[30:] + lines([other_era]), timeout=PATIENCE)
    replies = sorted(map(json.loads, out.splitlines()), key=lambda each: each["id"])
    assert [each["id"] for each in replies] == [1, 9] and process.returncode == 0
    assert replies[0]["result"]["structuredContent"]["thoughtNumber"] == 1 and "error" in replies[1]
    assert [each["session"]["client"] for each in exports(repository)] == ["second"]


@both_eras
def test_input_that_ends_during_the_load_is_answered_once_and_stored(home, repository, version):
    serve(home, opening(version))
    with held_back(home, "serve") as (process, release):
        exchange(process, opening(version))
        process.stdin.write(lines([message(version, "tools/call", 7, THOUGHT)]).rstrip())
        process.stdin.close()
        release()
        assert [json.loads(line)["id"] for line in process.stdout] == [7] and process.wait(PATIENCE) == 0
    assert "During the load." in json.dumps(exports(repository))


@pytest.mark.parametrize(
    "asked",
    [
        opening(LEGACY, [1, 1, 1, 1, 1]),
        opening(MODERN, [2**70, 1.0, True, None, "\ud800"]),
        opening(MODERN, ["\ud800", 1.5]),
        opening(LEGACY)[2:],
        opening(LEGACY, able={"roots": 3})[:1],
        [*opening(MODERN)[:1], *opening(LEGACY)[:1], *opening(MODERN)[1:]],
        [*opening(LEGACY)[:2], b"", b"{", *opening(LEGACY)[2:]],
        [*opening(LEGACY)[:3], {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}],
    ],
)
def test_an_odd_opening_is_answered_alike_with_and_without_a_cache(home, asked):
    cold = serve(home, asked)
    serve(home, opening(MODERN if "_meta" in asked[0].get("params", {}) else LEGACY))
    warm = serve(home, asked)
    assert cold.stdout and sorted(warm.stdout.splitlines()) == sorted(cold.stdout.splitlines())
    assert warm.returncode == 0


def test_a_change_shows_in_the_next_start(home, tmp_path):
    shutil.copytree(ROOT / "think_tui", code := tmp_path / "code/think_tui")

    def replies(sets="stages"):
        return serve(home, opening(LEGACY), "--tools", sets, PYTHONPATH=str(code.parent)).stdout

    assert b"Brood" not in replies() and b"Brood" not in replies("core") and replies() != replies("core")
    (home / "config.toml").write_text('stages = ["Brood"]')
    assert b"Brood" in replies()
    (home / "prompts").mkdir()
    for words in ("Mine own.", "Thine too"):
        (home / "prompts/own.md").write_text(words)
        assert words.encode() in replies()
    (app := code / "mcp/server/app.py").write_text(app.read_text().replace("The user watches", "The boss watches"))
    assert b"The boss watches" in replies()


def test_another_python_or_sdk_misses(home, tmp_path, monkeypatch):
    (tmp_path / "site/mcp").mkdir(parents=True)
    (tmp_path / "site/mcp/__init__.py").touch()
    (installed := tmp_path / "site/mcp-2.4.1.dist-info").mkdir()
    monkeypatch.syspath_prepend(tmp_path / "site")

    def path():
        return reply_cache.ReplyCache(home, "core")._path_of(key(*opening(MODERN)))

    paths = [path(), path()]
    installed.rename(tmp_path / "site/mcp-2.4.2.dist-info")
    paths.append(path())
    monkeypatch.setattr(sys, "version", "3.99")
    assert paths[0] == paths[1] and len({*paths, path()}) == 3


def test_no_setting_but_the_stages_shapes_the_tools(home):
    def changed(value):
        if is_dataclass(value):
            return replace(value, **{each.name: changed(getattr(value, each.name)) for each in fields(value)})
        return not value if isinstance(value, bool) else value * 2 if isinstance(value, int | float | str) else value

    def published(settings):
        with closing(Dispatcher(home, settings, "all")) as dispatcher:
            return ToolHandlers(dispatcher, None, None, None)._published

    assert published(changed(Settings())) == published(Settings()) != published(Settings(stages=("One",)))


def test_a_config_edit_leaves_it_warm(home):
    serve(home, opening(MODERN))
    (home / "config.toml").write_text('[ui]\ntheme = "light"')
    asked = opening(MODERN, range(2), client="codex-mcp-client", able=ABLE)
    asked[1]["params"]["_meta"]["progressToken"] = 0
    with held_back(home, "serve") as (process, _):
        assert b'"sequentialthinking"' in exchange(process, asked)


def test_a_damaged_or_unwritable_cache_only_costs_time(home):
    own = serve(home, opening(LEGACY)).stdout
    sound = {path: path.read_bytes() for path in (home / "cache").iterdir()}
    neighbours = [*sound.values()][1:] + [*sound.values()][:1]
    for contents in (neighbours, [each[:-9] for each in sound.values()], [b"\xff"] * len(sound)):
        for path, content in zip(sound, contents, strict=True):
            path.write_bytes(content)
        assert serve(home, opening(LEGACY)).stdout == own
        assert {path: path.read_bytes() for path in (home / "cache").iterdir()} == sound
    shutil.rmtree(home / "cache")
    (home / "cache").touch()
    done = serve(home, opening(LEGACY))
    assert (done.stdout, done.stderr, done.returncode) == (own, b"", 0)


def test_servers_that_fill_it_at_once_agree_and_old_files_go(home):
    (home / "cache").mkdir(parents=True)
    for number in range(150):
        (old := home / f"cache/reply-{number:032x}").touch()
        os.utime(old, (number, number))
    (foreign := home / "cache/not-ours").touch()
    os.utime(foreign, (0, 0))
    with ExitStack() as stack:
        words = [sys.executable, "-m", "think_tui", "--home", home]
        servers = [stack.enter_context(wired(words)).process for _ in range(3)]
        for each in servers:
            each.stdin.write(lines(opening(MODERN)))
            each.stdin.close()
        [own] = {each.stdout.read() for each in servers}
    assert len(os.listdir(home / "cache")) <= 101 and foreign.exists()
    with held_back(home) as (process, _):
        assert exchange(process, opening(MODERN)) == own


@pytest.mark.parametrize(
    ("name", "cause"), [("config.toml", b"config.toml: "), ("think.db", b"is damaged"), ("live", b"Cannot write")]
)
def test_a_broken_config_or_store_fails_before_any_reply(home, name, cause):
    serve(home, opening(LEGACY))
    (home / "live").rmdir()
    (home / name).write_text("[broken " * 100)
    done = serve(home, opening(LEGACY))
    assert (done.returncode, done.stdout) == (1, b"") and cause in done.stderr and done.stderr.count(b"\n") == 1


NAMES = "roots listChanged sampling tools context elicitation form url experimental extensions tasks list requests x"
TREES = st.recursive(
    st.sampled_from([{}, {}, {}, {}, True, "", 1, None, []]),
    lambda inner: st.dictionaries(st.sampled_from(NAMES.split()), inner, max_size=2),
    max_leaves=3,
)
INFO = st.dictionaries(st.sampled_from(["name", "version", "title", "websiteUrl", "icons"]), st.sampled_from(["a", 1]))


@given(TREES, INFO)
def test_the_key_hides_only_what_the_sdk_accepts(able, more):
    plain = message(LEGACY, "initialize", 1)
    for change in ({"capabilities": able}, {"clientInfo": {"name": "a", "version": "b"} | more}, {"clientInfo": more}):
        other = plain | {"params": plain["params"] | change}
        if key(other) == key(plain):
            validate_client_request("initialize", LEGACY, other["params"])
    if key(other := message(MODERN, "server/discover", 1, able=able)) == key(message(MODERN, "server/discover", 1)):
        validate_client_request("server/discover", MODERN, other["params"])
