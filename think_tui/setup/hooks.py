"""Our hook, in a client's settings."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from think_tui import system
from think_tui.clients.client import Client
from think_tui.clients.hooks import HookDialect, Moment
from think_tui.clients.installed import InstalledHook, arguments_of
from think_tui.clients.registry import known_clients
from think_tui.clients.versions import why_too_old_for_hooks
from think_tui.config.home import make_folder
from think_tui.setup import hook_file
from think_tui.setup.files import ConfigFile, TextFile, check_is_readable
from think_tui.setup.job import SetupJob
from think_tui.setup.part import SetupPart
from think_tui.setup.shell_lines import shell_line
from think_tui.store import hook_stamps
from think_tui.text.display import listed
from think_tui.text.json import to_json

_OUR_HOOK = re.compile(r"think[-_]tui.* '?hook\b")
_WAKE = "--wake"


class HookLimits(NamedTuple):
    """For how many seconds the hook may hold a call, and after how many the client ends the hook.

    The hook refuses a held call once its patience ends, since a client runs the call at the timeout.
    """

    patience: int
    timeout: int


_A_DAY = HookLimits(86_000, 86_400)
# Nothing is held as a conversation ends, and the strictest client caps that wait at 3 s.
_AT_THE_END = HookLimits(2, 3)


class HooksPart(SetupPart):
    title = "the hooks"
    flag = "hooks"

    def obstacle(self, client: Client) -> str | None:
        if client.hooks:
            return why_too_old_for_hooks(client)
        others = listed(each.name for each in known_clients().values() if each.hooks)
        return f"{client.name} runs no hooks that think-tui can use; {others} do."

    def remark(self, client: Client) -> str | None:
        return client.how_to_trust_hooks

    def place(self, job: SetupJob) -> Path | None:
        return job.client.hooks.settings if job.client.hooks else None

    def preview(self, job: SetupJob, path: Path) -> str:
        if text := own_text(job.client.hooks, job.hook_command):
            return f"{path} would hold:\n{text.rstrip()}"
        groups = {event: [{"hooks": [hook]}] for event, hook in _wanted(job).items()}
        for event, hook in _wanted(job, wakes=True).items():
            groups[event].append({"hooks": [hook]})
        return f"{path} would hold:\n{to_json({'hooks': groups}, 2)}"

    def install(self, job: SetupJob, path: Path) -> bool:
        text = own_text(job.client.hooks, job.hook_command)
        if not text:
            check_is_readable(job.config(path), job.client)
        is_changed = (
            hook_file.write(job, path, text) if text else _rewrite(job, path, _wanted(job), _wanted(job, wakes=True))
        )
        if not job.is_rehearsal:
            make_folder(job.home)
            hook_stamps.note_setup(job.home, job.client.stored_name, is_changed, bool(job.client.how_to_trust_hooks))
        return is_changed

    def remove(self, job: SetupJob, path: Path) -> bool:
        is_ours_alone = job.client.hooks and hook_file.has_own_file(job.client.hooks)
        is_changed = hook_file.delete(job, path) if is_ours_alone else _rewrite(job, path, {}, {})
        if not job.is_rehearsal:
            hook_stamps.clear(job.home, job.client.stored_name)
        return is_changed


def our_hooks(file: ConfigFile, wakes: bool = False) -> list[InstalledHook]:
    events = file.get(("hooks",))
    return [
        InstalledHook(event, at, place, group)
        for event, groups in (events.items() if isinstance(events, dict) else ())
        for at, group in enumerate(groups if isinstance(groups, list) else ())
        if isinstance(group, dict) and isinstance(group.get("hooks"), list)
        for place, hook in enumerate(group["hooks"])
        if isinstance(hook, dict)
        and _OUR_HOOK.search(command := " ".join([str(hook.get("command")), *arguments_of(hook)]))
        if (_WAKE in command.split()) == wakes
    ]


def installed_hook(client: Client) -> str | None:
    """The hook's command line, if it is installed."""
    if client.hooks and hook_file.has_own_file(client.hooks):
        words = hook_file.command_in(TextFile(client.hooks.settings).text)
        return shell_line(words) if words else None
    found = our_hooks(ConfigFile(client.hooks.settings)) if client.hooks else []
    return " ".join([found[0].command, *found[0].arguments]) if found else None


def own_text(dialect: HookDialect | None, command: Sequence[str]) -> str | None:
    """The text of the client's hook file, if that file is ours alone."""
    return dialect.own_file(command, *_A_DAY) if dialect else None


def _limits(moment: Moment) -> HookLimits:
    return _AT_THE_END if moment == "end" else _A_DAY


def _wanted(job: SetupJob, wakes: bool = False) -> dict[str, dict[str, Any]]:
    """Our usual hook at each event, or those that wake an idle agent."""
    if (hooks := job.client.hooks) is None:
        return {}
    wanted = {}
    for event in hooks.waking_hooks if wakes else hooks.moments:
        limits = _limits(hooks.moments[event])
        words = [*job.hook_command, "--patience", str(limits.patience)]
        wanted[event] = {
            "type": "command",
            **_command_fields(hooks, words, event, wakes),
            "timeout": limits.timeout * hooks.timeout_units_in_a_second,
            **(hooks.waking_hooks[event] if wakes else {}),
        }
    return wanted


def _command_fields(hooks: HookDialect, words: list[str], event: str, wakes: bool) -> dict[str, Any]:
    words = [*words, *[_WAKE] * wakes]
    if system.is_windows():
        return hooks.on_windows(words) or {"command": shell_line(words)}
    # The exit code of a waking hook is the 2 that wakes the agent, or else 0.
    return {"command": f"{shell_line(words)} || test $? -ne 2 || exit 2" if wakes else hooks.guarded_line(words, event)}


def _rewrite(job: SetupJob, path: Path, wanted: dict[str, dict[str, Any]], waking: dict[str, dict[str, Any]]) -> bool:
    file = job.config(path)
    _keep_only(job, file, wanted, wakes=False)
    _keep_only(job, file, waking, wakes=True)
    return job.save(file)


def _keep_only(job: SetupJob, file: ConfigFile, wanted: dict[str, dict[str, Any]], wakes: bool) -> None:
    """Make the wanted hooks the only ones of ours in the file.

    One that has a group to itself is changed where it stands, and a new one goes last.
    """
    found = our_hooks(file, wakes)
    kept = {each.event: each for each in reversed(found) if each.event in wanted and each.is_alone}
    for each in reversed(found):
        if kept.get(each.event) is not each:
            _take_out(job, file, each)
    for event, hook in wanted.items():
        # No matcher: ".*" is taken literally at some clients' events that are not about a tool.
        if (old := kept.get(event)) is None:
            file.set(("hooks", event, -1), {"hooks": [hook]})
        elif old.group != {"hooks": [hook]}:
            at = next(each.at for each in our_hooks(file, wakes) if each.event == event)
            file.set(("hooks", event, at), {"hooks": [hook]})


def _take_out(job: SetupJob, file: ConfigFile, ours: InstalledHook) -> None:
    groups, where = file.get(("hooks", ours.event)), ("hooks", ours.event, ours.at)
    count, keeps_positions = len(groups[ours.at]["hooks"]), job.client.how_to_trust_hooks is not None
    if count > 1:
        file.remove((*where, "hooks", ours.place))
        if keeps_positions and ours.place < count - 1:
            job.remarks.append(f"A {ours.event} hook of yours moved up in {file.path}, and needs your trust again.")
    elif keeps_positions and ours.at < len(groups) - 1:
        # A client may key trust by a hook's position, so the user's later groups must not move up.
        file.set(where, {"hooks": []})
        job.remarks.append(f"An empty {ours.event} group stays in {file.path}, so that those after it stay trusted.")
    else:
        file.remove(where)
