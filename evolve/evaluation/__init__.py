"""Scores candidates in sandboxes."""

from evolve.evaluation.blame import Unavailable
from evolve.evaluation.pool import Job, LocalPool, Pool
from evolve.evaluation.seeds import evaluation_seed

__all__ = ["Job", "LocalPool", "Pool", "Unavailable", "evaluation_seed"]
