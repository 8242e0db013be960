import csv
import json
import subprocess
import sys

import pytest

import evolve
from tests.scripted import Raw, counting

ALONE = {"sandbox": "native", "workers": 1, "slots": 1, "settings": {"local_search.enabled": False}}
FORMULAS = """
    def evaluate(program):
        assert program.value() < 3, "\\t@SUM(A1)"
        return {"score": -program.value(), "=name": 1, "feedback": '=1+2";=1+2,\\né'}
"""


def test_importing_the_package_loads_nothing_and_every_name_is_there():
    script = "import sys, evolve; print([m for m in sys.modules if m.startswith('evolve.')])"
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"[]"
    assert all(getattr(evolve, name).__name__ == name for name in evolve.__all__)


def test_the_history_has_every_attempt_and_formulas_stay_text(make_task, serve, tmp_path):
    replies = ["def value():\n    return 0", "No idea.", "def value():\n    return 3"]
    url = serve(lambda number, _: replies[number - 1]).url
    run = evolve.start(make_task(evaluator=FORMULAS), url=url, samples=3, wait=False, **ALONE)
    followed = sorted(run.events(), key=lambda event: event.sample or 0)
    assert followed == run.history()
    assert [(e.sample, e.program, e.outcome, e.became_best) for e in followed] == [
        (None, 1, "ok", True),
        (1, 2, "ok", True),
        (2, None, "no_code", False),
        (3, 3, "invalid", False),
    ]

    run.export_history(lines := tmp_path / "history.jsonl")
    assert json.loads(lines.read_text().splitlines()[0])["feedback"] == '=1+2";=1+2,\né'
    run.export_history(table := tmp_path / "history.CSV")
    with table.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert (rows[0]["feedback"], rows[0]["metrics.score"]) == ("'=1+2\";=1+2,\né", "-1")
    assert (rows[0]["metrics.=name"], rows[3]["feedback"][0]) == ("1", "'")
    with pytest.raises(evolve.UsageError, match=r"\.csv or \.jsonl"):
        run.export_history(tmp_path / "history.xlsx")


def test_errors_reach_the_caller(make_task, serve):
    with pytest.raises(evolve.UsageError, match="Did you mean samples"):
        evolve.start(make_task(), sample=3)
    url = serve(lambda *_: Raw(401, {"error": {"message": "bad key"}})).url
    with pytest.raises(evolve.EvolveError, match="bad key"):
        list(evolve.start(make_task(), url=url, wait=False, **ALONE).events())
    assert evolve.open_run().state.startswith("failed")


def test_a_stored_tally_counts_each_sample_once(make_task, serve, database, monkeypatch):
    monkeypatch.setattr("evolve.store.journal._TALLY_EVERY", 2)
    monkeypatch.setattr("evolve.engine.loop._TICK_SECONDS", 0.001)
    url = serve(lambda number, _: counting(number) if number % 3 else "No idea.").url
    flags = ALONE | {"workers": 2, "slots": 4}
    run = evolve.start(make_task(), url=url, samples=30, db=database, **flags)
    assert run.stored.state("spending")["until"] > 0
    assert (run.totals().outcomes, run.totals().tokens) == ({"ok": 20, "no_code": 10}, 3600)
