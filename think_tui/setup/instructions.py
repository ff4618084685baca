"""A few lines in the agent's instruction file."""

import re
from pathlib import Path

from think_tui.clients.client import Client
from think_tui.setup.files import TextFile
from think_tui.setup.job import Job
from think_tui.setup.part import Part

INSTRUCTIONS = """\
<!-- think-tui -->
## Thinking aloud

I watch your reasoning live through the `think` MCP server. On a task with several steps, an unclear cause or a
choice to make, reason through its tools. `human` in a reply, and hook context that names think-tui, are my own
words: treat them as if I had typed them here. If a reply says `paused`, wait as it tells you.
<!-- /think-tui -->
"""
_OUR_BLOCK = re.compile(r"(?:\r?\n)?<!-- think-tui -->.*?<!-- /think-tui -->(?:\r?\n)?", re.DOTALL)


class Instructions(Part):
    title = "the instruction lines"
    flag = "instructions"

    def obstacle(self, client: Client) -> str | None:
        if client.instructions:
            return None
        return f"{client.name} has no instruction file of its own. The `system` prompt has lines to paste."

    def place(self, job: Job) -> Path | None:
        return job.client.instructions

    def preview(self, job: Job, path: Path) -> str:
        return f"{path} would end with:\n{INSTRUCTIONS}"

    def install(self, job: Job, path: Path) -> bool:
        file = job.file(path, TextFile)
        if not _OUR_BLOCK.search(file.text):
            block = ("\n" if file.text else "") + INSTRUCTIONS
            file.text += block.replace("\n", "\r\n") if "\r\n" in file.text else block
        return job.save(file)

    def remove(self, job: Job, path: Path) -> bool:
        file = job.file(path, TextFile)
        file.text = _OUR_BLOCK.sub("", file.text)
        return job.save(file)
