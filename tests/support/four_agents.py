"""Four agents in four worktrees of one repository: one to hold, one that asks, and two at work."""

import json
import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from tests.support.checkout import FAILURE, SUCCESS, Coder
from tests.support.hooked import Hooked, git
from tests.support.transcripts import Codex, Gemini
from think_tui.config.settings import Settings
from think_tui.ingest.follower import Follower
from think_tui.store import conversation_links, last_seen
from think_tui.store.repository import SessionRepository

NAMES = ("fix-cart", "billing", "auth", "docs")


class Stamped:
    ago = 20

    def write(self, *records):
        stamp = datetime.fromtimestamp(time.time() - self.ago, UTC).isoformat()
        super().write(*(each | {"timestamp": stamp} for each in records))


class StampedCodex(Stamped, Codex):
    ago = 250


class StampedGemini(Stamped, Gemini):
    pass


class FourAgents:
    """The repository is `~/shop`, and its worktrees are beside it."""

    def __init__(self, repository):
        self.repository, self.shop = repository, Path.home() / "shop"
        self.shop.mkdir()
        git(self.shop, "init", "-b", "main")
        git(self.shop, "commit", "--allow-empty", "-m", "Start")
        self.trees = {name: Path.home() / name for name in NAMES}
        for name, folder in self.trees.items():
            git(self.shop, "worktree", "add", "-b", name, folder)

    def id(self, name):
        return conversation_links.session_of(self.repository.db, name)

    def log(self, name, ago=None):
        """In Claude Code's format. With no `ago`, each record is stamped as it is written."""
        return Coder(time.time() - (ago or 0), 1 if ago else 0, conversation=name, project=self.trees[name])

    def read(self, name):
        follower = Follower(self.repository.home, Settings(), self.trees[name])
        with closing(SessionRepository(self.repository.home, lean=True)) as own:
            while follower.read_round(own, thorough=True):
                pass
        assert follower.fault is None

    def work(self):
        for name, write in zip(NAMES, (self._cart, self._billing, self._auth, self._docs), strict=True):
            write()
            self.read(name)
        last_seen.put(self.repository.db, self.id("auth"), last_seen.LastSeen(1, 1))
        self.hooked = Hooked(self.repository, self.trees["fix-cart"], "fix-cart")
        return self

    def _cart(self):
        log = self.cart = self.log("fix-cart", 60)
        log.prompt("Fix the flaky checkout test")
        log.run("go test ./cart", FAILURE, failed=True)
        log.edit("cart/pty.go", "pipe.Close()", "pipe.Flush()\npipe.Shut()")
        log.run("go test ./cart", FAILURE, failed=True)
        log.edit("cart/once.go", "close(done)", "once.Do(func() {\n\tclose(done)\n})")
        log.edit("cart/pty_test.go", "read()", "<-done\nread()")
        log.run("go test ./cart", SUCCESS)
        log.reason("The old migrations are in the way too.")

    def _billing(self):
        log = self.billing = StampedCodex("billing", self.trees["billing"])
        log.prompt("Move invoices to the new queue")
        log.call("shell_command", {"command": "pytest tests/invoices"}, "=== 31 passed in 2.10s ===")
        log.reason("Every producer can move at once, as they share one client.")
        for name in ("producer", "retry"):
            patch = (
                f"*** Begin Patch\n*** Update File: invoices/{name}.py\n@@\n-send(job)\n+queue.put(job)\n*** End Patch"
            )
            log.call("apply_patch", {"input": patch}, "Success.")
        log.call("shell_command", {"command": "pytest tests/invoices"}, "=== 33 passed in 2.31s ===")
        asked = {"questions": [{"id": "old", "question": "Keep the old endpoint for a release?"}]}
        log.item(type="function_call", call_id="ask", name="request_user_input", arguments=json.dumps(asked))

    def _auth(self):
        log = self.auth = self.log("auth", 30)
        log.prompt("Add passkeys to the login page")
        failure = FAILURE.replace("TestCheckout", "TestLogin")
        log.run("go test ./web", failure, failed=True)
        for idea, path in (("The challenge may expire early.", "session"), ("The origin lacks its port.", "origin")):
            log.reason(idea)
            log.edit(f"web/{path}.go", "return old", "fresh := renew(old)\nreturn fresh")
            log.run("go test ./web", failure, failed=True)
        log.edit("web/login.tsx", "<Form />", "<Form passkey />")

    def _docs(self):
        log = self.docs = StampedGemini("docs", self.trees["docs"])
        (log.path.parent.parent / ".project_root").write_text(str(log.project))
        log.prompt("Rewrite the install guide")
        log.call("read_file", {"file_path": f"{log.project}/docs/install.md"}, "# Install")
        log.reason("The Windows steps are out of date.")
