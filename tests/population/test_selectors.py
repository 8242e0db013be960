import json
from collections import Counter
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evolve.config import Config
from evolve.errors import UsageError
from evolve.population import Population
from evolve.population.descriptors import STRUCTURE, describe
from evolve.program import Program, Result
from evolve.resources import plugin
from evolve.source import Source

SELECTORS = ["top_k", "map_elites", "cvt", "funsearch", "pareto", "resample"]
BOTH = {"error": "min", "x": "max"}


def population(selector, objectives=None, **settings):
    settings = {"migrate_every": 4, "descriptors": ["x", "length"], **settings}
    config = Config.read({"objectives": objectives or {"error": "min"}, "population": settings}, "")
    return Population(config, plugin("selectors", selector))


def program(number, error, x=0, island=0, code="x"):
    results = (Result("ok", {"error": error, "x": x}),)
    return Program(number, Source({"p": code}), (), "test", island, results)


def island_of(selector, programs, **settings):
    island = population(selector, **settings).islands[0]
    for each in programs:
        island.add(each)
    return island


def ids(programs):
    return [each.id for each in programs]


def parents(island, children=None):
    rng = Random(0)
    return Counter(island.select(rng, children or {}).parent.id for _ in range(400))


NUMBERS = st.integers(-9, 9) | st.floats(allow_nan=False, allow_infinity=False)
CHILDREN = st.lists(st.tuples(NUMBERS, NUMBERS, st.integers(0, 2), st.text("ab", max_size=5)))


@pytest.mark.parametrize("objectives", [None, BOTH])
@pytest.mark.parametrize("selector", SELECTORS)
@settings(max_examples=30)
@given(CHILDREN)
def test_the_best_is_never_lost_and_a_resume_has_the_same_archive(selector, objectives, children):
    first, again = (population(selector, objectives, size=1) for _ in range(2))
    arrivals = first.found(program(1, 0))
    for number, child in enumerate(children, start=2):
        arrivals += first.add(program(number, *child))
    assert first.best.metrics["error"] == min([0, *(child[0] for child in children)])
    kept = first.standings()["islands"]
    assert any(island[0] == first.best.id for island in kept)
    assert all(len(set(island)) == len(island) for island in kept)

    for arrival in arrivals:
        again.replay(arrival)
        if arrival is arrivals[max(2, len(arrivals) // 2)]:
            snapshot, again = json.dumps(again.snapshot()), population(selector, objectives, size=1)
            known = {each.program.id: each.program for each in arrivals}
            again.rebuild(json.loads(snapshot), lambda ids, known=known: [known[n] for n in ids])
    assert json.dumps(again.standings()) == json.dumps(first.standings())
    assert all(again.select(n, Random(n)) == first.select(n, Random(n)) for n in range(0, 9, 3))


def test_top_k_prefers_good_parents_with_few_children_and_equals_do_not_crowd_it():
    errors = enumerate([3, 1, 2, 2, 2, 2], start=1)
    island = island_of("top_k", [program(*each) for each in errors])
    assert ids(island.elites()) == [2, 3, 6, 1]
    assert parents(island)[2] > parents(island)[3] > parents(island)[1] > 0
    assert parents(island, {2: 50})[2] < parents(island, {2: 50})[3]


def test_resampling_keeps_the_best_but_only_ever_shows_the_seed():
    island = island_of("resample", [program(n, -n) for n in range(1, 20)])
    assert island.elites()[0].id == 19
    assert parents(island) == {1: 400}
    assert not island.select(Random(0), {}).elites


@pytest.mark.parametrize("selector", ["map_elites", "cvt"])
def test_a_map_keeps_the_best_of_each_kind_and_loses_none_when_its_range_moves(selector):
    kinds = [program(1, 5, x=0), program(2, 9, x=100), program(3, 7, x=60), program(4, 8, x=61)]
    island = island_of(selector, [*kinds, program(5, 6, x=99)], descriptors=["x"], cells=4)
    assert ids(island.elites()) == [1, 5, 3]
    assert len({island.cell(each).place for each in island.elites()}) == 3

    island.add(program(6, 50, x=1e6))
    assert ids(island.elites()) == [1, 5, 3, 6]
    assert len({island.cell(each).place for each in island.elites()}) == 2
    assert set(parents(island)) == {1, 5, 3, 6}
    assert not island.wants(program(7, 5.5, x=3))
    island.add(program(8, 0, x=3))
    assert ids(island.elites()) == [8, 6]


def test_descriptors_measure_structure_and_an_unknown_one_is_named():
    code = "def f(a):\n    for i in a:  # if\n        if g(i) > 0.5:\n            return 2\n"
    assert describe(program(1, 0, code=code), list(STRUCTURE)[1:]) == {
        "lines": 4,
        "nesting": 4,
        "branches": 1,
        "loops": 1,
        "calls": 2,
        "constants": 2,
    }
    with pytest.raises(UsageError, match="Did you mean error"):
        describe(program(1, 0), ["eror"])


def test_funsearch_clusters_equal_scores_prefers_the_short_and_cools():
    twins = [program(2, 1.0, code="x" * 100), program(3, 1.00001)]
    island = island_of("funsearch", [program(1, 3), *twins, program(4, 2)])
    assert ids(island.elites()) == [2, 4, 1]
    hot = parents(island)
    assert hot[3] > 0 and hot[4] > 0
    selections = [island.select(Random(n), {}) for n in range(200)]
    shown = Counter(each.id for s in selections for each in (s.parent, *s.elites))
    assert shown[3] > shown[2] > 0
    assert {each.operator for each in selections} == {"best_shot"}
    for number in range(5, 30):
        island.add(program(number, 2))
    assert set(parents(island)) <= {2, 3}


def test_funsearch_resets_the_worse_half_from_a_survivor():
    islands = population("funsearch", islands=4)
    islands.found(program(1, 0))
    for island in range(4):
        arrivals = islands.add(program(2 + island, -1 - island, island=island))
    assert [(each.kind, each.island) for each in arrivals[1:]] == [("reset", 0), ("reset", 1)]
    kept = islands.standings()["islands"]
    assert kept[2:] == [[4, 1], [5, 1]]
    assert all(island in ([4], [5]) for island in kept[:2])


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=1))
def test_the_front_is_what_nothing_dominates(points):
    islands = population("top_k", BOTH)
    programs = [program(n, *point) for n, point in enumerate(points, start=1)]
    islands.found(programs[0])
    for each in programs[1:]:
        islands.add(each)
    front = [points[number - 1] for number in islands.standings()["front"]]
    undominated = {
        p for p in points if not any(q != p and q[0] <= p[0] and q[1] >= p[1] for q in points)
    }
    assert front == sorted(undominated)


def test_a_full_front_keeps_its_ends_and_thins_its_crowds():
    crowd = [program(n, 50 + n / 100, x=50 + n / 100) for n in range(5, 40)]
    spread = [program(n, x, x=x) for n, x in enumerate([0, 25, 75, 100], start=1)]
    island = island_of("pareto", [*spread, *crowd], objectives=BOTH, size=1)
    assert len(island.elites()) == 6
    assert {1, 2, 3, 4} <= set(ids(island.elites()))
