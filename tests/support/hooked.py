"""What a client's hooks leave in the store, for tests of the code that reads it."""

import subprocess
import time
from contextlib import closing, contextmanager

from think_tui.session.events import Opened
from think_tui.session.projection import Session
from think_tui.store import agents, conversation_links, held_calls, holds, session_list
from think_tui.store.presence import Presence


def git(folder, *words):
    identity = ("-c", "user.name=t", "-c", "user.email=t@example.invalid")
    subprocess.run(["git", *identity, "-C", str(folder), *map(str, words)], check=True, capture_output=True)


def worktrees(root):
    """A repository `shop` on `main`, and its worktree `fix` on `fix-cart`."""
    (main := root / "shop").mkdir()
    git(main, "init", "-b", "main")
    git(main, "commit", "--allow-empty", "-m", "Start")
    git(main, "worktree", "add", "-b", "fix-cart", root / "fix")
    return main, root / "fix"


class Hooked:
    def __init__(self, repository, directory, conversation="c1", client="claude-code", **said):
        self.db, self.conversation = repository.db, conversation
        self.id = conversation_links.session_of(self.db, conversation)
        if self.id is None:
            session, source = Session(session_list.unused_id(self.db)), conversation_links.source_of(conversation)
            with repository.writing():
                repository.open(session, Opened(client, str(directory), conversation), source=source)
            self.id = session.id
        self.say(**said)

    def say(self, **said):
        agent = agents.find(self.db, self.conversation) or agents.Agent(self.conversation, self.id)
        with self.db.transaction():
            agents.put(self.db, agent._replace(**{"since": time.time(), "updated": time.time()} | said))

    def link(self, session, agent=None):
        with self.db.transaction():
            conversation_links.put(self.db, conversation_links.Link(session, self.conversation, agent, True))
        self.say()

    @contextmanager
    def holding(self, command):
        """Gives a function that reads the call as it now stands."""
        with closing(Presence(self.db.home, "hook")) as process:
            wait = holds.begin_wait(self.db, self.id, process.name)
            call = held_calls.HeldCall(wait, self.id, None, time.time(), "command", "Bash", None, command, command)
            with self.db.transaction():
                held_calls.put(self.db, call._replace(cause="breakpoint"))
            yield lambda: held_calls.find(self.db, wait)
            holds.end_wait(self.db, wait)
