from random import Random
from types import SimpleNamespace

from evolve.engine.ideas import Ideas
from evolve.engine.share import Load, Share
from evolve.program import SEED_ID


def beside_a_model(spare_cores, workers=4):
    cores = SimpleNamespace(count=spare_cores, watch=lambda **_: None)
    return Share(workers, cores, alone=False, timed=True)


def test_the_share_follows_the_gain_per_second():
    fruitful, fruitless = beside_a_model(1, workers=1), beside_a_model(1, workers=1)
    for share, gain in ((fruitful, 1), (fruitless, 0)) * 60:
        share.local_spent(10, has_leeway=True)
        share.local_gained(gain)
        share.model_made(SimpleNamespace(seconds=10), gain=0.5)
    assert fruitful.value > 0.6
    assert fruitless.value < 0.1


def test_the_share_is_small_while_no_variation_may_change_an_answer():
    share = beside_a_model(1, workers=1)
    for _ in range(3):
        share.local_spent(10, has_leeway=False)
        share.model_made(SimpleNamespace(seconds=10), gain=0.0)
    assert share.value < 0.05
    share.local_spent(10, has_leeway=True)
    assert share.value > 0.4


def test_local_search_takes_only_idle_workers_spare_cores_and_its_share():
    share = beside_a_model(spare_cores=2)
    loads = [Load(1, 2, 1), Load(1, 0, 2), Load(1, 4, 0)]
    assert [share.allows(load) for load in loads] == [True, False, False]
    share.local_spent(100, has_leeway=True)
    assert not share.allows(Load(1, 0, 0))


def test_it_takes_turns_with_a_model_that_needs_every_core():
    share = beside_a_model(spare_cores=0)
    share.update(Load(1, 0, 0))
    assert share.has_the_machine
    assert [share.allows(Load(sampling, 0, 0)) for sampling in (1, 0)] == [False, True]
    share.local_spent(20, has_leeway=True)
    share.update(Load(0, 0, 1))
    assert share.has_the_machine
    share.update(Load(0, 0, 0))
    assert not share.has_the_machine


def test_a_turn_is_as_long_as_its_share_of_a_slow_reply(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0.0)
    monkeypatch.setattr("evolve.engine.share.time", clock)
    share = beside_a_model(spare_cores=0, workers=2)
    for second in range(31):
        clock.monotonic = lambda now=second: now
        share.update(Load(1, 0, 0))
    share.local_spent(2 * 30, has_leeway=True)  # at first the shares are equal
    assert share.allows(Load(0, 0, 0))
    share.local_spent(11, has_leeway=True)
    assert not share.allows(Load(0, 0, 0))


def test_a_turn_ends_early_where_no_variation_may_change_an_answer(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0.0)
    monkeypatch.setattr("evolve.engine.share.time", clock)
    share = beside_a_model(spare_cores=0, workers=2)
    clock.monotonic = lambda: 30.0
    share.update(Load(1, 0, 0))
    for _ in range(4):
        assert share.allows(Load(0, 0, 0))
        share.local_spent(2, has_leeway=False)
    assert not share.allows(Load(0, 0, 0))


def test_a_reply_that_never_comes_takes_turns_too(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0.0)
    monkeypatch.setattr("evolve.engine.share.time", clock)
    share, searched = beside_a_model(spare_cores=0, workers=2), []
    for second in range(200):
        clock.monotonic = lambda now=second: now
        share.update(Load(1, 0, 0))
        if share.allows(Load(1, 0, 0)):
            share.local_spent(2, has_leeway=True)
            searched.append(second)
    assert searched == list(range(55, 115))


def test_an_idea_is_followed_while_it_gains_and_then_the_seed_is_taken_again():
    ideas, rng = Ideas(), Random(0)
    assert ideas.take(rng) == SEED_ID
    ideas.improved(SEED_ID, 7)
    assert [ideas.take(rng) for _ in range(5)] == [7, 7, 7, 7, SEED_ID]
    ideas.add(9)
    assert [ideas.take(rng) for _ in range(30)].count(9) == 1
