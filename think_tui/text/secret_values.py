"""Whether the value given to a name is a secret, or only code, a type or a placeholder."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import Literal

STAND_IN = "[secret]"

_PASSWORD_NAME = r"(?:password|passwd|passphrase|(?:db|pg|sql|smtp|mail|admin|user|root|redis|ssh|ftp|auth)pass|pwd)$"
_KEY_NAME = r"""(?x) (?: secret | token | credentials? | salt | pepper | ^auth | ^sig
  | (?:api|secret|access|private|account|signing|encryption|master|auth|license|client|app|service|subscription|role)
    key(?:base)? )$"""
_NOT_A_CREDENTIAL = r"(?:page|next|continuation|cancel|cancellation|sync|cursor|progress|idempotency|[be]os|pad)token$"
_PLACEHOLDER = r"""(?xi) ^(?: [<\[({/~] | \.{1,2}/ | --?[a-z] | %[\w(] | \$[a-z_({]\w*+(?![!@\#$%^&*])
    | \$\d$ | \w++:// )
  | \[secret\] | \$[({] | \{\{ | \#\{ | \.\.\. | \u2026 | \*\*\* | xxx | \u2022
  | your | example | change[_-]?me | placeholder | redacted | dummy | fake | mock | replace[_-]?me
  | ^(?: (?:my|the|new|old|db|user|some|wrong|test|valid|invalid)?[_-]?(?:pass(?:word|wd|phrase)?|pwd?|secret|token|key)
    | test | none | null | nil | true | false | undefined | str | string | text | bytes | bool | boolean | number
    | object | unknown | required | optional | hidden | empty | value | input | include | varchar | prompt
    | flag | option | argument | parameter | with | when | from | that | instead )$"""
_VARIABLE = r"[A-Z]++(?:_[A-Z0-9]++)++"
_PATH = r"(?:[A-Za-z]:|~)?[\w. -]*+(?:[/\\]++[\w. @-]*+)++"
_CODE = r"[&*!@:]*+[A-Za-z_]\w*+(?:[!?]?(?:[(\[<{]|(?:\.|::|->)[A-Za-z_]).*)"
_WORDS = r"[&*!@:]*+(?:[A-Z]?[a-z]{2,}+|[A-Z]{2,5}(?![a-z])|[_.:/-])++(?:\d\d?|256)?[?!|]?"


@lru_cache(maxsize=1024)
def kind_of_name(name: str) -> Literal["password", "key"] | None:
    squeezed = re.sub(r"[\W_]", "", name.lower())
    if name in ("PWD", "OLDPWD"):
        return None
    if re.search(_PASSWORD_NAME, squeezed) or re.fullmatch(r"[A-Z_]+_(?:SALT|PEPPER)", name):
        return "password"
    if re.search(_KEY_NAME, squeezed) and not re.search(_NOT_A_CREDENTIAL, squeezed):
        return "key"
    return None


def is_placeholder(value: str) -> bool:
    return bool(re.search(_PLACEHOLDER, value) or re.fullmatch(_VARIABLE, value))


def is_cut_secret(start: str) -> bool:
    """Whether the start of a value gives anything away. A port does not, and nor does a token's prefix."""
    is_prefix = len(start) < 14 and start.endswith(("-", "_"))
    return len(start) >= 3 and not (start.isdigit() or is_prefix or is_placeholder(start))


def is_random(value: str) -> bool:
    """Whether the value looks made by a machine, and not of words."""
    if len(value) < 8 or not re.fullmatch(r"[!-~]+", value) or re.fullmatch(_VARIABLE, value):
        return False
    flips = sum(one.islower() and other.isupper() for one, other in pairwise(value[:200]))
    is_jumbled = flips * 5 >= len(value[:200])
    # A long random value may hold any short word, or start with a slash.
    if re.fullmatch(r"[A-Za-z0-9+/]{32,}=*", value) and flips >= 2 and len(re.findall(r"\d[A-Za-z]|\+", value)) >= 2:
        return "EXAMPLE" not in value
    if is_placeholder(value) or re.match(r"(?i)(?:sk[_-])?test[_-]", value):
        return False
    if re.fullmatch(_WORDS, value):
        return is_jumbled
    return is_jumbled or value.endswith("=") or bool(re.search(r"\d", value) and re.search(r"[A-Za-z]", value))


def is_named_secret(name: str, value: str, form: Literal["quoted", "word", "code"] = "quoted") -> bool:
    """Whether `value`, given to `name`, is a secret. `form` is quoted, a setting's bare word, or bare in code."""
    kind = kind_of_name(name)
    if kind is None or not 4 <= len(value) <= 4096 or "\n" in value:
        return False
    # It is also short for the working directory.
    if re.fullmatch(r"(?i)[-_]*pwd", name) and re.fullmatch(_PATH, value):
        return False
    if form != "quoted" and re.fullmatch(_CODE, value) and (kind == "password" or not re.search(r"\w{24}", value)):
        return False
    if kind == "key" and form != "code" and re.search(r"SECRET(?:_KEY)?$", name) and re.fullmatch(r"[\w-]{16,}", value):
        return is_random(value) or not (is_placeholder(value) or re.search(r"(?i)secret|test", value))
    if kind == "key":
        return is_random(value) and (form != "code" or (len(value) >= 12 and not re.search(r"\(|PrivateKey", value)))
    if is_placeholder(value) or not re.search(r"\w", value):
        return False
    if " " in value:
        return value == value.strip() and not re.search(r"(?i)pass|required|must|invalid|enter|[.:?]$", value)
    if form == "code":
        return not re.fullmatch(_WORDS, value) or bool(re.fullmatch(r"(?!.*[Pp]ass)[A-Za-z]+\d+!?", value))
    return form == "quoted" or value != name
