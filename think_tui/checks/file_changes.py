"""The files that a shell command plainly writes, moves or deletes, read from its text alone."""

import posixpath
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from think_tui.checks.programs import (
    SHELLS,
    Variables,
    git_verb_at,
    handed_on,
    operands,
    until_exec_ends,
    unwrapped,
    values_of,
)
from think_tui.checks.read_targets import read_targets
from think_tui.checks.shell import split

_DEEPEST = 4
_MOST_SPELLINGS = 100
# Each `cd` costs as much as the folder is long.
_LONGEST_FOLDER = 1024
_DELETERS = ("rm", "rmdir", "unlink", "shred", "trash")
_COPIERS = ("cp", "mv", "ln", "install", "rsync", "scp")
# Those that write each operand, with the flags that take a value.
_WRITERS = {"tee": (), "sponge": (), "touch": ("-d", "-r", "-t"), "truncate": ("-s", "-r"), "dos2unix": ()}
# Those that write what a flag names.
_OUTPUT_FLAGS = {
    "curl": ("-o", "--output"),
    "wget": ("-O", "--output-document", "-P"),
    "sort": ("-o", "--output"),
    "dd": ("of",),
    "unzip": ("-d",),
}
_FORMATTER = re.compile(
    r"(?:ruff format|black|isort|rustfmt)(?!.* --(?:check|diff))(?= )"
    r"|(?:prettier|gofmt|clang-format|eslint|ruff check)(?=.* (?:-[wi]|--write|--fix)(?: |$))"
)
# The commands that add or remove named packages, and the files in which they record that.
_MANIFESTS = {
    r"go get": ["go.mod", "go.sum"],
    r"(?:npm|pnpm|yarn|bun) (?:add|i|install|remove|rm|uninstall)": ["package.json"],
    r"(?:uv|poetry|pdm) (?:add|remove)": ["pyproject.toml"],
    r"cargo (?:add|remove)": ["Cargo.toml"],
}
# Any other flag may send the package elsewhere, such as to a workspace's member or the whole machine.
_PLAIN_PACKAGE_FLAGS = {"-D", "-d", "--dev", "--save-dev", "-S", "--save", "-E", "--save-exact", "-u", "-q", "--quiet"}
_IN_PATCH = re.compile(r"^(?:\+\+\+ (?:b/)?|--- (?:a/)?|\*\*\* \w+ (?:File|to): )([^\t\n]+)", re.MULTILINE)
# What a formatter takes from a folder.
_FORMATTED = {"gofmt": "go", "rustfmt": "rs", "prettier": "{js,jsx,ts,tsx,css,json,md}", "eslint": "{js,jsx,ts,tsx}"}
_FILE_IN_CODE = r"""(?:(?:pathlib\.)?Path\()?(?:['"](?P<path>[^'"\n]{1,500}+)['"]|(?P<name>\w{1,60}+))\)?"""
_NAMED_IN_CODE = re.compile(r"""\b(\w{1,60}+) ?= ?(?:(?:pathlib\.)?Path\()?['"]([^'"\n]{1,500}+)['"]""")
_CHANGES_IN_CODE: tuple[tuple[Literal["write", "delete"], str], ...] = (
    ("write", rf"""open\({_FILE_IN_CODE}, ?(?:mode=)?['"][wax]"""),
    ("write", rf"\b{_FILE_IN_CODE}\.write_(?:text|bytes)\("),
    ("write", rf"(?:write|append)File(?:Sync)?\({_FILE_IN_CODE}"),
    ("delete", rf"(?:os\.remove|unlink|rmtree|(?:rm|unlink)Sync)\({_FILE_IN_CODE}"),
    ("delete", rf"\b{_FILE_IN_CODE}\.unlink\("),
)
_BRACES = re.compile(r"(?<!\$)\{([^{},]*,[^{}]*)\}")


class ShellChange(NamedTuple):
    """A file that a command writes, moves or deletes.

    `path` is relative to where the command starts, unless it is absolute. It may hold a glob or an unknown variable.
    `source` is what is moved or copied to it, and `path` may then be the folder that takes it.
    `is_among` says that only some of the files at or under `path` change.
    `how` is set where the file is edited in place, formatted, put back by git, or deleted with all that is under it.
    `is_staged` says that git's index takes the change too.
    """

    kind: Literal["write", "move", "delete"]
    path: str
    source: str | None = None
    is_among: bool = False
    how: Literal["in_place", "format", "restore", "recursive"] | None = None
    is_staged: bool = False


def file_changes(command: str, folder: str = "", depth: int = 0) -> Iterator[ShellChange]:
    """The changes that a command makes, in the order of its text.

    Whether each part ran, and what a script does inside, is not known.
    """
    folders, variables = [folder], Variables()
    left: list[str] = []
    piped: list[str] = []
    for segment in split(command) if depth <= _DEEPEST else ():
        # A subshell's `cd` ends with it.
        del folders[segment.depth + 1 :]
        folders += folders[-1:] * (segment.depth + 1 - len(folders))
        here, words = folders[-1], unwrapped(variables.expand(segment.words))
        variables.learn(segment)
        inputs = [command[start:end] for start, end in segment.inputs]
        scripts = [command[start:end] for start, end in segment.substitutions] + _scripts(words, inputs, piped)
        for script in scripts:
            yield from file_changes(script, here, depth + 1)
        written = [
            ShellChange("write", each, how="in_place" if f">> {each}" in command or f">>{each}" in command else None)
            for each in variables.expand(segment.outputs)
        ]
        for change in (*written, *_changes(words, inputs, piped)):
            yield from _placed(change, here)
        if words in (["popd"], ["cd", "-"]):
            folders[-1] = left.pop() if left else here
        elif words[:1] in (["cd"], ["pushd"]) and len(here) < _LONGEST_FOLDER:
            left.append(here)
            folders[-1] = _within(here, next(iter(operands(words[1:])), "~"))
        piped = (piped or words) if segment.then == "|" else []


def _scripts(words: list[str], inputs: list[str], piped: list[str]) -> list[str]:
    """The text that these words hand to a shell."""
    words = handed_on(words) or words
    if words[:1] == ["eval"]:
        return [" ".join(words[1:])]
    if not words or words[0] not in SHELLS:
        return []
    given = [words[at + 1] for at in range(1, len(words) - 1) if re.fullmatch(r"-[a-z]*c", words[at])]
    return given or inputs or ([" ".join(operands(piped[1:]))] if piped[:1] in (["echo"], ["printf"]) else [])


def _changes(words: list[str], inputs: list[str], piped: list[str]) -> Iterator[ShellChange]:
    """The changes that one simple command makes. `piped` are the words of the first command in its pipeline."""
    if not words:
        return
    program, *arguments = words
    if program in ("find", "xargs"):
        yield from _for_each_file(words, piped if program == "xargs" else words)
    elif program == "git":
        yield from _by_git(words, inputs)
    elif program in _DELETERS:
        is_recursive = any(re.fullmatch(r"-[a-zA-Z]*[rR][a-zA-Z]*|--recursive", each) for each in arguments)
        for path in operands(arguments):
            yield ShellChange("delete", path, how="recursive" if is_recursive or program == "rmdir" else None)
    elif program in _COPIERS:
        yield from _copied(program, [each for word in arguments for each in _spellings(word)])
    elif re.fullmatch(r"python[\d.]*|node", program):
        yield from _by_code("\n".join([*arguments, *inputs]))
    else:
        yield from (ShellChange("write", each) for each in _written(program, arguments))
        yield from (ShellChange("write", each, how="in_place") for each in _edited(program, arguments, inputs))
        yield from (ShellChange("write", each, how="format") for each in _formatted(program, arguments))


def _written(program: str, arguments: list[str]) -> list[str]:
    if program in _WRITERS:
        return operands(arguments, _WRITERS[program])
    if program in _OUTPUT_FLAGS:
        return values_of(arguments, *_OUTPUT_FLAGS[program])
    if program == "tar" and arguments and re.match(r"-?[a-zA-Z]*x|--extract", arguments[0]):
        return values_of(arguments, "-C", "--directory")
    return []


def _edited(program: str, arguments: list[str], inputs: list[str]) -> list[str]:
    if program in ("sed", "gsed", "perl", "ruby"):
        return _edited_in_place(arguments)
    if program in ("patch", "apply_patch"):
        return operands(arguments, ("-i", "-d", "-p"))[:1] + _in_patches(inputs)
    if program == "yq" and {"-i", "--inplace"} & set(arguments):
        return operands(arguments)[1:]
    return _manifests(program, arguments)


def _manifests(program: str, arguments: list[str]) -> list[str]:
    """The files in which a package manager records the packages that its command names."""
    words = operands(arguments)
    if len(words) < 2 or not {each for each in arguments if each.startswith("-")} <= _PLAIN_PACKAGE_FLAGS:
        return []
    return next((files for form, files in _MANIFESTS.items() if re.fullmatch(form, f"{program} {words[0]}")), [])


def _formatted(program: str, arguments: list[str]) -> list[str]:
    if not (formatter := _FORMATTER.match(" ".join([program, *arguments])[:2000])):
        return []
    paths = operands(arguments[formatter[0].count(" ") :], ("--config", "--line-length", "--select"))
    in_folder = f"**/*.{_FORMATTED.get(program, 'py')}"
    return [each if re.search(r"\.\w+$|[*}]$", each) else posixpath.join(each, in_folder) for each in paths]


def _by_code(code: str) -> Iterator[ShellChange]:
    """What Python or JavaScript does to a file that it names outright, or by a variable that it set so."""
    values: dict[str, list[str]] = {}
    for name, value in _NAMED_IN_CODE.findall(code):
        values.setdefault(name, []).append(value)
    for kind, pattern in _CHANGES_IN_CODE:
        for path, name in dict.fromkeys(re.findall(pattern, code)):
            for each in [path] if path else values.get(name, ()):
                yield ShellChange(kind, each, how="in_place" if kind == "write" and "read" in code else None)


def _edited_in_place(arguments: list[str]) -> list[str]:
    if not any(re.match(r"-[Enrszplaw0-9]*i|--in-place", each) for each in arguments):
        return []
    script_flags = {each for each in arguments if re.fullmatch(r"-[a-zA-Z]*e|-f|--expression|--file", each)}
    # BSD's `sed -i ''` has an empty suffix for backups.
    files = [each for each in operands(arguments, script_flags) if each]
    has_script = script_flags or values_of(arguments, "--expression", "--file")
    return files if has_script else files[1:]


def _in_patches(inputs: list[str]) -> list[str]:
    return list(dict.fromkeys(path.strip() for patch in inputs for path in _IN_PATCH.findall(patch)))


def _copied(program: str, arguments: list[str]) -> Iterator[ShellChange]:
    has_target_flag = program not in ("rsync", "scp")
    folders = values_of(arguments, "-t", "--target-directory") if has_target_flag else []
    value_flags = ["--exclude", "--include", "-e", "--target-directory", *["-t"] * has_target_flag]
    files = operands(arguments, value_flags + ["-m", "-o", "-g"] * (program == "install"))
    *sources, target = [*files, f"{folders[0]}/"] if folders else files or [""]
    for source in sources:
        if source.endswith("/.") or (program == "rsync" and source.endswith("/")):
            # What the folder holds goes straight into the target.
            yield ShellChange("write", target, is_among=True)
            continue
        is_folder = target.endswith("/") or len(sources) > 1
        path = posixpath.join(target, posixpath.basename(source.rstrip("/"))) if is_folder else target
        yield ShellChange("move" if program == "mv" else "write", path, source)


def _by_git(words: list[str], inputs: list[str]) -> Iterator[ShellChange]:
    at = git_verb_at(words)
    verb, *arguments = words[at:] or [""]
    paths = operands(arguments, ("-s", "--source", "-e", "-b", "-B"))
    changes: list[ShellChange] = []
    if any(re.fullmatch(r"--dry-run|--cached|--check|-[a-z]*n[a-z]*", each, re.IGNORECASE) for each in arguments):
        return
    if verb in ("rm", "mv"):
        changes += (each._replace(is_staged=True) for each in _changes([verb, *arguments], [], []))
    elif verb == "apply":
        changes += (ShellChange("write", each, how="in_place") for each in _in_patches(inputs))
    elif verb == "clean":
        changes += (ShellChange("delete", each, is_among=True, how="restore") for each in paths or ["."])
    elif verb == "restore" and ("--worktree" in arguments or not {"--staged", "-S"} & set(arguments)):
        changes += _put_back(paths, values_of(arguments, "-s", "--source"))
    elif verb == "checkout" and not {"-b", "-B"} & set(arguments):
        # Without `--`, a first word is a branch unless it ends like a file's name.
        is_file = bool(paths and re.search(r"(?:^\.|\.[A-Za-z]+|/)$", paths[0]))
        files = arguments[arguments.index("--") + 1 :] if "--" in arguments else paths[not is_file :]
        changes += _put_back(files, paths[: len(paths) - len(files)])
    for change in changes:
        yield from _placed(change, posixpath.join("", *values_of(words[:at], "-C")))


def _put_back(paths: list[str], revisions: list[str]) -> list[ShellChange]:
    """The changes by which git takes files from the index, or from a revision."""
    is_restored = revisions in ([], ["HEAD"])
    return [ShellChange("write", each, is_among=True, how="restore" if is_restored else "in_place") for each in paths]


def _for_each_file(words: list[str], lister: list[str]) -> Iterator[ShellChange]:
    """What `find` or `xargs` does to the files that `lister` names."""
    action = ["rm", "{}"] if words[0] == "find" and "-delete" in words else until_exec_ends(handed_on(words))
    if not action or action[0] in ("find", "xargs"):
        return
    for change in _changes(action if "{}" in action else [*action, "{}"], [], []):
        if change.kind == "move" and change.source == "{}":
            yield from (ShellChange("delete", each, is_among=True) for each in _listed_by(lister))
        if change.path == "{}":
            yield from (ShellChange(change.kind, each, is_among=True, how=change.how) for each in _listed_by(lister))
        else:
            yield ShellChange("delete" if change.kind == "delete" else "write", change.path.removesuffix("{}"))


def _listed_by(words: list[str]) -> list[str]:
    if words[:1] in (["echo"], ["printf"]):
        return operands(words[1:])
    if not words or words[0] not in ("find", "fd", "ls", "grep", "rg", "git"):
        return []
    folders = read_targets(words)[0] or ["."]
    tests = zip(words, words[1:], words[2:], [*words[3:], ""], strict=False) if words[0] == "find" else ()
    names = [
        name
        for before, test, name, after in tests
        if test in ("-name", "-iname") and before not in ("!", "-not") and after != "-prune"
    ]
    return [posixpath.join(folder, "**", name) for folder in folders for name in names] or folders


def _placed(change: ShellChange, folder: str) -> Iterator[ShellChange]:
    """The change with its braces spelled out and its paths taken from that folder. Only a file counts."""
    if change.path in ("", "-") or change.path.startswith(("/dev/", ">(")):
        return
    for path in _spellings(change.path):
        yield change._replace(path=_within(folder, path), source=change.source and _within(folder, change.source))


def _spellings(path: str) -> list[str]:
    paths = [path]
    while len(paths) < _MOST_SPELLINGS and _BRACES.search(paths[0]):
        paths = [each for path in paths for each in _with_first_braces_spelled(path)]
    return paths[:_MOST_SPELLINGS]


def _with_first_braces_spelled(path: str) -> list[str]:
    if (braces := _BRACES.search(path)) is None:
        return [path]
    return [path[: braces.start()] + each + path[braces.end() :] for each in braces[1].split(",")[:_MOST_SPELLINGS]]


def _within(folder: str, path: str) -> str:
    path = re.sub(r"^\$(?:HOME\b|\{HOME\})", "~", re.sub(r"^\$(?:PWD\b|\{PWD\}|\(pwd\))", ".", path))
    return posixpath.normpath(path if path.startswith("~") else posixpath.join(folder, path))
