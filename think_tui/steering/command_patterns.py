"""Whether a shell command is one that a `--command` pattern means. In doubt it is."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from think_tui.checks.flags import ShellArguments, read_arguments
from think_tui.checks.programs import until_exec_ends
from think_tui.checks.scripts import ShellText, scripts_in
from think_tui.checks.shell import split

_SQL = re.compile(r"\s*(?:drop|delete|truncate|alter|update|insert|create|grant|revoke)\s+[a-z*]", re.IGNORECASE)
_SHELL_SYNTAX = re.compile(r"[|&;<>()#]")
_SPACES = r"(?:\s|\\\n)++"
_MOST_MENTIONS = 20


def is_meant(pattern: str, command: str) -> bool:
    """Whether the command runs the pattern's text, or gives its program the same arguments in any order or spelling."""
    is_simple = not _SHELL_SYNTAX.search(pattern)
    wanted = [word for segment in split(pattern) for word in segment.words] if is_simple else []
    is_open_ended = not pattern[-1:].isspace()
    return any(
        script.is_unread
        or _has_text(pattern, script)
        or any(_is_call_of(wanted, words, is_open_ended) for words in script.commands if wanted)
        for script in scripts_in(command)
    )


def _has_text(pattern: str, script: ShellText) -> bool:
    """Whether the pieces between the pattern's stars come in order, from the start of a word that may be run."""
    case = re.IGNORECASE if _SQL.match(pattern) else re.NOFLAG
    pieces = [each for each in pattern.split("*") if each.strip()]
    if not pieces:
        return True
    edge = r"(?<!\w)" if re.match(r"\w", pattern) else ""
    # `rm -i` is not in `docker run --rm -it`, though a bare `force` is in `--force`.
    edge += r"(?<!\s-)(?<!\s--)" if edge and " " in pattern else ""
    starts = re.finditer(edge + _as_regex(pieces[0]), script.text, case)
    found = next((each for each in starts if not script.is_quiet[each.start()]), None)
    for piece in pieces[1:]:
        found = found and re.compile(_as_regex(piece), case).search(script.text, found.end())
    return found is not None


def _as_regex(piece: str) -> str:
    """The regular expression for one piece of a pattern.

    A space at either end counts: `rm ` is not `rmdir`. One beside a pipe does not, and nor does `sudo` after it.
    """
    sides = [each.split() for each in piece.replace("\\\n", " ").split("|")]
    text = r"\s*+\|\s*+(?:sudo(?:\s++-\S++)*+\s++)??".join(_SPACES.join(map(re.escape, each)) for each in sides)
    opening = r"(?<!\S)" if piece[0].isspace() and sides[0] else ""
    closing = r"(?!\S)" if piece[-1].isspace() and sides[-1] else ""
    return opening + text.removeprefix(r"\s*+") + closing


def _is_call_of(wanted: list[str], words: list[tuple[str, bool]], is_open_ended: bool) -> bool:
    """Whether the words hold the wanted program with the wanted arguments.

    The program may stand anywhere, since any word before it may be a program that runs its arguments.
    """
    program = _name(wanted[0])
    asked = read_arguments([program, *(part for word in wanted[1:] for part in _around_stars(word))])
    mentions = [at for at, (word, is_quiet) in enumerate(words) if not is_quiet and _fits(_name(word), program)]
    if len(mentions) > _MOST_MENTIONS:
        return True
    for at in mentions:
        arguments = until_exec_ends([word for word, _ in words[at + 1 :]])
        if _are_given(asked, read_arguments([program, *arguments]), is_open_ended):
            return True
    return False


def _name(program: str) -> str:
    """The program's name, without its folder or the variable that it is assigned to."""
    return re.split("[/=]", program)[-1].lstrip("$").removesuffix(".exe") or program


def _around_stars(word: str) -> Iterator[str]:
    """The arguments in one word of a pattern: `push*--force` and `--request=PUT` have two each.

    A star inside an operand stays a wildcard.
    """
    for part in re.split(r"\*(?=-)", word.replace("=", "*=", 1) if word.startswith("--") else word):
        pieces = part.split("*") if part.startswith("-") else [part]
        yield from (each.removeprefix("=") for each in pieces if each.strip("*="))


def _are_given(asked: ShellArguments, given: ShellArguments, is_open_ended: bool) -> bool:
    """Whether the command has all the arguments that the pattern asks for."""
    ending = "*" if is_open_ended else ""
    if asked.verb and not _fits(given.verb, asked.verb + ("" if asked.operands or asked.flags else ending)):
        return False
    operands = [(each.removeprefix("./"), place) for each, place in given.operands]
    operands += ((each, len(operands)) for each in given.attached)
    for at, (operand, _) in enumerate(asked.operands):
        whole = operand.removeprefix("./") or operand
        # The last word may go on only in its own place: `gh pr create` is not `gh pr list --json createdAt`.
        start = whole + ending * (at == len(asked.operands) - 1)
        if not any(
            _fits(each, start if place <= at else whole) or _fits(each, f"{whole}/*") for each, place in operands
        ):
            return False
    return all(any(_is_flag(flag, each) for each in given.flags) for flag in asked.flags)


def _is_flag(asked: str, given: str) -> bool:
    """Whether two flags are the same. A long one may be shortened, as `--rec`, or go on, as `--force-with-lease`."""
    return asked == given or (min(len(asked), len(given)) > 1 and (given.startswith(asked) or asked.startswith(given)))


def _fits(word: str, pattern: str) -> bool:
    """Whether the word matches the pattern, in which only the star is a wildcard."""
    return fnmatchcase(word, re.sub(r"([\[?])", r"[\1]", pattern)) if "*" in pattern else word == pattern
