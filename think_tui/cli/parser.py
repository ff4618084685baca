"""Every command and flag."""

import argparse
import math

from think_tui.errors import Refusal
from think_tui.tools.sets import SETS, tool_names
from think_tui.version import __version__

CLIENTS = ("claude", "codex", "gemini", "cursor", "vscode", "claude-desktop", "opencode")
_SESSION = "an id, a unique prefix, or latest (the default)"
# With no default, a flag may stand before or after the command without one hiding the other.
_UNSET = argparse.SUPPRESS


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
        tool_names(text)
    except Refusal as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    return text


def chosen_sets(args: argparse.Namespace) -> str:
    return getattr(args, "tools", "core") + (",advanced" if getattr(args, "advanced", False) else "")


def _add_home(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--home", metavar="DIR", default=_UNSET, help="where sessions are kept (~/.think-tui)")


def _add_port(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=_port, metavar="N", default=_UNSET, help="the HTTP port (7331)")


def _add_serving(parser: argparse.ArgumentParser) -> None:
    _add_port(parser)
    parser.add_argument("--tools", type=_sets, metavar="SETS", default=_UNSET, help=f"any of {', '.join(SETS)} (core)")
    parser.add_argument("--advanced", action="store_true", default=_UNSET, help="add criticize, plan and search")


def build_parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        prog="think-tui",
        description="Watch, annotate and steer a coding agent's reasoning. With no command, it opens the UI.",
    )
    root.add_argument("--version", action="version", version=f"think-tui {__version__}")
    _add_home(root)
    _add_serving(root)
    root.add_argument("--follow", action="store_true", help="also show this project's own agent conversations")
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
    _add_port(demo)

    setup = command("setup", "setup", "register the server with an agent client, or list the clients found")
    setup.add_argument("client", nargs="?", choices=CLIENTS, metavar="CLIENT", help=", ".join(CLIENTS))
    setup.add_argument("--http", action="store_true", help="register the HTTP address instead of a command")
    setup.add_argument("--hooks", action="store_true", help="also steer through the client's hooks (claude, gemini)")
    setup.add_argument(
        "--instructions", action="store_true", help="also add a few lines to the agent's instruction file"
    )
    setup.add_argument("--print", action="store_true", help="show what would change, and change nothing")
    setup.add_argument("--remove", action="store_true", help="undo the set-up")
    _add_serving(setup)
    _add_port(command("doctor", "doctor", "check the store, the port and each registration"))

    serve = command("serve", "serve", "run the server alone, on stdio or HTTP")
    serve.add_argument("--http", action="store_true", help="serve HTTP instead of stdio")
    serve.add_argument("--host", default="127.0.0.1", metavar="H", help="the address to listen on (127.0.0.1)")
    serve.add_argument("--no-token", action="store_true", help="ask for no token (loopback only)")
    _add_serving(serve)
    url = command("url", "url", "print the HTTP address, with its token")
    url.add_argument("--rotate", action="store_true", help="make a new token first")
    _add_port(url)

    command("sessions", "sessions", "list the sessions, newest first").add_argument(
        "--json", action="store_true", help="print JSON"
    )
    search = command("search", "search", "search all sessions")
    search.add_argument("query", nargs="+", metavar="QUERY")
    search.add_argument("--json", action="store_true", help="print JSON")
    export = command("export", "export", "write a session as a document", "session")
    export.add_argument(
        "--format", choices=("markdown", "json", "mermaid"), help="markdown, unless FILE's suffix says otherwise"
    )
    export.add_argument("--winning", action="store_true", help="only the winning path and its conclusion")
    export.add_argument("-o", "--output", metavar="FILE", help="write here instead of to stdout")
    command("import", "importing", "read a JSON export, a recording or a transcript").add_argument(
        "file", metavar="FILE"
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
    veto = command("veto", "steer:veto", "mark a thought as a dead end, and tell the model why", "--session")
    veto.add_argument("number", type=int, metavar="N")
    veto.add_argument("reason", metavar="REASON")
    command("answer", "steer:answer", "answer the model's question", "--session").add_argument("text", metavar="TEXT")
    command("pause", "steer:pause", "hold the agent's replies until resume", "session")
    command("step", "steer:step", "pause, or if paused release one reply", "session")
    command("resume", "steer:resume", "end a pause", "session")
    review = command("review", "steer:review", "hold the agent at its final thought", "session")
    review.add_argument("--off", action="store_true", help="stop reviewing")
    command("hook", "hook", "hand notes and pauses to an agent (its client runs this)")
    return root
