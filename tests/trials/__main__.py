"""Steer real agent clients against a scripted model, and judge by the files on disk and what the model was shown."""

import argparse
import json
import re
import shlex
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.support.data import read_jsonl
from tests.trials import installing, samples
from tests.trials.clients import CLIENTS, OFFERS_TOOLS
from tests.trials.playing import SEARCH_PATH, play
from tests.trials.table import DONE, TRIALS

CACHE = Path.home() / ".cache" / "think-tui-trials"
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


def faults_of(name, prefixes, trial, home):
    client = CLIENTS[name]
    setup = f"think-tui setup {client.name} {trial.flags} && {trial.before}"
    command = in_terminal(client.interactive, home) if trial.is_interactive else f"{client.headless} {trial.options}"
    if trial.after:
        command += f"; (TRIAL_CLIENT={name}; {trial.after}) && touch ~/after-held"
    is_played_out = play(client, prefixes, [*trial.steps(client), DONE], setup, command, home)
    sent = read_jsonl(home / "requests.jsonl") if (home / "requests.jsonl").exists() else []
    # A side request, such as for a title, offers no tools.
    requests = [each["body"] for each in sent if re.search(OFFERS_TOOLS, each["body"])]
    if not is_played_out:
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


def run(args, name, prefixes, trial):
    with tempfile.TemporaryDirectory(prefix="trial-") as scratch:
        home = Path(tempfile.mkdtemp(prefix=f"{name}.{trial}.", dir=args.keep or scratch)).resolve()
        faults = list(faults_of(name.partition("@")[0], prefixes, TRIALS[trial], home))
    print(f"{name:<19} {trial:<22}{'FAIL: ' + '; '.join(faults) if faults else 'pass'}", flush=True)
    return not faults


def installed(args, names):
    """Install those clients. Returns the prefixes that each needs, by `NAME@VERSION`."""
    node, found = installing.install_node(args.clients), {}
    for name, _, version in (each.partition("@") for each in names):
        package, _, pinned = CLIENTS[name].package.rpartition("@")
        version = version or (installing.latest_version(package) if args.latest else pinned)
        found[f"{name}@{version}"] = [installing.install(args.clients, package, version), node]
    return found


def arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.trials", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="CLIENT[@VERSION]", help=f"{', '.join(CLIENTS)} (default: all)")
    parser.add_argument("--latest", action="store_true", help="take the clients' latest versions, not the pinned ones")
    parser.add_argument("--clients", type=Path, default=CACHE, metavar="DIR", help=f"install them here ({CACHE})")
    parser.add_argument("--only", action="append", choices=TRIALS, metavar="NAME", help=", ".join(TRIALS))
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep each trial's home, with its output, here")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="trials to run at once")
    parser.add_argument("--record", action="store_true", help="remake the sample logs, and run no trial")
    args = parser.parse_args()
    if unknown := [each for each in args.names if each.partition("@")[0] not in CLIENTS]:
        parser.error(f"{unknown[0]} is not one of {', '.join(CLIENTS)}.")
    if missing := [each for each in ("unshare", "ip", "tmux") if not shutil.which(each, path=SEARCH_PATH)]:
        parser.error(f"The trials need Linux, and these programs: {', '.join(missing)}.")
    return args


def main():
    args = arguments()
    try:
        clients = installed(args, args.names or CLIENTS)
    except installing.NotInstalled as error:
        return str(error)
    if args.record:
        return samples.record_all(clients)
    if args.keep:
        args.keep.mkdir(parents=True, exist_ok=True)
    runs = [
        (name, prefixes, trial)
        for trial in args.only or TRIALS
        for name, prefixes in clients.items()
        if name.partition("@")[0] in TRIALS[trial].clients
    ]
    if not runs:
        return "No such trial applies to those clients."
    with ThreadPoolExecutor(max(1, args.jobs)) as pool:
        results = list(pool.map(lambda each: run(args, *each), runs))
    print(f"{sum(results)} of {len(results)} passed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
