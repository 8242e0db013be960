"""Steering live runs, with a scripted model that answers only when a test lets it."""

import re
import threading
import time

import pytest

import evolve
from evolve import UsageError
from evolve.api.own_program import blocks_in
from evolve.source import Source
from tests.conftest import PROGRAM
from tests.scripted import counting

PLAIN = {"sandbox": "native", "workers": 1, "slots": 1}
MODEL_ALONE = {"local_search.enabled": False, "prompt.operators": ["rewrite"]}


class Gated:
    def __init__(self, script=counting):
        self._script, self._replies = script, threading.Semaphore(0)

    def __call__(self, number, request):
        self._replies.acquire(timeout=60)
        return self._script(number, request)

    def allow(self, replies):
        self._replies.release(replies)


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def live(make_task, serve):
    """Starts a run, and gives it with its model and that model's server."""

    def start(samples, script=counting, db=".evolve/evolve.db", **settings):
        server = serve(model := Gated(script))
        flags = {"url": server.url, "samples": samples, "settings": MODEL_ALONE | settings}
        flags |= PLAIN | {"workers": 2}  # so that the loop does not go in lockstep
        started.append(evolve.start(make_task(), db=db, wait=False, **flags))
        return started[-1], model, server

    started = []
    yield start
    for run in started:
        run.stop()


def test_a_hint_a_program_and_a_budget_take_effect_and_survive_a_resume(live, database, tmp_path):
    run, model, server = live(2, db=database)
    (own := tmp_path / "mine.txt").write_bytes(b"\xef\xbb\xbfdef value():\r\n\treturn 500\r\n")
    assert run.steer.hint(" think {{ big }} \r\n").answer == "The hint is now: think {{ big }}"
    assert run.steer.add(own).answer == "Added as program 2."
    assert "already" in run.steer.add(own).answer
    assert run.steer.budget(samples=4).answer == "The budget is now: samples 4."
    model.allow(6)
    assert run.wait().totals().samples == 4
    assert (run.best.operator, run.best.metrics) == ("user", {"score": 500})
    assert run.best.source.files == {"program.py": PROGRAM.replace("return 1", "return 500")}
    assert ["think {{ big }}" in prompt for prompt in server.prompts] == [False, True, True, True]

    assert evolve.resume(db=database).status()["budget"] == {"samples": 4}
    evolve.resume(db=database, samples=5)
    assert "think {{ big }}" in server.prompts[-1]
    assert run.steer.hint("").answer is None
    evolve.resume(db=database, samples=6)
    assert "hint" not in server.prompts[-1]
    kinds = [command.kind for command in run.steer.commands() if command.answer]
    assert kinds == ["hint", "add", "add", "budget", "hint"]


def test_a_pause_spends_nothing_and_survives_a_resume(live):
    run, model, server = live(3)
    until(lambda: server.requests)
    run.steer.pause()
    model.allow(3)
    until(lambda: run.totals().outcomes["ok"] == 1)  # the reply in flight is kept
    run.stop()

    with evolve.resume(wait=False) as run:
        seconds = run.totals().seconds
        run.steer.hint("so that the engine has had a few turns")
        assert (run.state, len(server.requests), run.totals().seconds) == ("paused", 1, seconds)
        run.steer.unpause()
        assert run.wait().totals().samples == 3


@pytest.mark.parametrize("selector", ["top_k", "map_elites", "funsearch"])
def test_a_ban_takes_every_descendant_even_one_in_flight(live, selector):
    population = {"selector": selector, "islands": 2, "size": 1, "migrate_every": 3}
    run, model, server = live(12, population=population)
    for count in range(1, 9):
        model.allow(1)
        until(lambda n=count: run.totals().outcomes["ok"] == n and len(server.requests) == n + 1)
    parent_in_flight = re.findall(r"return (\d+)", server.prompts[-1])[-1]  # a value is its id
    culprit = run.lineage(parent_in_flight)[1].id
    run.steer.ban(culprit)
    model.allow(4)
    events = list(run.events())

    family = {culprit}
    for event in events:
        family |= {event.program} if family & set(event.parents) else set()
    assert {event.program for event in run.history() if event.banned} == family
    assert 10 in family
    assert not family & {event.program for event in events[-3:]}
    assert not family & {program.id for program in run.elites()}
    assert run.best.id == max({event.program for event in events} - family)
    standings = run.stored.state("standings")
    run.steer.ban(culprit)  # makes the population again, from what a resume has
    assert evolve.resume().stored.state("standings") == standings


def test_the_command_line_steers_and_says_what_is_wrong(cli, make_task, serve):
    flags = {"url": serve().url, "samples": 2, "settings": MODEL_ALONE, **PLAIN}
    run = evolve.start(make_task(), **flags)
    assert "The best is program 2" in cli("steer", "ban", "best").stdout
    assert run.best.id == 2
    assert "on `evolve resume 1`" in cli("steer", "hint", "Think big.").stdout
    refusal = cli("steer", "budget", "--samples", 9, status=2)
    assert "evolve resume 1 --samples 9" in refusal.stderr
    assert evolve.resume().best.id == 2
    assert "The best is program 2" in cli("steer", "log").stdout

    for command, message in (
        (lambda: run.steer.ban("seed"), "seed cannot be banned"),
        (lambda: run.steer.ban(99), "no program 99"),
        (lambda: run.steer.hint("x" * 1001), "1000 characters"),
        (lambda: run.steer.budget(samples=-1), "budget.samples is -1"),
        (lambda: run.steer.budget(dollars=1), "no prices"),
        (lambda: run.steer.add_blocks(["x = 1"], parent=3), "is banned"),
        (lambda: run.steer.add_blocks([]), "one text for each block"),
        (run.steer.pause, "not running"),
    ):
        with pytest.raises(UsageError, match=message):
            command()
    assert len(run.steer.commands()) == 2


def test_an_added_program_keeps_its_comments_and_cannot_change_frozen_text(tmp_path):
    parent = Source({"program.py": PROGRAM})
    (own := tmp_path / "own.py").write_text(PROGRAM.replace("return 1", "return 2  # mine"))
    assert blocks_in(own, parent) == ["def value():\n    return 2  # mine\n"]
    own.write_text(PROGRAM.replace("# frozen", "import os"))
    with pytest.raises(UsageError, match="frozen text"):
        blocks_in(own, parent)
