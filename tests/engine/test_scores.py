"""Stages, noise, search mode, records and rescoring, in whole runs with scripted models."""

import asyncio
import json
from contextlib import ExitStack
from random import Random
from textwrap import dedent

import pytest

import evolve
from evolve import report
from evolve.errors import UsageError
from evolve.evaluation import evaluation_seed
from evolve.intervals import interval, student
from tests.simulated import simulate

SETTINGS = {"local_search.enabled": False, "population.islands": 1, "model.slots": 1, "workers": 1}


@pytest.fixture
def start(serve):
    """Runs a task on a model that gives these bodies for `value()`, in order."""
    with ExitStack() as stack:

        def start(folder, *bodies, head="def value():", **settings):
            server = serve(lambda n, _: f"```python\n{head}\n    {bodies[n - 1]}\n```")
            flags = {"url": server.url, "samples": len(bodies), "sandbox": "native"}
            run = evolve.start(folder, **flags, settings={**SETTINGS, **settings})
            run.server = server
            return stack.enter_context(run)

        yield start


@pytest.mark.parametrize(
    ("confidence", "freedom", "t"),
    [(0.95, 1, 12.706), (0.95, 2, 4.303), (0.9, 3, 2.353), (0.99, 5, 4.032), (0.95, 30, 2.042)],
)
def test_students_t_is_as_in_the_tables(confidence, freedom, t):
    assert student(confidence, freedom) == pytest.approx(t, abs=5e-4)
    assert interval([1, 3]) == pytest.approx((2, 12.706), abs=5e-4)


@pytest.mark.parametrize("seconds", [0.01, 10], ids=["quick", "slow"])
def test_equal_programs_seldom_claim_a_gain_and_twice_the_noise_is_found(seconds):
    async def hundred(gain):
        return [await simulate(n, children=10, gain=gain, seconds=seconds) for n in range(100)]

    assert sum(run["claimed"] for run in asyncio.run(hundred(0))) <= 5
    assert sum(run["claimed"] and run["quality"] == 2 for run in asyncio.run(hundred(2))) >= 90


def knows_the_runs_seeds(bonus):
    """An evaluator on which `value()` may do well on the run's own seeds alone."""
    seeds = [evaluation_seed(0, "score", index) for index in range(8)]
    return f"""
        def evaluate(program, seed):
            everywhere, here = program.value()
            return seed % 1000 / 1000 + everywhere + here * (1 if seed in {seeds} else {bonus})
    """


def test_a_lucky_program_loses_its_duel_and_ranks_behind_the_leader(start, make_task):
    folder = make_task("def value(): return 0, 0", knows_the_runs_seeds(-1))
    run = start(folder, "return 0, 9", "return 1, 0")
    assert [each.id for each in run.elites()] == [3, 1, 2]
    assert run.program(2).metrics["score"] > run.best.metrics["score"]
    status = run.status()
    assert status["final"]["gain_shown"]
    assert status["final"]["gain"]["mean"] == pytest.approx(1)
    assert status["final"]["best"]["score"] != status["best"]["intervals"]["score"]


def test_a_contender_that_fails_on_a_fresh_seed_is_invalid(start, make_task):
    evaluator = knows_the_runs_seeds("0 * (here and 1 / 0)")
    run = start(make_task("def value(): return 0, 0", evaluator), "return 0, 9")
    assert (run.best.id, run.program(2).result.status) == (1, "invalid")


def test_a_random_child_of_an_exact_seed_is_noticed(start, make_task):
    first = evaluation_seed(evaluation_seed(0, "score", 0), "candidate", 0)
    lucky = f"import random; return 9 if random.random() == {Random(first).random()} else -9"
    run = start(make_task(), lucky)
    assert (run.best.id, run.program(2).metrics, run.program(2).handicap) == (1, {"score": 9}, 18)


def test_a_gain_that_the_final_seeds_do_not_show_is_not_claimed(start, make_task, cli):
    fresh = [evaluation_seed(0, "final", (2, index)) for index in range(24)]
    evaluator = (
        f"def evaluate(program, seed): return seed % 7 + program.value() * (seed not in {fresh})"
    )
    run = start(make_task(evaluator=evaluator), "return 2")
    assert (run.best.id, run.status()["final"]["gain_shown"]) == (2, False)
    assert "No gain is shown" in cli("status").stdout
    spent = run.totals().evaluations
    assert evolve.resume().totals().evaluations == spent


STAGED = """
    def evaluate(program, stage):
        value = program.value()
        assert value != 13, "unlucky"
        return {"smoke": {}, "small": {"score": value}, "full": {"score": 10 * value}}[stage]
"""
STAGES = """
    [[stages]]
    name = "smoke"
    seconds = 2
    [[stages]]
    name = "small"
    at_least = 2
    within = 0.5
    [[stages]]
    name = "full"
"""


def test_gates_stop_a_program_before_the_stage_that_scores_it(start, make_task):
    folder = make_task(evaluator=STAGED, toml=STAGES)
    run = start(folder, *(f"return {value}" for value in (1.5, 13, 10, 4, 6)))
    results = [run.program(number).result for number in range(1, 7)]
    assert [each.metrics.get("score") for each in results] == [10, None, None, 100, None, 60]
    assert run.totals().outcomes == {"ok": 2, "gated": 2, "invalid": 1}
    assert "score is 1.5, and must be at least 2" in results[1].feedback
    assert "score is 4, and must be within 50% of 10" in results[4].feedback
    assert run.stored.stages(4) == {"smoke": {}, "small": {"score": 10}}


def test_one_evaluation_goes_through_the_gates_and_a_stages_time_limit(make_task, tmp_path):
    task = evolve.Task.load(make_task(evaluator=STAGED, toml=STAGES), {"sandbox.kind": "native"})
    assert evolve.score(task).metrics == {"score": 10}
    (tmp_path / "low.py").write_text("def value(): return 0")
    assert evolve.score(task, "low.py").status == "invalid"
    (tmp_path / "slow.py").write_text("while True: pass")
    task = task.updated({"stages": [{"name": "smoke", "seconds": 0.1}, {"name": "full"}]})
    assert evolve.score(task, "slow.py").feedback == "stopped at the time limit of 0.1 s"


@pytest.mark.parametrize(
    ("stages", "message"),
    [
        ("[{name = 'a'}, {name = 'a'}]", "same name"),
        ("[{name = 'a', at_least = 1}]", "last stage gives the score"),
        ("[{name = 'a', metric = 'x', within = 0.1}, {name = 'b'}]", "more x is better"),
        ("[{at_least = 1}]", "stages.name is missing"),
        ("[{name = 'a', atleast = 1}]", "Did you mean stages.at_least"),
        ("[{name = 'a'}]", "Give it the parameter `stage`"),
    ],
)
def test_faulty_stages_get_their_cause(make_task, stages, message):
    with pytest.raises(UsageError, match=message):
        evolve.score(
            evolve.Task.load(make_task(toml=f"stages = {stages}"), {"sandbox.kind": "none"})
        )


SEARCH = "def search(best):\n    return best or 1\n"
THIRDS = """
    from fractions import Fraction

    def evaluate(program, best):
        assert best is None or (type(best), type(best[0])) == (tuple, Fraction)
        return verify((Fraction(program.search(best and int(3 * best[0])), 3), 2**80))

    def verify(solution):
        return {"score": int(3 * solution[0]), "solution": solution}
"""


def searching(start, folder, *gains, **settings):
    bodies = (f"return best + {gain}" for gain in gains)
    return start(folder, *bodies, head="def search(best):", **settings)


def test_solutions_rank_by_the_objective_and_programs_by_their_gain(
    start, make_task, cli, tmp_path
):
    run = searching(start, make_task(SEARCH, THIRDS), 5, 0, -1, 2, 3)
    assert [(each.id, each.gain) for each in run.elites()][:4] == [(2, 5), (6, 3), (5, 2), (1, 0)]
    assert (run.best.id, run.best.metrics) == (6, {"score": 11})
    assert "(5 better than its start)" in run.server.prompts[-1]
    cli("export", "best", "out", "--solution")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["solution.json"]
    assert json.loads((tmp_path / "out/solution.json").read_text()) == ["11/3", 2**80]


def test_each_island_keeps_its_own_solution_across_a_resume(make_task):
    folder = make_task("def search(best):\n    return (best or 0) + 1\n", THIRDS)
    settings = {"local_search.operators": [], "budget.evaluations": 10, "workers": 1}
    evolve.start(folder, no_model=True, sandbox="native", settings=settings)
    with evolve.resume(settings={"budget.evaluations": 16}) as run:
        reruns = [run.program(number) for number in range(2, run.totals().programs + 1)]
        assert [each.id for each in run.elites()] == [1]
    assert {(each.operator, each.gain) for each in reruns} == {("rerun", 1)}
    for island in range(3):
        scores = [each.metrics["score"] for each in reruns if each.island == island]
        assert scores == list(range(2, 2 + len(scores))) != []


def test_a_prompt_does_not_ask_for_what_the_fixed_search_returns(start):
    run = start("circle_search", "pass", head="def improve(a, b):", **{"parameters.seconds": 0.01})
    assert "26 circles" in run.server.prompts[0]
    assert "shape (26, 3)" not in run.server.prompts[0]


def test_search_mode_needs_a_solution(start, make_task):
    with pytest.raises(UsageError, match='Add the key "solution"'):
        start(make_task(evaluator="def evaluate(best): return 1"), "return 2")


def test_a_result_past_the_record_is_verified_again_and_certified(start, make_task, cli, tmp_path):
    folder = make_task(SEARCH, THIRDS, "[record]\nbest = 4\nsource = 'Folklore'\nlimit = 9")
    assert searching(start, folder, 3).status()["certificate"] is None
    searching(start, folder, 4)
    assert (
        "Best known: 4 (Folklore)\nPast the best known value, and verified" in cli("status").stdout
    )
    cli("export", "best", "out", "--solution")
    certificate = json.loads((tmp_path / "out/certificate.json").read_text())
    assert (certificate["by"], certificate["solution"]) == ("verify", ["5/3", 2**80])


def test_a_record_that_does_not_hold_a_second_time_is_not_certified(start, make_task):
    evaluator = """
        def evaluate(program): return {"score": program.value(), "solution": 1}
        def verify(solution): return solution
    """
    run = start(make_task(evaluator=evaluator, toml="[record]\nbest = 4"), "return 5")
    assert not run.status()["certificate"]["verified"]
    assert report.certificate(run.stored, run.best) == {}


def test_a_result_past_a_proven_limit_is_a_fault_of_the_verifier(start, make_task):
    run = start(make_task(toml="[record]\nlimit = 9"), "return 10", "return 9")
    assert (run.best.id, run.program(2).result.status) == (3, "invalid")
    assert "score 10 is past the proven limit of 9" in run.status()["fault"]["error"]


MENDED = """
    def evaluate(program, parameters):
        assert program.value() < 50, "that is cheating"
        return {"worth": program.value() * parameters["n"] * parameters["m"]}
"""


def test_after_a_rescore_only_new_scores_count_and_the_old_are_kept(start, make_task, cli):
    folder = make_task(toml="[parameters]\nn = 1")
    bodies = ["return 5", "return -1", *(f"return {value}" for value in range(90, 96)), "return 7"]
    server = start(folder, *bodies, **{"parameters.n": 2}).server
    (folder / "evaluator.py").write_text(dedent(MENDED))
    (folder / "task.toml").write_text("objectives = {worth = 'max'}\nparameters = {n = 1, m = 0.5}")
    with pytest.raises(UsageError, match="evolve rescore"):
        evolve.resume()
    status = cli.json("rescore")
    assert (status["best"]["id"], status["best"]["metrics"]) == (2, {"worth": 5})
    assert status["outcomes"] == {"ok": 9}
    shown = cli.json("show", 9)
    assert (shown["status"], shown["earlier_scores"][0]["metrics"]) == ("invalid", {"score": 95})

    server.script = lambda *_: "```python\ndef value():\n    return 6\n```"
    with evolve.resume(samples=10, settings={"local_search.enabled": False}) as run:
        assert [each.metrics for each in run.elites()] == [{"worth": n} for n in (6, 5, 1)]
        assert (run.program(10).result.status, "score =" in server.prompts[-1]) == (
            "unscored",
            False,
        )
        run.rescore(everything=True)
        assert run.best.metrics == {"worth": 7}


def test_a_rescore_that_cannot_work_changes_nothing(start, make_task):
    run = start(folder := make_task(), "return 2")
    (folder / "evaluator.py").write_text("def evaluate(program): return 1 / 0")
    with pytest.raises(UsageError, match="seed program fails"):
        run.rescore()
    (folder / "program.py").write_text("def value(): return 3")
    with pytest.raises(UsageError, match="seed program has changed"):
        run.rescore()
    assert run.best.metrics == {"score": 2}


def test_a_rescore_keeps_the_best_solution_that_is_still_valid(start, make_task):
    folder = make_task(SEARCH, THIRDS)
    run = searching(start, folder, 5, "max(0, 8 - best)", "max(0, 99 - best)")
    stricter = dedent(THIRDS).replace("    return {", "    assert solution[0] < 5\n    return {")
    (folder / "evaluator.py").write_text(stricter)
    run.rescore()
    assert not run.program(4).result.ok
    assert (run.best.metrics, run.program(3).metrics) == ({"score": 11}, {"score": 8})
