"""When a failing check last passed."""

from typing import NamedTuple

from think_tui.session.story import Story
from think_tui.session.turns import Step


class LastPass(NamedTuple):
    """The call in which a check last passed. It `has_just_broken` if it has not failed between then and now."""

    step: Step
    has_just_broken: bool


def last_pass(story: Story, failed: Step) -> LastPass | None:
    """The latest pass of what fails in a call, or of a wider run of it. None if it never passed."""
    wanted = [each.check for each in failed.results if each.state == "failed" and not each.check.is_stashed]
    has_failed = set()
    for step in reversed(story.steps.values()) if wanted else ():
        if step.call.id >= failed.call.id or step.is_rewound:
            continue
        for result in (each for each in reversed(step.results) if not (each.check.is_stashed or each.check.only_mends)):
            for check in (each for each in wanted if result.check.covers(each) or each.covers(result.check)):
                if result.state == "failed":
                    has_failed.add(check)
                elif result.state == "passed" and result.check.covers(check):
                    return LastPass(step, check not in has_failed)
    return None


def pass_before_break(story: Story, step: Step) -> Step | None:
    """The last pass of a check that has just broken in that call.

    A command that we do not know as a check counts as one if it worked, a file changed, and it now fails.
    """
    if step.verdict != "failed" or not ((passed := last_pass(story, step)) and passed.has_just_broken):
        return None
    between = (each for each in story.steps.values() if passed.step.call.id < each.call.id < step.call.id)
    is_a_check = step.check or (not step.git_commands and any(each.has_changed_files for each in between))
    return passed.step if is_a_check else None
