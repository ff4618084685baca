"""Turning the keys of a conversation's story, in a JSON export, back into facts."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from think_tui.errors import Refusal
from think_tui.session import facts
from think_tui.session.activity import CallKind, MarkerKind, Notice, ToolCall
from think_tui.session.records import Remark
from think_tui.text.json import Json
from think_tui.text.limits import bounded

Count = Annotated[int, Field(ge=0, le=2**53)]


class _Keys(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, defer_build=True)


class _File(_Keys):
    path: str
    added: Count = 0
    removed: Count = 0


class _Diff(_Keys):
    path: str
    hunks: str


class _Call(_Keys):
    call: str
    kind: CallKind = "other"
    shell: bool = False
    subject: str = ""
    files: list[_File] = []
    diffs: list[_Diff] = []
    exit_code: Annotated[int, Field(ge=-(2**40), le=2**40)] | None = None
    seconds: Annotated[float, Field(ge=0, le=1e9)] | None = None
    refusal: str | None = None
    backgrounded: bool = False
    output: str = ""


class _Marker(_Keys):
    marker: MarkerKind
    first: Count | None = None


class _Stop(_Keys):
    cause: facts.StopCause
    tool: str = ""
    call: str | None = None
    subject: str = ""
    reason: str = ""
    note: Count | None = None
    note_session: str | None = None
    breakpoint: Count | None = None


class _Stopped(_Keys):
    stopped: _Stop


class _Tokens(_Keys):
    input: Count = 0
    output: Count = 0
    cached: Count = 0


class _PlanItem(_Keys):
    text: str
    state: Literal["pending", "active", "done"]


class _Head(_Keys):
    tokens: _Tokens | None = None
    git_branch: str | None = None
    plan: list[_PlanItem] = []


K = TypeVar("K", bound=_Keys)


def _read(keys: type[K], raw: Any, where: str) -> K:
    try:
        return keys.model_validate(bounded(raw, where))
    except ValidationError as error:
        fault = error.errors()[0]
        raise Refusal(f"{where}.{'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None


def facts_of_session(raw: Json) -> list[facts.Fact]:
    head = _read(_Head, raw, "session")
    found = [
        head.tokens and facts.TokensUsed(head.tokens.input, head.tokens.output, head.tokens.cached),
        facts.Described(git_branch=head.git_branch) if head.git_branch else None,
        facts.PlanSet([(each.text, each.state) for each in head.plan]) if head.plan else None,
    ]
    return [each for each in found if each]


def facts_of(remark: Remark, raw: Json, where: str) -> list[facts.Fact]:
    if isinstance(remark, Notice) and "marker" in raw:
        marker = _read(_Marker, raw, where)
        return [facts.NoticeMarked(remark.id, marker.marker, marker.first)]
    if isinstance(remark, Notice) and "stopped" in raw:
        stop = _read(_Stopped, raw, where).stopped
        return [facts.CallStopped(remark.id, call_id=stop.call, **stop.model_dump(exclude={"call"}))]
    if not (isinstance(remark, ToolCall) and "call" in raw):
        return []
    call = _read(_Call, raw, where)
    diffs = [(each.path, each.hunks) for each in call.diffs]
    files = [(each.path, each.added, each.removed) for each in call.files]
    asked = facts.CallAsked(remark.id, call.call, "command" if call.shell else call.kind, call.subject, diffs, files)
    answered = facts.CallAnswered(remark.id, call.exit_code, call.seconds, call.refusal, call.backgrounded, call.output)
    return [asked] if remark.state == "running" else [asked, answered]
