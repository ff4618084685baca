"""Steer real agent clients against a scripted model, and judge by the files on disk and what the model was shown."""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.support.data import OUTSIDE, read_jsonl, write_jsonl
from tests.trials import relay
from tests.trials.clients import CLIENTS
from tests.trials.table import DONE, TRIALS

SECONDS = 180
_PLACES = {"first": 0, "second": 1, "last but one": -2, "last": -1}


def in_terminal(command, home):
    """Past the client's first-run dialogs, and open until the file `one` is made."""
    project = str(home / "project")
    known = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": ["unused"]},
        "projects": {project: {"hasTrustDialogAccepted": True}},
    }
    (home / ".claude.json").write_text(json.dumps(known))
    (home / ".copilot").mkdir()
    (home / ".copilot" / "config.json").write_text(json.dumps({"trustedFolders": [project]}))
    trust = shlex.quote(f'[projects.{json.dumps(project)}]\ntrust_level = "trusted"')
    tmux = "tmux -S ~/tmux"
    return (
        f"echo {trust} >> ~/.codex/config.toml; {tmux} new -d -x 120 -y 40 {shlex.quote(command)};"
        f" for _ in $(seq 60); do test -e one || sleep 1; done; sleep 3; {tmux} capture-pane -p"
    )


def faults_of(args, name, trial, home):
    client = CLIENTS[name]
    steps = write_jsonl(home / "steps.jsonl", [*trial.steps(client), DONE])
    setup = f"{shlex.join([sys.executable, relay.__file__])} && think-tui setup {client.name} {trial.flags}"
    setup += f" && {trial.before}"
    command = in_terminal(client.interactive, home) if trial.is_interactive else f"{client.headless} {trial.options}"
    if trial.after:
        command += f"; (TRIAL_CLIENT={name}; {trial.after}) && touch ~/after-held"
    options = {"--clients": args.clients, "--home": home, "--setup": setup, "--command": command, "--timeout": SECONDS}
    with (home / "output.txt").open("w") as output:
        ran = subprocess.run(
            [sys.executable, args.script, client.name, steps, *(f"{key}={value}" for key, value in options.items())],
            env={"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"},
            stdout=output,
            stderr=output,
            check=False,
        )
    sent = read_jsonl(home / "requests.jsonl") if (home / "requests.jsonl").exists() else []
    # A side request, such as for a title, offers no tools.
    requests = [each["body"] for each in sent if re.search(r'"tools": ?\[\{', each["body"])]
    if ran.returncode:
        yield "the model's turns were not all taken"
    yield from (f"`{name}` is missing" for name in trial.made if not (home / "project" / name).exists())
    yield from (f"`{name}` was made" for name in trial.unmade if (home / "project" / name).exists())
    if trial.heard:
        request = "".join(requests[_PLACES[trial.heard] :][:1])
        yield from (f"the {trial.heard} request lacks `{each}`" for each in trial.words if each not in request)
    if trial.after and not (home / "after-held").exists():
        yield "the check after it failed"
    if trial.seen and trial.seen not in (home / "output.txt").read_text(errors="replace"):
        yield f"the terminal does not show `{trial.seen}`"


def run(args, client, name):
    with tempfile.TemporaryDirectory(prefix="trial-") as scratch:
        home = Path(tempfile.mkdtemp(prefix=f"{client}.{name}.", dir=args.keep or scratch)).resolve()
        faults = list(faults_of(args, client, TRIALS[name], home))
    print(f"{client:<12}{name:<22}{'FAIL: ' + '; '.join(faults) if faults else 'pass'}", flush=True)
    return not faults


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.trials", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="CLIENT", help=f"{', '.join(CLIENTS)} (default: all)")
    parser.add_argument("--script", type=Path, default=OUTSIDE / "scripts" / "real_client.py")
    parser.add_argument("--clients", type=Path, required=True, metavar="DIR", help="the npm prefix of the clients")
    parser.add_argument("--only", action="append", choices=TRIALS, metavar="NAME", help=", ".join(TRIALS))
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep each trial's home, with its output, here")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="trials to run at once")
    args = parser.parse_args()
    if not args.script.is_file():
        parser.error(f"{args.script} is missing. It is not part of this repository: name it with --script.")
    for name in args.names or CLIENTS:
        if name not in CLIENTS:
            parser.error(f"{name} is not one of {', '.join(CLIENTS)}.")
        if not (args.clients / "node_modules" / ".bin" / CLIENTS[name].name).exists():
            parser.error(f"{CLIENTS[name].name} is not installed in {args.clients}.")
    if args.keep:
        args.keep.mkdir(parents=True, exist_ok=True)
    pairs = [(c, name) for name in args.only or TRIALS for c in args.names or CLIENTS if c in TRIALS[name].clients]
    if not pairs:
        parser.error("No such trial applies to those clients.")
    with ThreadPoolExecutor(max(1, args.jobs)) as pool:
        results = list(pool.map(lambda pair: run(args, *pair), pairs))
    print(f"{sum(results)} of {len(results)} passed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
