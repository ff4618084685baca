"""The files that an `import` of many files or folders will read, and their order."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from think_tui.errors import Refusal
from think_tui.ingest import read_only
from think_tui.ingest.atif.runs import runs_in
from think_tui.ingest.discovery import readers_for
from think_tui.ingest.transcript import Transcript
from think_tui.text.limits import FILE_BYTES

_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_HEAD_BYTES = 64


class Candidate(NamedTuple):
    """A file to import. If the person named it, and not its folder, it is an error for it to hold no session."""

    path: Path
    is_named: bool
    size: int = 0
    transcript: Transcript | None = None
    is_database: bool = False


@dataclass
class Survey:
    files: list[Candidate] = field(default_factory=list)
    passed_over: int = 0
    faults: list[str] = field(default_factory=list)


def survey(paths: list[Path]) -> Survey:
    """List the files to import, each once. Subagents' logs come last, so that their parents are stored first."""
    found, named = Survey(), {os.path.realpath(each) for each in paths}
    seen: set[str] = set()
    for path in (each for given in paths for each in _files_of(given, found.faults)):
        if (real := os.path.realpath(path)) not in seen:
            seen.add(real)
            if candidate := _candidate(path, real in named):
                found.files.append(candidate)
            else:
                found.passed_over += 1
    parts = _parts_of_runs(found.files) if len(found.files) > 1 else set()
    found.files = [each for each in found.files if Path(os.path.realpath(each.path)) not in parts]
    found.files.sort(key=lambda each: each.transcript is not None and each.transcript.origin.has_parent)
    return found


def _parts_of_runs(files: list[Candidate]) -> set[Path]:
    """The trajectories that another one brings in, as its subagents or its continuation."""
    parts: set[Path] = set()
    for file in files:
        is_log = file.transcript or file.is_database
        if not is_log and 0 < file.size <= FILE_BYTES and Path(os.path.realpath(file.path)) not in parts:
            with suppress(OSError, Refusal):
                parts.update(*(run.files for run in runs_in(file.path)))
    return parts


def _files_of(path: Path, faults: list[str]) -> Iterator[Path]:
    if not os.path.isdir(path):
        yield path
        return
    for folder, subfolders, names in os.walk(
        path, onerror=lambda error: faults.append(f"Cannot read {error.filename}: {error.strerror}.")
    ):
        subfolders.sort()
        yield from (Path(folder, name) for name in sorted(names))


def _candidate(path: Path, is_named: bool) -> Candidate | None:
    # macOS leaves a file's attributes beside it, under its name after `._`.
    looks_like_json = not (_JSON_SUFFIXES.isdisjoint(map(str.lower, path.suffixes)) or path.name.startswith("._"))
    is_wanted, size = is_named or looks_like_json, 0
    # A file's fault is reported when it is imported.
    with suppress(OSError, Refusal):
        if path.is_file():
            size = path.stat().st_size
            if read_only.is_database(path):
                return Candidate(path, is_named, size, is_database=True)
            is_worth_reading = is_wanted or _opens_an_object(path)
            if is_worth_reading and size <= FILE_BYTES:
                transcript = Transcript.recognise(path, readers_for(path))
                if transcript:
                    return Candidate(path, is_named, size, transcript)
    return Candidate(path, is_named, size) if is_wanted else None


def _opens_an_object(path: Path) -> bool:
    with path.open("rb") as file:
        return b"{" in file.read(_HEAD_BYTES)
