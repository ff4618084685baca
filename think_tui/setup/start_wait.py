"""Making a client's first turn wait for a server that has no cached replies yet, as after an upgrade."""

from think_tui.setup.files import ConfigFile
from think_tui.setup.job import Job

# The comment tells our line from the user's own, which is never changed or removed.
_VALUE = "5000  # Added by think-tui setup"


def lengthen(job: Job, file: ConfigFile) -> None:
    if (key := job.client.start_wait_key) and not job.target.url and file.spelling(key) is None:
        file.spell(key, _VALUE)
        job.remarks.append(
            f"With {key} in {file.path}, the first turn waits up to 5 s for any server that is still starting."
        )


def restore(job: Job, file: ConfigFile) -> None:
    if (key := job.client.start_wait_key) and f"{key} = {_VALUE}" in file.text.splitlines():
        file.spell(key, None)
