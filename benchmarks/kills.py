"""Kills the engine with SIGKILL at random moments, and checks what it leaves. Needs Linux.

python -m benchmarks.kills --kills 200 --sandbox docker --db postgresql://...
"""

import argparse
import os
import random
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import docker

from benchmarks.audit import audit, lasting_rows
from benchmarks.harness import MODEL_ALONE, PROGRAM, TRIVIAL, command, write_task
from evolve.errors import UsageError
from evolve.store import Store
from sandbox import linux
from tests.scripted import ScriptedServer, counting

BUDGET, SLOTS = 100, 4
HELD_OUT = TRIVIAL.replace("evaluate", "held_out")
SHARE_IN_START_UP = 0.25


def slowly(number, _):
    time.sleep(random.uniform(0, 0.1))
    return counting(number)


class Trial:
    """Runs follow each other in one database. Each is resumed until it ends by itself."""

    def __init__(self, folder, database, sandbox):
        self.folder, self.database, self.sandbox = folder, database, sandbox
        self.server = ScriptedServer(slowly)
        self.audited = {run.id for run in self.runs()}
        self.counts = Counter()
        self.start_up_seconds = 2.0

    def runs(self):
        with suppress(UsageError), Store(self.database) as store:  # there may be no tables yet
            return store.runs()
        return []

    def unfinished(self):
        return next((run for run in self.runs() if run.id not in self.audited), None)

    def live_once(self, *, kill):
        run = self.unfinished()
        new = ("start", "--url", self.server.url, "--samples", BUDGET, "--slots", SLOTS)
        arguments = ("resume", run.id) if run else (*new, *MODEL_ALONE)
        asked, stored = len(self.server.requests), run.totals().samples if run else 0
        engine = subprocess.Popen(
            command(*arguments, "--db", self.database, "--sandbox", self.sandbox),
            cwd=self.folder,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )
        seen = self.kill_at_random(engine) if kill else set()
        errors = engine.communicate()[1]
        assert engine.returncode in (0, -9), errors
        self.counts["kills"] += engine.returncode == -9
        self.check_nothing_stays(engine.pid)

        run = self.unfinished()
        assert seen <= (lasting_rows(run) if run else set())
        kept = run.totals().samples - stored if run else 0
        self.counts["asked again"] += len(self.server.requests) - asked - kept
        assert len(self.server.requests) - asked - kept <= SLOTS
        if engine.returncode == 0:
            audit(run, BUDGET)
            self.audited.add(run.id)
            self.counts["runs"] += 1

    def kill_at_random(self, engine):
        """Returns the rows that a reader saw shortly before."""
        began, asked = time.monotonic(), len(self.server.requests)
        delay = random.uniform(0, self.start_up_seconds)
        if random.random() > SHARE_IN_START_UP:
            while len(self.server.requests) == asked and engine.poll() is None:
                time.sleep(0.005)
            self.start_up_seconds, delay = time.monotonic() - began, random.uniform(0, 0.3)
        time.sleep(delay)
        seen = lasting_rows(run) if (run := self.unfinished()) else set()
        engine.kill()
        return seen

    def check_nothing_stays(self, engine):
        """This process inherits every orphan, so with no child left, nothing is."""
        deadline = time.monotonic() + 60
        with suppress(ChildProcessError):
            while True:
                assert time.monotonic() < deadline, "a process stays behind"
                if not os.waitpid(-1, os.WNOHANG)[0]:
                    time.sleep(0.01)
        if self.sandbox == "docker":
            ours = {"label": f"evolve.engine={engine}"}
            assert not docker.from_env().api.containers(all=True, filters=ours)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--sandbox", default="native")
    parser.add_argument("--db", help="default: a temporary SQLite file")
    options = parser.parse_args()
    linux.prctl(linux.PR_SET_CHILD_SUBREAPER, 1)
    with tempfile.TemporaryDirectory() as name:
        write_task(Path(name), PROGRAM, TRIVIAL + HELD_OUT)
        trial = Trial(name, options.db or f"{name}/.evolve/evolve.db", options.sandbox)
        while trial.counts["kills"] < options.kills or trial.unfinished():
            trial.live_once(kill=trial.counts["kills"] < options.kills)
            print(dict(trial.counts), end="\r", flush=True)
    print(
        f"{trial.counts['kills']} kills in {trial.counts['runs']} runs of {BUDGET} samples.",
        "Nothing was lost, doubled or left behind.",
        f"{trial.counts['asked again']} requests were made again.",
    )
