"""Turning the keys of a conversation's story, in a JSON export, back into events."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from think_tui.checks.git_output import Commit, FileStatus, GitFile, GitReport, Stage
from think_tui.errors import Refusal
from think_tui.session import facts
from think_tui.session.activity import CallKind, Notice, Tokens, ToolCall
from think_tui.session.events import Event
from think_tui.session.records import Remark, Thought
from think_tui.text.json import Json
from think_tui.text.limits import bounded

Count = Annotated[int, Field(ge=0, le=2**53)]
Difference = Annotated[int, Field(ge=-(2**53), le=2**53)]
Time = Annotated[float, Field(ge=0, le=1e12)]


class _Keys(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, defer_build=True)


class _FileKeys(_Keys):
    path: str
    added: Count = 0
    removed: Count = 0


class _DiffKeys(_Keys):
    path: str
    hunks: str


class _GitFileKeys(_Keys):
    """The fields of a `GitFile`, in its order."""

    path: str
    stage: Stage
    status: FileStatus | None = None
    source: str | None = Field(None, alias="from")
    added: Count | None = None
    removed: Count | None = None
    from_folder: bool = False


class _CommitKeys(_Keys):
    hash: str
    branch: str
    subject: str


class _GitKeys(_Keys):
    files: list[_GitFileKeys] = []
    commits: list[_CommitKeys] = []
    whole: bool = False

    @property
    def report(self) -> GitReport:
        files = [GitFile(*each.model_dump().values()) for each in self.files]
        return GitReport(files, [Commit(each.hash, each.branch, each.subject) for each in self.commits], self.whole)


class _SeenFileKeys(_Keys):
    """The fields of a `SeenFile`, in its order."""

    path: str
    old: str
    new: str
    at: Time
    source: str | None = Field(None, alias="from")
    added: Count | None = None
    removed: Count | None = None
    has_diff: bool = False
    rivals: list[Count] = []
    shared: bool = False


class _SnapshotKeys(_Keys):
    start: Time
    end: Time
    files: list[_SeenFileKeys] = []
    unseen: list[str] = []
    checked_out: Count = 0


class _BisectedKeys(_Keys):
    command: str
    broke: str = ""
    runs: Count = 0
    rivals: list[Count] = []


class _CallKeys(_Keys):
    call: str | None
    kind: CallKind = "other"
    shell: bool = False
    subject: str = ""
    files: list[_FileKeys] = []
    diffs: list[_DiffKeys] = []
    exit_code: Annotated[int, Field(ge=-(2**40), le=2**40)] | None = None
    seconds: Annotated[float, Field(ge=0, le=1e9)] | None = None
    refusal: str | None = None
    backgrounded: bool = False
    directory: str | None = None
    output: str = ""
    output_cut: bool = False
    hidden_failure: str | None = None
    git: _GitKeys | None = None
    snapshot: _SnapshotKeys | None = None
    bisected: _BisectedKeys | None = None


class _StopKeys(_Keys):
    cause: facts.StopCause
    tool: str = ""
    call: str | None = None
    subject: str = ""
    reason: str = ""
    note: Count | None = None
    note_session: str | None = None
    breakpoint: Count | None = None


class _NoticeKeys(_Keys):
    stopped: _StopKeys


class _RewoundKeys(_Keys):
    at: Annotated[str, Field(max_length=40)]
    files: Count = 0
    thoughts: list[Count] = []
    actions: list[Count] = []


class _TokenKeys(_Keys):
    input: Count = 0
    output: Count = 0
    cached: Count = 0
    cache_writes: Count = 0
    hour_cache_writes: Count = 0


class _CorrectionKeys(_Keys):
    """Counts that may be below 0, as a client may correct an earlier figure."""

    input: Difference = 0
    output: Difference = 0
    cached: Difference = 0
    cache_writes: Difference = 0
    hour_cache_writes: Difference = 0


class _RequestKeys(_Keys):
    tokens: _CorrectionKeys
    model: str | None = None
    context: Count = 0

    def event(self) -> facts.TokensUsed:
        return facts.TokensUsed(**self.tokens.model_dump(), model=self.model, context=self.context)


class _UsageKeys(_Keys):
    tokens: _TokenKeys
    requests: list[_RequestKeys] = []


class _ParentKeys(_Keys):
    conversation: str | None = None
    record: str | None = None
    session: str | None = None
    at: str | None = None
    until: Time | None = None


class _PlanItemKeys(_Keys):
    text: str
    state: Literal["pending", "active", "done"]


class _SessionKeys(_Keys):
    tokens: _TokenKeys | None = None
    requests: list[_RequestKeys] = []
    git_branch: str | None = None
    worktrees: list[str] = []
    plan: list[_PlanItemKeys] = []
    parent: _ParentKeys | None = None


K = TypeVar("K", bound=_Keys)


def _read(keys: type[K], raw: Any, where: str) -> K:
    return _validated(keys, _bounded(raw, where), where)


def _validated(keys: type[K], raw: Any, where: str) -> K:
    try:
        return keys.model_validate(raw)
    except ValidationError as error:
        fault = error.errors()[0]
        raise Refusal(f"{where}.{'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None


def _bounded(raw: Any, where: str, is_outermost: bool = True) -> Any:
    """As `bounded`, but a list of files or of requests may be of any length, since one command can have thousands."""
    if not isinstance(raw, dict):
        return bounded(raw, where)
    long_lists = (key for key in ("files", "requests") if isinstance(raw.get(key), list))
    files = {key: [bounded(each, where) for each in raw[key]] for key in long_lists}
    inner = {"snapshot": _bounded(raw["snapshot"], where, False)} if is_outermost and "snapshot" in raw else {}
    return bounded({key: value for key, value in raw.items() if key not in files | inner}, where) | files | inner


def git_report(raw: Any) -> GitReport | None:
    """What an export says that a call's git commands showed. None if it says nothing that can be read."""
    with suppress(Refusal):
        return _read(_GitKeys, raw, "git").report if raw else None
    return None


def events_of_session(raw: Json, of_rows: Iterable[Event]) -> list[Event]:
    """Return the events for the keys of `session`. Its tokens include those that the events `of_rows` count."""
    head = _read(_SessionKeys, raw, "session")
    events: list[Event] = [each.event() for each in head.requests]
    if head.tokens:
        rest = Tokens(**head.tokens.model_dump())
        for event in (*of_rows, *events):
            if isinstance(event, facts.TokensUsed):
                rest = rest.minus(event.tokens)
        events += [facts.TokensUsed(*rest)] * any(rest)
    if head.git_branch:
        events.append(facts.Described(git_branch=head.git_branch))
    events += (facts.Described(worktree=each) for each in head.worktrees)
    if head.plan:
        events.append(facts.PlanSet([(each.text, each.state) for each in head.plan]))
    if parent := head.parent:
        events.append(facts.Forked(parent.conversation, parent.record, parent.session, parent.at, parent.until))
    return events


def events_of(record: Thought | Remark, raw: Json, where: str) -> list[Event]:
    """Return the events that make a thought or a remark, given its entry `raw` in the file."""
    events: list[Event] = _events_of_call(record, raw, where) if isinstance(record, ToolCall) else [record]
    if isinstance(record, Notice) and "stopped" in raw:
        stop = _read(_NoticeKeys, raw, where).stopped
        events.append(facts.CallStopped(record.id, call_id=stop.call, **stop.model_dump(exclude={"call"})))
    if isinstance(record, Notice) and "rewound" in raw:
        rewound = _validated(_RewoundKeys, raw["rewound"], f"{where}.rewound")
        events.append(facts.Rewound(record.id, rewound.at, rewound.thoughts, rewound.actions, rewound.files))
    if isinstance(record, Thought | ToolCall) and "tokens" in raw:
        usage = _read(_UsageKeys, raw, where)
        for used in [each.event() for each in usage.requests] or [facts.TokensUsed(**usage.tokens.model_dump())]:
            used.thought, used.action = (record.id, None) if isinstance(record, Thought) else (None, record.id)
            events.append(used)
    return events


def _events_of_call(call: ToolCall, raw: Json, where: str) -> list[Event]:
    # A call of store 1 has no key `call`, and none of the others that came with it.
    keys = (
        _read(_CallKeys, raw, where) if "call" in raw else _CallKeys(call=None, subject=call.text, output=call.result)
    )
    started = facts.CallStarted(
        id=call.id,
        on=call.on,
        after=call.after,
        at=call.at,
        tool=call.tool,
        call_id=keys.call,
        kind="command" if keys.shell else keys.kind,
        subject=keys.subject,
        text=call.text,
        digest=call.digest,
        diffs=[(each.path, each.hunks) for each in keys.diffs],
        files=[(each.path, each.added, each.removed) for each in keys.files],
        record=call.record,
        model=call.model,
        directory=keys.directory,
    )
    later: list[Event] = []
    if seen := keys.snapshot:
        files = [tuple(each.model_dump().values()) for each in seen.files]
        later.append(
            facts.FilesSeen(call.id, seen.start, seen.end, files, started.diffs, seen.unseen, seen.checked_out)
        )
    if keys.bisected:
        later.append(facts.Bisected(call.id, **keys.bisected.model_dump()))
    if call.state == "running":
        return [started, *later]
    outcome = (keys.exit_code, keys.seconds, keys.refusal, keys.backgrounded, keys.output)
    ended = facts.CallEnded(call.id, call.state, call.result, call.link, *outcome)
    ended.is_cut, ended.hidden_failure = keys.output_cut, keys.hidden_failure
    if keys.git:
        ended.git_files, ended.commits, ended.is_whole_status = keys.git.report
    return [started, ended, *later]
