"""Text for the prompt that is learned during a run."""

from collections.abc import Sequence
from typing import Any, Protocol

from evolve.program import Program
from evolve.sample import Sample


class Guidance(Protocol):
    """Made as `Guidance(config)`."""

    template: str
    """The prompt template that lays out its advice, which it gets as `items`."""

    def observe(self, sample: Sample, child: Program | None) -> None:
        """Called once for each sample, when its outcome is known."""

    def advise(self) -> Sequence[str]:
        """What the next prompt should say."""

    def state(self) -> Any:
        """JSON data, which is stored with each outcome."""

    def restore(self, state: Any) -> None: ...
