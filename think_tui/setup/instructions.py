"""A few lines in the agent's instruction file."""

import re
from pathlib import Path

from think_tui.clients.client import Client, InstructionList
from think_tui.setup.files import ConfigFile, TextFile
from think_tui.setup.job import SetupJob
from think_tui.setup.part import SetupPart

INSTRUCTIONS = """\
<!-- think-tui -->
## Thinking aloud

I watch your reasoning live through the `think` MCP server. On a task with several steps, an unclear cause or a
choice to make, reason through its tools. `human` in a reply, and hook context that names think-tui, are my own
words: treat them as if I had typed them here. If a reply says `paused`, wait as it tells you.
<!-- /think-tui -->
"""
_OUR_BLOCK = re.compile(r"(?:\r?\n)?<!-- think-tui -->.*?<!-- /think-tui -->(?:\r?\n)?", re.DOTALL)


class InstructionsPart(SetupPart):
    title = "the instruction lines"
    flag = "instructions"

    def obstacle(self, client: Client) -> str | None:
        if client.instructions:
            return None
        return f"{client.name} has no instruction file of its own. The `system` prompt has lines to paste."

    def place(self, job: SetupJob) -> Path | None:
        usual, listing = job.client.instructions, job.client.instruction_list()
        return listing.ours if usual and listing and not _is_the_users(job.file(usual, TextFile)) else usual

    def preview(self, job: SetupJob, path: Path) -> str:
        listing = job.client.instruction_list()
        listed = ""
        if listing and path == listing.ours:
            listed = f'{_listing_config(job, listing).path} would list it under "{listing.key}".'
        return f"{path} would end with:\n{INSTRUCTIONS}{listed}"

    def install(self, job: SetupJob, path: Path) -> bool:
        is_changed = False
        if (listing := job.client.instruction_list()) and (usual := job.client.instructions):
            if path == listing.ours:
                is_changed = _take_out_of_usual(job, usual) | _add_to_list(job, listing)
            else:
                is_changed = _take_out_of_list(job, listing)
        file = job.file(path, TextFile)
        if not _OUR_BLOCK.search(file.text):
            block = ("\n" if file.text else "") + INSTRUCTIONS
            file.text += block.replace("\n", "\r\n") if "\r\n" in file.text else block
        return job.save(file) or is_changed

    def remove(self, job: SetupJob, path: Path) -> bool:
        if (listing := job.client.instruction_list()) and (usual := job.client.instructions):
            return _take_out_of_usual(job, usual) | _take_out_of_list(job, listing)
        return _take_out(job, path)


def _is_the_users(file: TextFile) -> bool:
    """Whether it exists, and holds more than our block or was left empty by the user."""
    return file.path.is_symlink() or (file.path.exists() and not _OUR_BLOCK.fullmatch(file.text))


def _take_out(job: SetupJob, path: Path) -> bool:
    file = job.file(path, TextFile)
    file.text = _OUR_BLOCK.sub("", file.text)
    return job.save(file)


def _take_out_of_usual(job: SetupJob, path: Path) -> bool:
    """A file that held only our block is deleted, since even an empty one hides the user's other rules."""
    file = job.file(path, TextFile)
    if _is_the_users(file) or not path.exists():
        return _take_out(job, path)
    if not job.is_rehearsal:
        file.delete()
    return True


def _listing_config(job: SetupJob, listing: InstructionList) -> ConfigFile:
    """The config whose list is in force. A list in a stronger one would replace it."""
    configs = (job.config(each) for each in listing.configs)
    return next((each for each in configs if each.get([listing.key]) is not None), job.config(job.client.config))


def _add_to_list(job: SetupJob, listing: InstructionList) -> bool:
    config = _listing_config(job, listing)
    listed = config.get([listing.key])
    if not (isinstance(listed, list) and str(listing.ours) in listed):
        config.set([listing.key, -1], str(listing.ours))
    return job.save(config)


def _take_out_of_list(job: SetupJob, listing: InstructionList) -> bool:
    is_changed = _take_out(job, listing.ours)
    for config in map(job.config, listing.configs):
        listed = config.get([listing.key])
        if isinstance(listed, list) and str(listing.ours) in listed:
            config.remove([listing.key, listed.index(str(listing.ours))])
            is_changed |= job.save(config)
    return is_changed
