import socket

import pytest
from mcp import Client

from tests.support.agent import exports, texts
from tests.support.clients import call, served
from tests.support.http import Connection, initialize, post
from tests.support.processes import http_server, run, wait_for
from think_tui.config.http_address import full_url, read_token
from think_tui.config.settings import Settings
from think_tui.mcp.server.background import BackgroundServer


def test_a_request_needs_the_token_our_host_and_our_origin(home):
    with served(home) as url:
        bare, _, token = url.partition("?token=")

        def status(address, **headers):
            return post(address, initialize(), headers)[0].status

        assert status(url) == 200
        assert status(bare, Authorization=f"Bearer {token}") == 200
        assert status(url, Origin="http://localhost:3000") == 200
        assert status(bare) == 401
        assert status(f"{bare}?token=") == 401
        assert status(f"{url}x") == 401
        assert status(bare, Authorization="Bearer é") == 401
        assert status(url, Host="elsewhere.invalid") == 421
        assert status(url, Host="127.0.0.1.elsewhere.invalid") == 421
        assert status(url, Origin="http://elsewhere.invalid") == 403
        assert status(url, Origin="null") == 403
        read_token(home, rotate=True)
        assert status(url) == 401


def test_the_token_reaches_no_log_store_or_export(home, repository):
    with http_server(home) as (process, url):
        Connection(url).call("think", thought="One.")
        post(url, b"{broken")
        process.terminate()
        assert process.wait(30) == 0
        said = process.stderr.read()

    token = read_token(home)
    assert texts(repository) == [["One."]]
    assert token not in said + str(exports(repository))
    assert [path.name for path in home.iterdir() if path.is_file() and token.encode() in path.read_bytes()] == ["token"]


@pytest.mark.anyio
async def test_agents_on_one_address_get_their_own_sessions(home, repository, era):
    with served(home) as url:
        async with Client(f"{url}&agent=a", mode=era) as one, Client(f"{url}&agent=b", mode=era) as other:
            for number in (1, 2):
                await call(one, "sequentialthinking", thought=f"Mine {number}.", thoughtNumber=number)
                await call(other, "sequentialthinking", thought=f"Yours {number}.", thoughtNumber=number)
    assert texts(repository) == [["Mine 1.", "Mine 2."], ["Yours 1.", "Yours 2."]]


def test_a_codex_thread_is_a_caller_of_its_own(home, repository):
    with served(home) as url:
        connection = Connection(url, "2025-06-18")
        for step, thread in enumerate("abab"):
            connection.meta = {"threadId": thread}
            connection.call("think", thought=f"Step {step} of {thread}.")
    assert texts(repository) == [["Step 0 of a.", "Step 2 of a."], ["Step 1 of b.", "Step 3 of b."]]


def test_a_caller_known_only_by_name_is_asked_once_for_the_session(home):
    with served(home) as url:
        first, second = (Connection(url).call("think", thought=text) for text in ("One.", "Two."))
    assert first["session"] in first["warnings"][0]
    assert second == {"thoughtNumber": 2, "session": first["session"]}


def test_a_taken_port_is_reported_and_taken_when_it_comes_free(home):
    with socket.create_server(("127.0.0.1", 0)) as stranger:
        port = stranger.getsockname()[1]
        refused = run(home, "serve", "--http", "--port", port)
        server = BackgroundServer(home, Settings(), "think", port)
        server.start()
        assert "is taken" in server.state.fault
    try:
        wait_for(lambda: server.state.fault is None)
        assert Connection(full_url(home, port)).call("think", thought="One.")["thoughtNumber"] == 1
    finally:
        server.stop()
    assert refused.returncode == 1
    assert (
        refused.stderr
        == f"think-tui: Port {port} is taken by another think-tui or program. Choose another with --port.\n"
    )


def test_a_client_is_served_however_long_the_screen_stays_busy(home):
    server = BackgroundServer(home, Settings(), "think", 0)
    server.start(is_screen_busy=lambda: True)
    try:
        assert Connection(full_url(home, server.state.port)).call("think", thought="One.")["thoughtNumber"] == 1
    finally:
        server.stop()


def test_no_token_is_refused_off_loopback(home):
    result = run(home, "serve", "--http", "--host", "0.0.0.0", "--no-token")
    assert result.returncode == 1
    assert "--no-token is refused" in result.stderr
