from random import Random

from hypothesis import given
from hypothesis import strategies as st

from evolve.config import Config
from evolve.population import Population
from evolve.population.top_k import TopK
from evolve.program import Program, Result
from evolve.source import Source

CONFIG = Config().updated({"objectives": {"error": "min"}, "population.migrate_every": 4})


def program(number, error, island=0):
    return Program(
        number, Source({"p": "x"}), (), "test", island, (Result("ok", {"error": error}),)
    )


def ids(population):
    return [[elite.id for elite in island.elites()] for island in population.islands]


@given(st.lists(st.tuples(st.integers(-9, 9), st.integers(0, 2)), max_size=60))
def test_the_best_is_never_lost_and_a_replay_gives_the_same_archive(children):
    population = Population(CONFIG, TopK)
    arrivals = population.found(program(1, 0))
    for number, (error, island) in enumerate(children, start=2):
        arrivals += population.add(program(number, error, island))
    assert population.best.metrics["error"] == min([0, *(error for error, _ in children)])
    assert any(population.best.id in island for island in ids(population))
    assert all(
        len(set(island)) == len(island) <= CONFIG.population.size for island in ids(population)
    )

    replayed = Population(CONFIG, TopK)
    for arrival in arrivals:
        replayed.replay(arrival)
    assert ids(replayed) == ids(population)


def test_better_elites_are_parents_more_often_and_equals_do_not_crowd_the_island():
    island = TopK(CONFIG)
    for number, error in enumerate([3, 1, 2, 2, 2, 2], start=1):
        island.add(program(number, error))
    assert [elite.id for elite in island.elites()] == [2, 3, 6, 1]
    rng = Random(0)
    parents = [island.select(rng).parent.id for _ in range(200)]
    assert parents.count(2) > parents.count(1) > 0
