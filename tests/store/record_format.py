"""Records runs with every kind of row, in today's format, with their tasks.

    python -m tests.store.record_format

Run it once for each new format. The files of released formats are never made again.
"""

import sqlite3
import tempfile
import zipfile
from contextlib import chdir, closing
from pathlib import Path
from textwrap import dedent
from unittest.mock import patch

import evolve
from evolve.store import schema
from tests.scripted import ScriptedServer

FORMATS = Path(__file__).parents[1] / "data" / "formats"
DATABASE = "evolve.db"
FILES = {
    "noisy/program.py": "def value():\n    return 1.0 + 0.5\n",
    "noisy/evaluator.py": """
        def evaluate(program, seed, stage):
            value = min(program.value(), 1000)
            return {"score": value * (1 + seed % 97 / 1000), "cost": 1}

        def held_out(program):
            return evaluate(program, 0, None)

        def draw(program):
            return '<svg xmlns="http://www.w3.org/2000/svg"/>'
    """,
    "noisy/task.toml": """
        objectives = { score = "max", cost = "min" }
        repeats = 2
        stages = [{ name = "quick", at_least = 0 }, { name = "full" }]
        population = { migrate_every = 3 }
        experience = { enabled = true, group_size = 2, batch = 1 }
        prompt = { guidance = ["recurring_errors", "new_approaches", "meta_prompts"] }
    """,
    "search/program.py": "def value():\n    return 1\n",
    "search/evaluator.py": """
        def evaluate(program, best):
            return verify([(best or [0])[0] + program.value()])

        def verify(solution):
            return {"score": solution[0], "solution": solution}
    """,
    "search/task.toml": """
        population = { selector = "funsearch", migrate_every = 3 }
        record = [{ best = 2, source = "none" }]
    """,
}


def reply(number, _):
    value = {2: "1 / 0", 3: "-1", 4: "-1", 5: "("}.get(number % 9, number)
    return f"```python\ndef value():\n    return {value}\n```"


def make_runs(url):
    flags = {"db": DATABASE, "url": url, "sandbox": "native", "workers": 1, "slots": 1}
    with evolve.start("noisy", samples=20, **flags) as run:
        run.steer.hint("Try a larger number.")
        run.steer.add_blocks(["def value():\n    return 2.5\n"])
        run.steer.ban("best")
        run.rescore()
    evolve.resume(samples=30, **flags)
    evolve.start("search", samples=12, **flags)
    with evolve.resume(1, samples=100, wait=False, **flags) as run:
        while not run.stored.unsettled():
            pass


def record():
    for name, text in FILES.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(dedent(text))
    with ScriptedServer(reply) as server, patch("evolve.engine.ledger._SNAPSHOT_EVERY", 7):
        make_runs(server.url)
    with closing(sqlite3.connect(DATABASE, isolation_level=None)) as database:
        database.execute("UPDATE runs SET task = replace(task, ?, '')", [f"{Path.cwd()}/"])
        database.execute("VACUUM INTO 'compact.db'")
    with zipfile.ZipFile(FORMATS / f"{schema.REVISION}.zip", "w", zipfile.ZIP_LZMA) as archive:
        archive.write("compact.db", DATABASE)
        for name in FILES:
            archive.write(name)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        record()
