"""Thoughts with queries that mean the same and share no word with them, and other thoughts to hide them among.

A model wrote all of them.
"""

import tempfile
from functools import cache
from itertools import product
from pathlib import Path

import pytest

from tests.support.data import CASES
from think_tui.config.settings import SearchSettings
from think_tui.errors import ThinkError
from think_tui.search.meaning import model_files
from think_tui.search.query import read_query


def read_pairs(name):
    return [tuple(each.split(" | ")) for each in (CASES / f"{name}.txt").read_text(encoding="utf-8").splitlines()]


def in_top_three(finder, pairs):
    return sum(text in [hit.match.snippet for hit in finder.search(read_query(query))[:3]] for text, query in pairs)


PAIRS = read_pairs("rewordings")
_DEEDS = (
    "Rename the helpers in", "Read through", "Add type hints to", "Write a docstring for", "Split up",
    "Delete dead code from", "Add logging to", "Check who calls", "Move the constants out of",
    "Simplify the branches of", "Profile", "Add an example to", "Sort the imports of", "Extract an interface from",
    "Update the changelog for", "Review the naming in", "Inline the wrapper around", "Benchmark",
    "Document the options of", "Reformat",
)  # fmt: skip
_PARTS = (
    "the invoice exporter", "the login form", "the image resizer", "the job scheduler", "the CSV importer",
    "the search page", "the email templates", "the settings dialog", "the metrics collector", "the session store",
    "the upload handler", "the cart", "the deploy script", "the markdown renderer", "the audit log",
    "the plugin loader", "the report builder", "the chat widget", "the tax calculator", "the backup task",
    "the admin panel", "the notification queue", "the date picker",
)  # fmt: skip
OTHERS = [f"{deed} {part} next." for deed, part in product(_DEEDS, _PARTS)]
_KEPT_IN = Path(tempfile.gettempdir(), "think-tui-tests")


@cache
def _download():
    try:
        return model_files.require(_KEPT_IN, SearchSettings()).tokenizer.parent
    except ThinkError as error:
        return str(error)


def model_folder():
    """The real model, which is downloaded once. It skips the test where that cannot be done."""
    if isinstance(folder := _download(), str):
        pytest.skip(folder)
    return folder
