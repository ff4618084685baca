"""Everything that `config.toml` can set, with its default and its range."""

from dataclasses import dataclass, field
from typing import Any

DEFAULT_STAGES = ("Problem Definition", "Research", "Analysis", "Synthesis", "Conclusion")


def _between(default: float, low: float, high: float) -> Any:
    return field(default=default, metadata={"range": (low, high)})


def _choice(*choices: str) -> Any:
    return field(default=choices[0], metadata={"choices": choices})


@dataclass(frozen=True)
class Switch:
    enabled: bool = True


@dataclass(frozen=True)
class LowConfidence(Switch):
    below: int = _between(5, 1, 10)


@dataclass(frozen=True)
class FallingConfidence(Switch):
    falls: int = _between(3, 1, 9)


@dataclass(frozen=True)
class MissingCritique(Switch):
    thoughts: int = _between(5, 1, 1000)


@dataclass(frozen=True)
class Stagnation(Switch):
    similarity: float = _between(0.75, 0.1, 1)


@dataclass(frozen=True)
class Loop(Switch):
    repeats: int = _between(3, 2, 100)
    overrun: int = _between(3, 1, 100)


@dataclass(frozen=True)
class DeadEndReturn(Switch):
    similarity: float = _between(0.36, 0.1, 1)


@dataclass(frozen=True)
class ForgottenBranch(Switch):
    most: int = _between(5, 1, 20)


@dataclass(frozen=True)
class CoachSettings(Switch):
    rest: int = _between(3, 0, 1000)
    low_confidence: LowConfidence = LowConfidence()
    falling_confidence: FallingConfidence = FallingConfidence()
    missing_critique: MissingCritique = MissingCritique()
    stagnation: Stagnation = Stagnation()
    loop: Loop = Loop()
    dead_end: DeadEndReturn = DeadEndReturn()
    forgotten_branch: ForgottenBranch = ForgottenBranch()
    unfinished: Switch = Switch()
    lint_silenced: Switch = Switch()
    test_removed: Switch = Switch()
    stuck: Switch = Switch()
    false_success: Switch = Switch()
    hidden_failure: Switch = Switch()
    repeated_failure: Switch = Switch()


@dataclass(frozen=True)
class UiSettings:
    theme: str = "dark"
    color: bool = True
    glyphs: str = _choice("unicode", "ascii")
    alerts: str = _choice("bell", "notify", "off")


@dataclass(frozen=True)
class SnapshotSettings(Switch):
    keep_days: int = _between(30, 1, 36_500)
    max_mb: int = _between(2000, 1, 10_000_000)


@dataclass(frozen=True)
class SearchSettings:
    model_folder: str = ""


@dataclass(frozen=True)
class Settings:
    follow: bool = True
    all_projects: bool = False
    isolate_projects: bool = True
    port: int = _between(7331, 0, 65535)
    hold_seconds: float = _between(50.0, 0.1, 3600)
    stages: tuple[str, ...] = DEFAULT_STAGES
    coach: CoachSettings = CoachSettings()
    snapshots: SnapshotSettings = SnapshotSettings()
    search: SearchSettings = SearchSettings()
    ui: UiSettings = UiSettings()
    keys: dict[str, tuple[str, ...]] = field(default_factory=dict)
