"""Scores candidates in sandboxes."""

from evolve.evaluation.pool import Job, LocalPool, Pool, Unavailable
from evolve.evaluation.seeds import evaluation_seed

__all__ = ["Job", "LocalPool", "Pool", "Unavailable", "evaluation_seed"]
