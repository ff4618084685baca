"""Finding the trajectories in a file, and validating the fields that are read."""

import io
import json
import re
from pathlib import Path
from typing import Any

from think_tui.clients.records import moment, nested, objects, string, text_of
from think_tui.errors import LimitExceeded, NothingToImport, Refusal
from think_tui.text.display import shorten
from think_tui.text.files import decode
from think_tui.text.json import Json, to_json
from think_tui.text.limits import check_json_shape

TOKENS = ("prompt_tokens", "completion_tokens", "cached_tokens")
_NEWEST = 8
_VERSION = re.compile(r"ATIF-v?(\d{1,9})\.(\d{1,9})(?:\.\d+)?", re.IGNORECASE)
_ATIF_KEY = re.compile(r'"schema_version"\s{0,40}:\s{0,40}"(?i:ATIF)|"step_id"\s{0,40}:')
_CHUNK, _OVERLAP = 1 << 20, 200
_GAP = re.compile(r"[\s\ufeff]*")
_NAMES: dict[type, str] = {str: "text", list: "a list", dict: "an object"}


def read(path: Path) -> list[Json]:
    """The trajectories in a file, if any. Several may stand in a list, in an object, or one after another."""
    if not _has_an_atif_key(path):
        return []
    found: list[tuple[str, Json]] = []
    values = _values(decode(path.read_bytes()))
    for number, value in enumerate(values, 1):
        where = f"trajectory {number}: " * (len(values) > 1)
        if _is_trajectory(value):
            found.append((where, value))
        elif isinstance(value, dict | list):
            members = value.items() if isinstance(value, dict) else enumerate(value)
            found += [(f"{where}{shorten(str(name), 40)}.", each) for name, each in members if _is_trajectory(each)]
        if not found:
            return []
    for where, trajectory in found:
        _check_version(trajectory.get("schema_version"))
        _check(trajectory, where)
    return [trajectory for _, trajectory in found]


def text_in(content: Any) -> str:
    """The text of a message or a result. An image or a sound becomes `[Image: path]`, and is never opened."""
    if not isinstance(content, list):
        return to_json(content) if isinstance(content, dict) else text_of(content)
    return text_of([each if isinstance(each, str) else _part(each) for each in content])


def results_of(step: Json) -> list[Json]:
    return objects(nested(step, "observation", "results"))


def _part(part: Any) -> str:
    if (kind := nested(part, "type")) not in ("image", "audio"):
        return text_of(nested(part, "text"))
    place = text_of(nested(part, "source", "path"))
    return (
        f"[{kind.title()}: {shorten(place, 200)}]" if place and not place.startswith("data:") else f"[{kind.title()}]"
    )


def _has_an_atif_key(path: Path) -> bool:
    """Whether the file has a key of ATIF. All of it is searched, as keys come in any order."""
    with path.open("rb") as raw:
        file, before = io.TextIOWrapper(raw, json.detect_encoding(raw.peek(4)), "replace"), ""
        while text := file.read(_CHUNK):
            if _ATIF_KEY.search(before + text):
                return True
            before = text[-_OVERLAP:]
    return False


def _values(source: str) -> list[Any]:
    values, at, decoder = [], 0, json.JSONDecoder()
    try:
        check_json_shape(source, most_values=None)
        while (gap := _GAP.match(source, at)) and gap.end() < len(source):
            value, at = decoder.raw_decode(source, gap.end())
            values.append(value)
    except LimitExceeded as error:
        raise LimitExceeded(f"the file is {error}") from None
    except json.JSONDecodeError as error:
        is_torn = error.pos >= len(source.rstrip()) or error.msg.startswith("Unterminated")
        torn = "; the file ends in the middle of it" * is_torn
        raise Refusal(f"line {error.lineno} is not valid JSON ({error.msg}, column {error.colno}){torn}") from None
    except ValueError:
        raise Refusal("it is not valid JSON (a number is too long)") from None
    return values


def _is_trajectory(value: Any) -> bool:
    is_named = text_of(nested(value, "schema_version")).upper().startswith("ATIF")
    return is_named or (isinstance(value, dict) and "agent" in value and "steps" in value)


def _check_version(version: Any) -> None:
    reads = f"ATIF-v1.0 to ATIF-v1.{_NEWEST}"
    if version is None:
        raise NothingToImport(f'it has no "schema_version", which a trajectory needs ({reads})')
    found = _VERSION.fullmatch(text_of(version).strip())
    if not (found and int(found[1]) == 1 and int(found[2]) <= _NEWEST):
        kind = Refusal if text_of(version).upper().startswith("ATIF") else NothingToImport
        raise kind(f"schema_version {shorten(to_json(version), 30)} is not one that this version reads ({reads})")


def _expect(value: Any, where: str, *kinds: type, is_needed: bool = False) -> None:
    if value is None and is_needed:
        raise Refusal(f"{where} is missing")
    if value is not None and not isinstance(value, kinds):
        raise Refusal(f"{where} must be {' or '.join(_NAMES[each] for each in kinds)}")


def _members(value: Any, where: str, is_needed: bool = False) -> list[tuple[str, Json]]:
    _expect(value, where, list, is_needed=is_needed)
    for place, each in enumerate(value or ()):
        _expect(each, f"{where}[{place}]", dict, is_needed=True)
    return [(f"{where}[{place}].", each) for place, each in enumerate(value or ())]


def _check_tokens(metrics: Any, where: str, prefix: str) -> None:
    for name in TOKENS:
        if type(count := nested(metrics, prefix + name) or 0) not in (int, float) or not 0 <= count < 1e15:
            raise Refusal(f"{where}{prefix}{name} must be a number, 0 or more")


def _check(trajectory: Json, where: str) -> None:
    """Raise `Refusal` for a malformed trajectory. Unknown keys and gaps in `step_id` pass: real files have both."""
    _expect(trajectory.get("agent"), f"{where}agent", dict)
    _check_tokens(trajectory.get("final_metrics"), f"{where}final_metrics.", "total_")
    for at, step in _members(trajectory.get("steps"), f"{where}steps", is_needed=True):
        if step.get("source") not in ("system", "user", "agent"):
            raise Refusal(f"{at}source must be system, user or agent")
        if step.get("timestamp") not in (None, "") and moment(step) is None:
            raise Refusal(f"{at}timestamp {shorten(to_json(step['timestamp']), 40)} is not an ISO 8601 time")
        _expect(step.get("message"), f"{at}message", str, list)
        _expect(step.get("reasoning_content"), f"{at}reasoning_content", str)
        _check_tokens(step.get("metrics"), f"{at}metrics.", "")
        _expect(step.get("observation"), f"{at}observation", dict)
        _members(nested(step, "observation", "results"), f"{at}observation.results")
        for place, call in _members(step.get("tool_calls"), f"{at}tool_calls"):
            _expect(call.get("function_name"), f"{place}function_name", str, is_needed=True)
    for at, embedded in _members(trajectory.get("subagent_trajectories"), f"{where}subagent_trajectories"):
        if string(embedded.get("schema_version")):
            _check_version(embedded["schema_version"])
        _check(embedded, at)
