"""Whole runs through the Python interface, with scripted models and the native sandbox."""

import asyncio
import time
from collections import Counter
from contextlib import ExitStack

import pytest

from evolve import report, session
from evolve.engine.share import Share
from evolve.errors import EvolveError, UsageError
from evolve.models.tokens import estimate_tokens
from evolve.operators.local.splice import Splice
from evolve.operators.local.tune import Tune
from evolve.store import Store
from evolve.task import Task
from tests.scripted import Raw, Says, counting, returning

ONE_AT_A_TIME = {"workers": 1, "model.slots": 1}


@pytest.fixture
def store(tmp_path):
    with ExitStack() as stack:
        yield stack.enter_context(Store(tmp_path / "runs.db", create=True))


@pytest.fixture
def start(store, make_task):
    def start(server=None, samples=None, settings=(), folder=None):
        defaults = {"sandbox.kind": "native", "local_search.enabled": server is None}
        defaults |= {"model.url": server.url} if server else {"local_search.alone": True}
        task = Task.load(
            folder or make_task(), {**defaults, "budget.samples": samples, **dict(settings)}
        )
        return asyncio.run(session.start(task, store))

    return start


def history(run):
    programs = run.programs(range(1, run.totals().programs + 1))
    return [(p.parents, p.operator, p.island, p.source.files, p.metrics) for p in programs]


def test_every_island_is_used_and_the_best_migrate(start, serve):
    run = start(serve(), 30, {"population.migrate_every": 10})
    assert (run.totals().outcomes, run.program("best").metrics) == ({"ok": 30}, {"score": 31})
    arrivals = list(run.arrivals())
    assert {island for kind, _, island in arrivals if kind == "birth"} == {0, 1, 2}
    migrants = [(p, island) for kind, p, island in arrivals if kind == "migration"]
    assert len(migrants) > 2
    assert all(program.island != island for program, island in migrants[:2])


def test_outcomes_are_counted_and_a_duplicate_is_never_evaluated(start, serve):
    replies = [
        returning(-5),
        returning("-5  # again"),
        returning(1),
        returning("1 / 0"),
        returning("float('nan')"),
        "No idea.",
        Says(returning(9), finish="length"),
    ]
    run = start(serve(lambda number, _: replies[number - 1]), 7, {"objectives": {"score": "min"}})
    totals = run.totals()
    assert totals.outcomes == {"ok": 1, "duplicate": 2, "invalid": 2, "no_code": 1, "cut_off": 1}
    looks_for_noise = range(3, 6)  # at the seed, at the new leader, and at the end
    assert totals.evaluations - 4 in looks_for_noise
    assert totals.tokens == 7 * 120
    assert [elite.program.metrics for elite in run.elites()][:2] == [{"score": -5}] * 2


def test_a_failure_never_outranks_a_negative_score(start, serve, make_task):
    folder = make_task(evaluator="def evaluate(program):\n    return -100 / program.value()")
    run = start(serve(lambda number, _: returning(number - 1)), 3, folder=folder)
    assert run.program("best").metrics == {"score": -50}


@pytest.mark.parametrize("local_search", [False, True])
def test_the_same_seed_gives_the_same_run(start, serve, local_search):
    def script(number, request):
        time.sleep(0.02 * (hash(time.time()) % 2))
        return returning(request["seed"] % 1000)

    settings = {**ONE_AT_A_TIME, "local_search.enabled": local_search}
    a, b, c = (history(start(serve(script), 12, {**settings, "seed": s})) for s in (1, 1, 2))
    assert a == b != c


def test_sampling_overlaps_evaluation_and_fills_only_the_slots(start, serve, make_task):
    folder = make_task(
        evaluator="import time\ndef evaluate(program):\n    time.sleep(0.1)\n    return 1"
    )
    pending = []

    def script(number, _):
        time.sleep(0.03)
        with Store(folder.parent / "runs.db") as reader:
            pending.append(reader.run().totals().outcomes["pending"])
        return counting(number)

    server = serve(script)
    start(server, 12, {"model.slots": 3}, folder)
    assert server.most_in_flight == 3
    assert max(pending) > 0


def test_parents_are_chosen_when_a_slot_frees(start, serve):
    server = serve()
    start(server, 40, {"model.slots": 2, "population.islands": 1, "prompt.operators": ["rewrite"]})
    assert any(f"return {value}\n" in server.prompts[-1] for value in range(30, 41))


def test_prompts_state_directions_calls_elites_feedback_and_errors(start, serve, make_task):
    evaluator = """
        def evaluate(program):
            return {"gain": program.value(), "cost": 7, "feedback": "try harder"}
    """
    folder = make_task(
        evaluator=evaluator, toml="description = 'Go.'\n[objectives]\ngain='max'\ncost='min'"
    )
    miss = "<<<<<<< SEARCH\nabsent\n=======\nx\n>>>>>>> REPLACE"
    server = serve(lambda number, _: miss if number == 6 else counting(number))
    start(
        server, 7, {**ONE_AT_A_TIME, "prompt.operators": ["edit"], "population.islands": 1}, folder
    )
    for part in ("Go.", "maximise gain", "minimise cost", "value() -> int", "An earlier version"):
        assert part in server.prompts[-1]
    for part in ("cost = 7", "try harder", "not in the program: `absent`"):
        assert part in server.prompts[-1]
    assert any("Its last change" in prompt for prompt in server.prompts)
    assert len({request["messages"][0]["content"] for request in server.requests}) == 1


def test_a_task_can_override_a_template(start, serve, make_task):
    server = serve()
    start(server, 1, folder=make_task(**{"prompts/system.j2": "Be {{ language }}ic."}))
    assert server.prompts[0].startswith("Be pythonic.")


@pytest.mark.parametrize("description", ["Return much.", ""])
def test_complete_hides_the_end_of_the_parent_where_a_description_says_enough(
    start, serve, make_task, description
):
    program = "def value():\n    base = 40\n    return base + 17\n"
    folder = make_task(program, toml=f"description = {description!r}")
    server = serve(lambda number, _: f" {100 + number}\n```", {"/props": {"total_slots": 1}})
    run = start(server, 6, {"prompt.operators": ["complete"], **ONE_AT_A_TIME}, folder)
    openings = {request["messages"][-1]["content"] for request in server.requests}
    if description:
        assert {opening.split()[-1] for opening in openings} == {"=", "return"}
        assert not any("17" in prompt for prompt in server.prompts)
        assert "base = 40\n    return 10" in run.program("best").source.text("program.py")
    else:
        assert {row.operator for row in run.spending()} == {"rewrite"}


@pytest.mark.parametrize(
    ("metric", "value", "is_for_speed"),
    [
        ("time_ms", "time.perf_counter() - start", True),
        ("overtime", "time.perf_counter() - start", False),
        ("waiting_time", "7", False),
    ],
)
def test_an_evaluator_with_its_own_clock_gets_the_prompts_for_speed(
    start, serve, make_task, metric, value, is_for_speed
):
    clock = "time.perf_counter()" if "time." in value else "0"
    evaluator = f"import time\ndef evaluate():\n    start = {clock}\n"
    evaluator += f"    return {{{metric!r}: {value}}}\n"
    server = serve()
    folder = make_task(evaluator=evaluator, toml=f"objectives.{metric} = 'min'")
    start(server, 1, {"prompt.operators": ["rewrite"]}, folder)
    assert ("Write a faster version" in server.prompts[0]) == is_for_speed


@pytest.mark.parametrize(("check", "has_leeway"), [("True", True), ("answer == 57", False)])
def test_local_search_learns_whether_answers_may_differ(
    start, make_task, monkeypatch, check, has_leeway
):
    seen = []
    monkeypatch.setattr(Share, "local_spent", lambda *_, has_leeway: seen.append(has_leeway))
    evaluator = "def evaluate(program):\n    answer = program.value()\n"
    evaluator += f"    assert {check}\n    return answer\n"
    folder = make_task("def value():\n    base = 40\n    return base + 17\n", evaluator)
    start(settings={"budget.evaluations": 40, **ONE_AT_A_TIME}, folder=folder)
    assert max(seen) == has_leeway


def test_a_prompt_that_is_refused_costs_one_sample_and_four_in_a_row_stop_the_run(
    start, serve, store
):
    filtered = Raw(400, {"error": {"message": "The prompt was filtered."}})
    server = serve(lambda number, _: counting(number) if number in (1, 3) else filtered)
    with pytest.raises(EvolveError, match="was filtered"):
        start(server, 20, ONE_AT_A_TIME)
    assert store.run().totals().outcomes == {"ok": 2, "refused": 4}


def test_a_repair_shows_the_model_its_error(start, serve):
    def script(number, request):
        is_repair = (
            "ZeroDivisionError" in request["messages"][1]["content"].partition("The error")[2]
        )
        return counting(number) if is_repair else returning(f"{number} / 0")

    run = start(serve(script), 20, ONE_AT_A_TIME)
    assert [step.operator for step in run.lineage(run.program("best"))][-1] == "repair"


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"budget.tokens": 600}, "tokens"),
        ({"budget.target": 6}, "target"),
        ({"budget.dollars": 0.0005, "model.input_price": 1}, "dollars"),
    ],
)
def test_budgets(start, serve, settings, reason):
    run = start(serve(), None, {**ONE_AT_A_TIME, **settings})
    assert run.stop_reason == reason
    assert run.totals().samples in (5, 6)


def test_the_time_budget_ends_a_stalled_request(start, serve):
    run = start(serve(lambda *_: time.sleep(20)), None, {"budget.minutes": 0.01})
    assert (run.stop_reason, run.totals().samples) == ("minutes", 0)


def test_a_run_in_which_every_sample_fails_stops_early_with_the_cause(start, serve, store):
    with pytest.raises(EvolveError, match=r"commonest outcome.*no_code"):
        start(serve(lambda *_: "Sorry."), 1000)
    status = report.status(store.run(), store)
    assert status["samples"] <= 100
    assert "instruction-tuned" in status["advice"][0]


def test_a_resume_has_the_same_archive_and_learning_and_a_new_total(
    start, serve, store, monkeypatch
):
    monkeypatch.setattr("evolve.engine.ledger._SNAPSHOT_EVERY", 20)
    server = serve()
    run = start(server, 25, {"population.migrate_every": 7})
    before = report.elites(run), run.state("ensemble")
    asyncio.run(session.resume(run, store, {"budget.samples": 25}))
    assert (report.elites(run), run.state("ensemble")) == before
    asyncio.run(session.resume(run, store, {"budget.samples": 30}))
    assert (run.totals().samples, len(server.requests), run.state("ensemble")[-1]) == (30, 30, 30)
    assert run.program("best").metrics == {"score": 31}


def test_a_resume_refuses_a_changed_task_and_ignores_new_files(start, serve, store, make_task):
    run = start(serve(), 1, folder=(folder := make_task()))
    (folder / "notes.txt").write_text("new")
    asyncio.run(session.resume(run, store, {"budget.samples": 2}))
    with pytest.raises(UsageError, match="keeps its objectives"):
        asyncio.run(session.resume(run, store, {"objectives": {"score": "min"}}))
    (folder / "evaluator.py").write_text("def evaluate(program): return 9")
    with pytest.raises(UsageError, match=r"changed since run 1 began \(evaluator.py\)"):
        asyncio.run(session.resume(run, store))
    assert run.totals().samples == 2


@pytest.mark.parametrize("returned", ["1 / 0", "{'other': 1}"])
def test_a_failing_seed_spends_no_token_and_stores_no_run(start, serve, store, make_task, returned):
    server = serve()
    with pytest.raises(UsageError, match="seed program fails"):
        start(server, 5, folder=make_task(evaluator=f"def evaluate(program): return {returned}"))
    assert (server.requests, store.runs()) == ([], [])


def test_a_lucky_score_does_not_take_the_lead(start, serve, make_task):
    evaluator = """
        import random

        def evaluate(program, seed):
            mean, spread = program.value()
            return mean + spread * random.Random(seed).choice([-1, 1]) + seed % 7 / 100
    """
    folder = make_task("def value(): return 0, 0", evaluator)
    replies = [returning("-9, 10"), returning("-9, -10"), returning("0.5, 0")]
    run = start(serve(lambda number, _: replies[number - 1]), 3, folder=folder)
    assert "0.5, 0" in run.program("best").source.files["program.py"]
    assert len(run.program("best").results) == len(run.program("seed").results) == 8


def test_a_model_that_cannot_write_edits_is_soon_asked_for_rewrites(start, serve):
    server = serve(
        lambda n, request: "no" if "SEARCH" in request["messages"][1]["content"] else counting(n)
    )
    start(server, 60, ONE_AT_A_TIME)
    assert sum("SEARCH" in request["messages"][1]["content"] for request in server.requests) < 10


def test_an_ensemble_learns_which_model_pays(start, serve):
    good, bad = serve(), serve(lambda *_: "no")
    models = [{"url": server.url, "slots": 1} for server in (good, bad)]
    start(good, 100, {"models": models})
    assert len(good.requests) > 2 * len(bad.requests) > 0


def test_thinking_past_its_budget_is_ended_and_the_answer_asked_for(start, serve):
    def script(number, request):
        thoughts = (
            " ".join(map(str, range(900))) * request["chat_template_kwargs"]["enable_thinking"]
        )
        return Says(counting(number), reasoning=thoughts)

    server = serve(script, {"/props": {"total_slots": 1, "chat_template": "enable_thinking"}})
    run = start(server, 1, {"prompt.styles": ["think"], "model.thinking_tokens": 64})
    assert run.totals().outcomes == {"ok": 1}
    assert "0 1 2 3" in server.prompts[1]
    assert "800" not in server.prompts[1]


@pytest.mark.parametrize("stated", [True, False])
def test_prompts_fit_a_context_of_2048(start, serve, make_task, stated):
    def long(value):
        return (
            "def value():\n"
            + "".join(f"    v{n} = {n} + 1\n" for n in range(50))
            + f"    return {value}\n"
        )

    def script(number, request):
        size = sum(estimate_tokens(each["content"]) for each in request["messages"])
        if size + request["max_tokens"] > 2048:
            assert not stated
            return Raw(
                400, {"error": {"message": "This model's maximum context length is 2048 tokens"}}
            )
        return f"```python\n{long(number + 1)}```"

    server = serve(
        script, {"/v1/models": {"data": [{"id": "m", "context_length": 2048}]}} if stated else {}
    )
    assert start(server, 15, {"model.slots": 1}, make_task(long(1))).totals().outcomes == {"ok": 15}


def test_a_parent_that_cannot_fit_is_refused_before_any_request(start, serve, make_task):
    server = serve()
    folder = make_task("def value():\n" + "    x = 1 + 2\n" * 500 + "    return 1\n")
    with pytest.raises(UsageError, match=r"do not fit the context.*1024"):
        start(server, 5, {"model.context": 1024}, folder)
    assert not server.requests


def test_local_search_alone_improves_a_program_and_resumes(start, store, make_task):
    evaluator = (
        "def evaluate(program):\n    return -sum((program.f(x) - 3 * x * x) ** 2 for x in range(9))"
    )
    folder = make_task("def f(x):\n    return 1.0 * x  # guess\n", evaluator)
    run = start(settings={"budget.evaluations": 300, "workers": 1}, folder=folder)
    best = run.program("best")
    assert best.metrics["score"] > run.program("seed").metrics["score"] / 10
    assert "# guess" in best.source.files["program.py"]
    assert set(Counter(step.operator for step in run.lineage(best)[1:])) <= {
        "splice",
        "tune",
        "simplify",
    }
    assert run.totals().programs < run.totals().evaluations / 4
    asyncio.run(session.resume(run, store, {"budget.evaluations": 350}))
    assert run.totals().evaluations >= 350


def test_a_program_that_tuning_cannot_improve_is_left_to_splice(start, monkeypatch):
    assignments = Counter()

    async def in_vain(operator, assignment):
        assignments[type(operator)] += 1

    for operator in (Splice, Tune):
        monkeypatch.setattr(operator, "vary", in_vain)
    start(settings={"workers": 1})
    assert 0 < assignments[Tune] < assignments[Splice] / 20


def test_local_search_with_nothing_to_vary_ends(start, make_task):
    folder = make_task(
        "def f():\n    return 'text'\n", "def evaluate(program):\n    return len(program.f())"
    )
    assert start(folder=folder).stop_reason == "nothing left to try"
