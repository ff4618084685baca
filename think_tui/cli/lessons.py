"""`think-tui lesson`."""

import sys
from argparse import Namespace
from contextlib import closing

from think_tui.steering import lessons
from think_tui.store.database import Database
from think_tui.store.lessons import MOST_BYTES
from think_tui.text.display import counted, one_line, shorten
from think_tui.text.json import to_json


def add(args: Namespace) -> None:
    with closing(Database(args.home)) as db:
        lesson = lessons.add(db, lessons.project_of(db), args.text)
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
