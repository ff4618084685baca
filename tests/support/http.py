"""MCP over plain HTTP, where a test must choose each header or drop the connection."""

import json
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

USUAL_HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
CLIENT = {"name": "plain-http", "version": "1"}


def message(method, params):
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()


def initialize(version="2025-11-25"):
    return message("initialize", {"protocolVersion": version, "capabilities": {}, "clientInfo": CLIENT})


def send(url, body, headers=None):
    parts = urlsplit(url)
    connection = HTTPConnection(parts.hostname, parts.port, timeout=60)
    connection.request("POST", f"{parts.path}?{parts.query}", body, USUAL_HEADERS | (headers or {}))
    return connection


def post(url, body, headers=None):
    """The response, and the last JSON value in it."""
    with closing(send(url, body, headers)) as connection:
        response = connection.getresponse()
        lines = [line.removeprefix("data: ") for line in response.read().decode().split("\n")]
    return response, next((json.loads(line) for line in reversed(lines) if line.startswith("{")), None)


class Connection:
    def __init__(self, url, version="2026-07-28"):
        self.url = url
        self.headers = {"MCP-Protocol-Version": version}
        self.meta = {}
        if version < "2026":
            self.headers["Mcp-Session-Id"] = post(url, initialize(version))[0].headers["Mcp-Session-Id"]
            post(url, b'{"jsonrpc":"2.0","method":"notifications/initialized"}', self.headers)
        else:
            about = {"protocolVersion": version, "clientInfo": CLIENT, "clientCapabilities": {}}
            self.meta = {f"io.modelcontextprotocol/{key}": value for key, value in about.items()}

    def _request(self, tool, arguments):
        body = message("tools/call", {"name": tool, "arguments": arguments, "_meta": self.meta})
        return self.url, body, self.headers | {"Mcp-Method": "tools/call", "Mcp-Name": tool}

    def begin(self, tool, /, **arguments):
        return send(*self._request(tool, arguments))

    def reply(self, tool, /, **arguments):
        return post(*self._request(tool, arguments))[1]

    def call(self, tool, /, **arguments):
        return self.reply(tool, **arguments)["result"]["structuredContent"]
