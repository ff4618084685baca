"""`hook --confirm`: talking to a plugin that keeps our input open, and says there whether it took our answer."""

import os
import threading
from collections.abc import Callable

# How long the plugin has to confirm. The store is locked meanwhile.
_SECONDS = 3


class PluginPipe:
    """The pipes to the plugin.

    After one line of JSON, the plugin sends `y` if it took what we said. It closes our input to end our wait.
    """

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self._answer = b""
        self._has_answered = threading.Event()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        try:
            self._answer = os.read(0, 1)
        finally:
            self._has_answered.set()

    def was_cut_at_once(self) -> bool:
        """Whether the plugin gave up on this hook before the hook had started.

        Its event is then stale, and would overwrite a later one, such as the conversation's end.
        """
        return self._has_answered.wait(0.001)

    def is_cut(self) -> bool:
        return self._has_answered.is_set()

    def say(self, line: str) -> None:
        self._say(line)
        if not (self._has_answered.wait(_SECONDS) and self._answer == b"y"):
            raise BrokenPipeError("The client did not take what the hook said.")
