"""The seeds that the evaluator gets."""

import hashlib
from collections.abc import Sequence
from typing import Literal

Series = Literal["score", "trial", "duel", "final", "held_out", "candidate", "model"]


def evaluation_seed(run_seed: int, series: Series, index: int | tuple[int, int]) -> int:
    """Hashed, so that a candidate cannot guess it; below 2**31, so that any library takes it."""
    digest = hashlib.sha256(f"{run_seed} {series} {index}".encode()).digest()
    return int.from_bytes(digest[:4]) >> 1


def first_seed(run_seed: int) -> int:
    """The one that every program of a run is scored on."""
    return evaluation_seed(run_seed, "score", 0)


def is_seeded(fixtures: Sequence[str]) -> bool:
    """Whether an evaluator with these fixtures draws its inputs from the seed."""
    return "seed" in fixtures or "measure" in fixtures
