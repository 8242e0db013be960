import asyncio

import pytest

from evolve.errors import UsageError
from evolve.evaluation import Job, WorkerPool
from evolve.task import Task

TOML = """
description = "Place {{ n }} of {x}."
[parameters]
n = 26
slack = 0.5
[record]
best = 2.6
"""


def test_the_description_and_the_record_follow_the_parameters(make_task):
    task = Task.load(make_task(toml=TOML))
    assert (task.description, task.config.known.best) == ("Place 26 of {x}.", 2.6)
    larger = task.updated({"parameters.n": 32, "parameters.slack": 1})
    assert (larger.description, larger.config.known) == ("Place 32 of {x}.", None)


def test_the_first_record_that_fits_counts(make_task):
    toml = "parameters = {n = 1}\nrecord = [{when = {n = 2}, best = 5}, {when = {}, limit = 9}]"
    task = Task.load(make_task(toml=toml))
    assert (task.config.known.limit, task.updated({"parameters.n": 2}).config.known.best) == (9, 5)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"parameters.slak": 1}, "no parameter slak. Did you mean slack"),
        ({"parameters.n": "many"}, "a value like 26"),
        ({"parameters.n": 2.5}, "a value like 26"),
        ({"parameters": {"n": 3}}, "slack is None"),
        ({"description": "{{ m }}"}, "'m' is undefined"),
    ],
)
def test_a_wrong_parameter_gets_its_cause(make_task, settings, message):
    with pytest.raises(UsageError, match=message):
        assert Task.load(make_task(toml=TOML), settings).description


def test_the_evaluator_gets_plain_fixtures(make_task):
    evaluator = "def evaluate(parameters, stage): return {'score': parameters['n'], 'at': stage}"
    task = Task.load(make_task(evaluator=evaluator, toml=TOML), {"sandbox.kind": "none"})

    async def evaluate():
        async with WorkerPool(task, 1) as pool:
            return await pool.evaluate(Job(task.seed, 0, given={"stage": "small"}))

    result = asyncio.run(evaluate())
    assert (result.metrics, result.feedback) == ({"score": 26}, "at: small")
