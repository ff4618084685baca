"""A session in figures: stages, timeline, tags and branches."""

from collections import Counter
from collections.abc import Sequence

from think_tui.session.projection import Session
from think_tui.text.json import Json

_TOP_TAGS = 5


def summarise(session: Session, stages: Sequence[str]) -> Json:
    thoughts = [each for each in session.thoughts.values() if each.kind in ("thought", "native")]
    by_stage = Counter(each.stage for each in thoughts if each.stage)
    tags = Counter(tag for each in thoughts for tag in each.tags)
    total = session.last_spoken.total if session.last_spoken else None
    is_finished = session.state == "finished"
    return {
        "totalThoughts": len(thoughts),
        "stages": {stage: by_stage[stage] for stage in (*stages, *by_stage) if by_stage[stage]},
        "timeline": [{"number": each.number, "stage": each.stage} for each in thoughts],
        "branches": {name: len(branch.thoughts) for name, branch in session.branches.items() if name is not None},
        "revisions": sum(each.revises is not None for each in thoughts),
        "topTags": [{"tag": tag, "count": count} for tag, count in tags.most_common(_TOP_TAGS)],
        "completion": {
            "finished": is_finished,
            "percent": 100 if is_finished else min(100, round(100 * len(thoughts) / total)) if total else None,
            "missingStages": [stage for stage in stages if not by_stage[stage]],
        },
    }
