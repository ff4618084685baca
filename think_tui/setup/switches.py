"""The parts that are one setting in a file that the user owns, whose earlier value must come back."""

import json
from abc import abstractmethod
from contextlib import suppress
from pathlib import Path

from think_tui.clients.client import Client, ClientSetting
from think_tui.config.loading import config_path
from think_tui.errors import ThinkError
from think_tui.setup.files import ConfigFile, check_is_readable
from think_tui.setup.job import SetupJob
from think_tui.setup.part import SetupPart
from think_tui.setup.record import SettingChange


def _spelled(setting: ClientSetting) -> str:
    value = json.dumps(setting.value)
    return f"{setting.key} = {value}" if setting.file.suffix == ".toml" else f'"{setting.key}": {value}'


def _is_set(file: ConfigFile, setting: ClientSetting) -> bool:
    found = file.get([setting.key])
    return isinstance(found, type(setting.value)) and found == setting.value


class _SettingPart(SetupPart):
    @abstractmethod
    def setting(self, job: SetupJob) -> ClientSetting | None: ...

    def place(self, job: SetupJob) -> Path | None:
        return setting.file if (setting := self.setting(job)) else None

    def _wanted(self, job: SetupJob) -> ClientSetting:
        setting = self.setting(job)
        assert setting, "a part with no place is not run"
        return setting

    def preview(self, job: SetupJob, path: Path) -> str:
        return f"{path} would hold:\n{_spelled(self._wanted(job))}"

    def report(self, job: SetupJob, path: Path, is_new: bool) -> str:
        return f"{'Set' if is_new else 'Already there:'} {_spelled(self._wanted(job))} in {path}"

    def install(self, job: SetupJob, path: Path) -> bool:
        setting, file = self._wanted(job), job.config(path)
        check_is_readable(file, job.client)
        change = job.record.change_of(path, setting.key)
        if not _is_set(file, setting):
            if change is None:
                job.record.changes.append(change := SettingChange(file=path, key=setting.key, before=None, clients=[]))
            change.before = file.spelling(setting.key)
            file.spell(setting.key, json.dumps(setting.value))
        if change and job.client.name not in change.clients:
            change.clients.append(job.client.name)
        return job.save(file)

    def remove(self, job: SetupJob, path: Path) -> bool:
        setting = self._wanted(job)
        if (change := job.record.change_of(path, setting.key)) is None:
            # The user's own or, if the record was lost, ours. A wrong guess would destroy their setting.
            with suppress(ThinkError):
                if _is_set(job.config(path), setting):
                    job.remarks.append(
                        f"{_spelled(setting)} stays in {path}: there is no record that setup set it. "
                        "Delete it there to turn it off."
                    )
            return False
        if others := [name for name in change.clients if name != job.client.name]:
            if others != change.clients:
                job.remarks.append(f"{_spelled(setting)} stays in {path}, for {', '.join(others)}.")
            change.clients = others
            return False
        file = job.config(path)
        if _is_set(file, setting):
            file.spell(setting.key, change.before)
        else:
            job.remarks.append(f"{setting.key} in {path} has changed since setup, and stays as it is.")
        is_changed = job.save(file)
        job.record.changes.remove(change)
        return is_changed


class ReasoningPart(_SettingPart):
    title = "the reasoning setting"
    flag = "reasoning"

    def setting(self, job: SetupJob) -> ClientSetting | None:
        return job.client.reasoning_setting

    def obstacle(self, client: Client) -> str | None:
        if client.reasoning_setting or client.always_records_reasoning:
            return None
        return f"think-tui knows no way to make {client.name} record its reasoning."

    def risk(self, client: Client) -> str | None:
        return client.reasoning_risk

    def remark(self, client: Client) -> str | None:
        if client.reasoning_risk:
            return f"{client.reasoning_risk} `think-tui setup {client.name} --remove --reasoning` turns them off."
        if client.always_records_reasoning:
            return f"{client.title} needs no setting: it records its reasoning already."
        return client.reasoning_limit


class ShellDiffsPart(_SettingPart):
    title = "the shell diffs setting"

    def setting(self, job: SetupJob) -> ClientSetting | None:
        return job.client.shell_diffs_setting


class FollowingPart(_SettingPart):
    """Only ever removed: a record may hold a `follow = true` from before that was the default."""

    title = "following"

    def setting(self, job: SetupJob) -> ClientSetting | None:
        setting = ClientSetting(config_path(job.home), "follow", True)
        return setting if job.record.change_of(setting.file, setting.key) else None


def records_reasoning(client: Client) -> bool:
    if (setting := client.reasoning_setting) is None:
        return client.always_records_reasoning
    check_is_readable(file := ConfigFile(setting.file), client)
    return _is_set(file, setting) or file.get([setting.key]) in setting.also_on
