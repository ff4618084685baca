"""Masking well-known kinds of secret in text, in time linear in its length."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import takewhile
from typing import Any

from think_tui.text.secret_forms import FORMS, Form
from think_tui.text.secret_statements import stated_passwords
from think_tui.text.secret_values import (
    STAND_IN,
    is_cut_secret,
    is_named_secret,
    kind_of_name,
)

CUT = "…"
_SecretSpan = tuple[int, int]
_SHORTEST = 8
_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
_TOKEN_RUN = b"a" * 20
_TOKEN_SHAPE = bytes(ord("a" if chr(byte).isalnum() or chr(byte) in "_-.+/=" else " ") for byte in range(256))

# A token starts a word, or follows an escape such as \n or %20. The first test only rules out most places quickly.
# One whose prefix is unmistakable may also be joined to a word, as in the name of a branch or a file.
_TOKEN = r"""(?x) (?<![a-mo-qsu-zG-Z])
  (?: (?<![\w-]) | (?<=\\[nrt]) | (?<=%[0-9A-F]{2}) | (?<=^-) | (?<=\n-)
    | (?<=[-_])(?=gh[pousr]_|github_pat_|glpat-|sk-(?:ant|proj)-|[sr]k_live_|xox[bp]-|AKIA) ) (?:
    sk-[\w-]{20,}+ | [sr]k_(?:live|test|prod)_\w{16,}+ | whsec_[\w+/=]{24,}+
  | gh[pousr]_\w{30,}+ | github_pat_\w{40,}+ | gl(?:pat|dt|rt|ptt|cbt|oas|soat|agent)-[\w-]{20,}+(?:\.\w++)*+
  | (?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b
  | AIza[\w-]{35,}+ | ya29\.[\w.-]{30,}+ | GOCSPX-[\w-]{24,}+ | 1//0[\w-]{40,}+
  | (?:xox[abeprs]|xapp)-\d[\w-]{16,}+ | (?<=hooks\.slack\.com/services/)T\w++/B\w++/\w{20,}+
  | npm_[A-Za-z0-9]{36,}+ | pypi-Ag[\w-]{40,}+ | hf_[A-Za-z0-9]{30,}+ | tvly-[\w-]{20,}+
  | (?:gsk_|xai-|pplx-|r8_|rubygems_|shp(?:at|ss|ca)_|do[opr]_v1_|lin_api_|ntn_|sbp_|dapi)[A-Za-z0-9]{32,}+
  | (?:dckr_pat_|hv[sb]\.|sb_secret_|glsa_|sntry[su]_|lsv2_(?:pt|sk)_|AGE-SECRET-KEY-1)[\w-]{24,}+
  | SG\.[\w-]{20,}+\.[\w-]{40,}+ | eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]*+
)"""
_KEY_HEADER = r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
# Between the lines of a key: line ends, real or escaped, a diff's signs, line numbers, quotes and comment marks.
_KEY_LINE = r"""(?x)
    (?: \\++[nrt"] | [\s"'`,\#>*\\|?] | \+(?![A-Za-z0-9+/]) | -(?!----[BE]) | (?<=\n)\+ | (?<=\\n)\+ | //[ ]
      | \d{1,6}[\t?:|] | (?:Proc-Type|DEK-Info|Version|Comment):(?:(?!-----)[^\n\\]){0,100}+ )*+
    ([A-Za-z0-9+/=]++)"""
_VALUE = r"""(?x: (?P<quote>\\{0,3}["'`]) (?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\n\\])){1,4096}+) (?P=quote)
    | (?P<bare>[^\s"'`\\,;]{1,4096}+) )"""
_SIGN = r"""(?x: (?:\\{0,3}["']|(?:`|\*\*)(?=[ ]?[:=]))?\]? (?P<sign>
    (?::[ ]?&?(?:str|string))?[ \t]{0,40}+(?::=|=>|=(?!=)|:(?!:))[ \t]{0,40}+ | ,[ ]?(?=\\?["']) | [ ] ) )"""
_COLOUR = r"\x1b\[[0-9;]*+[mK]"
_NAME_ENDINGS = (
    ("pass", "pass(?:word|wd|phrase)?"),
    ("pwd", "pwd"),
    ("secret", "secret"),
    ("token", "token"),
    ("key", "key(?:_base)?"),
    ("auth", "auth"),
    ("credential", "credentials?"),
    ("sig=", "sig"),
    ("salt", "salt"),
    ("pepper", "pepper"),
)
# Most cues hold one of these, and are looked for only in a text that does.
_STEMS = ("pass", "key", "secret", "token", "auth", "sig", "_p", " -", "@", "(", "/", ":")
_CLOSINGS = (('"', '"'), ("'", "'"), ('\\"', '\\"'), ("://", "@a"))


def mask(text: str) -> tuple[str, int]:
    """The text with a stand-in for each secret, and how many there were. It keeps its number of lines."""
    count = 0
    # A stand-in can bring the edge of another secret to light.
    while len(text) >= _SHORTEST and (secrets := _under_colours(text) if "\x1b" in text else _found(text)):
        pieces, at = [], 0
        for start, end, is_first in sorted(secrets):
            if start >= at:
                pieces += [text[at:start], STAND_IN]
                count += is_first
            at = max(at, end)
        text = "".join(pieces) + text[at:]
    return text, count


def masked(value: Any) -> Any:
    """A copy of parsed JSON, of any depth, with its secrets masked. A key such as `password` marks its value."""
    root = [value]
    pending: list[Any] = [root]
    while pending:
        holder = pending.pop()
        for key, item in holder.items() if isinstance(holder, dict) else enumerate(holder):
            if isinstance(item, str):
                name = key if isinstance(holder, dict) else _flag_before(holder, key)
                is_secret = isinstance(name, str) and is_named_secret(name[-60:], item)
                holder[key] = STAND_IN if is_secret else mask(item)[0]
            elif isinstance(item, dict):
                holder[key] = copy = {_masked_key(name): each for name, each in item.items()}
                pending.append(copy)
            elif isinstance(item, list | tuple):
                holder[key] = items = list(item)
                pending.append(items)
    return root[0]


def first_text(value: Any) -> str:
    """The first string in parsed JSON. One that its key marks as secret is masked, as nothing would tell so later."""
    pending: list[tuple[str, Any]] = [("", value)]
    while pending:
        name, item = pending.pop()
        if isinstance(item, str):
            return STAND_IN if is_named_secret(name[-60:], item) else item
        if isinstance(item, dict):
            pending += reversed(item.items())
        elif isinstance(item, list):
            pending += (("", each) for each in reversed(item))
    return ""


def _flag_before(items: list[Any], at: int) -> str | None:
    before = items[at - 1] if at else None
    return before if isinstance(before, str) and before.startswith("--") else None


def _masked_key(key: Any) -> Any:
    return mask(key)[0] if isinstance(key, str) and len(key) >= len(_TOKEN_RUN) else key


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


@cache
def _cues_by_stem() -> list[tuple[str, list[str]]]:
    """Return the lower-case cues, grouped by the stem that they contain. A cue with no stem is its own group."""
    groups: dict[str, list[str]] = {}
    for cue in {cue.lower() for form in FORMS for cue in form.cues} | {cue for cue, _ in _NAME_ENDINGS}:
        groups.setdefault(next((stem for stem in _STEMS if stem in cue), cue), []).append(cue)
    return list(groups.items())


@cache
def _forms_of(cue: str) -> list[Form]:
    return [form for form in FORMS if cue in map(str.lower, form.cues)]


def _found(text: str) -> list[tuple[int, int, bool]]:
    return _secrets(text) or list(_cut_short(text))


def _under_colours(text: str) -> list[tuple[int, int, bool]]:
    """Find the secrets in a text with colour codes, which could hide a secret's edge and are dropped when shown."""
    if not (found := _found(_compiled(_COLOUR).sub("", text))):
        return []
    edges = [0, *(at for code in _compiled(_COLOUR).finditer(text) for at in code.span()), len(text)]
    places = [at for start, end in zip(edges[::2], edges[1::2], strict=True) for at in range(start, end)]
    return [(places[start], places[end - 1] + 1, is_first) for start, end, is_first in found]


def _secrets(text: str) -> list[tuple[int, int, bool]]:
    """Return each secret's span, and whether the span starts a secret: a private key has one for each line."""
    # One byte for each character, so that offsets hold in the original.
    raw = text.encode("ascii", "replace")
    plain, lower = raw.decode(), raw.lower().decode()
    spans = _tokens(plain, raw.translate(_TOKEN_SHAPE))
    spans += stated_passwords(text, lower)
    cues = {cue for stem, group in _cues_by_stem() if stem in lower for cue in group if cue == stem or cue in lower}
    for cue, ending in _NAME_ENDINGS if cues else ():
        if cue in cues:
            spans += _assigned(text, lower, ending)
    for form in {form for cue in cues for form in _forms_of(cue)}:
        if form.keeps_case and not any(cue in plain for cue in form.cues):
            continue
        for found in _compiled(form.pattern).finditer(plain if form.keeps_case else lower):
            name = text[slice(*found.span("name"))] if "name" in found.re.groupindex else ""
            if form.is_secret(name, text[slice(*found.span("value"))]):
                spans.append(found.span("value"))
    secrets = [(start, end, True) for start, end in spans]
    if "PRIVATE KEY" in plain:
        secrets += _key_lines(plain, text)
    return secrets


def _cut_short(text: str) -> Iterator[tuple[int, int, bool]]:
    """Yield the secrets that an ellipsis cuts off, found by padding each with its own letters and closing it."""
    end = -1
    for piece in text.split(CUT)[:-1]:
        end += len(piece) + 1
        head = piece[-400:]
        word = head[len(head.rstrip(_NAME_CHARACTERS)) :]
        letters = "".join(filter(str.isalnum, head[-8:].rpartition(" ")[2]))
        if not letters or len(head) < _SHORTEST:
            continue
        more = letters * (48 // len(letters) + 1)
        endings = [more, *(more + closing for opening, closing in _CLOSINGS if opening in head)]
        # An AWS key id has an exact length.
        endings += [more[: max(0, 20 - len(word))]] if word.isupper() else []
        for ending in endings:
            starts = (start for start, stop, _ in _secrets(head + ending) if start < len(head) < stop)
            if (start := min(starts, default=None)) is not None and is_cut_secret(head[start:]):
                yield end - len(head) + start, end, True
                break


def _tokens(text: str, shape: bytes) -> list[_SecretSpan]:
    spans, end = [], 0
    while (start := shape.find(_TOKEN_RUN, end)) >= 0:
        if (end := shape.find(b" ", start)) < 0:
            end = len(shape)
        spans += [each.span() for each in _compiled(_TOKEN).finditer(text, start, end) if _is_token(each[0])]
    return spans


def _is_token(text: str) -> bool:
    if text.startswith(("sk-", "tvly-")) and not _compiled(r"[A-Za-z0-9]{16}|[A-Z].{0,40}\d").search(text):
        return False
    return not _compiled(r"(?i)x{8}|example|your[_-]").search(text)


def _key_lines(text: str, written: str) -> Iterator[tuple[int, int, bool]]:
    at = 0
    while header := _compiled(_KEY_HEADER).search(text, at):
        at, lines = header.end(), []
        while line := _compiled(_KEY_LINE).match(text, at):
            lines.append(line.span(1))
            at = line.end()
        # With no footer the key was cut off, and the words that follow it are no part of it.
        if "-----END" not in text[at : at + 40]:
            lines = list(takewhile(lambda span: span[1] - span[0] >= 16 or written.startswith(CUT, span[1]), lines))
        if any(end - start >= 16 for start, end in lines):
            yield from ((start, end, start == lines[0][0]) for start, end in lines)


def _assigned(text: str, lower: str, ending: str) -> Iterator[_SecretSpan]:
    """Yield the spans of secrets given to a name with that `ending`, in code, config, flags or URLs."""
    at = 0
    while named := _compiled(f"{ending}(?P<end>){_SIGN}").search(lower, at):
        at, sign = named.end(), named["sign"]
        before = text[max(0, named.start() - 60) : named.start()]
        lead = before.rstrip(_NAME_CHARACTERS)
        name = before[len(lead) :] + text[named.start() : named.end("end")]
        if lead.endswith("\\") and name[0] in "nrt":
            lead, name = "\n", name[1:]
        is_flag = name.startswith("--")
        if (sign.strip() in ("", ",") and not is_flag) or not kind_of_name(name):
            continue
        if not (given := _compiled(_VALUE).match(text, at)):
            continue
        if given["quoted"]:
            if is_named_secret(name, given["quoted"]):
                at = given.end()
                yield given.span("quoted")
            continue
        value = given["bare"]
        if lead.endswith(("?", "&")):
            value = value.partition("&")[0]
        value = value.removesuffix("):").rstrip(")]}>.") if STAND_IN not in value else value
        # A keyword argument is followed by a comma or a bracket, and a setting is not.
        stands_alone = not text[at + len(value) : at + len(value) + 1].strip()
        is_setting = sign == "=" and (
            name.isupper() or lead.endswith((";", "?", "&")) or (stands_alone and value.isalpha())
        )
        is_whole_line = (
            sign.strip() == ":"
            and lead.rstrip(" \t+-")[-1:] in ("", "\n")
            and text[given.end() : given.end() + 1] in ("", "\n", "\r", "\\")
        )
        is_word = value.replace("-", "").isalpha() and value.islower()
        is_literal = is_setting or is_flag or (is_whole_line and (name.isupper() or is_word))
        if is_named_secret(name, value, "word" if is_literal else "code"):
            yield at, at + len(value)
            at += len(value)
        elif len(value) > 200:
            at += len(value)
