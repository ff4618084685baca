"""What can be told from an edit's diff."""

import hashlib
import re
from typing import NamedTuple

_DEBUG_PRINT = (
    r"(?:print|pprint|console\.\w+|(?:fmt|log)\.F?[Pp]rint\w*|[tb]\.Logf?|e?print(?:ln)?!|dbg!|f?printf|var_dump"
    r"|System\.(?:out|err)\.print\w*|(?:logger|logging|log|slog)\.[Dd]ebug\w*)\s*\(|puts |debugger\b|set [-+]x$"
)
_IMPORT = (
    r"""import\b|from \S+ import\b|use [\w:]+|using [\w.]+;|(?:\w+ )?"[\w./-]+"$|(?:const|let|var) .*= require\("""
)
_COMMENT = r"//|#(?![\[!])|/\*|\* |\*/|\*$|<!--"
_INCIDENTAL = rf"{_DEBUG_PRINT}|{_IMPORT}|{_COMMENT}|[(){{}}\[\];,]*$"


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
        if self.removed and self.added:
            return True
        sides = [(self.before, later.before), (self.after, later.after)]
        known = [ours == theirs for ours, theirs in sides if ours and theirs]
        return any(known) or not known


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
    """Whether the diff changes only imports, comments and debug prints."""
    return all(map(re.compile(_INCIDENTAL).match, set(lines.removed) ^ set(lines.added)))


def digest_of(path: str, lines: DiffLines) -> EditDigest:
    removed, added = ("".join("".join(texts).split()) for texts in (lines.removed, lines.added))
    return EditDigest(path, *map(signature, (removed, added, lines.before, lines.after)))


def signature(text: str) -> str:
    """Return a short hash that is the same in every process, and empty for an empty text."""
    return text and hashlib.blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()
