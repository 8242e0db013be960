"""What `evolve check` reports."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

Level = Literal["ok", "warning", "fault", "skipped"]
Topic = Literal["seed", "candidate", "trivial", "noise", "limits", "prompt"]


@dataclass(frozen=True)
class Finding:
    check: Topic
    level: Level
    message: str


@dataclass(frozen=True)
class Estimate:
    """A run's time at the task's budget."""

    samples: int
    tokens: int
    evaluation_seconds: float
    """Of one evaluation of the seed."""
    seconds: float
    assumes: str


@dataclass(frozen=True)
class Checkup:
    findings: list[Finding]
    metrics: dict[str, float] = field(default_factory=dict)
    """The seed's."""
    estimate: Estimate | None = None

    @property
    def ok(self) -> bool:
        return all(finding.level != "fault" for finding in self.findings)

    def data(self) -> dict[str, Any]:
        return {"ok": self.ok, **asdict(self)}
