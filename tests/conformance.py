"""Runs the official MCP conformance suite and the inspector: `python -m tests.conformance`. Needs Node 22."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.processes import http_server

SUITE = ["npx", "--yes", "@modelcontextprotocol/conformance@0.2.0-alpha.12", "server"]
INSPECTOR = ["npx", "--yes", "@modelcontextprotocol/inspector@2.12.0", "--cli"]

IN_BOTH_ERAS = (
    "completion-complete",
    "dns-rebinding-protection",
    "prompts-list",
    "resources-list",
    "server-sse-multiple-streams",
    "tools-list",
)
# Every other scenario asks for a tool, prompt or resource that exists only in the suite's own fixture server.
SCENARIOS = {
    "2025-11-25": (
        *IN_BOTH_ERAS,
        "logging-set-level",
        "ping",
        "resources-subscribe",
        "resources-unsubscribe",
        "server-initialize",
        "server-session-lifecycle",
    ),
    "2026-07-28": (
        *IN_BOTH_ERAS,
        "caching",
        "http-header-validation",
        "sep-2164-resource-not-found",
        "server-stateless",
    ),
}
# These checks of server-stateless call test_missing_capability, test_streaming_elicitation and test_logging_tool.
FIXTURE_CHECKS = (
    "sep-2575-server-rejects-undeclared-capability",
    "sep-2575-missing-capability-http-400",
    "sep-2575-http-server-no-independent-requests-on-stream",
    "sep-2575-server-no-log-without-loglevel",
)


def passes(url, version, scenario):
    with tempfile.TemporaryDirectory() as folder:
        words = [*SUITE, "--url", url, "--spec-version", version, "--scenario", scenario, "-o", folder]
        subprocess.run(words, capture_output=True)
        checks = [check for path in Path(folder).rglob("checks.json") for check in json.loads(path.read_text())]
    passed = sum(each["status"] == "SUCCESS" for each in checks)
    failed = [each["id"] for each in checks if each["status"] == "FAILURE" and each["id"] not in FIXTURE_CHECKS]
    print(f"{version}  {scenario:<30} {passed:>2} checks passed  {' '.join(failed)}", flush=True)
    return passed > 0 and not failed


def main():
    with tempfile.TemporaryDirectory() as home, http_server(Path(home), "--tools", "all", "--no-token") as (_, address):
        url = address.partition("?")[0]
        results = [passes(url, version, each) for version, scenarios in SCENARIOS.items() for each in scenarios]
        inspected = subprocess.run([*INSPECTOR, url, "--method", "tools/list", "--strict"], stdout=subprocess.DEVNULL)
    print(f"{sum(results)} of {len(results)} scenarios passed; the inspector exited with {inspected.returncode}")
    return 0 if all(results) and not inspected.returncode else 1


if __name__ == "__main__":
    sys.exit(main())
