"""Writing a trajectory's entries into its session, each once."""

from dataclasses import replace

from think_tui.clients.entries import Call, Keyed
from think_tui.clients.records import digest
from think_tui.ingest.atif.entries import (
    AnyEntry,
    CountedCall,
    DeadEndEntry,
    MarkEntry,
    NoteEntry,
    NoticeEntry,
    ThoughtEntry,
    TotalUsage,
)
from think_tui.ingest.fitting import safe, thought_text
from think_tui.ingest.writer import ConversationWriter
from think_tui.session.activity import Notice
from think_tui.session.events import NoteDelivered, NoteEdited
from think_tui.session.facts import CallStarted
from think_tui.session.marks import Marked
from think_tui.session.records import DeadEnd, Note
from think_tui.store.log_progress import EntryVersion
from think_tui.text.display import mend

_THOUGHTS = ("prompt", "native", "said", "thought")
_REMARKS = ("call", "note", "notice")
_NOTICE_CHARS = 4000


class TrajectoryWriter(ConversationWriter):
    def add(self, entry: AnyEntry) -> None:
        # Steps are in their order, whatever their times say.
        self.position = self._session.tip(None)
        if isinstance(entry, Keyed):
            entry.key, entry.agent = mend(entry.key), entry.agent and safe(entry.agent, 100)
        match entry:
            case ThoughtEntry():
                self._thought(entry)
            case NoticeEntry():
                self._notice(entry)
            case NoteEntry():
                self._note(entry)
            case DeadEndEntry():
                self._dead_end(entry)
            case MarkEntry():
                item = self._item(entry.key, _REMARKS if entry.row == "remark" else _THOUGHTS)
                if item and self._is_new(f"mark/{entry.row}", entry, entry.kind):
                    self._repository.record(self._session, Marked(entry.row, item, entry.kind), entry.at)
            case TotalUsage():
                self._usage(entry, None)
            case _:
                self.write(entry, 0)

    def _start_of(self, entry: Call, is_thinking: bool) -> CallStarted:
        started = super()._start_of(entry, is_thinking)
        if isinstance(entry, CountedCall) and entry.files:
            started.diffs, started.files = entry.diffs, entry.files
        return started

    def _item(self, key: str | None, kinds: tuple[str, ...]) -> int | None:
        return next((seen.item for kind in kinds for seen in self._versions(kind, mend(key))), None) if key else None

    def _thought(self, entry: ThoughtEntry) -> None:
        if self._versions("thought", entry.key):
            return
        thought = replace(entry.thought, id=self._session.last_id + 1, agent=entry.agent)
        thought.branch = self._line_of(entry.agent) or thought.branch
        thought.parent = (not entry.agent and self._item(entry.parent, _THOUGHTS)) or self._tip(entry)
        thought.revises = self._item(entry.revises, _THOUGHTS)
        self._repository.add(self._session, thought, entry.at)
        self._remember("thought", entry.key, EntryVersion("", thought.id, 0))

    def _notice(self, entry: NoticeEntry) -> None:
        if self._versions("notice", entry.key):
            return
        notice = Notice(on=self._tip(entry), text=safe(entry.text, _NOTICE_CHARS))
        self._repository.add(self._session, notice, entry.at)
        self._remember("notice", entry.key, EntryVersion("", notice.id, 0))
        if entry.stop:
            self._record(replace(entry.stop, id=notice.id, note=self._item(entry.veto, _REMARKS)))

    def _note(self, entry: NoteEntry) -> None:
        """Store a note or its new version. It never joins the queue, so no model is sent it."""
        seen, version = self._versions("note", entry.key), digest([entry.text, entry.state])
        if any(each.digest == version for each in seen):
            return
        text = thought_text(entry.text)
        if seen:
            item = seen[0].item
            self._record(NoteEdited(item, text, "private" if entry.state == "private" else "queued"))
            if entry.state == "delivered":
                self._record(NoteDelivered(item, entry.delivered_at or entry.at or 0))
        else:
            note = Note(on=self._item(entry.on, _THOUGHTS), text=text, kind=entry.kind, state=entry.state)
            note.imported, note.delivered_at = True, entry.delivered_at
            item = self._repository.add(self._session, note, entry.at).id
        self._remember("note", entry.key, EntryVersion(version, item, len(seen)))

    def _dead_end(self, entry: DeadEndEntry) -> None:
        """Store a dead end. It gets no `ideas`, so the coach never nudges about it."""
        thoughts = [item for key in entry.thoughts if (item := self._item(key, _THOUGHTS))]
        if thoughts and self._is_new("dead", entry):
            dead_end = DeadEnd(
                on=thoughts[0], thoughts=thoughts, reason=thought_text(entry.reason), source=entry.source
            )
            dead_end.note = self._item(entry.veto, _REMARKS)
            self._repository.add(self._session, dead_end, entry.at)
