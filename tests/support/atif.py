"""ATIF exports, each checked by the `atif` package's validator and for what that leaves unchecked."""

import json
from functools import partial
from pathlib import Path

from atif import Trajectory

from tests.support.data import OUTSIDE
from tests.support.files import bring_in
from tests.support.opencode import from_dump
from think_tui.export import formats
from think_tui.export.choices import Choices
from think_tui.text.paths import home_pattern

REAL_LOGS = sorted([*OUTSIDE.glob("long-logs/*-*.json*"), *OUTSIDE.glob("client-logs/*.*l")])


def bring_in_real(home, path):
    sessions = bring_in(home, from_dump(path, home.parent / "opencode.db") if path.suffix == ".sql" else path).sessions
    assert sessions
    return sessions


def at_home(session):
    """A function that writes the home folder in a text as an export of that session does."""
    return partial(home_pattern(str(Path.home()), session.directory).sub, "~")


def exported(repository, session_id, **choices):
    choices = {"with_private": True} | choices
    text = formats.render(repository, repository.require(session_id), Choices(form="atif", **choices)).text
    Trajectory.model_validate_json(text)
    document = json.loads(text)
    ids = [call["tool_call_id"] for each in trajectories(document) for call in calls(each)]
    assert len(ids) == len(set(ids))
    for each in trajectories(document):
        assert each["steps"]
        named = [ref["trajectory_id"] for found in results(each) for ref in found.get("subagent_trajectory_ref", ())]
        assert named == [child["trajectory_id"] for child in each.get("subagent_trajectories", ())]
    return document


def trajectories(document):
    yield document
    for child in document.get("subagent_trajectories", ()):
        yield from trajectories(child)


def ours(item):
    return item["extra"]["think_tui"]


def steps(document, *kinds):
    return [each for each in document["steps"] if ours(each)["kind"] in kinds]


def calls(document):
    return [call for step in document["steps"] for call in step.get("tool_calls", ())]


def results(document):
    return [each for step in document["steps"] for each in step.get("observation", {}).get("results", ())]
