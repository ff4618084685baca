"""Each limit, on each road into the store. The server refuses, names the limit and goes on."""

import json
import sys
from contextlib import suppress

import pytest

from tests.support.agent import texts
from tests.support.data import write_jsonl
from tests.support.http import Connection, post
from tests.support.processes import command, http_server, memory_mb, run, stdio_server, wired

resource = pytest.importorskip("resource")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


PAST_A_LIMIT = [
    ({"thought": "é" * (128 * 1024 + 1)}, "256 KiB"),
    ({"thought": "Deep.", "extra": nested(32)}, "32"),
    ({"thought": "Deeper.", "extra": nested(200)}, "32"),
    ({"thought": "Long.", "subSteps": ["step"] * 1001}, "1,000"),
    ({"thought": "Long as text.", "subSteps": json.dumps(["step"] * 1001)}, "1,000"),
]
AT_THE_LIMITS = {"thought": "é" * 128 * 1024, "extra": nested(31), "subSteps": ["step"] * 1000}
RAW_FAULTS = [
    (b'{"jsonrpc":"2.0","id":7,"method":"ping","params":{"x":"' + b"x" * 50_000_000 + b'"}}', -32600, "4 MiB"),
    (b"[" * 1_000_000, -32600, "nested deeper"),
    (b'{"id":7,"params":[' + b"{}," * 1_300_000 + b"{}]}", -32600, "limit"),
    (b"{not json", -32700, "Parse error"),
    (b"\xff\xfe\x00", -32700, "Parse error"),
    (b"[]", -32600, "one JSON object"),
]


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (400 * 2**20,) * 2)


def fault_in(reply):
    assert "error" in reply or reply["result"]["isError"]
    return reply["error"]["message"] if "error" in reply else reply["result"]["content"][0]["text"]


@on_linux
def test_stdio(home, repository):
    with stdio_server(home, preexec_fn=cap_memory) as wire:
        for arguments, limit in PAST_A_LIMIT:
            reply = wire.request("tools/call", {"name": "sequentialthinking", "arguments": arguments})
            assert limit in fault_in(reply) and reply["id"] == wire.sent
        for line, code, cause in RAW_FAULTS:
            wire.write(line)
            error = wire.read()["error"]
            assert error["code"] == code and cause in error["message"]
        wire.call("sequentialthinking", **AT_THE_LIMITS)
        wire.call("think", thought="Half a pair: \ud83d.", branchId="\udc00", branchFromThought=1)
        assert wire.call("export_session")["isError"] is False
        assert memory_mb(wire.process.pid) < 150
    assert texts(repository) == [[AT_THE_LIMITS["thought"], "Half a pair: \ufffd."]]


@on_linux
@pytest.mark.parametrize("version", ["2025-11-25", "2026-07-28"])
def test_http(home, repository, version):
    with http_server(home) as (process, url):
        resource.prlimit(process.pid, resource.RLIMIT_DATA, (400 * 2**20,) * 2)
        connection = Connection(url, version)
        for arguments, limit in PAST_A_LIMIT:
            assert limit in fault_in(connection.reply("sequentialthinking", **arguments))
        for body, code, cause in RAW_FAULTS:
            response, reply = post(url, body, connection.headers)
            assert response.status in (400, 413)
            assert reply["error"]["code"] == code and cause in reply["error"]["message"]
        connection.call("sequentialthinking", **AT_THE_LIMITS)
        connection.call("think", thought="Half a pair: \ud83d.")
        assert memory_mb(process.pid) < 150
    assert texts(repository) == [[AT_THE_LIMITS["thought"], "Half a pair: \ufffd."]]


@on_linux
def test_import(home, repository, tmp_path):
    def cap_at_150_mb():
        resource.setrlimit(resource.RLIMIT_DATA, (150 * 10**6,) * 2)

    def refusal(path):
        result = run(home, "import", path, preexec_fn=cap_at_150_mb)
        assert result.returncode == 1 and result.stderr.count("\n") == 1
        return result.stderr

    path, sound = tmp_path / "calls.jsonl", {"tool": "think", "arguments": {"thought": "Sound."}}
    for arguments, limit in PAST_A_LIMIT[:-1]:
        fault = refusal(write_jsonl(path, [sound, {"tool": "sequentialthinking", "arguments": arguments}]))
        assert "line 2" in fault and limit in fault
    for line, _, cause in RAW_FAULTS[:3]:
        path.write_bytes(line)
        assert cause in refusal(path)
    with path.open("wb") as file:
        file.truncate(2**30 + 1)
    assert "1 GiB" in refusal(path)
    assert texts(repository) == []


def test_a_malformed_request_is_answered_and_other_malformed_messages_are_not(home):
    with stdio_server(home) as wire:
        for line in (b'{"jsonrpc":"2.0","method":7}', b'{"jsonrpc":"2.0","id":3,"result":7}', b"{}"):
            wire.write(line)
        wire.write(b'{"jsonrpc":"2.0","id":null,"method":"notifications/initialized"}')
        for request_id, rest, answered_id in ((b"5", b'"params":7', 5), (b"1.5", b'"params":{}', None)):
            wire.write(b'{"jsonrpc":"2.0","id":%s,"method":"ping",%s}' % (request_id, rest))
            reply = wire.read()
            assert (reply["id"], reply["error"]["code"]) == (answered_id, -32600)
        assert wire.request("ping", {})["result"] == {}


def test_the_bare_command_on_pipes_acts_as_serve(home, repository):
    with wired(command(home)) as wire:
        wire.initialize().send("tools/call", {"name": "think", "arguments": {"thought": "Last words."}})
        with suppress(OSError):
            wire.process.stdin.close()
        assert wire.read()["result"]["structuredContent"]["thoughtNumber"] == 1
        assert wire.process.wait(30) == 0
