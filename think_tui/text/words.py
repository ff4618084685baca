"""Splitting text of any script into comparable words."""

import re
import unicodedata

# Scripts that leave out spaces, or glue particles to words, are compared by pairs of characters.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af\U00020000-\U0002ffff"
# Python's \w leaves out the vowel signs of Indic scripts.
_VOWEL_SIGNS = "\u0900-\u0963\u0970-\u0dff"
# Left for `re` to compile at first use, as ranges this wide would slow every start.
_WORD = rf"([{_UNSPACED}]+)|((?:[^\W_{_UNSPACED}]|[{_VOWEL_SIGNS}])+(?:\+\+|#)?)"
# Dashes, quotes, arrows, signs and emoji, which fold to no letter. English prose seldom has more than these.
_SIGNS = "§«°±·»×÷\u2000-\u206f\u2190-\u23ff\u2500-\u2775\ufe0f\U0001f300-\U0001faff"
_MAYBE_A_LETTER = f"[^\x00-\x7f{_SIGNS}]"
_ASCII_WORD = re.compile(r"[a-z0-9]+(?:\+\+|#)?")
# Curly quotes, dashes, arrows and box lines are in much English prose, and in no word.
# A capital is left only where folding has made one, as of a superscript.
_BEYOND_ASCII_AND_SIGNS = re.compile("[^\x00-\x40\x5b-\x7f\u2010-\u2027\u2190-\u21ff\u2500-\u257f]")
_ONLY_WORDS = bytes(code if chr(code).isalnum() else ord(" ") for code in range(256))
_ACCENT = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
_GRAMMAR_PAIR = re.compile("^[\u3041-\u309f]+$|[的了是在和也都就吗呢吧をはがのにでと]")
_ENGLISH_ENDING = re.compile(r"(?<=...)(?:ies|ied|ing|ed|es|(?<!s)s|ly|er|e|y)$")
_ARABIC_ARTICLE = re.compile("^[وبف]?ال(?=..)")
_STEM_LETTERS = 5
_MOST_STEMS = 20_000
LONGEST_WORD = 48


def fold(text: str) -> str:
    """Lower case, without accents."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text.casefold())))


COMMON = frozenset(
    fold(
        """a about after again all also am an and any are around as at be because been before being both but by can
        could did do does doing each even every for from get got had has have here how i if in into is it its just let
        like ll may maybe me might more most much must my need next no not now of on once one only or other our out over
        perhaps possibly probably re s should since so some still such t than that the their them then there these they
        this those through to too try up us use used using ve very was we were what when where whether which while who
        why will with would you your make makes making think check seems really actually okay ok
        au aux avec ce cette dans de des donc du elle en est et être il je la le les mais ne nous ou par pas peut pour
        que qui se si sont sur un une al como con del el es esta las lo los para pero por puede quizá quizás sea su tal
        una vez y com da das dos em os talvez um uma che della di forse gli per sono aber auf bei dass dem den der
        die ein eine einen für ist könnte mit nicht oder sind und vielleicht von wir wird zu в во возможно и из
        как может на не но от по при с что это быть если за для или قد ربما في من على أن إلى शायद है हैं की के का
        में से को और हो हूँ पर ich vou voy vais vai 수 있다
        可能 也许 或许 我们 一个 这个 因为 所以 如果 导致 应该"""
    ).split()
)


def words(text: str, singles: bool = False) -> list[str]:
    """The words of `text` in order. `singles` adds each character of an unspaced script beside its pairs."""
    if not (text.isascii() or re.search(_MAYBE_A_LETTER, text)):
        text = text.encode("ascii", "replace").decode()
    folded = fold(text)
    if folded.isascii() or not _BEYOND_ASCII_AND_SIGNS.search(folded):
        # Splitting is quicker than the pattern, but would cut "c++" and "c#" short.
        if "++" in folded or "#" in folded:
            return _ASCII_WORD.findall(folded)
        return folded.encode("ascii", "replace").translate(_ONLY_WORDS).decode().split()
    found: list[str] = []
    for run, word in re.findall(_WORD, folded):
        if word:
            found.append(word)
            continue
        found += [run[start : start + 2] for start in range(len(run) - 1)]
        if singles or len(run) == 1:
            found += run
    return found


def is_unspaced(word: str) -> bool:
    return not word.isascii() and re.match(f"[{_UNSPACED}]", word) is not None


def _stem(word: str) -> str:
    """A crude root that needs no knowledge of the language. Empty for a word that carries no idea."""
    if word in COMMON:
        return ""
    if not word.isascii():
        if is_unspaced(word):
            return "" if _GRAMMAR_PAIR.search(word) else word
        return _ARABIC_ARTICLE.sub("", word)[: max(4, min(_STEM_LETTERS, len(word) - 1))]
    if not word.isalpha():
        return word
    root = _ENGLISH_ENDING.sub("", _ENGLISH_ENDING.sub("", word) if word.endswith("s") else word)
    return (root[:-1] if len(root) > 3 and root[-1] == root[-2] else root)[:_STEM_LETTERS]


class _Stems(dict[str, str]):
    """A cache of stems. A plain dict, as it is asked for every word and an LRU's upkeep would show."""

    def __missing__(self, word: str) -> str:
        if len(self) >= _MOST_STEMS:
            self.clear()
        stem = _stem(word)
        if len(word) <= LONGEST_WORD:
            self[word] = stem
        return stem


_known_stem = _Stems().__getitem__


def terms(text: str) -> frozenset[str]:
    """The roots of the words that carry the text's meaning."""
    return frozenset(filter(None, map(_known_stem, words(text))))
