"""A program on a pseudo-terminal, timed by the bytes that it draws."""

import os
import pty
import select
import termios
import time
from contextlib import contextmanager
from pathlib import Path

from tests.support.processes import PATIENCE, environment, spawned


class Terminal:
    def __init__(self, process, descriptor):
        self.process = process
        self.descriptor = descriptor

    def wait_for(self, text):
        """Returns the time at which `text` was drawn."""
        seen, deadline = b"", time.monotonic() + PATIENCE
        while text.encode() not in seen:
            assert select.select([self.descriptor], [], [], max(0, deadline - time.monotonic()))[0], f"no {text!r}"
            seen = seen[-200:] + os.read(self.descriptor, 1 << 16)
        return time.perf_counter()

    def drain(self, seconds):
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            if select.select([self.descriptor], [], [], left)[0]:
                os.read(self.descriptor, 1 << 16)

    def settle(self, seconds=1):
        """Wait until the program has finished starting and loading."""
        while True:
            before = self.cpu_seconds
            self.drain(seconds)
            if self.cpu_seconds - before < seconds / 10:
                return

    def answer_time(self, keys, text):
        started = time.perf_counter()
        os.write(self.descriptor, keys.encode())
        return self.wait_for(text) - started

    @property
    def cpu_seconds(self):
        return cpu_seconds(self.process)


def cpu_seconds(process):
    threads = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
    return sum(int(each.read_text().split()[0]) for each in threads) / 1e9


@contextmanager
def on_terminal(words):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (36, 132))
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    try:
        with spawned(words, env=environment(TERM="xterm-256color", COLUMNS="132", LINES="36"), **streams) as process:
            yield Terminal(process, ours)
    finally:
        os.close(ours)
        os.close(theirs)
