"""What a new pane of tmux runs: the command that `external.open_pane` has left in a file."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path


def main(file: Path) -> None:
    launch = json.loads(file.read_bytes())
    file.unlink()
    # A handler, since a client would inherit an ignored signal.
    signal.signal(signal.SIGINT, lambda *_: None)
    try:
        code = subprocess.call(launch["command"], cwd=launch["directory"], env=os.environ | launch["environment"])
        fault = f"The client ended with {code}." if code else ""
    except OSError as error:
        fault = f"The client did not start: {error.strerror}."
    if fault:
        # The pane would close before its last words could be read.
        input(f"{fault} Press enter to close this pane.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
