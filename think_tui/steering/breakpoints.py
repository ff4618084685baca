"""What the person does with breakpoints: adding, describing and removing them."""

from pathlib import Path

from think_tui.clients.registry import known_clients
from think_tui.config.project import ProjectPlace
from think_tui.config.settings import CoachSettings, Settings
from think_tui.errors import ThinkError
from think_tui.store import breakpoints, held_calls, hook_stamps
from think_tui.store.breakpoints import Breakpoint
from think_tui.store.database import Database
from think_tui.store.held_calls import HeldCall
from think_tui.text.display import mend, one_line, relative, shorten

# Each condition's field, and the word for it on the command line and on the screen.
# `rule` fires once for each nudge.
CONDITIONS = {"command": "command", "path": "path", "tool": "tool", "thought": "thought", "rule": "on"}
_MOST_CHARS = 2000


def rule_names() -> list[str]:
    """The watchpoint's name, and those of the coach's rules that leave a nudge."""
    # Their patterns take long enough to compile that nothing else should wait for them.
    from think_tui.coach import rules, work_rules

    judges = [*(each.judge for each in rules.RULES), *(each for each, _ in work_rules.RULES), work_rules.false_success]
    return [breakpoints.CHECK_BROKE, *dict.fromkeys(each.__name__ for each in judges)]


def add(db: Database, place: ProjectPlace, wanted: Breakpoint) -> Breakpoint:
    """Add a breakpoint and return it, or return the same one if the project has it already."""
    point = _checked(wanted, place)
    with db.transaction():
        known = breakpoints.of_project(db, place.project)
        same = next((each for each in known if each._replace(id=0, created=0.0) == point), None)
        return same or breakpoints.add(db, point)


def remove(db: Database, project: str, point_id: int) -> Breakpoint:
    point = next((each for each in breakpoints.of_project(db, project) if each.id == point_id), None)
    if point is None:
        raise ThinkError(f"This project has no breakpoint {point_id}.")
    breakpoints.remove(db, point.id)
    return point


def held_by(db: Database, point: Breakpoint) -> list[HeldCall]:
    """The calls that are held at a breakpoint. Removing the breakpoint lets none of them go."""
    return [each for each in held_calls.undecided(db) if each.breakpoint == point.id]


def with_hits(db: Database, project: str) -> list[tuple[Breakpoint, int]]:
    hits = breakpoints.hits(db)
    return [(each, hits.get(each.id, 0)) for each in breakpoints.of_project(db, project)]


def conditions_of(point: Breakpoint) -> str:
    given = ((word, getattr(point, field)) for field, word in CONDITIONS.items())
    return " and ".join(
        f"on {text}" if word == "on" else f'{word} "{one_line(text)}"' for word, text in given if text is not None
    )


def effect_of(point: Breakpoint) -> str:
    return f"refuses: {one_line(point.deny)}" if point.deny else "holds"


def cautions(home: Path, settings: Settings, point: Breakpoint) -> list[str]:
    """Warnings of what may keep that breakpoint from ever stopping a call."""
    is_watchpoint = point.rule == breakpoints.CHECK_BROKE
    found = _about_rule(settings.coach, point.rule) if point.rule and not is_watchpoint else []
    if is_watchpoint and not settings.follow:
        found.append(f"{point.rule} reads the client's log, which `follow = false` in config.toml forbids.")
    clients = known_clients().values()
    if not any(hook_stamps.are_in_force(home, each.stored_name) for each in clients):
        is_for_hooks = point.command or point.path or is_watchpoint
        effect = "it cannot stop anything yet" if is_for_hooks else "it can stop only calls of think-tui's own tools"
        found.append(f"No client has our hook, so {effect}. Run think-tui setup CLIENT --hooks.")
    return found


def _about_rule(coach: CoachSettings, name: str) -> list[str]:
    from think_tui.coach.rules import RULES

    found = []
    if not (coach.enabled and getattr(coach, name).enabled):
        found.append(f"{name if coach.enabled else 'The coach'} is switched off in config.toml, so it never fires.")
    following = "a UI that follows the conversation (think-tui, open in this project)"
    if (rule := next((each for each in RULES if each.name == name), None)) is None:
        found.append(f"{name} shows only in the client's log, so it needs {following}.")
    elif "conversation" in rule.triggers:
        found.append(f"For an agent that calls no thinking tool, {name} needs {following}.")
    else:
        found.append(f"{name} fires only for an agent that calls a thinking tool.")
    return found


def _checked(wanted: Breakpoint, place: ProjectPlace) -> Breakpoint:
    command, path, tool, thought, rule, deny = (
        _text(getattr(wanted, field), word) for field, word in (CONDITIONS | {"rule": "rule", "deny": "reason"}).items()
    )
    if not (command or path or tool or thought or rule):
        raise ThinkError("Give at least one condition: a command, a path, a tool, a thought or a rule.")
    if rule and (rule := rule.strip()) not in rule_names():
        raise ThinkError(f'There is no rule "{shorten(rule, 40)}". The rules are {", ".join(rule_names())}.')
    if path and (inside := relative(path := path.strip(), place.worktree)) != path:
        # A name with no slash would match at any depth.
        path = inside if "/" in inside.rstrip("/") else f"./{inside}"
    return Breakpoint(0, place.project, 0.0, command, path, tool and tool.strip(), thought, rule, deny and deny.strip())


def _text(text: str | None, name: str) -> str | None:
    if text is None:
        return None
    if not text.strip():
        raise ThinkError(f"The {name} is blank.")
    if len(text) > _MOST_CHARS:
        raise ThinkError(f"The {name} is too long: at most {_MOST_CHARS:,} characters.")
    return mend(text)
