from pathlib import Path

import pytest

import evolve
from evolve.cli.comparing import _variants
from evolve.program import Objectives
from evolve.verdicts import verdict
from tests.scripted import counting

EVALUATOR = """
def evaluate(program):
    return program.value()

def held_out(program):
    return program.value() - 0.5
"""


def climbing(_number, request):
    """One more than the best that the prompt shows."""
    shown = request["messages"][-1]["content"].split("return ")[1:]
    return counting(max(int(text.split()[0]) for text in shown))


def test_variants_are_compared_at_one_budget_and_no_run_is_repeated(cli, serve, make_task):
    server = serve(climbing)
    command = [
        *("compare", make_task(evaluator=EVALUATOR), "--url", server.url, "--seeds", 2),
        *("--sandbox", "native", "--workers", 1, "--slots", 1),
        *("--set", "local_search.enabled=false", "--set", "population.islands=1"),
        *("--variant", "plain population.selector=resample", "--variant", "$top_k$"),
    ]
    cli(*command, "--samples", 3)
    (result,) = cli.json(*command, "--samples", 8)
    assert len(server.requests) == 4 * 8
    plain, top_k = result["variants"]
    assert (plain["score"]["median"], plain["held_out"]["max"]) == (2, 1.5)
    assert top_k["score"]["min"] > 2
    assert [run["samples"] for run in top_k["runs"]] == [8, 8]
    assert top_k["runs"][0]["curve"][-1]["score"] == top_k["runs"][0]["score"]
    assert "$top_k$" in Path("compare.svg").read_text()


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ([0.9, 1.8, 2.85], "better"),
        ([1.2, 2.2, 3.3], "worse"),
        ([0.9, 1.0, 2.9], "within the noise"),
        ([1, 2, 3], "within the noise"),
        ([0, None, 0], "unknown"),
    ],
)
def test_a_verdict_needs_a_difference_that_holds_over_the_seeds(other, expected):
    assert verdict([1, 2, 3], other, Objectives({"error": "min"})).startswith(expected)


def test_a_variant_may_hold_any_toml():
    texts = ["a", 'b: x.y=["p", "q"] z={k=1, m=2}', "seed=1"]
    assert _variants(texts) == {
        "a": {},
        "b": {"x.y": ["p", "q"], "z": {"k": 1, "m": 2}},
        "seed=1": {"seed": 1},
    }


@pytest.mark.parametrize(
    ("variant", "message"),
    [({"budget.samples": 9}, "have to share"), ({"local_search.alone": True}, "equal --minutes")],
)
def test_unequal_budgets_are_refused(make_task, variant, message):
    with pytest.raises(evolve.UsageError, match=message):
        evolve.compare([make_task()], {"a": {}, "b": variant}, samples=5)
