"""Scores candidates in sandboxes."""

from evolve.evaluation.blame import Unavailable
from evolve.evaluation.pool import Job, Pool, WorkerPool
from evolve.evaluation.seeds import evaluation_seed, first_seed

__all__ = ["Job", "Pool", "Unavailable", "WorkerPool", "evaluation_seed", "first_seed"]
