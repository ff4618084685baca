"""A note's receipt: what it stopped, what had run by then, and what the agent thought and did next."""

from think_tui.session.projection import Session
from think_tui.session.receipts import effect_of, stopped_calls, what_followed
from think_tui.session.records import Note, Thought
from think_tui.ui.render import story_parts as parts
from think_tui.ui.render.page import TextPage
from think_tui.ui.render.steering import effect_lines, stopped_subject

_MOST_LISTED = 6


def draw_receipt(
    page: TextPage, session: Session, note: Note, key: str, is_brief: bool = False, host: Session | None = None
) -> None:
    """Draw what a note stopped and what followed it. `key` is the key that goes to what followed.

    With `host`, it draws only what happened in that conversation.
    """
    styles, source, effect = page.styles, host or session, effect_of(session, note, host)
    if is_brief:
        page.lines += effect_lines(effect, source.directory, styles, page.width)
    else:
        for stop in () if host else effect.stopped:
            page.text(f"⊘ Did not run: {stopped_subject(stop, source.directory)}", styles.human)
        if effect.ran:
            page.heading("Already ran, and not undone by the veto", styles.bad)
            for step in effect.ran[:_MOST_LISTED]:
                page.lines += parts.step_line(step, styles, page.width)
            parts.draw_more(page, len(effect.ran) - _MOST_LISTED)
    followed = what_followed(session, note, 1 if is_brief else _MOST_LISTED, host)
    if not followed:
        if note.state == "delivered" and not (host or is_brief):
            page.text("Nothing has followed in this session yet.", styles.muted)
        return
    label = ("Next, in its conversation" if host else "Next") + (f" ({key} goes there)" if key else "")
    if is_brief:
        page.text(f"{label}:", styles.muted)
    else:
        page.heading(label)
    for item in followed:
        if isinstance(item, Thought):
            parts.draw_said(page, [item], 2)
        elif refused := stopped_calls(source).get(item.id):
            page.text(f"⊘ {stopped_subject(refused, source.directory)}", styles.muted)
        else:
            page.lines += parts.step_line(source.story.steps[item.id], styles, page.width)
