"""A quick test for shell commands that surely change nothing. The hook has no time to load the full rules."""

_READERS = """cat head tail nl ls wc stat du pwd diff cmp jq od which realpath readlink rg grep egrep fgrep cd echo
    printf true cut tr column tac find sort sed git""".split()  # noqa: SIM905
_GIT_READERS = ("diff", "log", "show", "status", "blame", "ls-files", "ls-tree", "rev-parse", "merge-base", "grep")
_WRITING_FLAGS = ("--output", "--pre", "--ext-diff", "--compress", "--in-place")
_WRITING_ACTIONS = ("-exec", "-ok", "-delete", "-fprint", "-fls")
_LONGEST = 4000


def only_reads(command: str) -> bool:
    """Whether every part of the command is known to only read. In any doubt it is False."""
    if len(command) > _LONGEST or "$(" in command or "`" in command:
        return False
    for harmless in (" 2>&1", " 2>/dev/null"):
        command = command.replace(harmless, " ")
    # No pattern is used, since compiling one would cost more than all the rest.
    parts, word, quote = [list[str]()], "", ""
    for letter in command.replace("&&", ";") + "\n":
        is_an_escaped_quote = letter == quote == '"' and word.endswith("\\")
        if is_an_escaped_quote or (letter in "\\&<>(){}#" and not quote):
            return False
        if letter == quote or (letter in "'\"" and not quote):
            quote = "" if quote else letter
        elif quote or letter not in " \t|;\n":
            word += letter
        else:
            parts[-1] += [word] * bool(word)
            parts += [[]] if letter in "|;\n" else []
            word = ""
    return not quote and all(_reads(*words) for words in parts if words)


def _reads(program: str, *words: str) -> bool:
    if program not in _READERS or any(each.startswith(_WRITING_FLAGS) for each in words):
        return False
    flags = [each for each in words if each.startswith("-")]
    match program:
        case "git":
            return bool(words) and words[0] in _GIT_READERS
        case "find":
            return not any(each.startswith(_WRITING_ACTIONS) for each in flags)
        case "sort":
            return not any("o" in each for each in flags)
        case "sed":
            return flags == ["-n"] == list(words[:1]) and len(words) > 1 and not words[1].strip("0123456789,;$p ")
    return True
