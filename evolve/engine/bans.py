"""Takes a program and its descendants out of a run, whether or not that is going on."""

from contextlib import closing
from pathlib import Path

from evolve.engine.ledger import Ledger
from evolve.population import Population
from evolve.store import Journal, Store, StoredRun, steering
from evolve.task import Task


def ban(ledger: Ledger, program: int) -> str:
    """Returns the answer for the user."""
    family = steering.with_descendants(ledger.journal.run, program)
    ledger.ban(family)
    others = len(family) - 1
    return (
        f"Banned program {program}, with {others} descendant{'s' * (others != 1)}. "
        f"The best is program {ledger.population.best.id}."
    )


def ban_while_stopped(run: StoredRun, store: Store) -> None:
    """Carry out the bans that wait. Nothing is evaluated, so the task's folder may be gone."""
    task = Task(Path(run.task), run.config, run.program("seed").source, files={})
    with closing(Journal(store, task, run)) as journal:
        ledger = Ledger(journal, Population.of(task.config), task.objectives)
        for command in steering.commands(run, waiting=True):
            if command.kind == "ban":
                journal.answer(command.id, ban(ledger, **command.details))
                journal.commit()
