"""`search`, against a local server that answers as Tavily does."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import anyio
import pytest

from tests.support.agent import exports
from tests.support.clients import call, in_memory, until
from think_tui.mcp.tools import tavily

pytestmark = pytest.mark.anyio

KEY = "tvly-test-4f9a"
RESULT = {"title": "Partial indexes", "url": "http://localhost/indexes", "content": "Index a subset."}


class Tavily(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], body))
        self.server.may_answer.wait()
        status, reply, *headers = self.server.replies.pop(0)
        self.send_response(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(reply).encode())

    def log_message(self, *_):
        """Keep the test output clean."""


@pytest.fixture
def mock(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Tavily) as server:
        server.requests, server.replies, server.may_answer = [], [], threading.Event()
        server.may_answer.set()
        monkeypatch.setenv("TAVILY_API_BASE_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("TAVILY_API_KEY", KEY)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.may_answer.set()
        server.shutdown()


async def search(home, query="partial index"):
    async with in_memory(home) as client:
        return await client.call_tool("search", {"query": query})


@pytest.mark.parametrize("results", [[RESULT], []])
async def test_results_are_returned_and_leave_a_card(home, repository, mock, results):
    mock.replies.append((200, {"results": [each | {"score": 0.9} for each in results]}))
    assert (await search(home)).structured_content["results"] == results
    assert mock.requests == [("/search", f"Bearer {KEY}", {"query": "partial index", "max_results": 5})]
    assert exports(repository)[0]["thoughts"][0]["card"] == {"query": "partial index", "results": results}


@pytest.mark.parametrize(
    ("status", "cause"),
    [(400, "query"), (401, "TAVILY_API_KEY"), (429, "rate limit"), (432, "plan"), (433, "limit"), (500, "failed")],
)
async def test_an_error_is_explained_once_without_the_key(home, repository, mock, caplog, status, cause):
    caplog.set_level("DEBUG")
    mock.replies.append((status, {"detail": {"error": f"No luck with {KEY}"}}))
    result = await search(home)
    assert result.is_error and cause in result.content[0].text and str(status) in result.content[0].text
    assert KEY not in result.content[0].text + caplog.text
    assert len(mock.requests) == 1
    assert exports(repository) == []


async def test_a_short_retry_after_is_honoured_and_a_long_one_reported(home, mock):
    mock.replies += [(429, {}, ("Retry-After", "0")), (200, {"results": [RESULT]}), (429, {}, ("Retry-After", "90"))]
    assert (await search(home)).structured_content["results"] == [RESULT]
    assert "Retry after 90 s" in (await search(home)).content[0].text


@pytest.mark.parametrize("body", [b"<html>", b"[]", b'{"results": 3}', b"[" * 100_000])
async def test_a_reply_that_is_not_results_is_an_error(home, mock, body):
    mock.replies.append((200, body))
    assert "not JSON with a list of results" in (await search(home)).content[0].text


async def test_a_key_that_comes_back_is_not_stored(home, mock):
    mock.replies.append((200, {"results": [RESULT | {"content": f"Your key is {KEY}"}]}))
    assert (await search(home)).structured_content["results"][0]["content"] == "Your key is [key]"
    assert not any(KEY.encode() in path.read_bytes() for path in home.glob("think.db*"))


async def test_nothing_is_sent_without_a_key_or_with_too_long_a_query(home, mock, monkeypatch):
    assert "400 characters" in (await search(home, "x" * 401)).content[0].text
    monkeypatch.delenv("TAVILY_API_KEY")
    assert "needs TAVILY_API_KEY" in (await search(home)).content[0].text
    assert mock.requests == []


async def test_a_hang_times_out(home, mock, monkeypatch):
    monkeypatch.setattr(tavily, "TIMEOUT_SECONDS", 0.3)
    mock.may_answer.clear()
    mock.replies.append((200, {}))
    assert "timed out" in (await search(home)).content[0].text


async def test_other_calls_go_on_while_a_search_waits(home, repository, mock):
    mock.may_answer.clear()
    mock.replies.append((200, {"results": []}))
    async with in_memory(home) as client, anyio.create_task_group() as group:
        group.start_soon(client.call_tool, "search", {"query": "slow"})
        await until(lambda: mock.requests)
        await call(client, "think", thought="Meanwhile.")
        mock.may_answer.set()
    assert [each["kind"] for each in exports(repository)[0]["thoughts"]] == ["thought", "card"]
