"""Errors whose message is fit to show to a person or a model as it is."""


class ThinkError(Exception):
    """Something could not be done, and the message says why."""


class Refusal(ThinkError, ValueError):
    """A call's arguments cannot be used. Nothing was stored."""


class UnknownTool(Refusal):
    """No tool of that name is offered."""


class LimitExceeded(Refusal):
    """The input is past one of the fixed limits."""


class NothingToImport(Refusal):
    """The file is sound, but holds no session. In a folder that is no fault."""


class StoreError(ThinkError):
    """The store could not be read or written."""


class StoreBusy(StoreError):
    """Another program holds the store's lock."""


class DamagedSession(StoreError):
    """An event of one session cannot be read."""


class SnapshotError(ThinkError):
    """A snapshot could not be taken or read."""
