"""Work on one program, outside any run."""

from pathlib import Path
from typing import TYPE_CHECKING

from evolve.program import Result
from evolve.source import Source
from evolve.task import Task

if TYPE_CHECKING:
    from evolve.tuning import Tuned

TaskLike = Task | str | Path
ProgramLike = Source | str | Path | None


def score(task: TaskLike = ".", program: ProgramLike = None, *, held_out: bool = False) -> Result:
    """Evaluate a program's file or folder once. The default is the task's seed."""
    from evolve.api.background import Background
    from evolve.evaluation import scoring

    task = loaded(task)
    return Background(scoring.score(task, _source(task, program), held_out=held_out)).result()


def tune(
    task: TaskLike = ".",
    program: ProgramLike = None,
    *,
    method: str = "cma-es",
    evaluations: int = 1000,
) -> Tuned:
    """Optimise a program's constants, with no model."""
    from evolve.api.background import Background
    from evolve.tuning import tune_constants

    task = loaded(task)
    work = tune_constants(task, _source(task, program), method=method, evaluations=evaluations)
    return Background(work).result()


def loaded(task: TaskLike) -> Task:
    return task if isinstance(task, Task) else Task.load(task)


def _source(task: Task, program: ProgramLike) -> Source:
    if isinstance(program, Source):
        return program
    return task.candidate(Path(program)) if program else task.seed
