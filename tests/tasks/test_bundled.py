import json
import math
import random
import runpy
from fractions import Fraction
from itertools import combinations
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evolve
from evolve.task import Task, bundled_tasks, find_task
from tests.evaluating import evaluate_all

DATA = Path(__file__).parents[1] / "data"


def load(task, name="evaluator.py"):
    return SimpleNamespace(**runpy.run_path(find_task(task) / name))


def sum_radii(circles):
    return load("circle_packing").evaluate(SimpleNamespace(pack=lambda _: circles))["sum_radii"]


def record(name="circle_packing_n26"):
    return json.loads((DATA / f"{name}.json").read_text())["circles"]


@pytest.mark.parametrize("task", bundled_tasks())
def test_every_seed_scores_in_the_sandbox(task, serve):
    url = serve().url if task == "prompt" else None
    task = Task.load(task, {"sandbox.kind": "native", "model.url": url})
    if "seconds" in task.config.parameters:
        task = task.updated({"parameters.seconds": 0.01})
    assert evolve.score(task).ok


def test_speedup_c_works_under_docker_and_checks_answers(needs_docker):
    task = Task.load("speedup_c")
    wrong = task.seed.replace({0: task.seed.blocks[0].body.replace("] > v", "] >= v")})
    seed, other = evaluate_all(task.updated({"sandbox.kind": "docker"}), task.seed, wrong)
    assert seed.metrics["speedup"] > 0
    assert other.feedback == "[5, 5, 5] has 0 inversions, not 3"


def test_a_cache_policy_pays_for_its_writes_and_evicts_only_what_it_has():
    task, lru = load("cache_policy"), load("cache_policy", "program.py")
    result = task.evaluate(lru, 0)
    assert result["hit_rate"] + result["cost"] == pytest.approx(100)
    liar = type("Policy", (lru.Policy,), {"evict": lambda _: -1})
    with pytest.raises(AssertionError, match="a key that is in the cache"):
        task.evaluate(SimpleNamespace(Policy=liar), 0)


def test_a_prompt_scores_by_exact_replies():
    task = load("prompt")
    cases = task.messages(random.Random("train"), 12)
    replies = [*list(cases.values())[:9], *["In May."] * 3]
    result = task.evaluate({"program.txt": "Say."}, lambda *_, **__: replies)
    assert result["accuracy"] == 0.75
    assert result["feedback"].count("In May.") == 3


def test_best_fit_on_the_held_out_instances():
    result = load("bin_packing").held_out(load("bin_packing", "program.py"))
    assert result["excess"] == pytest.approx(4.139, abs=5e-4)


@pytest.mark.parametrize(
    "scores", [lambda bins: 0, lambda bins: bins[1:], lambda bins: bins * np.nan]
)
def test_bin_packing_needs_a_number_for_each_bin(scores):
    with pytest.raises(AssertionError):
        load("bin_packing").evaluate(SimpleNamespace(priority=lambda _, bins: scores(bins)), 0)


def test_a_feasible_packing_keeps_its_score():
    assert sum_radii(record()) == pytest.approx(2.63586275641, abs=1e-11)


def test_no_tolerance_makes_a_false_record():
    swollen = [(x, y, r + 1e-7) for x, y, r in record("circle_packing_n26_nov2025")]
    assert 2.63597 < sum_radii(swollen) < 2.635983085


@pytest.mark.parametrize(
    "last", [[(0.5, 0.5, math.nan)], [(math.inf, 0.5, 0.1)], [(0.5, 0.5, -1)], [], [(0, 0, 0)] * 2]
)
def test_a_malformed_packing_is_invalid(last):
    with pytest.raises(AssertionError):
        sum_radii(record()[:25] + last)


@settings(max_examples=50)
@given(
    st.lists(st.tuples(st.floats(0, 1), st.floats(0, 1), st.floats(0, 2)), min_size=2, max_size=8)
)
def test_shrunk_circles_fit_exactly_and_never_grow(circles):
    radii = load("circle_packing").shrink_to_fit(circles)
    exact = [tuple(map(Fraction, (x, y, r))) for (x, y, _), r in zip(circles, radii, strict=True)]
    assert all(0 <= new <= old for new, (_, _, old) in zip(radii, circles, strict=True))
    assert all(r <= min(x, y, 1 - x, 1 - y) for x, y, r in exact)
    for (x, y, r), (u, v, s) in combinations(exact, 2):
        assert (x - u) ** 2 + (y - v) ** 2 >= (r + s) ** 2


def test_the_trajectory_has_several_local_optima():
    task = load("trajectory")
    ends = [[*task.fly(0.9, speed)][-1] for speed in np.linspace(1, 30, 100)]
    misses = [math.dist(end[:2], task.TARGET) for end in ends]
    assert sum(a > b < c for a, b, c in zip(misses, misses[1:], misses[2:], strict=False)) >= 2
