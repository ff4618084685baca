"""Every command and flag."""

import argparse
import math
from collections.abc import Callable
from itertools import pairwise

from think_tui.clients.registry import client_names
from think_tui.errors import Refusal
from think_tui.mcp.tools.sets import SET_NAMES, read_sets
from think_tui.version import __version__

CLIENTS = client_names()
_SHELLS = ("bash", "zsh", "fish", "powershell")
_SESSION = "an id, a unique prefix, or latest (by default, the latest of this worktree, else of this project)"
_POINT = "start, end, N (just before step N) or N.K (just before its K-th call)"
# With no default, a flag may stand before or after the command without one hiding the other.
_UNSET = argparse.SUPPRESS
_DATE = "2026-03-01, 2026-03-01T14:30, today, yesterday, or an age such as 3h, 2d or 1w"
_AddAction = Callable[[str, str, str], argparse.ArgumentParser]


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) < 65536):
        raise argparse.ArgumentTypeError("a port is a number from 0 to 65535")
    return int(text)


def _seconds(text: str) -> float:
    try:
        if math.isfinite(seconds := float(text)) and seconds >= 0:
            return seconds
    except ValueError:
        pass
    raise argparse.ArgumentTypeError("give seconds as a number from 0")


def _sets(text: str) -> str:
    try:
        read_sets(text)
    except Refusal as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    return text


def chosen_sets(args: argparse.Namespace) -> str:
    sets: str = getattr(args, "tools", "core")
    return f"{sets},advanced" if getattr(args, "advanced", False) and "advanced" not in sets else sets


def _add_home(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--home", metavar="DIR", default=_UNSET, help="where sessions are kept (~/.think-tui)")


def _add_port(parser: argparse.ArgumentParser, default: str = "7331") -> None:
    parser.add_argument("--port", type=_port, metavar="N", default=_UNSET, help=f"the HTTP port ({default})")


def _add_serving(parser: argparse.ArgumentParser) -> None:
    _add_port(parser)
    parser.add_argument(
        "--tools", type=_sets, metavar="SETS", default=_UNSET, help=f"any of {', '.join(SET_NAMES)} (core)"
    )
    parser.add_argument("--advanced", action="store_true", default=_UNSET, help="add criticize, plan and search")


def _actions_of(parser: argparse.ArgumentParser, module: str, noun: str) -> _AddAction:
    """Give a command its `list` and `remove`, and return the function that adds another action."""
    actions = parser.add_subparsers(metavar="ACTION", required=True)

    def action(name: str, function: str, summary: str) -> argparse.ArgumentParser:
        each = actions.add_parser(name, help=summary, description=summary)
        each.set_defaults(run=f"{module}:{function}")
        _add_home(each)
        return each

    action("list", "show", f"list this project's {noun}s").add_argument(
        "--json", action="store_true", help="print JSON"
    )
    action("remove", "remove", f"remove a {noun}").add_argument("id", type=int, metavar="ID")
    return action


def _add_lessons(parser: argparse.ArgumentParser) -> None:
    action = _actions_of(parser, "lessons", "lesson")
    action("add", "add", "keep a lesson for every new agent").add_argument("text", metavar="TEXT")
    suggest = action("suggest", "suggest", "list the commands that keep failing here, with what worked instead")
    suggest.add_argument("--json", action="store_true", help="print JSON")
    accept = action("accept", "accept", "keep a suggestion as a lesson")
    accept.add_argument("id", metavar="ID")
    accept.add_argument("text", nargs="?", metavar="TEXT", help="your own words for it")
    action("dismiss", "dismiss", "suggest this no more").add_argument("id", metavar="ID")


def _add_breakpoints(parser: argparse.ArgumentParser) -> None:
    action = _actions_of(parser, "breakpoints", "breakpoint")
    add = action("add", "add", "hold or refuse the calls that meet all these conditions")
    add.add_argument("--command", metavar="TEXT", help="a command, with its flags in any spelling; * is a wildcard")
    add.add_argument("--path", metavar="GLOB", help="a file about to be written, moved or deleted")
    add.add_argument("--tool", metavar="NAME", help="the tool's name; * is a wildcard")
    add.add_argument("--thought", metavar="TEXT", help="text in the reasoning or message that led to the call")
    add.add_argument(
        "--on", metavar="RULE", help="the first call after a check breaks (check_broke), or after a nudge by this rule"
    )
    add.add_argument("--deny", metavar="REASON", help="refuse the call with this reason, instead of holding it")


def _add_search(search: argparse.ArgumentParser) -> None:
    search.add_argument("query", nargs="*", metavar="QUERY", help="words or a path; kind:edit is short for --kind edit")
    for flag, value, meaning in (
        ("--project", "NAME", "a project's name, or a folder in it"),
        ("--client", "NAME", "a client's name"),
        ("--session", "SESSION", "an id, a unique prefix, or latest"),
        ("--kind", "KIND", "such as thought, note, dead-end, command, error, edit or file; commas join them"),
        ("--since", "DATE", _DATE),
        ("--until", "DATE", "the same; a day counts whole"),
        ("--limit", "N", "hits on a page (20)"),
        ("--page", "N", "which page (1)"),
    ):
        search.add_argument(flag, action="append", metavar=value, help=meaning)
    search.add_argument(
        "--meaning", action="store_true", help="also find what means the same; needs think-tui[meaning]"
    )
    search.add_argument("--json", action="store_true", help="print JSON")


def _add_time_travel(command: Callable[..., argparse.ArgumentParser]) -> None:
    diff = command("diff", "diff", "print the patch between two points of a conversation", "--session")
    diff.usage = "%(prog)s [FROM [TO]] [--stat] [--session SESSION] [-- PATH ...]"
    diff.add_argument("first", nargs="?", default="start", metavar="FROM", help=f"{_POINT} (start)")
    diff.add_argument("last", nargs="?", default="end", metavar="TO", help="the same (end)")
    diff.add_argument("--stat", action="store_true", help="only count each file's lines")
    why = command("why", "why", "find the call, the thought and the prompt behind a line of a file")
    why.add_argument("place", metavar="FILE:LINE")
    why.add_argument("--session", metavar="SESSION", help="name the call only if it is of this session")
    form = why.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print JSON")
    form.add_argument("--open", action="store_true", help="open the UI at that call")
    bisect = command("bisect", "bisect", "find the call after which a command fails", "--session")
    bisect.usage = "%(prog)s [options] -- COMMAND ..."
    bisect.add_argument("--good", metavar="POINT", help=f"where it passes: {_POINT} (the first snapshot)")
    bisect.add_argument("--bad", metavar="POINT", help="where it fails (the last snapshot)")
    bisect.add_argument("--in-place", action="store_true", help="run in your own tree, and put its files back after")
    bisect.add_argument("--timeout", type=_seconds, default=600, metavar="S", help="seconds for each run (600)")
    bisect.add_argument("--json", action="store_true", help="print JSON")
    rewind = command("rewind", "rewind", "put the files back as they stood at a point", "--session")
    target = rewind.add_mutually_exclusive_group(required=True)
    target.add_argument("point", nargs="?", metavar="POINT", help=_POINT)
    target.add_argument("--undo", action="store_true", help="bring back what the last rewind took away")
    rewind.add_argument("--yes", action="store_true", help="do not ask")
    fork = command("fork", "fork", "start again from a point, with its files and its conversation", "--session")
    fork.usage = "%(prog)s POINT [TEXT] [options] [-- CLIENT'S ARGUMENTS ...]"
    fork.add_argument("point", metavar="POINT", help=_POINT)
    fork.add_argument("text", nargs="?", default="", metavar="TEXT", help="the next prompt")
    where = fork.add_mutually_exclusive_group()
    where.add_argument("--into", metavar="DIR", help="the new worktree (beside this one, as NAME-fork-1)")
    where.add_argument("--in-place", action="store_true", help="rewind this folder, and go on here")
    fork.add_argument("--headless", action="store_true", help="run the client without its interface")
    fork.add_argument("--print", action="store_true", help="prepare the fork, and print the command that starts it")
    fork.add_argument("--yes", action="store_true", help="with --in-place, do not ask")
    for each in (diff, bisect, fork):
        each.set_defaults(words=[])
    snapshots = command("snapshots", "snapshots", "show the disk that each project's snapshots use")
    snapshots.add_argument("--prune", action="store_true", help="drop those past the caps now, and pack the rest")


def parse(words: list[str]) -> argparse.Namespace:
    """Read a command line. For a command that takes them, `words` are all that follow `--`."""
    parser, end = build_parser(), words.index("--") if "--" in words else len(words)
    if (name := _command_in(words[:end])) == "fork":
        # Before Python 3.12, argparse gives up on an optional positional that follows a flag.
        args, rest = parser.parse_known_args(words[:end])
        if len(rest) == 1 and not args.text and (rest[0][:1] != "-" or " " in rest[0]):
            args.text = rest.pop()
        if rest:
            parser.error(f"unrecognized arguments: {' '.join(rest)}")
        args.words = words[end + 1 :]
        return args
    if end < len(words) and name in ("diff", "bisect"):
        args = parser.parse_args(words[:end])
        args.words = words[end + 1 :]
        return args
    return parser.parse_args(words)


def _command_in(words: list[str]) -> str | None:
    takes_a_value = ("--home", "--port", "--tools")
    return next((word for last, word in pairwise(["", *words]) if word[:1] != "-" and last not in takes_a_value), None)


def build_parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        prog="think-tui",
        description="Watch, annotate and steer a coding agent's reasoning. With no command, it opens the UI.",
    )
    root.add_argument("--version", action="version", version=f"think-tui {__version__}")
    _add_home(root)
    _add_serving(root)
    root.add_argument("--follow", action="store_true", help="read this project's logs, whatever the config says")
    root.add_argument("--all-projects", action="store_true", help="follow the conversations of every project")
    root.set_defaults(run="watch")
    commands = root.add_subparsers(metavar="COMMAND")

    def command(name: str, run: str, summary: str, session: str | None = None) -> argparse.ArgumentParser:
        parser = commands.add_parser(name, help=summary, description=summary)
        parser.set_defaults(run=run)
        _add_home(parser)
        if session:
            parser.add_argument(session, metavar="SESSION", nargs=None if session[0] == "-" else "?", help=_SESSION)
        return parser

    demo = command("demo", "demo", "watch a scripted agent, in a throw-away store")
    demo.add_argument("--delay", type=_seconds, default=1.6, metavar="S", help="seconds between calls (1.6)")
    _add_port(demo, "any free one")

    setup = command("setup", "setup", "connect an agent's client, or list the clients found")
    setup.add_argument("client", nargs="?", choices=CLIENTS, metavar="CLIENT", help=", ".join(CLIENTS))
    setup.add_argument(
        "--all", action="store_true", help="the server, hooks, instructions, reasoning and shell diffs, where possible"
    )
    setup.add_argument("--http", action="store_true", help="register the HTTP address instead of a command")
    setup.add_argument("--hooks", action="store_true", help="also steer through the client's hooks")
    setup.add_argument(
        "--instructions", action="store_true", help="also add a few lines to the agent's instruction file"
    )
    setup.add_argument("--reasoning", action="store_true", help="also ask the client to record the model's reasoning")
    setup.add_argument("--print", action="store_true", help="show what would change, and change nothing")
    setup.add_argument("--remove", action="store_true", help="undo the set-up, or only the parts that are named")
    _add_serving(setup)
    _add_port(command("doctor", "doctor", "check the config, store, logs, snapshots, port, registrations and hooks"))

    completion = command("completion", "completion", "print a script that completes commands in your shell")
    completion.add_argument("shell", choices=_SHELLS, metavar="SHELL", help=", ".join(_SHELLS))

    serve = command("serve", "serve", "run the server alone, on stdio or HTTP")
    serve.add_argument("--http", action="store_true", help="serve HTTP instead of stdio")
    serve.add_argument("--host", default="127.0.0.1", metavar="H", help="the address to listen on (127.0.0.1)")
    serve.add_argument("--no-token", action="store_true", help="ask for no token (loopback only)")
    _add_serving(serve)
    url = command("url", "url", "print the HTTP address, with its token")
    url.add_argument("--rotate", action="store_true", help="make a new token first")
    _add_port(url)

    sessions = command("sessions", "sessions", "list the sessions, last written first")
    sessions.add_argument("--json", action="store_true", help="print JSON")
    status = command("status", "status", "show what this project's agents are doing, and which need you")
    form = status.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print JSON")
    form.add_argument("--line", action="store_true", help="print one short line for all, as for a tmux status line")
    status.add_argument("--all-projects", action="store_true", default=_UNSET, help="the agents of every project")
    stats = command("stats", "stats", "show what this project's conversations cost, by day, client and model")
    stats.add_argument("--since", metavar="DATE", help=_DATE)
    stats.add_argument("--all-projects", action="store_true", default=_UNSET, help="count every project")
    stats.add_argument("--json", action="store_true", help="print JSON")
    search = command("search", "search", "search thoughts, notes, dead ends, commands, errors and files")
    _add_search(search)
    export = command("export", "export", "write a session as a document", "session")
    export.add_argument(
        "--format",
        choices=("markdown", "json", "mermaid", "atif", "html"),
        help="markdown, unless FILE's suffix says otherwise",
    )
    export.add_argument(
        "--winning", action="store_true", help="for a pull request: the summary, or a thinking session's winning path"
    )
    scope = export.add_mutually_exclusive_group()
    scope.add_argument("--turn", type=int, metavar="N", help="only that turn of a conversation, counting from 1")
    scope.add_argument("--branch", metavar="NAME", help="only that branch; main is the main line")
    export.add_argument("--no-redact", action="store_true", help="keep the secrets that were stored")
    private = export.add_mutually_exclusive_group()
    private.add_argument("--private", action="store_true", help="include your private notes and marks")
    private.add_argument("--no-private", action="store_true", help="leave them out of JSON too")
    export.add_argument("-o", "--output", metavar="FILE", help="write here instead of to stdout")
    for each in (sessions, search, export):
        each.add_argument("--all-projects", action="store_true", default=_UNSET, help="read every project's logs first")
    _add_time_travel(command)
    command("import", "importing", "read JSON exports, recordings, transcripts or ATIF").add_argument(
        "files", nargs="+", metavar="FILE", help="a file, or a folder to search through"
    )
    replay = command("replay", "replay", "send a recording through the tools")
    replay.add_argument("file", metavar="FILE")
    replay.add_argument("--delay", type=_seconds, default=0, metavar="S", help="seconds between calls (0)")
    delete = command("delete", "delete", "delete a session for good")
    delete.add_argument("session", metavar="SESSION", help="an id, a unique prefix, or latest")
    delete.add_argument("--yes", action="store_true", help="do not ask")

    note = command("note", "steer:note", "leave a note that the model gets at its next call", "--session")
    note.add_argument("text", metavar="TEXT")
    note.add_argument("--on", type=int, metavar="N", help="the thought's number (the latest)")
    note.add_argument("--private", action="store_true", help="keep it from the model")
    note.add_argument("--remember", action="store_true", help="also keep it as a lesson of the project")
    veto = command("veto", "steer:veto", "mark a thought as a dead end, and tell the model why", "--session")
    veto.add_argument("number", type=int, metavar="N")
    veto.add_argument("reason", metavar="REASON")
    veto.add_argument("--remember", action="store_true", help="also keep it as a lesson of the project")
    deny = command("deny", "steer:deny", "refuse the held call, and tell the model why", "--session")
    deny.add_argument("reason", metavar="REASON")
    command("answer", "steer:answer", "answer the model's question", "--session").add_argument("text", metavar="TEXT")
    command("pause", "steer:pause", "hold the agent's calls and replies until resume", "session")
    command("step", "steer:step", "let one call go, or pause a running agent", "session")
    command("resume", "steer:resume", "end a pause, and let held calls go", "session")
    review = command("review", "steer:review", "hold the agent at its final thought, or as its turn ends", "session")
    review.add_argument("--off", action="store_true", help="stop reviewing")
    _add_breakpoints(command("break", "breakpoints", "add, list or remove this project's breakpoints"))
    _add_lessons(command("lesson", "lessons", "add, list or remove this project's lessons, or have some suggested"))
    hook = command("hook", "hook", "steer an agent's own calls (its client runs this)")
    hook.add_argument("--client", choices=CLIENTS, metavar="NAME", help="the client that runs it")
    hook.add_argument("--event", metavar="NAME", help="the client's event, where its input does not name it")
    hook.add_argument("--confirm", action="store_true", help="for a plugin: deliver only what it says that it took")
    hook.add_argument("--peek", action="store_true", help="as --wake, but only for a note that is already queued")
    hook.add_argument("--patience", type=_seconds, metavar="S", help="seconds until a held call is refused (570)")
    hook.add_argument("--wake", action="store_true", help="wait for a note, to wake an idle agent")
    return root
