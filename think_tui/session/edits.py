"""What can be told from an edit's diff."""

import hashlib
import re
from typing import NamedTuple

_DEBUG_PRINT = (
    r"(?:print|pprint|console\.\w+|(?:fmt|log)\.F?[Pp]rint\w*|[tb]\.Logf?|e?print(?:ln)?!|dbg!|f?printf|var_dump"
    r"|System\.(?:out|err)\.print\w*|(?:logger|logging|log|slog)\.[Dd]ebug\w*)\s*\("
    r"|(?:(?:sys|process)\.std(?:out|err)\.write|Console\.Write\w*|breakpoint)\(|puts |debugger\b|set [-+]x$"
)
_IMPORT = (
    r"""import\b|from \S+ import\b|use [\w:]+|using [\w.]+;|(?:\w+ )?"[\w./-]+"$|(?:const|let|var) .*= require\("""
)
_COMMENT = r"//|#(?![\[!])|/\*|\* |\*/|\*$|<!--"
_GUARD = r"(?:if|for)\b.*[:{]$"
_QUOTED = r"""'[^']*'|"[^"]*"|`[^`]*`"""
_INCIDENTAL = rf"{_IMPORT}|{_COMMENT}|[(){{}}\[\];,]*$"


class DiffLines(NamedTuple):
    """The lines of a diff, stripped. `before` and `after` are the unchanged ones next to the change."""

    removed: list[str]
    added: list[str]
    before: str
    after: str


class EditDigest(NamedTuple):
    """Hashes of a change to one file, by which its inverse is recognised without keeping its text."""

    path: str
    removed: str
    added: str
    before: str
    after: str

    def is_undone_by(self, later: "EditDigest") -> bool:
        """Whether `later`, which has the inverse lines, is at the same place. Otherwise the lines were moved."""
        sides = [(self.before, later.before), (self.after, later.after)]
        known = [ours == theirs for ours, theirs in sides if ours and theirs]
        # Lines that replace others are seldom moved, so only two different neighbours tell against those.
        return any(known) or len(known) < (2 if self.removed and self.added else 1)


def lines_of(hunks: str) -> DiffLines:
    removed: list[str] = []
    added: list[str] = []
    before = after = ""
    for line in hunks.split("\n"):
        if not (text := line[1:].strip()):
            continue
        if line[0] in "+-":
            (added if line[0] == "+" else removed).append(text)
            after = ""
        elif line[0] == " " and (added or removed):
            after = after or text
        elif line[0] == " ":
            before = text
    return DiffLines(removed, added, before, after)


def is_incidental(lines: DiffLines) -> bool:
    """Whether the diff changes only imports, comments and debug prints, with any `if` that only guards those."""
    removed, added = set(lines.removed), set(lines.added)
    ours = (_less_prints(each, other) for each, other in ((lines.removed, added), (lines.added, removed)))
    return not any(ours)


def _less_prints(lines: list[str], unchanged: set[str]) -> list[str]:
    """The changed lines that are not incidental. A print's later lines are known by its open brackets."""
    left: list[str] = []
    depth = 0
    for line in lines:
        if depth > 0 or re.match(_DEBUG_PRINT, line):
            if depth <= 0 and left and re.match(_GUARD, left[-1]):
                left.pop()
            bare = re.sub(_QUOTED, "", line[:2000])
            depth = max(0, depth + bare.count("(") - bare.count(")"))
        elif line not in unchanged and not re.match(_INCIDENTAL, line):
            left.append(line)
    return left


def digest_of(path: str, lines: DiffLines) -> EditDigest:
    removed, added = ("".join("".join(texts).split()) for texts in (lines.removed, lines.added))
    return EditDigest(path, *map(signature, (removed, added, lines.before, lines.after)))


def signature(text: str) -> str:
    """Return a short hash that is the same in every process, and empty for an empty text."""
    return text and hashlib.blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()
