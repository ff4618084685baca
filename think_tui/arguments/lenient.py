"""Reading a tool's arguments as models really send them, before pydantic validates them."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, Literal, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from think_tui.errors import LimitExceeded, Refusal
from think_tui.text.display import shorten
from think_tui.text.json import Json, to_json
from think_tui.text.limits import LARGEST_NUMBER, bounded, parse_json

_SEPARATORS = re.compile(r"[\s_-]+")
_QUOTED = re.compile(r"""^(['"])(.*)\1$""")
_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class ArgumentObject(BaseModel):
    """An object in a tool's arguments. Unknown keys are kept."""

    model_config = ConfigDict(alias_generator=to_camel, extra="allow", defer_build=True)
    other_names: ClassVar[dict[str, str]] = {}

    @classmethod
    def drop_fillers(cls, given: Json) -> None:
        """Remove the values that only fill a slot. `given` is keyed by published names."""

    @property
    def custom(self) -> Json:
        return self.model_extra or {}


@dataclass(frozen=True)
class Coercion:
    """Turns what was sent into a field's value, or raises ValueError. In `Annotated`, it replaces the type's own."""

    read: Callable[[Any], Any]
    accepts: str


def _read_session(value: Any) -> str | None:
    return None if (name := read_text(value)).strip().lower() in ("null", "none", "undefined") else name


class Arguments(ArgumentObject):
    """The arguments of one tool. A strict tool refuses a bad optional value; the others set it aside."""

    strict: ClassVar[bool] = False
    session: Annotated[str | None, Coercion(_read_session, "text")] = None


@dataclass(frozen=True)
class _FieldReader:
    name: str
    required: bool
    reader: Coercion
    part: type[ArgumentObject] | None


A = TypeVar("A", bound=Arguments)


def squeeze(name: str) -> str:
    return _SEPARATORS.sub("", name).lower()


def read_number(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        raise ValueError
    if isinstance(value, str):
        value = float(value.strip()[:-1]) / 100 if value.strip().endswith("%") else float(value)
    if not abs(value) < 1e100:
        raise ValueError
    return float(value)


def read_integer(value: Any) -> int:
    if type(value) is int and abs(value) <= LARGEST_NUMBER:
        return value
    number = read_number(value)
    if not number.is_integer() or abs(number) > LARGEST_NUMBER:
        raise ValueError
    return int(number)


def _read_flag(value: Any) -> bool:
    if isinstance(value, bool):
        return value
    if (flag := _FLAGS.get(str(value).strip().lower())) is None:
        raise ValueError
    return flag


def read_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value in ([], {}) or isinstance(value, bool):
        raise ValueError
    all_lines = isinstance(value, list) and all(isinstance(line, str) for line in value)
    text: str = bounded("\n".join(value) if all_lines else to_json(value), "a text")
    if not text.strip():
        raise ValueError
    return text


def _from_json_text(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip()[:1] in ("[", "{"):
        try:
            return bounded(parse_json(value), "JSON sent as text", depth=1)
        except LimitExceeded:
            raise
        except ValueError:
            return value
    return value


def _read_object(value: Any) -> Json:
    if not isinstance(found := _from_json_text(value), dict):
        raise ValueError
    return found


def list_of(item: Coercion, commas: bool = False) -> Coercion:
    def read(value: Any) -> list[Any]:
        items = _from_json_text(value)
        if isinstance(items, str) and commas:
            items = bounded([_QUOTED.sub(r"\2", piece.strip()) for piece in items.strip("[] ").split(",")], "a list")
        return [item.read(each) for each in (items if isinstance(items, list) else [items]) if not _is_absent(each)]

    return Coercion(read, f"a list, each item {item.accepts}")


def one_of(choices: Iterable[str]) -> Coercion:
    by_key = {squeeze(choice): choice for choice in choices}

    def read(value: Any) -> str:
        if (choice := by_key.get(squeeze(str(value)).replace("'", ""))) is None:
            raise ValueError
        return choice

    return Coercion(read, "one of " + ", ".join(by_key.values()))


def within(read: Callable[[Any], float], low: float, high: float, accepts: str) -> Coercion:
    def read_within(value: Any) -> float:
        if not low <= (number := read(value)) <= high:
            raise ValueError
        return number

    return Coercion(read_within, accepts)


TEXT = Coercion(read_text, "text")
INTEGER = Coercion(read_integer, "a whole number")
_PLAIN_READERS: dict[Any, Coercion] = {
    str: TEXT,
    int: INTEGER,
    float: Coercion(read_number, "a number"),
    bool: Coercion(_read_flag, "true or false"),
}
Fraction = Annotated[float | None, within(read_number, 0, 1, "a number from 0 to 1"), Field(description="0 to 1")]


def _reader_for(annotation: Any) -> tuple[Coercion, type[ArgumentObject] | None]:
    origin, parameters = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        return _reader_for(next(each for each in parameters if each is not NoneType))
    if origin is Literal:
        return one_of(parameters), None
    if origin is list:
        item, part = _reader_for(parameters[0])
        return list_of(item), part
    if annotation in _PLAIN_READERS:
        return _PLAIN_READERS[annotation], None
    return Coercion(_read_object, "an object"), None if origin is dict else annotation


@cache
def _slots(model: type[ArgumentObject]) -> dict[str, _FieldReader]:
    slots = {}
    for name, field in model.model_fields.items():
        reader, part = _reader_for(field.annotation)
        reader = next((each for each in field.metadata if isinstance(each, Coercion)), reader)
        published = field.alias or name
        slots[squeeze(published)] = slots[published] = _FieldReader(published, field.is_required(), reader, part)
    return slots | {squeeze(other): slots[squeeze(name)] for other, name in model.other_names.items()}


@cache
def _required(model: type[ArgumentObject]) -> list[tuple[str, _FieldReader]]:
    return [(name, slot) for name, slot in _slots(model).items() if slot.required and name == slot.name]


def _is_absent(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _normalise(
    model: type[ArgumentObject], raw: Json, path: str, faults: list[str], set_aside: list[str] | None
) -> Json:
    slots = _slots(model)
    given: Json = {}
    values: Json = {}
    for key, value in raw.items():
        slot = slots.get(key) or slots.get(squeeze(key))
        if slot is None:
            if value is not None:
                values[key] = value
        elif given.get(slot.name) is None or (not _is_absent(value) and (key == slot.name or not given[slot.name])):
            given[slot.name] = value
    model.drop_fillers(given)
    present = {name: value for name, value in given.items() if not _is_absent(value)}
    for name, value in present.items():
        slot = slots[name]
        if not slot.required and slot.reader is not TEXT and value in ("null", "None"):
            continue
        try:
            values[name] = _descend(slot, slot.reader.read(value), path + name, faults, set_aside)
        except LimitExceeded:
            raise
        except ValueError:
            fault = f"{path}{name} must be {slot.reader.accepts}, not {shorten(to_json(value), 40)}"
            if slot.required or set_aside is None:
                faults.append(fault)
            elif value not in (False, [], {}):
                set_aside.append(f"{fault}; set aside.")
                values[f"{name} (unread)"] = value
    faults += [
        f"{path}{name} is required: {slot.reader.accepts}{' that is not blank' if slot.reader is TEXT else ''}"
        for name, slot in _required(model)
        if name not in present
    ]
    return {name: value for name, value in values.items() if value is not None}


def _descend(slot: _FieldReader, value: Any, path: str, faults: list[str], set_aside: list[str] | None) -> Any:
    if slot.part is None:
        return value
    if isinstance(value, list):
        return [_normalise(slot.part, each, f"{path}[{at}].", faults, set_aside) for at, each in enumerate(value)]
    return _normalise(slot.part, value, f"{path}.", faults, set_aside)


def read_arguments(model: type[A], raw: Json, warnings: list[str]) -> A:
    """Validate `raw` leniently. Raises `Refusal`, naming every field at fault and what it accepts."""
    faults: list[str] = []
    values = _normalise(model, bounded(raw, "the call"), "", faults, None if model.strict else warnings)
    if not faults:
        try:
            return model.model_validate(values)
        except ValidationError as error:
            faults = [f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()]
    raise Refusal("; ".join(faults[:8]))


def is_false(value: Any) -> bool:
    with suppress(ValueError):
        return not _read_flag(value)
    return False
