"""The top of the page: whether the work works and what it changed, or what a thinking session concluded."""

from collections.abc import Callable, Iterable, Iterator

from think_tui.export import summary, summary_attempts, summary_work
from think_tui.export.coverage import Coverage
from think_tui.export.material import Material
from think_tui.export.page import code
from think_tui.export.page.markup import Html, badges, fold, join, tag
from think_tui.export.page.prose import prose, verbatim
from think_tui.export.page.rows import RowWriter
from think_tui.export.page.tree import struggle_summary
from think_tui.session.activity import ToolCall
from think_tui.session.blocks import TONE_GLYPHS
from think_tui.session.captions import describe
from think_tui.session.changes import counts_in_words, total_in_words
from think_tui.session.projection import Session
from think_tui.session.records import DeadEnd, Thought
from think_tui.session.review_order import ReviewedFile, review_order
from think_tui.session.winning_path import conclusion, was_overturned
from think_tui.text.display import counted, first_sentence, shorten
from think_tui.text.markdown import Code
from think_tui.text.paths import relative_command, relative_diff, relative_text

_OPEN_FILES = 8
_OPEN_ITEMS = 5

# Gives the link to a row, or nothing where the page lacks that row.
LinkTo = Callable[[Session, Thought | ToolCall | None], Html]


def of_conversation(material: Material, writer: RowWriter, link_to: LinkTo) -> Iterator[Html]:
    coverage, session = Coverage(material), material.session
    for line in coverage.verdict.lines():
        words = tag("strong", f"{TONE_GLYPHS[line.tone]} {relative_text(line.text, session.directory)} ")
        step = session.story.steps.get(line.check.call) if line.check else None
        command = Code(shorten(relative_command(line.check.command, session.directory), 160)) if line.check else ""
        since = len(line.check.changed_since) if line.check else 0
        stale = badges(f"before changes to {counted(since, 'file')}" * bool(since), tone="doubt")
        yield tag(f"p.verdict.{line.tone}", words, command, stale, link_to(session, step.call if step else None))
    yield from map(prose, summary.asked_and_said(coverage))
    if files := review_order(session, coverage.work):
        title = f"Review first · {total_in_words([each.change for each in files])}"
        yield _section(title, [_file(coverage, each) for each in files], _OPEN_FILES)
    else:
        yield from map(prose, summary_work.first_files(coverage, files))
    struggles = (each for turn in coverage.turns.values() for each in turn.struggles if len(each.checks) > 1)
    lines = [tag("p", struggle_summary(session, each), link_to(session, each.checks[0].call)) for each in struggles]
    yield _section("Struggles", lines, _OPEN_ITEMS)
    ends = [(owner, each) for owner, places in coverage.sources for each in owner.all(DeadEnd) if each.anchor in places]
    yield _dead_ends(ends, writer, link_to)
    yield from map(prose, [*summary_attempts.in_brief(coverage, coverage.attempts), *summary_work.commits(coverage)])


def of_thinking(material: Material, writer: RowWriter, link_to: LinkTo) -> Iterator[Html]:
    session, in_scope = material.session, {each.id for each in material.thoughts}
    is_whole = len(in_scope) == len(session.thoughts)
    if is_whole and session.verdict:
        yield tag("p.verdict.good", tag("strong", "✓ The audit passed."))
    elif is_whole and was_overturned(session):
        yield tag("p.verdict.doubt", tag("strong", "? A dead end overturned the audit."))
    if session.goal:
        yield join(tag("h3", "Goal"), verbatim(relative_text(session.goal, session.directory)))
    if is_whole and (concluded := conclusion(session)):
        yield join(tag("h3", "Conclusion"), prose(relative_text(concluded, session.directory)))
    elif is_whole:
        yield tag("p.muted", "It has reached no conclusion.")
    ends = (each for each in session.all(DeadEnd) if is_whole or not in_scope.isdisjoint(each.thoughts))
    yield _dead_ends([(session, each) for each in ends], writer, link_to)


def _section(title: str, entries: list[Html], most_open: int) -> Html:
    if len(entries) > most_open + 1:
        entries = [*entries[:most_open], fold("more", [f"{len(entries) - most_open:,} more"], entries[most_open:])]
    return join(tag("h3", title), entries) if entries else Html()


def _file(coverage: Coverage, file: ReviewedFile) -> Html:
    session, change = coverage.session, file.change
    about = badges(counts_in_words(change), f"from {change.source}" if change.source else "")
    line = join(Code(change.path), about, badges(file.reason if file.reason != "deleted" else "", tone="doubt"))
    diff = coverage.work.changes.net_diff(change.path, session.diffs_of)
    if not (hunks := "\n".join(hunk for each in diff.stretches for hunk in each.hunks())):
        return tag("p.file", line)
    is_whole = diff.is_whole and diff.calls.issuperset(change.calls)
    lacking = "" if is_whole else tag("p.muted", "The log lacks some of this file's changes.")
    return fold("file", [line], [code.diff(change.path, relative_diff(hunks, session.directory)), lacking])


def _dead_ends(ends: Iterable[tuple[Session, DeadEnd]], writer: RowWriter, link_to: LinkTo) -> Html:
    lines = []
    for owner, end in ends:
        first = owner.thoughts.get(next(iter(end.thoughts), 0))
        idea = first_sentence(
            relative_text(end.ideas[0] if end.ideas else first.text if first else "", owner.directory)
        )
        reason = shorten(relative_text(end.reason, owner.directory), 300)
        told = join(
            tag("strong", f"{describe(end).label}: "), f"“{idea}” Why: " if idea and idea != reason else "", reason
        )
        link = link_to(owner, first or owner.thoughts.get(end.anchor))
        lines.append(tag("p", told, badges(writer.cost_of(owner, end).brief), link))
    return _section("Dead ends", lines, _OPEN_ITEMS)
