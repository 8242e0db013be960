"""Chooses where a task's evaluations run."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

from evolve.errors import UsageError
from evolve.evaluation.pool import WorkerPool
from evolve.task import Task

log = logging.getLogger(__name__)


def pool_for(task: Task, hidden: Sequence[Path]) -> WorkerPool:
    for notice in task.notices():
        log.info("%s", notice)
    if not task.config.ray.address:
        return WorkerPool(task, hidden=hidden)
    # Ray would answer SIGTERM with a native stack trace.
    os.environ.setdefault("RAY_DISABLE_FAILURE_SIGNAL_HANDLER", "1")
    try:
        from evolve.evaluation.ray_pool import RayPool
    except ImportError as error:
        raise UsageError(
            f"--ray needs {error.name}. Install the extra `ray` "
            '(in a checkout: pip install ".[ray]").'
        ) from None
    return RayPool(task, hidden=hidden)
