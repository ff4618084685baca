"""The forms, other than a plain assignment, in which a secret is written."""

import re
from collections.abc import Callable
from typing import NamedTuple

from think_tui.text.secret_values import is_named_secret, is_placeholder, is_random

_QUOTE = r"\\?[\"'`]"
_WORD = r"(?P<value>[^\s\"'`\\]{3,300}+)"
# An argument of a command, which may hold spaces between quotes.
_ARGUMENT = r"""(?P<quote>\\?["'])?(?P<value>(?(quote)(?:(?!(?P=quote))[^\n]){3,300}+|[^\s"'`\\;|&]{3,300}+))"""
# On to a later argument of the same command.
_LATER = r"""(?>\\\n|"[^"\n]{0,200}+"|'[^'\n]{0,200}+'|[^\n|;&]){0,200}?(?<= )"""
# What reads a secret from its standard input.
_READS_SECRET = (
    r"(?:--(?:password-stdin|with-token|passphrase-fd 0)"
    r"|sudo (?:-[ugp] \S++ |-\w+ ){0,3}(?:-[a-z]{0,3}(?-i:S)|--stdin)\b"
    r"|passwd --stdin|secrets? (?:set|put|create) |vault login -(?!\w)|htpasswd -\w{0,4}i)"
)
_READING_CUES = ("-stdin", "--with-token", "passphrase-fd", "sudo -", "secret", "vault login", "htpasswd")
_LONG = r"(?P<value>[\w.~+/%-]{20,2000}+=*+)"
_SETTING = r"""(?x) (?<![\w.-]) (?!PASS[:\ ]) (?P<name>[A-Z][A-Z0-9_]{1,60}+) (?: = | :[ ] | [ ]=[ ] | [ ] )
    (?= \\?["']? (?P<value>[^\s"'`\\]{7,300}[^\s"'`\\.,;)]) )"""
_NO_CREDENTIAL = (
    r"(?:^|_)(?:PUB\w*|CACHE|GPG|IDEMPOTENCY|PAGE|ID|FILE|PATH|DIR|UR[LI]|NAME|HASH|SHA\d*|ARN|VERSION)(?:_|$)"
)


class Form(NamedTuple):
    """One way to write a secret. `pattern` is tried on a text with a cue, in lower case unless it `keeps_case`.

    `is_secret` is given the groups `name`, if there is one, and `value`, as they were written.
    """

    cues: tuple[str, ...]
    pattern: str
    is_secret: Callable[[str, str], bool]
    keeps_case: bool = False


def _given(name: str, value: str) -> bool:
    return not is_placeholder(value)


def _not_a_port(name: str, value: str) -> bool:
    """Rule out ports, for a program whose name may be that of a container, as in `--name mongo -p 27017:27017`."""
    return not (is_placeholder(value) or re.fullmatch(r"[\d.:]*\d:\d+(?:/\w+)?|27017", value))


def _not_a_word(name: str, value: str) -> bool:
    """Rule out plain words and flags, where a sentence could go on as well as a command."""
    return not (is_placeholder(value) or re.fullmatch(r"[A-Z]?[a-z]+[.,:)]?|-.*", value))


def _random(name: str, value: str) -> bool:
    return is_random(value)


def _random_in_prose(name: str, value: str) -> bool:
    """Whether a value in a sentence is a secret: only if it cannot be a word, a name or code."""
    is_plain = not re.search(r"[(\[{<|]|[.=][A-Za-z]", value)
    return is_plain and is_random(value) and ("pass" in name.lower() or len(value) >= 20)


def _in_environment(name: str, value: str) -> bool:
    """Whether a variable such as STRIPE_KEY or DB_PASSWORD_PROD is set to a secret."""
    if re.search(_NO_CREDENTIAL, name) or re.search(r"^[\w.]++[(\[]|^\w++\.[a-z]", value):
        return False
    parts = set(name.split("_"))
    if parts & {"PASSWORD", "PASSWD", "PASS", "PW", "SECRET"}:
        return is_random(value)
    return bool(parts & {"KEY", "TOKEN", "PAT"}) and len(value) >= 20 and is_random(value)


FORMS = (
    Form(("bearer ",), r"bearer ++(?P<value>[\w.~+/-]{12,}+=*+)", _random),
    Form(
        ("authorization",),
        r"authorization[\\\"'\]]{0,4}+ ?[:=,] ?[\\\"']{0,4}+(?:(?:basic|token|bearer) )?(?P<value>[\w.~+/-]{8,}+=*+)",
        _random,
    ),
    Form(("cookie",), rf"cookie[\\\"']{{0,2}}: [^\n]{{0,300}}?(?:sess|sid|auth)[\w.-]{{0,20}}+={_LONG}", _random),
    Form(("@",), r"://[^\s:/@\"'<>]{0,200}+:(?P<value>[^\s/\"'<>\\]{1,300})@[\w\[$]", _given),
    Form(
        ("://",),
        r"(?:sql|gres|redis|amqp|mongodb)[\w+]{0,12}://\w++:(?!\d++/)(?P<value>[^\s\"'<>\\]{1,100})@\w",
        _given,
    ),
    Form(("@",), r"https?://(?P<value>\w{20,200}+):?@\w", _random),
    Form(("@tcp(",), r"(?<=\w):(?P<value>[^\s\"'<>\\:]{1,100})@tcp\(", _given),
    Form(("key=", "signature="), rf"[?&](?:key|(?:x-\w{{3,4}}-)?signature)={_LONG}", _random),
    Form(("/api/webhooks/",), rf"/api/webhooks/\d++/{_LONG}", _random),
    Form((":aa",), r"(?<=\d{8}):(?P<value>aa[\w-]{33})(?![\w-])", _random),
    Form(("key-data",), r"client-key-data: (?P<value>[a-z0-9+/]{20,}+=*+)", _given),
    Form(("curl ",), rf"curl [^\n]{{0,300}}?(?<= )(?:-u|--user)[ =]?[\"']?[^\s:]{{0,100}}+:{_WORD}", _given),
    Form(("sshpass",), rf"sshpass -p ?[\"']?{_WORD}", _given),
    Form((" -p",), rf"(?:docker|podman|nerdctl|registry|skopeo|az|oc|cf) login {_LATER}-p[ =]{_ARGUMENT}", _given),
    Form(
        (" -p",),
        rf"\b(?:mongo(?:sh|dump|restore|export|import)?|cqlsh)(?:\.exe)? {_LATER}-p[ =]?(?!-){_ARGUMENT}",
        _not_a_port,
    ),
    Form(
        (" -P",),
        rf"\b(?:sqlcmd|bcp|osql|(?:un)?zip|mosquitto_[ps]ub)(?:\.exe)? {_LATER}-P ?{_ARGUMENT}",
        _given,
        keeps_case=True,
    ),
    Form((" -w ",), rf"(?:\bldap[a-z]{{3,6}}|add-\w{{7,8}}-password) {_LATER}-w {_ARGUMENT}", _given, keeps_case=True),
    Form(("secret",), rf"\b(?:gh|keyvault) secret set {_LATER}(?:-b[ =]?|--(?:body|value)[ =]){_ARGUMENT}", _given),
    Form(("secret",), rf"(?:--secret-string[ =]|create secret {_LATER}--from-literal[ =][\w.-]++=){_ARGUMENT}", _given),
    Form(
        ("vault login",),
        rf"vault login (?:-\S++ (?:http\S++ )?+){{0,5}}(?:token=|(?![\w-]++=)){_ARGUMENT}",
        _not_a_word,
    ),
    Form(
        ("htpasswd",),
        # The password follows the user, who follows the file unless `-n` is given.
        r"htpasswd (?:[\w./-]++:[\w.-]++ )?(?=(?:-\w++ (?:\d++ )?){0,5}?-\w{0,5}b)"
        r"(?P<prints>(?=(?:-\w++ (?:\d++ )?){0,5}?-\w{0,5}n))?+"
        rf"(?:-\w++ (?:\d++ )?){{1,6}}+(?(prints)|\S++ )\S++ {_ARGUMENT}",
        _given,
    ),
    Form(
        _READING_CUES,
        rf"""(?i)\b(?:echo|printf) (?:-[ne]{{1,2}} )?(?:\\?["']?%s(?:\\+n)?\\?["']? )?+{_ARGUMENT}"""
        rf"""(?:\\?["'])?\s{{0,9}}(?:\\\n\s*+)?\|(?:\\\n|[^\n|;&]){{0,200}}?{_READS_SECRET}""",
        _given,
        keeps_case=True,
    ),
    Form(
        _READING_CUES,
        rf"(?i){_READS_SECRET}[^\n|;&]{{0,200}}?<<(?:< ?|[^\n<]{{1,100}}+\n(?!\w++=)){_ARGUMENT}",
        _given,
        keeps_case=True,
    ),
    Form(
        ("chpasswd",),
        rf"(?:[ \"']|\\n)[\w.${{}}-]{{1,60}}+:{_WORD}(?=[^\n|;&]{{0,200}}+\|[^\n|;&]{{0,60}}?chpasswd)",
        _given,
    ),
    Form(("chpasswd",), rf"chpasswd [^\n|;&<]{{0,40}}+<<< ?[\"']?[\w.${{}}-]{{1,60}}+:{_WORD}", _given),
    # Each line of its here-document.
    Form(
        ("chpasswd",), rf"\n[\w.${{}}-]{{1,60}}+:{_WORD}(?=(?:\n[^\s:]{{1,60}}+:\S++){{0,50}}\n\w++(?![^\n]))", _given
    ),
    Form(
        (" -p",),
        rf"(?:mysql|mariadb)(?:-?dump|-?admin)? [^\n|;&]{{0,200}}?(?<= )-p[\"']?{_WORD}",
        _given,
        keeps_case=True,
    ),
    Form(("redis-cli",), rf"redis-cli [^\n|;&]{{0,200}}?(?<= )-a [\"']?{_WORD}", _given),
    Form(("machine ",), r"machine \S{1,200}+\s++login \S{1,200}+\s++password (?P<value>\S{3,300}+)", _given),
    Form(("pass ", " pass:"), rf"(?: -(?:store|key)pass | -pass(?:in|out)? pass:)[\"']?{_WORD}", _given),
    Form(
        ("identified by", "password '"),
        r"(?:(?:user|grant) [^\n]{1,200}? identified by|(?:with|login) password) '(?P<value>[^'\n]{3,300}+)'",
        _given,
    ),
    Form(("auth=(",), rf"auth=\([^,()\n]{{1,100}}+, ?{_QUOTE}{_WORD}", _given),
    Form(("</",), r"<(?P<name>[\w.-]{3,60}+)>(?P<value>[^<\n]{4,300}+)</", is_named_secret),
    Form(
        ("value",),
        rf"(?:name|key)(?:{_QUOTE})?[:=] ?(?:{_QUOTE})?(?P<name>[\w.-]{{3,60}}+)[\\\"',\s+-]{{1,60}}+"
        rf"value(?:{_QUOTE})?[:=] ?(?:{_QUOTE})?{_WORD}",
        is_named_secret,
    ),
    Form(
        ("env(", "define("),
        rf"(?:setenv|define)\({_QUOTE}(?P<name>\w{{3,60}}+){_QUOTE}, ?{_QUOTE}{_WORD}",
        is_named_secret,
    ),
    Form(("KEY", "TOKEN", "SECRET", "PASS", "_PW", "_PAT"), _SETTING, _in_environment, keeps_case=True),
    Form(
        ("pass", "key", "token", "secret"),
        r"(?P<name>password|requirepass|(?:api|access|secret)[ _]key|token|secret)(?: is:?| was|:\*\*|\*\*:|:| =)? "
        r"[`\"']?(?P<value>[^\s\"'`\\]{0,300}[^\s\"'`\\.,;:)])",
        _random_in_prose,
    ),
)
