"""The paths and the pattern named by a command that only reads or searches."""

from itertools import pairwise

from think_tui.checks.rules import command_rule

_GIT_VERBS = ("diff", "log", "show", "status", "blame", "grep", "ls-files")
_FIND_TESTS = ("-name", "-iname", "-path", "-ipath", "-regex")


def read_targets(words: list[str]) -> tuple[list[str], str | None]:
    is_git = words[0] == "git"
    if is_git:
        words = words[next((at for at, word in enumerate(words) if word in _GIT_VERBS), 0) :]
    program, *arguments = words
    if program == "find":
        end = next((at for at, word in enumerate(arguments) if word.startswith(("-", "(", "!"))), len(arguments))
        patterns = (value for flag, value in pairwise(arguments) if flag in _FIND_TESTS)
        return arguments[:end], next(patterns, None)
    operands, given = _operands(program, arguments)
    if command_rule("takes_pattern").match(program) and "--files" not in arguments:
        if not given:
            given, operands = operands[:1], operands[1:]
        pattern = "|".join(given) if command_rule("search").match(program) else None
    else:
        pattern = None
    if is_git:
        operands = arguments[arguments.index("--") + 1 :] if "--" in arguments else _files_among_revisions(operands)
    return operands, pattern or None


def _operands(program: str, arguments: list[str]) -> tuple[list[str], list[str]]:
    """What is not a flag or a flag's value, and the patterns given with `-e`."""
    operands: list[str] = []
    patterns: list[str] = []
    rest = iter(arguments)
    for word in rest:
        if word == "--":
            operands.extend(rest)
        elif not word.startswith("-"):
            operands.append(word)
        elif command_rule("gives_pattern").match(f"{program} {word}"):
            patterns.append(next(rest, ""))
        elif command_rule("takes_value").match(f"{program} {word}"):
            next(rest, None)
    return operands, patterns


def _files_among_revisions(operands: list[str]) -> list[str]:
    """The operands of git's that end like a file's name. Without `--`, only git can tell files from revisions."""
    names = (operand.rpartition(":")[2] for operand in operands if ".." not in operand)
    return [name for name in names if name.endswith("/") or ("." in name and name.rpartition(".")[2].isalpha())]
