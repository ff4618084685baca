"""Exports of a session that a test already holds."""

import time

from think_tui.export.choices import Choices
from think_tui.export.formats import document_of
from think_tui.export.material import Material


def render(session, form, winning=False, **choices):
    """Of that session alone, as it is: nothing is linked or masked."""
    choices = {"with_private": True} | choices
    return document_of(Material(session, Choices(form=form, winning=winning, **choices), time.time())).text
