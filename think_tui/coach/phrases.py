"""Phrases that show what a sentence does with an idea. They match text that has been through `fold`."""

import re

from think_tui.text.words import fold


def _cues(spaced: str, unspaced: str = "") -> re.Pattern[str]:
    """Compile `;`-separated patterns into one. Those of `spaced` must begin a word."""

    def either(source: str) -> str:
        return "|".join(fold(each.strip()) for each in source.split(";") if each.strip())

    return re.compile(rf"\b(?:{either(spaced)})" + (f"|{either(unspaced)}" if unspaced else ""))


_NOT = r"(?:not|\w+n['’]t|cannot)"

DISMISSAL = _cues(
    rf"""rul(?:ed|es|ing) (?:\w+ ){{0,4}}out; excluded; eliminated; disprove; refuted; abandon; dead end; red herring;
    having (?:\w+ )?(?:rejected|dropped|tried|discarded); (?:we|i)(?:['’]ve)? (?:\w+ )?(?:rejected|discarded|dropped);
    off the table; no (?:difference|effect|luck|good|help)\b; (?:is|are) (?:out|innocent|fine)\s*(?:[,;.]|$);
    {_NOT} (?:\w+ )?(?:help|work|fix|solve|explain|matter|pan out|hold up|viable|an option|to blame|at fault|it\b);
    {_NOT} (?:be )?(?:the|our|a) (?:\w+ )?(?:cause|problem|issue|culprit|leak|reason|answer|bottleneck|fix|factor);
    changed nothing; nothing to do with; went nowhere; was (?:wrong|a mistake); g[ai]ve up; giving up; forget;
    mov(?:e|ing) on; set(?:ting)? (?:\w+ ){{0,4}}aside; already (?:tried|checked|failed);
    (?:theory|idea|attempt) failed; (?:i|we)(?:['’]ve| have| had)? (?:\w+ )?(?:tried|tested|reverted)\b;
    ^(?:since|because|now that|given that) .{{0,120}}\bfailed\b;
    backfired; ineffective; debunked; falsified; disconfirmed;
    (?:is|are|was|were|proved|be|been) (?:\w+ )?(?:useless|pointless|futile|impossible|infeasible|unworkable);
    (?:is|are|was|were|been) (?:\w+ ){{0,2}}(?:irrelevant|unrelated|innocent|rejected|discarded|dismissed|exonerated);
    (?:checked|tested) and cleared; made (?:\w+ ){{1,3}}worse; turned out (?:\w+ ){{0,2}}(?:wrong|false|fine);
    a (?:bust|non-?starter|no-go); drop(?:ping)? the .{{0,80}}\b(?:idea|theory|hypothesis|approach|plan)\b;
    écart[ée]; exclu[es]*\b; pas en cause; descart; ausgeschlossen; verworfen; scheidet aus; esclus[oa]; scartat;
    n['’]a (?:rien|pas) (?:changé|donné|aidé|marché); no (?:funcionó|ayudó|sirvió); não (?:funcionou|ajudou|resolveu);
    nichts gebracht; widerlegt; uitgesloten; wyklucz; elendi; loại trừ; не подтверд; не сработал;
    исключ[еи]; отпада; ни при ч; не помог; не в\b; استبعد; مستبعد""".replace("[,;.]", r"[,\x3b.]"),
    "证伪;否定;不成立;ไม่ใช่สาเหตุ;消えたので;ダメだった;排除;不是原因;不是问题;没有用;没用;无效;无关;行不通;放弃;"
    "除外;原因ではな;関係な;効果がな;却下;배제;제외;원인이 아니;खारिज",
)
ALTERNATIVE = _cues(
    r"instead of; rather than; other than; apart from; unlike; au lieu d; en (?:lugar|vez) de; (?:an)?statt\b; вместо",
    "而不是",
)
NEGATION = _cues(
    rf"""{_NOT}\b; no\b; never; neither; none\b; nothing; pas\b; aucun; nicht; kein; não\b; non\b; niet\b; nie\b;
    не\b; нет\b; لا\b; ليس; لم\b; değil; không""",
    "不是;并非;没有;并不;ではな;ません;なかった;아니;않;नहीं;ไม่",
)
PROPOSAL = _cues(
    r"""maybe; perhaps; might; may\b; could\b; what if; possibl; suspect; whether; wonder; try\b; let['’]s; let me;
    would\b; should\b; i bet; my guess; probably; likely; (?:how|what) about;
    peut-être; et si\b; quizá; tal vez; talvez; vielleicht; könnte; forse; может; возможно; ربما""",
    "也许;可能;或许;会不会;是不是;かも;아마;शायद",
)
MOVING_ON = _cues(
    r"""next\b; instead\b; elsewhere; something else; stay(?:ing)? (?:on|with); stick(?:ing)? (?:to|with); on to\b;
    (?:which|that) leaves; turn(?:ing)? to\b; passons; ensuite; así que; paso a\b; als nächstes; дальше; перейд""",
    "接下来;下一步;次は;次に;다음",
)
# How a thought tells what came of the step before it, without naming that step.
RESULT = _cues(
    rf"""still\b; no (?:difference|effect|luck|change|improvement)\b; same (?:error|failure|result); changed nothing;
    (?:that|this|it) (?:(?:was|is|did|does) not|\w+n['’]t|failed|made no)\b; {_NOT} it\b"""
)
REVIVAL = _cues(
    r"""(?<!no need to )revisit; reconsider; after all; anyway; once more; one more (?:time|try);
    (?:try|go back to|retry) .{0,80}again"""
)
SELF_CRITIQUE = _cues(
    r"""critiqu; objection; counter-?(?:argument|example); on the other hand; trade-?off; downside; alternativ;
    devil; pros\b; cons\b; vs\b; what if; i was wrong; wait\b[,.]; however"""
)
