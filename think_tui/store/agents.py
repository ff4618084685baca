"""Each agent's state, as the hooks of its conversation last reported it."""

from typing import Literal, NamedTuple

from think_tui.store.database import Database

# `permission`, `question` and `prompt` say what the agent waits for. `cleared`: it ended, but its process goes on.
AgentState = Literal["working", "permission", "question", "prompt", "cleared", "ended"]


class Agent(NamedTuple):
    """An agent's state, and the times of its last change of state, hook, prompt, own call, and call of our tools.

    `continued` counts the times in a row that we kept its turn going. `predecessor` is the conversation that the same
    process cleared before this one.
    """

    conversation: str
    session: str
    state: AgentState = "working"
    doing: str = ""
    since: float = 0.0
    updated: float = 0.0
    prompted: float = 0.0
    called: float = 0.0
    calling_us: float = 0.0
    ends_batches: bool = False
    continued: int = 0
    predecessor: str | None = None

    @property
    def is_asking(self) -> bool:
        return self.state in ("permission", "question")

    @property
    def has_ended(self) -> bool:
        return self.state in ("cleared", "ended")


def find(db: Database, conversation: str) -> Agent | None:
    """Return the conversation's agent, or None if its session is hidden: its next hook then binds it anew."""
    sql = """SELECT * FROM agents WHERE conversation = ?
        AND NOT EXISTS (SELECT 1 FROM sessions WHERE id = session AND hidden_by IS NOT NULL)"""
    return next(map(Agent._make, db.run(sql, (conversation,))), None)


def of_session(db: Database, session: str) -> Agent | None:
    return next(map(Agent._make, db.run("SELECT * FROM agents WHERE session = ?", (session,))), None)


def active_since(db: Database, since: float) -> list[Agent]:
    return [Agent._make(row) for row in db.run("SELECT * FROM agents WHERE updated > ? ORDER BY updated", (since,))]


def with_no_log(db: Database, since: float, until: float) -> list[tuple[str, str, str]]:
    """The session, client and directory of each agent that made a call in that time, and whose log we have not read."""
    sql = """SELECT id, client, directory FROM agents JOIN sessions ON id = session
        WHERE called BETWEEN ? AND ? AND source IS NOT NULL AND directory IS NOT NULL AND NOT deleted
        AND NOT EXISTS (SELECT 1 FROM log_cursors WHERE log_cursors.session = id) ORDER BY called"""
    return list(db.run(sql, (since, until)))


def sessions_to_cover(db: Database, since: float) -> int:
    """How many of the last written sessions it takes to include all those of the agents active since then."""
    sql = """SELECT count(*) FROM sessions WHERE updated >= (SELECT min(updated) FROM sessions WHERE updated > ?1
        OR caller IN (SELECT caller FROM sessions WHERE updated > ?1)
        OR id IN (SELECT session FROM waits UNION SELECT session FROM agents WHERE updated > ?1
            UNION SELECT links.session FROM links JOIN agents USING (conversation) WHERE agents.updated > ?1))"""
    return int(db.value(sql, (since,)))


def put(db: Database, agent: Agent) -> None:
    db.run(f"INSERT OR REPLACE INTO agents VALUES ({', '.join('?' * len(agent))})", agent)
