"""Checks a task."""

from typing import TYPE_CHECKING, Unpack

from evolve.api.flags import Flags, flagged
from evolve.api.scoring import TaskLike, loaded

if TYPE_CHECKING:
    from evolve.checking import Checkup


def check(task: TaskLike = ".", **flags: Unpack[Flags]) -> Checkup:
    """Find a task's faults, and estimate a run with these flags. No model is asked for a child."""
    from evolve import checking
    from evolve.api.background import Background

    return Background(checking.check(flagged(loaded(task), flags))).result()
