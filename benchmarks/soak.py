"""One long run with an instant scripted model: its speed, its memory, and the time to resume it.

python -m benchmarks.soak --samples 100000
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path
from random import Random

import sqlalchemy as sql

from benchmarks import harness
from evolve.store import Store, schema
from tests.scripted import counting


def reply(number):
    """Scores drift upwards. One reply in 20 each is a duplicate, a failure and no code at all."""
    faults = [counting(0), counting(number).replace("\n```", " / 0\n```"), "I cannot."]
    return faults[number % 20] if number % 20 < 3 else counting(Random(number).gauss(number, 500))


def rates(store, samples):
    """Samples a second, in each tenth of the run."""
    c, run = schema.arrivals.c, store.run()
    time_at = sql.select(sql.func.max(c.seconds)).filter_by(run=run.id)
    times = [run.rows(time_at.where(c.samples <= samples * n // 10))[0][0] for n in range(11)]
    return [samples / 10 / (times[n + 1] - times[n]) for n in range(10)]


def measured(folder, *arguments):
    """The seconds that a command takes, and its peak memory in MB."""
    start = time.perf_counter()
    engine = subprocess.Popen(harness.command(*arguments), cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(engine.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def soak(folder, options):
    harness.write_task(folder, harness.PROGRAM, harness.TRIVIAL)
    database = options.db or folder / ".evolve/evolve.db"
    flags = ["--db", database, "--url", harness.start_model(reply), "--sandbox", options.sandbox]
    flags += [*harness.MODEL_ALONE, *(f"--set={setting}" for setting in options.set)]
    _, memory = measured(folder, "start", *flags, "--samples", options.samples)
    with Store(database) as store:
        tenths, size = rates(store, options.samples), store.backend.size()
    seconds, resumed = measured(
        folder, "resume", "--db", database, "--samples", options.samples + 1
    )
    print("Samples a second, by tenths:", " ".join(f"{rate:.0f}" for rate in tenths))
    print(f"The last tenth runs at {tenths[-1] / tenths[0]:.0%} of the first")
    print(f"The engine's peak memory: {memory:.0f} MB; the database: {size / 1e6:.0f} MB")
    print(f"A resume for one more sample, from start to exit: {seconds:.1f} s, {resumed:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=100_000)
    parser.add_argument("--sandbox", default="native")
    parser.add_argument("--db", help="default: a temporary SQLite file")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    with tempfile.TemporaryDirectory() as name:
        soak(Path(name), parser.parse_args())
