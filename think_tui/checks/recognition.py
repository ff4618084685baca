"""The checks that one simple command runs: the kind, tool and scope of each."""

import re
from collections.abc import Iterator, Sequence

from think_tui.checks.check import SHALLOW, Check, CheckKind, Scope
from think_tui.checks.programs import HEAD
from think_tui.checks.rules import command_rule
from think_tui.checks.steps import ShellStep, within

_KINDS_IN_ORDER: tuple[CheckKind, ...] = ("format", "type", "test", "lint", "build", "other")
_LANGUAGES = ("python", "javascript", "go", "rust", "java", "dotnet")
_MOST_WORDS = 200
_PATH_LIKE = re.compile(r"/|::|^\.|\.[A-Za-z]\w*$")
_SAME_TOOL = {"gradlew": "gradle", "mvnw": "mvn", "mvnd": "mvn", "py.test": "pytest", "gotestsum": "go"}
_RUN_OTHER_TOOLS = ("sh", "bash", "make", "gmake", "tox", "nox", "pre-commit", "prek")
_WORDS_OF_RUNNERS = ("pnpm", "yarn", "bun", "php")
# Parts of a task's name that narrow nothing, as in `test:ci` or `lint:fix`.
_PLAIN_TASK_PARTS = re.compile(
    r"tests?|spec|lint|vet|clippy|build|compile|types?|typecheck|check|tsc|fmt|format|fix|run|cov|coverage|write"
)


def checks_in(step: ShellStep) -> list[Check]:
    """The checks that a simple command is known to run. A task runner may run several."""
    found = list(_run_directly(step)) or list(_run_as_tasks(step))
    return [] if found and step.fits("not_checks") else found


def key_of(step: ShellStep) -> str:
    """The command's words, less those that change only how it prints."""
    noise = command_rule("verbosity")
    words = [word for word in step.words if not noise.fullmatch(word)]
    if words[-1:] == ["--"]:
        words.pop()
    if len(words) > 2 and words[1] == "run" and step.fits("run_is_optional"):
        del words[1]
    return " ".join(words)


def _run_directly(step: ShellStep) -> Iterator[Check]:
    for rule in (*_KINDS_IN_ORDER, "formatters"):
        if runner := command_rule(rule).match(step.text, 0, HEAD):
            break
    else:
        return
    named = step.words[: len(runner[0].split())]
    is_run_by_another = named[0] in _WORDS_OF_RUNNERS and len(named) > 1
    program = next(each for each in reversed(named) if each not in ("run", "test", "check", "lint", "ci"))
    program = program if is_run_by_another else named[0]
    tool = _SAME_TOOL.get(program, program)
    kind: CheckKind = next((each for each in _KINDS_IN_ORDER if each == rule), "format")
    if kind == "test" and step.fits("skips_tests"):
        kind = "build"
    scope = _scope(step, tool, range(len(named)))
    if tool == "gradle" and (module := named[-1].rpartition(":")[0].strip(":")):
        scope = scope._replace(targets=(within(scope.folder, module.replace(":", "/")),))
    is_script = tool in _RUN_OTHER_TOOLS or tool.endswith(".sh")
    only_mends = rule == "formatters"
    yield Check(kind, key_of(step), "" if is_script else tool, _language(step), scope, only_mends=only_mends)


def _run_as_tasks(step: ShellStep) -> Iterator[Check]:
    if not (runner := command_rule("task_runners").match(step.text, 0, HEAD)):
        return
    first, words = len(runner[0].split()), step.words[:_MOST_WORDS]
    has_many = step.fits("many_tasks")
    places = range(first, len(words) if has_many else min(first + 1, len(words)))
    tasks = {words[at]: kind for at in places if (kind := _kind_of_task(words[at]))}
    for task, kind in tasks.items():
        scope = _scope(step, words[0], range(places.stop))
        parts = {each for each in re.split("[:_-]", task) if not _PLAIN_TASK_PARTS.fullmatch(each)}
        if parts & {"ci", "all"}:
            scope = scope._replace(extras=frozenset(["all"]))
        elif extras := parts & {"integration", "e2e"}:
            scope = scope._replace(extras=scope.extras | extras, limits=scope.limits | parts)
        else:
            scope = scope._replace(limits=scope.limits | parts)
        key = " ".join([*words[:first], task]) if len(tasks) > 1 else key_of(step)
        yield Check(kind, key, "", _language(step), scope, only_mends=_is_formatter(task))


def _kind_of_task(task: str) -> CheckKind | None:
    if _is_formatter(task):
        return "format"
    return next((each for each in _KINDS_IN_ORDER if command_rule(f"{each}_task").fullmatch(task)), None)


def _is_formatter(task: str) -> bool:
    return command_rule("formatter_task").fullmatch(task) is not None


def _language(step: ShellStep) -> str:
    return next((each for each in _LANGUAGES if step.fits(each)), "")


def _scope(step: ShellStep, tool: str, own_words: range) -> Scope:
    """What the command's arguments select. The words at `own_words` name the check, though flags may be among them."""
    folder, words = step.folder, step.words[:_MOST_WORDS]
    operands: list[str] = []
    picks: set[str] = set()
    limits: set[str] = set()
    extras: set[str] = set()
    at = 1
    while at < len(words):
        word, following = words[at], "".join(words[at + 1 : at + 2])
        at += 1
        flag, has_value, value = word.partition("=")
        rule = _rule_of_flag(tool, flag)
        if rule is None and not word.startswith("-"):
            operands += [word] if at - 1 not in own_words and not has_value and not word.isdigit() else []
        elif rule in (None, "limits", "takes_no_value"):
            limits.update([flag] if rule == "limits" else [])
            has_unknown_value = rule is None and not has_value and word != "--" and at not in own_words
            at += has_unknown_value and not following.startswith("-") and not _PATH_LIKE.search(following)
        else:
            value, at = (value, at) if has_value else (following, at + 1)
            if rule == "changes_folder":
                folder = within(folder, value)
            elif rule == "picks_tests":
                picks.update(_alternatives(value))
            elif rule == "limits_by_value":
                limits.add(f"{flag} {value}")
            elif rule == "extends_by_value":
                extras.update(value.split(","))
    targets, names = _targets(tool, operands)
    placed = tuple(within(folder, each) for each in targets)
    return Scope(folder, placed, frozenset(picks | names), frozenset(limits), frozenset(extras))


def _rule_of_flag(tool: str, flag: str) -> str | None:
    if not (flag.startswith("-") or flag == "workspace"):
        return None
    rules = ("changes_folder", "picks_tests", "limits_by_value", "limits", "extends_by_value", "takes_no_value")
    return next((each for each in (*rules, "takes_a_path") if command_rule(each).fullmatch(f"{tool} {flag}")), None)


def _alternatives(pattern: str) -> list[str]:
    """The names that a pattern for tests picks. One that also leaves names out stays whole, and so picks none."""
    if re.search(r"\b(?:not|and)\b|!", pattern):
        return [pattern]
    names = (re.sub(r"^\w+[~=]|^.*#|[()*]", "", each).strip() for each in re.split(r"\||,| or ", pattern))
    return [each for each in names if each.strip("^$.")]


def _targets(tool: str, operands: Sequence[str]) -> tuple[list[str], set[str]]:
    """The paths among a check's operands, and the names of tests."""
    if tool == "cargo":
        return ["."], set(operands)
    if tool in ("mvn", "gradle"):
        return ["."], set()
    if tool in ("go", "golangci-lint", "staticcheck"):
        packages = operands or (["./..."] if tool == "golangci-lint" else ["."])
        return [_of_go_package(each) for each in packages], set()
    if tool == "unittest":
        operands = [each if "/" in each or each.endswith(".py") else each.replace(".", "/") for each in operands]
    paths = [_of_go_package(each) if each.endswith("...") else each.partition("::")[0] for each in operands]
    return paths or ["."], {each.rpartition("::")[2].partition("[")[0] for each in operands if "::" in each}


def _of_go_package(package: str) -> str:
    if package.endswith("..."):
        return package.removesuffix("...") or "."
    return package if package.endswith(".go") else package.rstrip("/") + SHALLOW
