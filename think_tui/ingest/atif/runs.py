"""Putting a run together from its trajectory, its subagents' and those that continue it."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from think_tui.clients.records import nested, objects, string
from think_tui.errors import Refusal
from think_tui.ingest.atif import documents
from think_tui.text.display import shorten
from think_tui.text.json import Json
from think_tui.text.limits import FILE_BYTES, NESTING


@dataclass
class AgentTrajectories:
    """One agent's trajectories. Each of `parts` continues the one before.

    `called` has its subagents by the `id` of the step that refers to them, and under None those that no step does.
    """

    parts: list[Json]
    called: dict[int | None, list["AgentTrajectories"]] = field(default_factory=dict)


@dataclass
class Run:
    """A main agent and its subagents. `files` are the other files read, and `remarks` name what was left out."""

    main: AgentTrajectories
    files: set[Path]
    remarks: list[str]


def runs_in(path: Path) -> list[Run]:
    trajectories = documents.read(path)
    if not trajectories:
        return []
    resolver, runs = _ReferenceResolver(path, trajectories), []
    referred = {
        id(found)
        for each in trajectories
        for step in each["steps"]
        for reference in _references(step)
        if (found := resolver.in_same_file(reference)) is not each
    }
    for trajectory in sorted(trajectories, key=lambda each: id(each) in referred):
        if id(trajectory) not in resolver.taken:
            resolver.remarks = []
            runs.append(Run(resolver.line(trajectory, resolver.path, 0), resolver.files, resolver.remarks))
    return runs


def _references(step: Json) -> Iterator[Json]:
    for result in documents.results_of(step):
        yield from objects(result.get("subagent_trajectory_ref"))


def _by(key: str, trajectories: list[Json]) -> dict[str | None, Json]:
    return {name: each for each in trajectories if (name := string(each.get(key)))}


class _ReferenceResolver:
    """Follows references to subagents and continuations, and takes each trajectory and each file once."""

    def __init__(self, path: Path, trajectories: list[Json]) -> None:
        self.path = Path(os.path.realpath(path))
        self.taken: set[int] = set()
        self.files: set[Path] = set()
        self.remarks: list[str] = []
        self._by_id, self._by_session = _by("trajectory_id", trajectories), _by("session_id", trajectories)

    def in_same_file(self, reference: Json) -> Json | None:
        """The trajectory in the same file that a reference names: by its id or, before ATIF 1.7, by its session."""
        if name := string(reference.get("trajectory_id")):
            return self._by_id.get(name)
        return self._by_session.get(string(reference.get("session_id")))

    def line(self, first: Json, path: Path, depth: int) -> AgentTrajectories:
        line = AgentTrajectories([])
        following: tuple[Json, Path] | None = first, path
        while following:
            part, path = following
            self.taken.add(id(part))
            line.parts.append(part)
            if depth < NESTING:
                self._add_subagents(line, part, path, depth + 1)
            else:
                self.remarks.append(f"any subagents more than {NESTING} deep were left out")
            name = string(part.get("continued_trajectory_ref"))
            following = self._file(name, path, "continuation") if name else None
        return line

    def _add_subagents(self, line: AgentTrajectories, part: Json, path: Path, depth: int) -> None:
        embedded = objects(part.get("subagent_trajectories"))
        by_id = _by("trajectory_id", embedded)

        def add(step: int | None, trajectory: Json, file: Path) -> None:
            if id(trajectory) not in self.taken:
                line.called.setdefault(step, []).append(self.line(trajectory, file, depth))

        for step in part["steps"]:
            for reference in () if step.get("is_copied_context") else _references(step):
                name, near = string(reference.get("trajectory_path")), self.in_same_file(reference)
                if found := by_id.get(string(reference.get("trajectory_id"))):
                    add(id(step), found, path)
                elif near and id(near) not in self.taken:
                    add(id(step), near, path)
                elif name:
                    if in_file := self._file(name, path, "subagent"):
                        add(id(step), *in_file)
                elif near is None or near is part:
                    named = string(reference.get("trajectory_id")) or nested(reference, "session_id")
                    self.remarks.append(f"the subagent {shorten(str(named), 100)} was left out: it is not in the file")
        for trajectory in embedded:
            add(None, trajectory, path)

    def _file(self, name: str, referrer: Path, role: str) -> tuple[Json, Path] | None:
        try:
            path = self._within_the_folder(name.replace("\\", "/"), referrer)
            if path == self.path or path in self.files:
                return None
            if path.stat().st_size > FILE_BYTES:
                raise Refusal("the file is larger than the limit of 1 GiB")
            if len(found := documents.read(path) if path.is_file() else []) != 1:
                raise Refusal("it is not one ATIF trajectory")
        except (OSError, ValueError, Refusal) as error:
            cause = getattr(error, "strerror", None) or error
            self.remarks.append(f"the {role} in {shorten(name, 200)} was left out: {cause}")
            return None
        self.files.add(path)
        return found[0], path

    def _within_the_folder(self, name: str, referrer: Path) -> Path:
        """Resolve a reference inside the imported file's folder. A URL or an absolute path falls back to its name."""
        is_foreign = name.startswith("/") or ":" in name
        for each in (name, name.rpartition("/")[2]) if is_foreign else (name,):
            path = Path(os.path.realpath(referrer.parent / each))
            if path.is_relative_to(self.path.parent) and (not is_foreign or path.exists()):
                return path
        raise Refusal("it lies outside the folder of the file that was imported")
