"""The messages with which a client opens a connection, and the cache key of each one's reply."""

import json
from typing import Any, NamedTuple

from think_tui.text.json import Json, compact_json

_HANDSHAKE = ("initialize", "notifications/initialized")
_QUESTIONS = ("server/discover", "tools/list", "prompts/list", "resources/list", "resources/templates/list")
_LISTEN = "subscriptions/listen"
_ACKNOWLEDGED = '{"jsonrpc":"2.0","method":"notifications/subscriptions/acknowledged",'
_IN_META = "io.modelcontextprotocol/"
_NAMING = {"name", "version", "title", "description", "websiteUrl"}
_MOST_MESSAGES = 16


class OpeningRequest(NamedTuple):
    """An opening request. Its reply begins with `head`, and the rest is the same for all requests with this `key`."""

    method: str
    key: str
    head: str


class OpeningExchange:
    """Follows a connection's messages while they only shake hands, ask for lists or listen for their changes."""

    def __init__(self) -> None:
        self.is_over = False
        self._seen = 0
        self._handshake = ""
        self._open_ids: list[str] = []

    def follow(self, message: Json) -> OpeningRequest | None:
        """Take in the next message, and return its request. None for a notification, and once the opening is over."""
        self._seen += 1
        if self.is_over or self._seen > _MOST_MESSAGES or not self._belongs(message):
            self.is_over = True
            return None
        method, request_id = message["method"], message.get("id")
        shape = message | {"id": None, "params": _without_the_client(message.get("params", {}))}
        key = self._handshake + json.dumps(shape, sort_keys=True)
        # The first request fixes the protocol revision, so it is part of every later key.
        if method in _HANDSHAKE or not self._handshake:
            self._handshake = key
        if method == _LISTEN:
            self._open_ids.append(str(request_id))
            return OpeningRequest(method, key + json.dumps(request_id), _ACKNOWLEDGED)
        if request_id is None:
            return None
        return OpeningRequest(method, key, f'{{"jsonrpc":"2.0","id":{compact_json(request_id)},"result":')

    def _belongs(self, message: Json) -> bool:
        method, request_id = message.get("method"), message.get("id")
        if method == "notifications/initialized":
            return "id" not in message
        if not _is_id(request_id) or str(request_id) in self._open_ids:
            return False
        if method == _LISTEN:
            # A subscription to a resource could not be served while the SDK loads, so it is left to the SDK.
            return "resourceSubscriptions" not in json.dumps(message)
        return method in _HANDSHAKE + _QUESTIONS


def _is_id(value: Any) -> bool:
    return isinstance(value, str) or (type(value) is int and abs(value) < 2**53)


def _without_the_client(params: Any) -> Any:
    """The parameters less a valid client name and capabilities, which do not change the SDK's reply."""
    if not isinstance(params, dict):
        return params
    shape = _masked(params, "clientInfo", "capabilities")
    if isinstance(meta := shape.get("_meta"), dict):
        shape["_meta"] = meta = _masked(meta, f"{_IN_META}clientInfo", f"{_IN_META}clientCapabilities")
        if _is_id(meta.get("progressToken")):
            del meta["progressToken"]
        if not meta:
            del shape["_meta"]
    return shape


def _masked(holder: Json, identity: str, capabilities: str) -> Json:
    shape = dict(holder)
    if _is_plain_identity(shape.get(identity)):
        shape[identity] = {"name": "", "version": ""}
    if _are_plain_capabilities(shape.get(capabilities)):
        shape[capabilities] = {}
    return shape


def _is_plain_identity(value: Any) -> bool:
    has_fields = isinstance(value, dict) and {"name", "version"} <= value.keys() <= _NAMING
    return has_fields and all(isinstance(each, str) for each in value.values())


def _are_plain_capabilities(value: Any) -> bool:
    return isinstance(value, dict) and all(
        _holds_only_objects(each) or (name == "roots" and _is_one_switch(each)) for name, each in value.items()
    )


def _is_one_switch(roots: Any) -> bool:
    return isinstance(roots, dict) and len(roots) == 1 and isinstance(roots.get("listChanged"), bool)


def _holds_only_objects(value: Any) -> bool:
    return isinstance(value, dict) and "listChanged" not in value and all(map(_holds_only_objects, value.values()))
