"""Shrinking the strings of a huge line of JSON as it streams by, so that valid JSON stays valid."""

import string

KEPT_BYTES = 512 << 10
BASE64_RUN = 4096
BASE64_MARK = "[base64 left out]"
CUT_MARK = "\n[… the middle of a long text is left out …]\n"

# UTF-8 never uses these two bytes. With them standing in, each quote opens or closes a string,
# and each backslash starts an escape.
_BACKSLASH, _QUOTE = b"\xfe", b"\xff"
_ALPHABET = (string.ascii_letters + string.digits + "+/=-_").encode()
_SHAPE = bytes(ord("a" if byte in _ALPHABET else " ") for byte in range(256))


class Shrinker:
    """Drops runs of base64 from each string, and keeps the head and the tail of what is still too long."""

    def __init__(self) -> None:
        self._done = bytearray()
        self._string: _String | None = None
        self._held = b""

    @property
    def size(self) -> int:
        return len(self._done)

    def add(self, text: str) -> None:
        piece = (self._held + text.encode()).replace(b"\\\\", _BACKSLASH)
        self._held = b"\\" if piece.endswith(b"\\") else b""
        piece = piece.removesuffix(self._held).replace(b'\\"', _QUOTE).replace(b"\\/", b"/")
        *closed, rest = piece.split(b'"')
        is_inside = self._string is not None
        for part in closed:
            if self._string or (is_inside and len(part) >= BASE64_RUN):
                current, self._string = self._string or _String(), None
                current.add(part)
                part = current.finish()
            self._done += part + b'"'
            is_inside = not is_inside
        if is_inside:
            self._string = self._string or _String()
            self._string.add(rest)
        else:
            self._done += rest

    def finish(self) -> str:
        self._done += (self._string.finish() if self._string else b"") + self._held
        self._done = self._done.replace(_BACKSLASH, b"\\\\")
        self._done = self._done.replace(_QUOTE, b'\\"')
        return self._done.decode()


class _String:
    def __init__(self) -> None:
        self._head = b""
        self._text = bytearray()
        self._is_in_base64 = False

    def add(self, part: bytes) -> None:
        if self._is_in_base64:
            if (end := part.translate(_SHAPE).find(b" ")) < 0:
                return
            part, self._is_in_base64 = part[end:], False
        start = max(0, len(self._text) - BASE64_RUN)
        self._text += part
        self._drop_base64(start)
        if not self._head and len(self._text) > 2 * KEPT_BYTES + BASE64_RUN:
            cut = _boundary(self._text, KEPT_BYTES)
            self._head = bytes(self._text[:cut]) + CUT_MARK.replace("\n", "\\n").encode()
        if self._head and len(self._text) > KEPT_BYTES:
            del self._text[: _boundary(self._text, len(self._text) - KEPT_BYTES)]

    def finish(self) -> bytes:
        return self._head + self._text

    def _drop_base64(self, start: int) -> None:
        text = self._text
        shape = text[start:].translate(_SHAPE) + b" "
        length, at, runs = len(text), 0, []
        while (first := shape.find(b"a" * BASE64_RUN, at)) >= 0:
            at = shape.find(b" ", first)
            runs.append((start + first, start + at))
        for first, end in reversed(runs):
            if (escape := text.rfind(b"\\", max(0, first - 5), first)) >= 0:
                first = max(first, escape + (6 if text[escape + 1] == ord("u") else 2))
            # A rule of dashes, a number or a hex dump has no capitals, and is text.
            if (run := text[first:end]) != run.lower():
                text[first:end] = BASE64_MARK.encode()
                self._is_in_base64 |= end == length


def _boundary(text: bytearray, at: int) -> int:
    """A place at or just before `at` that splits no character, escape or surrogate pair."""
    while text[at] & 0xC0 == 0x80:
        at -= 1
    if (escape := text.rfind(b"\\", max(0, at - 5), at + 1)) < 0:
        return at
    is_second_half = bytes(text[escape + 1 : escape + 4]).lower() in (b"udc", b"udd", b"ude", b"udf")
    return escape - 6 if is_second_half and escape >= 6 and text[escape - 6] == ord("\\") else escape
