"""How quickly a long run is shown, and what an open dashboard costs a run. It needs Chromium.

python -m benchmarks.dashboard views --programs 100000
python -m benchmarks.dashboard slowdown
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from random import Random
from statistics import median

from playwright.sync_api import sync_playwright

from benchmarks import harness
from evolve.engine.ledger import Ledger
from evolve.population import Population
from evolve.population.top_k import TopK
from evolve.program import SEED_ID, Program, Result
from evolve.sample import Sample
from evolve.store import Journal, Store
from evolve.task import Task

VIEWS = ("programs", "programs?text=return+77", "lineage", "population", "samples", "program/best")


def fill(database, folder, programs):
    """Store a run as the engine would, with no sandbox. Scores drift up, and one in ten fails."""
    task, rng = Task.load(folder, {"repeats": 1}), Random(0)
    with Store(database, create=True) as store, closing(Journal(store, task)) as journal:
        ledger = Ledger(journal, Population(task.config, TopK), task.objectives)
        ledger.begin(Program(SEED_ID, task.seed, (), "seed", 0, (Result("ok", {"score": 1}),)))
        journal.add_evaluation(SEED_ID, "score", 0, ledger.population.best.result)
        journal.save_states({"calls": {}})
        journal.start(task)
        journal.commit()
        for number in range(1, programs):
            add_child(ledger, number, rng)
            if number % 100 == 0:
                journal.keep_time()
        journal.commit()
        journal.stop("samples")


def add_child(ledger, number, rng):
    selection, value = ledger.population.select(number, rng), rng.gauss(number, 500)
    steps = "".join(f"    term_{line} = {rng.random()} * {line}\n" for line in range(10))
    code = f"def value():\n{steps}    return {value}\n"
    operator, parents = rng.choice(["edit", "rewrite", "crossover"]), (selection.parent.id,)
    origin = ("scripted", operator, "code", parents, selection.island)
    sample = Sample(*origin, code * 4, code, 900, 200, 0.01, 0.0)
    sample, child = ledger.receive(sample, selection.parent.source.replace({0: code}))
    result = Result("ok", {"score": value}) if number % 10 else Result("invalid", {}, "too large")
    ledger.journal.add_evaluation(child.id, "score", 0, result)
    ledger.settle(replace(child, results=(result,)), sample, complete=True)


def timed(action, times=5):
    def once():
        start = time.perf_counter()
        action()
        return time.perf_counter() - start

    return median(once() for _ in range(times))


@contextmanager
def dashboard(database):
    """Its address, and a browser."""
    command = [sys.executable, "-m", "evolve", "ui", "--port", "0", "--db", database]
    with sync_playwright() as playwright:
        server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        try:
            url = server.stdout.readline().decode().partition("#")[0]
            yield url, playwright.chromium.launch(executable_path=shutil.which("chromium"))
        finally:
            server.terminate()
            server.wait()


def seconds_to_show(browser, url):
    """From the request until the view is drawn, in a new tab."""
    with browser.new_page() as page:
        page.goto(url, wait_until="commit")
        drawn = "document.querySelector('main[aria-busy=false]:not(:has(.plot:empty))')"
        return page.wait_for_function(f"() => {drawn} && performance.now()").json_value() / 1000


def views(folder, options):
    database = options.db or folder / "long.db"
    if not Path(database).exists():
        fill(database, folder, options.programs)
    for name in ("status", "elites"):
        seconds = timed(lambda name=name: harness.evolve(folder, name, "--db", database))
        print(f"evolve {name}: {seconds:.2f} s")
    seconds = timed(lambda: harness.evolve(folder, "report", "--db", database), times=1)
    report = folder / "report.html"
    print(f"evolve report: {report.stat().st_size / 1e6:.1f} MB, in {seconds:.1f} s")
    with dashboard(database) as (url, browser):
        print(f"The first view, from a server just started: {seconds_to_show(browser, url):.2f} s")
        for view in VIEWS:
            print(f"{view}: {seconds_to_show(browser, f'{url}#/1/{view}'):.2f} s")
        print(f"The report opens in {seconds_to_show(browser, report.as_uri()):.2f} s")


def slowdown(folder, options):
    """One run at full speed, with the overview open and closed in turns."""
    database = folder / "live.db"
    flags = ["--db", database, "--url", harness.start_model(), *harness.MODEL_ALONE]
    harness.evolve(folder, "start", *flags, "--sandbox", "native", "--samples", 1)
    command = harness.command("resume", "--db", database, "--samples", 10**7)
    rates = {"closed": [], "open": []}
    with dashboard(database) as (url, browser), Store(database) as store:
        engine = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        page = browser.new_page()
        for state in ["closed", "open", "open", "closed"] * options.rounds:
            page.goto(url if state == "open" else "about:blank")
            time.sleep(2 if any(rates.values()) else 5)
            before = store.run().totals().samples
            time.sleep(options.seconds)
            rates[state].append((store.run().totals().samples - before) / options.seconds)
        engine.terminate()
        engine.wait()
    for state, values in rates.items():
        print(f"Samples a second, {state}:", " ".join(f"{value:.0f}" for value in values))
    print(f"An open dashboard slows the run by {1 - sum(rates['open']) / sum(rates['closed']):.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["views", "slowdown"])
    parser.add_argument("--programs", type=int, default=100_000)
    parser.add_argument("--db", type=lambda path: Path(path).resolve(), help="Keep the run here.")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=12, help="Of each turn.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        harness.write_task(Path(name), harness.PROGRAM, harness.TRIVIAL)
        globals()[options.measure](Path(name), options)
