"""Textual's driver for Linux and macOS, with an input thread that sleeps while nobody types."""

import os
import select
import time
from codecs import getincrementaldecoder

from textual._xterm_parser import XTermParser
from textual.constants import ESCAPE_DELAY
from textual.drivers.linux_driver import LinuxDriver

_TICK_SECONDS = 0.1
# The parser must be ticked for this long after a key, to tell a lone escape from the start of a sequence.
_TICKING_SECONDS = ESCAPE_DELAY + 0.5
# It bounds the wait for a thread that has missed its wake.
_LONGEST_SLEEP_SECONDS = 5.0


class SleepingDriver(LinuxDriver):
    """Textual's own input thread wakes ten times a second, to see whether it should end. This one is woken."""

    _wake_pipe: tuple[int, int] | None = None

    def start_application_mode(self) -> None:
        self._wake_pipe = self._wake_pipe or os.pipe()
        super().start_application_mode()  # type: ignore[no-untyped-call]

    def disable_input(self) -> None:
        if self._wake_pipe:
            os.write(self._wake_pipe[1], b"\0")
        super().disable_input()

    def run_input_thread(self) -> None:
        assert self._wake_pipe
        wake = self._wake_pipe[0]
        parser, decode = XTermParser(), getincrementaldecoder("utf-8")().decode
        ticks_until = 0.0
        while not self.exit_event.is_set():
            timeout = _TICK_SECONDS if time.monotonic() < ticks_until else _LONGEST_SLEEP_SECONDS
            ready = select.select([self.fileno, wake], [], [], timeout)[0]
            if ready:
                # After a wake too, as `disable_input` sets the exit event only just after it.
                ticks_until = time.monotonic() + _TICKING_SECONDS
            if wake in ready:
                os.read(wake, 64)
            typed = decode(os.read(self.fileno, 4096)) if self.fileno in ready else ""
            for message in parser.feed(typed) if typed else ():
                self.process_message(message)
            for message in parser.tick():
                self.process_message(message)
