"""`think-tui lesson`."""

import sys
from argparse import Namespace
from contextlib import closing

from think_tui.failures import suggestions
from think_tui.steering import lessons
from think_tui.store.database import Database
from think_tui.store.lessons import MOST_BYTES, Lesson, settle_suggestion
from think_tui.store.repository import SessionRepository
from think_tui.text.days import day_of
from think_tui.text.display import counted, one_line, shorten
from think_tui.text.json import to_json

_HOW_TO_SETTLE = "`think-tui lesson accept ID [TEXT]` keeps one, in your words if you give them. `dismiss ID` drops it."
_NONE_TO_SUGGEST = "Nothing to suggest. A remedy is offered once it has worked in two of this project's conversations."


def add(args: Namespace) -> None:
    with closing(Database(args.home)) as db:
        _say_kept(db, lessons.add(db, lessons.project_of(db), args.text))


def suggest(args: Namespace) -> None:
    # Imported here, as the other actions read no log.
    from think_tui.cli.catch_up import catch_up, rebuild_steps

    catch_up(args)
    with closing(SessionRepository(args.home)) as repository:
        rebuild_steps(repository)
        offered = suggestions.of_project(repository.db, lessons.project_of(repository.db))
    if args.json:
        print(to_json([each.as_json() for each in offered], 2))
        return
    for each in offered:
        print(f"{each.id}  {each.text}\n        It worked in {counted(len(each.conversations), 'conversation')}:")
        for seen in each.evidence:
            day, mended = day_of(seen.at), shorten(seen.first or seen.worked, 100)
            print(f"        {seen.session}  {day}  {shorten(seen.failed, 100)}  →  {mended}")
    sys.stdout.flush()
    print(_HOW_TO_SETTLE if offered else _NONE_TO_SUGGEST, file=sys.stderr)


def accept(args: Namespace) -> None:
    with closing(Database(args.home)) as db:
        project = lessons.project_of(db)
        offered = suggestions.named(db, project, args.id)
        _say_kept(
            db, lessons.keep_suggested(db, project, offered.key, offered.text if args.text is None else args.text)
        )


def dismiss(args: Namespace) -> None:
    with closing(Database(args.home)) as db:
        project = lessons.project_of(db)
        offered = suggestions.named(db, project, args.id)
        settle_suggestion(db, project, offered.key)
    print(f"Dismissed {offered.id}: {shorten(offered.text, 80)}")


def _say_kept(db: Database, lesson: Lesson) -> None:
    left_out = sum(not fits for _, fits in lessons.with_fit(db, lesson.project))
    print(f"Kept lesson {lesson.id} for {one_line(lesson.project)}.")
    if left_out:
        verb = "fits" if left_out == 1 else "fit"
        print(
            f"think-tui: {counted(left_out, 'older lesson')} no longer {verb} in {MOST_BYTES:,} bytes.", file=sys.stderr
        )


def show(args: Namespace) -> None:
    with closing(Database(args.home)) as db:
        listed = lessons.with_fit(db, lessons.project_of(db))
    if args.json:
        print(to_json([each._asdict() | {"fits": fits} for each, fits in listed], 2))
        return
    if not listed:
        print("This project has no lessons. `think-tui lesson add TEXT` keeps one.", file=sys.stderr)
    for lesson, fits in listed:
        print(f"{lesson.id:>3}  {'' if fits else '(no longer fits) '}{one_line(lesson.text)}")


def remove(args: Namespace) -> None:
    with closing(Database(args.home)) as db:
        lesson = lessons.remove(db, lessons.project_of(db), args.id)
    print(f"Removed lesson {lesson.id}: {shorten(lesson.text, 80)}")
