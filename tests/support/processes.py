"""The real command line, in processes of its own."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

from tests.support.data import ROOT
from think_tui.config.http_address import full_url

PATIENCE = 60


def command(home, *words):
    return [sys.executable, "-m", "think_tui", *map(str, words), "--home", str(home)]


def environment(**more):
    return os.environ | {"PYTHONPATH": str(ROOT)} | more


def run(home, *words, **options):
    return subprocess.run(
        command(home, *words), capture_output=True, text=True, env=environment(), timeout=PATIENCE, **options
    )


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


@contextmanager
def spawned(words, **options):
    process = subprocess.Popen(words, **{"env": environment(), **options})
    try:
        yield process
    finally:
        process.kill()
        with suppress(OSError, ValueError):
            process.communicate()


class Wire:
    """JSON-RPC on a server's pipes, for what a well-behaved client would never send."""

    def __init__(self, process):
        self.process = process
        self.sent = 0

    def initialize(self, client="wire"):
        about = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": client, "version": "1"}}
        self.request("initialize", about)
        self.write(b'{"jsonrpc":"2.0","method":"notifications/initialized"}')
        return self

    def write(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def read(self):
        if not (line := self.process.stdout.readline()).endswith(b"\n"):
            raise EOFError("the server has ended")
        return json.loads(line)

    def send(self, method, params):
        self.sent += 1
        self.write(json.dumps({"jsonrpc": "2.0", "id": self.sent, "method": method, "params": params}).encode())

    def request(self, method, params):
        self.send(method, params)
        return self.read()

    def call(self, tool, /, **arguments):
        return self.request("tools/call", {"name": tool, "arguments": arguments})["result"]


@contextmanager
def wired(words, **options):
    with spawned(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options) as process:
        yield Wire(process)


@contextmanager
def stdio_server(home, *flags, **options):
    with wired(command(home, "serve", *flags), **options) as wire:
        yield wire.initialize()


@contextmanager
def http_server(home, *flags):
    """Yields the process and its address with the token."""
    with spawned(command(home, "serve", "--http", "--port", 0, *flags), stderr=subprocess.PIPE, text=True) as process:
        port = int(re.search(r":(\d+)/mcp", process.stderr.readline())[1])
        yield process, full_url(home, port)


def memory_mb(pid, field="VmHWM"):
    """The peak or, as `VmRSS`, the present memory of a process on Linux."""
    with open(f"/proc/{pid}/status") as status:
        return int(re.search(rf"{field}:\s+(\d+)", status.read())[1]) / 1024
