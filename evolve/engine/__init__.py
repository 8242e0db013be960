"""The one loop: select, propose, check, evaluate, record."""

from evolve.engine.budget import Progress
from evolve.engine.loop import Engine

__all__ = ["Engine", "Progress"]
