"""Errors whose message is fit to show to a person or a model as it is."""


class ThinkError(Exception):
    """Something could not be done, and the message says why."""


class Refusal(ThinkError, ValueError):
    """A call's arguments cannot be used. Nothing was stored."""


class LimitExceeded(Refusal):
    """The input is past one of the fixed limits."""


class StoreError(ThinkError):
    """The store could not be read or written."""
