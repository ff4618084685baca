import os
import time
from contextlib import ExitStack, closing
from itertools import count
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.agent import Agent, exports
from tests.support.hooks import HookedConversation
from tests.support.live_agent import LiveAgent
from tests.support.shop import make_repository
from think_tui.config.settings import Settings
from think_tui.ingest.follower import Follower
from think_tui.steering.commands import Steering
from think_tui.store import session_list
from think_tui.store.repository import SessionRepository

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("EXAMPLES", "60")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

OUTSIDE_INFLUENCES = (
    "THINK_TUI_", "CLAUDE", "CODEX_", "GEMINI_", "XDG_", "TAVILY_", "TMUX", "NO_COLOR", "SSH_", "DISPLAY", "WAYLAND_",
    "VISUAL", "EDITOR", "APPDATA", "COPILOT_", "PI_CODING_", "QWEN_", "OPENCODE_",
    "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY",
)  # fmt: skip


@pytest.fixture(autouse=True)
def user_home(tmp_path, monkeypatch):
    """No test sees the real user's files, clients, clipboard or search key."""
    folder = tmp_path / "user"
    (folder / "project").mkdir(parents=True)
    for name in [name for name in os.environ if name.upper().startswith(OUTSIDE_INFLUENCES)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.chdir(folder / "project")
    return folder


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(params=["legacy", "auto"])
def era(request):
    return request.param


@pytest.fixture
def home(user_home):
    return user_home / ".think-tui"


@pytest.fixture
def agents(home):
    """Makes agents, each with a server of its own as on stdio."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(closing(Agent(home, **options)))


@pytest.fixture
def agent(agents):
    return agents()


@pytest.fixture
def hooked(home):
    """Makes conversations that run our hook."""
    with ExitStack() as stack:
        yield lambda *words, **options: stack.enter_context(closing(HookedConversation(home, *words, **options)))


@pytest.fixture
def repository(home):
    with closing(SessionRepository(home)) as opened:
        yield opened


@pytest.fixture
def person(repository):
    return Steering(repository, "cli")


@pytest.fixture
def still_clock(monkeypatch):
    """The same times and session ids on every run, for what is compared with a kept file."""
    ticks, ids = count(), count(1)
    monkeypatch.setattr(time, "time", lambda: 1_790_000_000 + next(ticks) / 1e6)
    monkeypatch.setattr(time, "localtime", time.gmtime)
    monkeypatch.setattr(session_list, "unused_id", lambda db: f"sess{next(ids):02}")


@pytest.fixture
def follow(home, repository):
    """Catches up as a UI that has just started would, and returns the conversations' exports."""

    def catch_up():
        follower = Follower(home, Settings(), Path.cwd())
        with closing(SessionRepository(home, lean=True)) as own:
            while follower.read_round(own, thorough=True):
                pass
        assert follower.fault is None
        return [each for each in exports(repository) if each["session"]["conversation"]]

    return catch_up


@pytest.fixture
def shop():
    """The working directory, as a small project in git."""
    return make_repository(Path.cwd())


@pytest.fixture
def live(shop):
    """An agent at work in that project, just after its first prompt."""
    agent = LiveAgent()
    agent.prompt("Add coupons to the shop.")
    return agent
