"""Looking over a raw JSON-RPC message before the SDK parses it, on either transport."""

import json
import re

from think_tui.errors import LimitExceeded
from think_tui.text.display import mend
from think_tui.text.json import Json, compact_json
from think_tui.text.limits import MESSAGE_TOO_LONG, check_json_shape

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
ID_WINDOW = 200
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_ID = r'"id"\s*:\s*(-?\d{1,18}(?![\d.eE])|"[\w .:-]{0,100}")'
_ID_AT_START = re.compile(rf"^\s*\{{[^{{\[]*?{_ID}")
_ID_AT_END = re.compile(rf"{_ID}[^}}\]]*\}}\s*$")


class Rejected(Exception):
    """A message that gets an error for its reply, without reaching the SDK."""

    def __init__(self, code: int, reason: str, message: str) -> None:
        found = _ID_AT_START.search(message[:ID_WINDOW]) or _ID_AT_END.search(message[-ID_WINDOW:])
        request_id = (
            None if not found or code == PARSE_ERROR else found[1].strip('"') if '"' in found[1] else int(found[1])
        )
        self.reply = json.dumps({"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": reason}})


def too_long(ends: bytes) -> Rejected:
    """The error for a message over the size limit. `ends` is the message's start and end, where its id may stand."""
    return Rejected(INVALID_REQUEST, f"The message is {MESSAGE_TOO_LONG}.", ends.decode(errors="replace"))


def parse(raw: bytes) -> Json:
    """The message, if it is cheap to parse, with only text that can be sent back. Raises `Rejected`."""
    message = raw.decode(errors="replace").removeprefix("\ufeff")
    try:
        check_json_shape(message)
        parsed = json.loads(message)
    except LimitExceeded as error:
        raise Rejected(INVALID_REQUEST, f"The message is {error}.", message) from None
    except ValueError as error:
        raise Rejected(PARSE_ERROR, f"Parse error: {getattr(error, 'msg', 'a number is too long')}", message) from None
    if not isinstance(parsed, dict):
        raise Rejected(INVALID_REQUEST, "A message must be one JSON object, and not a batch.", message)
    return json.loads(mend(compact_json(parsed))) if _ESCAPED_SURROGATE.search(message) else parsed
