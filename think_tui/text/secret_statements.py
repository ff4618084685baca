"""Passwords that a sentence states, in the languages that people most often prompt in."""

import re
from collections.abc import Iterator
from functools import cache

from think_tui.text.secret_values import is_placeholder, is_random

# What a text must hold, in lower case, to be searched.
# "pass" alone would send every test run through the slow pattern.
_PASS_CUES = ("passw", "passp", "pass p", "passc", " de passe", "-passe")
_ASCII_CUES = ("kennwort", "senha", "contrase", "clave", "wachtwoord", "parola", "sandi", "haslo")
_OTHER_CUES: tuple[str, ...] = ("парол", "hasło", "lösenord", "şifre", "mật khẩu", "密码", "密碼", "口令")
_OTHER_CUES += ("パスワード", "パスフレーズ", "비밀번호", "암호", "पासवर्ड", "المرور", "السر")
_NAME = r"""(?: (?<![\w.$-])
    (?: pass[ ]?phrase | passcode | (?:mot|phrase)[ ]de[ ]passe | contrase[ñn]a | senha | palavra-passe | clave
      | parola | has[łl]o | şifre(?:si|m)? | mật[ ]khẩu | (?:kata[ ])?sandi | парол[ьяе]м? | парольная[ ]фраза
      | पासवर्ड | كلمة[ ](?:المرور|السر) | password )
    | (?<![.$]) (?: passwort | kennwort | wachtwoord | lösenord(?:et)? )
    | 密[码碼] | 口令 | パスワード | パスフレーズ | 비밀번호 | 암호 )"""
# As in "the password for the staging database is".
_OF_WHAT = r"""(?: [ ] (?: for | of | to | on | für | zu[mr]? | vo[nm] | de[rsl]? | du | pour | para | d[oai]
    | per | voor | van | för | till | dla | для | от | к | untuk | của ) (?: [ ][^\s,;:!?]{1,30} ){1,4}? )"""
_IS = r"""(?: [ ] (?: is | was | ist | lautet | war | est | c['’]est | était | es | era | é | è | är | to
    | jest | là | adalah | это | был | теперь | такой | هي )
    (?: [ ](?:now|still|jetzt|maintenant|ahora|agora) )? [ ]?:? [ ]
    | [ ]? (?:是|为|為|は|[는은]) [ ]? [:：、]? [ ]? )"""
_SIGN = r"(?: [ ]?[:：][ ]? | [ ][=—–-][ ] )"
# A script that needs no spaces ends a bare value.
_VALUE = r"""(?: ["'“„«‘「][ ]? (?P<quoted> [^\n"'“”»’」\\]{4,100} ) ["'“”»’」]
    | (?:`|\*\*)? (?P<bare> [^\s"'`\\«»“”\u3000-\u9fff\uac00-\ud7af\uff00-\uffef]{6,300}+ ) )"""
_NO_PASSWORD = r"(?i)(?:sha|md|base|argon|pbkdf|utf|aes|rsa|ed|latin|bcrypt|oauth|v)-?\d[\w.-]{0,7}|\d+\W?[a-z]{3,}"
# A passphrase may be plain words, up to the end of its sentence. A sentence about one has small words or verbs.
_PLAIN_WORDS = r"(?i:pass ?phrase)(?: is:?| was|:) ((?:[a-z]{3,20} ){3,9}[a-z]{3,20})(?=[.,]?(?:\n|$)|\. )"
_GRAMMAR = r"^\w+(?:ed|ly|ing)\b|\b(?:the|and|for|not|you|with|from|that|this|too|but|was|are|when|only|never|still)\b"
_CODE = r"[(\[{<|]|[.=/][A-Za-z]"


@cache
def _pattern() -> re.Pattern[str]:
    # Russian leaves out "is", and some scripts have no spaces.
    bare = rf"[ ] | (?<=[ьяе]) {_OF_WHAT} [ ](?=[!-~]) | (?<=[\u3000-\ud7af])"
    link = rf"(?: {_OF_WHAT}? (?: (?P<verb>{_IS}) | {_SIGN} ) | {bare} )"
    return re.compile(rf"(?P<name>{_NAME}) (?= {link} {_VALUE} )", re.VERBOSE | re.IGNORECASE)


def stated_passwords(text: str, lower: str) -> Iterator[tuple[int, int]]:
    """Yield the span of each password. `lower` is the text in lower case, with any stand-in for what is not ASCII."""
    cues = _PASS_CUES + _ASCII_CUES if "pass" in lower else _ASCII_CUES
    if not any(map(lower.__contains__, cues)):
        folded = "" if text.isascii() else text.lower()
        if not any(cue in folded for cue in _OTHER_CUES):
            return
    if "phrase" in lower:
        yield from (each.span(1) for each in re.finditer(_PLAIN_WORDS, text) if not re.search(_GRAMMAR, each[1]))
    for found in _pattern().finditer(text):
        has_verb = found["verb"] is not None
        # Code and settings use the English names with a sign, and have rules of their own.
        if found["name"].lower() in ("password", "passphrase") and text.startswith((":", " ="), found.end()):
            continue
        value = found["quoted"].rstrip() if found["quoted"] else found["bare"].rstrip(".,;:)*")
        if _is_password(value, has_verb, is_quoted=found["quoted"] is not None):
            start = found.start("quoted" if found["quoted"] else "bare")
            yield start, start + len(value)


def _is_password(value: str, has_verb: bool, is_quoted: bool) -> bool:
    """Whether the value is unlike any word or name, since a sentence may only speak of a password."""
    if is_placeholder(value) or re.fullmatch(_NO_PASSWORD, value) or (not is_quoted and re.search(_CODE, value)):
        return False
    if has_verb and is_quoted:
        return not re.search(r"(?i)pass|requir|invalid|wrong|incorrect|missing|\btoo\b|^[,.:;\s]", value)
    if has_verb and re.fullmatch(r"\d{6,}|[a-z]{3,}(?:-[a-z]{3,}){3,}", value):
        return True
    is_mixed = len(value) >= 6 and " " not in value and re.search(r"[^\W\d_]", value) and re.search(r"\d", value)
    return is_random(value) or bool(is_mixed and (has_verb or not value.islower()))
