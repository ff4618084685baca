"""`think-tui snapshots`."""

import sys
from argparse import Namespace

from think_tui.config.loading import load_settings
from think_tui.snapshots import upkeep
from think_tui.snapshots.report import megabytes, usage_lines
from think_tui.text.display import one_line


def run(args: Namespace) -> int:
    settings, faults = load_settings(args.home).snapshots, list[str]()
    before = upkeep.usages(args.home)
    if args.prune:
        faults = upkeep.prune(args.home, settings)
    usages = upkeep.usages(args.home) if args.prune else before
    print(*usage_lines(usages, settings), sep="\n")
    if args.prune:
        print(f"Freed {megabytes(max(0, sum(each.size for each in before) - sum(each.size for each in usages)))}.")
    for fault in faults:
        print(f"think-tui: {one_line(fault)}", file=sys.stderr)
    return int(bool(faults))
