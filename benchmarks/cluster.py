"""A real Ray cluster of three nodes on this machine, with an instant scripted model.

python -m benchmarks.cluster --only lost_node throughput --workers 64 --seconds 2
"""

import argparse
import os
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from random import Random

import sqlalchemy as sql

from benchmarks import harness
from benchmarks.audit import audit
from evolve.errors import UsageError
from evolve.store import Store, schema
from tests.ray_cluster import add_node, ray_cluster
from tests.scripted import counting

ROUNDS = 10  # evaluations for each worker, in the time that is measured


def reply(number):
    """Every child is new and valid. Its score is random, so that few are a new best."""
    return counting(Random(number).randrange(10**15))


@contextmanager
def search(folder, options, *, workers, seconds, budget):
    """The cluster, and an engine that has as many workers as the cluster has CPUs."""
    harness.write_task(folder, harness.PROGRAM, harness.sleeping(seconds))
    shares = [len(range(node, workers, 3)) for node in range(3)]
    flags = [
        "--url",
        harness.start_model(reply),
        "--sandbox",
        options.sandbox,
        *harness.MODEL_ALONE,
    ]
    with ray_cluster(num_cpus=shares[0]) as cluster:
        for share in shares[1:]:
            add_node(cluster, num_cpus=share)
        command = harness.command("start", "--ray", cluster.address, *budget, *flags)
        with (
            (folder / ".log").open("w") as log,
            subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as engine,
        ):
            try:
                yield cluster, engine
            finally:
                engine.terminate()


def births(folder):
    """When each valid program arrived, in the run's seconds."""
    with suppress(UsageError), Store(folder / ".evolve/evolve.db") as store:
        query = sql.select(schema.arrivals.c.seconds).filter_by(kind="birth")
        return sorted(row.seconds for row in store.run().rows(query))
    return []


def wait_for(engine, condition):
    while not condition():
        assert engine.poll() is None, "the engine has ended"
        time.sleep(0.5)


def lost_node(folder, options):
    with search(folder, options, workers=6, seconds=0.5, budget=("--samples", 200)) as started:
        cluster, engine = started
        wait_for(engine, lambda: len(births(folder)) >= 80)
        cluster.remove_node(next(iter(cluster.worker_nodes)), allow_graceful=False)
        assert engine.wait() == 0
    with Store(folder / ".evolve/evolve.db") as store:
        audit(store.run(), 200)
    return "with one node of three killed in mid-run, each of 200 candidates is recorded once"


def throughput(folder, options):
    workers, seconds = options.workers, options.seconds
    with search(folder, options, workers=workers, seconds=seconds, budget=("--minutes", 30)) as run:
        engine, began = run[1], time.monotonic()
        wait_for(engine, lambda: f"cluster: {workers} of" in (folder / ".log").read_text())
        start_up, warm = time.monotonic() - began, len(births(folder)) + 2 * workers
        wait_for(engine, lambda: len(births(folder)) > warm)
        first, before = len(births(folder)), cpu_seconds(engine)
        wait_for(engine, lambda: len(births(folder)) > first + ROUNDS * workers)
        spent, times = cpu_seconds(engine) - before, births(folder)[first:]
    rate = (len(times) - 1) / (times[-1] - times[0])
    return (
        f"{workers} workers that sleep {seconds:g} s give {rate:.1f} candidates a second, "
        f"{rate * seconds / workers:.0%} of the ideal, after {start_up:.0f} s to start them; "
        f"the engine takes {1000 * spent / len(times):.1f} ms of a core for each"
    )


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


if __name__ == "__main__":
    measures = {each.__name__: each for each in (lost_node, throughput)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=measures, default=measures)
    parser.add_argument("--sandbox", default="native")
    parser.add_argument("--workers", type=int, default=64)
    parser.add_argument("--seconds", type=float, default=2, help="that the evaluator sleeps")
    options = parser.parse_args()
    for name in options.only:
        with tempfile.TemporaryDirectory() as folder:
            print(measures[name](Path(folder), options))
