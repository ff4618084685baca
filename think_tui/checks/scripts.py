"""Telling the text of a shell command that may be run from text that is only printed, searched for or kept."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from think_tui.checks.programs import SHELLS, Variables, git_verb_at, handed_on, operands, until_exec_ends, unwrapped
from think_tui.checks.read_targets import read_targets
from think_tui.checks.shell import Segment, Span, split, unquoted

_DEEPEST = 6
_SEARCHERS = ("grep", "egrep", "fgrep", "zgrep", "rg", "ag", "ack", "pgrep")
# What takes text from a pipe without running it.
_FILTERS = (*_SEARCHERS, "cat", "tee", "head", "tail", "wc", "sort", "uniq", "cut", "tr", "nl", "jq", "column", "less")
_KEEP_MESSAGES = ("git", "gh", "glab", "hg", "jj", "svn")
_RUN_SHELL_TEXT = (*SHELLS, "eval", "ssh", "su", "watch")
_GROUP_ENDS: tuple[list[str], ...] = (["}"], ["done"], ["fi"], ["esac"], [])
_MESSAGE_FLAG = re.compile(r"(-[a-z]{0,3}m|--(?:message|title|body|notes|description|grep)|-[SG])(=?)")
_PROSE_FILE = re.compile(r"\.(?:md|mdx|txt|rst|log)$|^/dev/std(?:out|err)$", re.IGNORECASE)
# What lets `sed` or `awk` run a command, or write a file.
_RUNS_INSIDE = re.compile(r"system|getline|\|\s*\"|(?<![a-zA-Z])[gI\d]*[ew](?:\s|;|$)|^-\w*i|^--in-place")
# How other languages write a list of arguments.
_LIST_MARKS = re.compile(r"[\[\],]")
_OPENS_SUBSTITUTION = re.compile(r'(?:\w+=)?"?(?:[$<>]\(|`)')
_MAY_HOLD_A_COMMAND = re.compile(r"[\s,;|&(]")


class ShellText(NamedTuple):
    """A command's text, or a text inside it that may be run in its turn.

    `is_quiet` is 1 at each character that is not run, or that is a script of its own. `commands` has the words of each
    simple command, each with whether it is quiet. One that `is_unread` was nested too deep to tell anything.
    """

    text: str
    is_quiet: bytearray
    commands: list[list[tuple[str, bool]]]
    is_unread: bool = False

    def silence(self, span: Span) -> None:
        start, end = span
        self.is_quiet[start:end] = b"\1" * (end - start)


def scripts_in(text: str, is_output_used: bool = False, depth: int = 0) -> Iterator[ShellText]:
    """The command, and then each text inside it that is not known to be harmless.

    With `is_output_used`, what it prints may be run too, as in `eval "$(…)"`.
    """
    script = ShellText(text, bytearray(len(text)), [], is_unread=depth > _DEEPEST)
    if script.is_unread:
        yield script
        return
    segments, variables = split(text), Variables()
    # Where a function's output goes is not followed.
    is_output_used = is_output_used or re.search(r"\(\)\s*\{|\bfunction \w+\s*\{", text) is not None
    programs = [_program_words(each) for each in segments]
    inner: list[tuple[str, bool]] = []
    for segment, program, flow in zip(segments, programs, _flows(segments, programs), strict=True):
        is_printed = not (flow.is_run or flow.is_saved or is_output_used)
        for span in _harmless_spans(text, segment, program, is_printed, is_searched=not flow.is_run):
            script.silence(span)
        inner += _take_inner_scripts(script, segment, program, is_printed)
        marked = ((word, bool(script.is_quiet[at])) for word, (at, _) in zip(segment.words, segment.spans, strict=True))
        script.commands.append([(each, is_quiet) for word, is_quiet in marked for each in _fields(word, variables)])
        variables.learn(segment)
    if segments:
        yield script
    for inner_text, is_used in dict.fromkeys(inner):
        if inner_text != text:
            yield from scripts_in(inner_text, is_used, depth + 1)


def _harmless_spans(text: str, segment: Segment, program: list[str], is_printed: bool, is_searched: bool) -> list[Span]:
    """The comments of a simple command, and the arguments and inputs that it does not run."""
    spans, name = list(segment.comments), program[0] if program else ""
    if name in _KEEP_MESSAGES or (name in _FILTERS and is_printed):
        spans += segment.inputs
    # The bracket after a pattern of `case` is taken for the end of its `$(`, so the rest only looks like arguments.
    if not any(re.search(r"\bcase \S+ in\b", text[start:end]) for start, end in segment.substitutions):
        first = len(segment.words) - len(program)
        spans += (segment.spans[first + at] for at in _harmless_words(program, is_printed, is_searched))
    return spans


def _take_inner_scripts(
    script: ShellText, segment: Segment, program: list[str], is_printed: bool
) -> list[tuple[str, bool]]:
    """The texts in a simple command that may be commands, each with whether its output is used.

    Those that are surely shell are silenced in `script`, since they are read on their own.
    """
    text = script.text
    inner = [(text[start:end], not script.is_quiet[start - 1]) for start, end in segment.substitutions]
    for span in segment.substitutions:
        script.silence(span)
    is_shell = bool(program) and program[0] in _RUN_SHELL_TEXT
    taken = _whole_substitutions(text, segment)
    inputs = [(_input_text(text, span), span) for span in segment.inputs]
    for word, span in [*zip(segment.words, segment.spans, strict=True), *inputs]:
        if word and not script.is_quiet[span[0]] and _MAY_HOLD_A_COMMAND.search(word) and span not in taken:
            inner.append((word if is_shell else _as_shell(word), not is_printed))
            if is_shell:
                script.silence(span)
    return inner


def _fields(word: str, variables: Variables) -> list[str]:
    """The words that it becomes. A variable may hold several."""
    values = variables.expand([word])
    return values if values == [word] else [each for value in values for each in value.split()]


def _program_words(segment: Segment) -> list[str]:
    words = unwrapped(segment.words)
    return handed_on(words) or words


def _input_text(text: str, span: Span) -> str:
    """A here-document as it stands, or a here-string without its quotes."""
    written = text[span[0] : span[1]]
    return written if text[span[0] - 1] == "\n" else unquoted(written)


def _whole_substitutions(text: str, segment: Segment) -> set[Span]:
    """The words that are, or assign, just the output of one command. That command is read on its own."""
    ends = dict(segment.substitutions)
    openings = ((span, _OPENS_SUBSTITUTION.match(text, *span)) for span in segment.spans)
    return {span for span, opening in openings if opening and span[1] - ends.get(opening.end(), 0) <= len(')"')}


def _as_shell(code: str) -> str:
    """Code or data in any language, made enough like shell that a command inside it shows."""
    return _LIST_MARKS.sub(" ", code.replace("\\n", "\n"))


class _Flow(NamedTuple):
    """What becomes of a simple command's output: a program that may run it reads it, or a script file gets it."""

    is_run: bool = False
    is_saved: bool = False


def _flows(segments: list[Segment], programs: list[list[str]]) -> list[_Flow]:
    flows: list[_Flow] = []
    reader = of_groups = _Flow()
    next_depth = 0
    # As in `echo … > steps.txt; sh steps.txt`.
    may_run_prose = any(program[0] in (*SHELLS, "source", ".", "eval") for program in programs if program)
    for segment, program in zip(reversed(segments), reversed(programs), strict=True):
        files = segment.outputs + (operands(program[1:]) if program[:1] == ["tee"] else [])
        is_saved = any(may_run_prose or not _PROSE_FILE.search(each) for each in files)
        onward = reader if segment.then == "|" else _Flow()
        flow = _Flow(onward.is_run or of_groups.is_run, is_saved or onward.is_saved or of_groups.is_saved)
        # Where a group starts is not tracked, so its output counts as that of all that comes before its end.
        if segment.words in _GROUP_ENDS or segment.depth > next_depth:
            of_groups = flow
        flows.append(flow)
        is_safe = bool(program) and (program[0] in (*_FILTERS, *_KEEP_MESSAGES) or _only_edits_text(program))
        reader, next_depth = flow._replace(is_run=flow.is_run or not is_safe), segment.depth
    return flows[::-1]


def _only_edits_text(words: list[str]) -> bool:
    return words[0] in ("sed", "awk") and not any(map(_RUNS_INSIDE.search, words[1:]))


def _harmless_words(words: list[str], is_printed: bool, is_searched: bool) -> list[int]:
    """The places of the arguments that this program only prints, searches for, or keeps as a message."""
    name, places = words[0] if words else "", range(1, len(words))
    verb = git_verb_at(words) if name == "git" else 0
    if name in ("echo", "printf"):
        return list(places) if is_printed and "-v" not in words else []
    if name in _SEARCHERS or (verb and words[verb : verb + 1] == ["grep"]):
        if not is_searched:
            return []
        pattern = read_targets(["grep", *words[verb + 1 :]])[1]
        end = len(until_exec_ends(words))
        return [at for at in range(verb + 1, end) if words[at] == pattern or " " in words[at] or words[at - 1] == "-e"]
    if name and _only_edits_text(words):
        return [at for at in places if is_searched and is_printed and " " in words[at]]
    if name in _KEEP_MESSAGES and not {"foreach", "rebase", "bisect", "alias"} & set(words[: verb + 3]):
        return [at for at in places if _is_message(words[at - 1], words[at], has_short_flags=name in ("gh", "glab"))]
    return []


def _is_message(before: str, word: str, has_short_flags: bool) -> bool:
    if _MESSAGE_FLAG.fullmatch(before) or (has_short_flags and before in ("-t", "-b", "-d")):
        return True
    attached = _MESSAGE_FLAG.match(word)
    return attached is not None and " " in word
