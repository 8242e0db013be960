"""The exact verifiers, against known constructions and the traps of inexact checks."""

import json
import math
import runpy
from functools import cache
from itertools import combinations, product
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest

from evolve.task import Task, find_task

DATA = Path(__file__).parents[1] / "data"


@cache
def load(task, name="evaluator.py"):
    return SimpleNamespace(**runpy.run_path(find_task(task) / name))


@cache
def config(task):
    return Task.load(task).config


def score(task, solution, **parameters):
    metrics = load(task).verify(solution, {**config(task).parameters, **parameters})
    return metrics[next(iter(config(task).objectives))]


def refused(message, task, solution, **parameters):
    with pytest.raises(AssertionError, match=message):
        score(task, solution, **parameters)


def published(name, key):
    return np.array(json.loads((DATA / f"{name}.json").read_text())[key])


def heilbronn_points():
    """Sheared from the equilateral triangle, and a hair smaller, since point 8 is outside that."""
    x, y = published("heilbronn_triangle_n11", "points").T
    sheared = np.c_[x - y / math.sqrt(3), 2 * y / math.sqrt(3)]
    return 1 / 3 + (sheared - 1 / 3) * (1 - 1e-14)


SHAPED = {
    "circle_search": lambda: published("circle_packing_n26", "circles"),
    "distance_ratio": lambda: published("min_max_distance_2d_n16", "points"),
    "heilbronn": heilbronn_points,
}


@pytest.mark.parametrize(
    ("task", "value"),
    [
        ("circle_search", 2.6358627564136983),
        ("distance_ratio", 12.88926611203463),
        ("heilbronn", 0.03652988988003),
    ],
)
def test_a_published_construction_gets_its_published_value(task, value):
    assert score(task, SHAPED[task]()) == pytest.approx(value, rel=1e-12)


@pytest.mark.parametrize("task", SHAPED)
def test_count_shape_and_finiteness_come_first(task):
    good = SHAPED[task]()
    for wrong in (good[1:], np.r_[good, good[:1]], good[:, :1], good.ravel()):
        refused("shape", task, wrong)
    for value in (math.nan, math.inf):
        refused("finite", task, np.r_[good[1:], good[:1] * 0 + value])


def test_circles_get_no_tolerance():
    circles = published("circle_packing_n26_nov2025", "circles")
    refused("overlap", "circle_search", circles)
    assert score("circle_search", circles - (0, 0, 1e-15)) == pytest.approx(2.635983084917581)
    refused("negative", "circle_search", [(0.5, 0.5, 0.5), (0.5, 0.5, -0.5)], n=2)
    refused("leaves", "circle_search", [(0.5, 0.5, math.nextafter(0.5, 1))], n=1)


def test_a_point_a_hair_outside_the_triangle_is_outside():
    assert score("heilbronn", [(0, 0), (1, 0), (0, 1)], n=3) == 1
    assert 0.1 + 0.9 <= 1
    refused("outside", "heilbronn", [(0, 0), (1, 0), (0.1, 0.9)], n=3)


def test_a_convex_score_is_a_share_of_the_hull_however_thin():
    square = np.array([(0, 0), (4, 0), (4, 4), (0, 4), (1, 2)], dtype=float)
    for points in (square, square * (1e150, 1e-150), square[::-1] + 1e15):
        assert score("heilbronn", points, n=5, container="convex") == pytest.approx(1 / 8)
    assert score("heilbronn", [*square[:4], (2, 2)], n=5, container="convex") == 0
    refused("one line", "heilbronn", [(0, 0), (1, 1), (3, 3)], n=3, container="convex")


def test_the_distance_ratio_is_squared_and_needs_distinct_points():
    for scale in (1, 2.0**600, 2.0**-600):  # whose squares overflow and underflow
        assert score("distance_ratio", np.array([(0, 0), (1, 0), (3, 0)]) * scale, n=3) == 9
    refused("coincide", "distance_ratio", [(0, 0), (1, 1), (1, 1)], n=3)


@pytest.mark.parametrize(
    ("formula", "heights", "value"),
    [
        ("max", [1] * 7, 2),
        ("max", [1e200, 2e200], 16 / 9),
        ("max", [1e-200, 2e-200], 16 / 9),
        ("norms", [5], 3 / 2),  # with sum(b²) for the norm, this would be 1
        ("norms", [1] * 9, 3 / 2),
        ("abs_of_max", [1, 1, -1, -0.5], 2 * 4 * 2 / 0.25),  # here f*f runs from -3 to 2
        ("max_of_abs", [1, 1, -1, -0.5], 2 * 4 * 3 / 0.25),
    ],
)
def test_each_inequality_has_its_own_formula(formula, heights, value):
    assert score("autocorrelation", heights, formula=formula) == pytest.approx(value, rel=1e-12)


def test_the_convolution_is_exact_at_any_length():
    assert score("autocorrelation", np.ones(2**12 - 1)) == 2
    found = load("autocorrelation").verify(np.arange(1, 99) ** 0.5, {"formula": "max"})
    assert score("autocorrelation", found["solution"]) == found["quotient"]


@pytest.mark.parametrize(
    ("heights", "formula", "message"),
    [
        ([1, -1e-300], "max", "negative"),
        ([1, -0.5], "norms", "negative"),
        ([1, -1], "abs_of_max", "add up to zero"),
        ([0, 0], "max", "add up to zero"),
        ([1, math.nan], "max", "finite"),
        ([], "max", "from 1 to"),
        (np.ones(2**16 + 1), "max", "from 1 to"),
        ([[1, 1]], "max", "one row"),
    ],
)
def test_a_malformed_step_function_is_refused(heights, formula, message):
    refused(message, "autocorrelation", heights, formula=formula)


def hill_cap():
    """112 vectors: those on the blocks of a 2-(6, 3, 2) design, and half of those with no zero."""
    blocks = [{5, i, (i + 1) % 5} for i in range(5)]
    blocks += [{i, (i + 1) % 5, (i + 3) % 5} for i in range(5)]
    return [
        v
        for v in product(range(3), repeat=6)
        if {i for i in range(6) if v[i]} in blocks or (all(v) and v.count(2) % 2 == 0)
    ]


def test_the_optimal_caps_reach_their_proven_limits():
    paraboloid = [(x, y, (x * x + y * y) % 3) for x, y in product(range(3), repeat=2)]
    cone = [v for v in product(range(3), repeat=4) if any(v)]
    cone = [(a, b, c, d) for a, b, c, d in cone if (a * b + c * c + d * d) % 3 == 0]
    sections = [
        [v[1:] for v in hill_cap() if np.dot(v, normal) % 3 == 1]
        for normal in ((1, *rest) for rest in product(range(3), repeat=5))
    ]
    for n, cap in ((3, paraboloid), (4, cone), (5, max(sections, key=len)), (6, hill_cap())):
        known = config("cap_set").updated({"parameters.n": n}).known
        assert score("cap_set", cap, n=n) == known.best == known.limit


@pytest.mark.parametrize(
    ("vectors", "message"),
    [
        ([(0, 1), (1, 2), (2, 0)], "add up to zero"),
        ([(0, 1), (0, 1)], "repeated"),
        ([(0, 1), (3, 1)], "0, 1 or 2"),
        ([(0, 1), (0, -1)], "0, 1 or 2"),
        ([(0, 1), (0, 1.5)], "0, 1 or 2"),
        ([(0, math.nan)], "0, 1 or 2"),
        ([(0, 1, 2)], "rows of 2"),
    ],
)
def test_what_is_no_cap_is_refused(vectors, message):
    refused(message, "cap_set", vectors, n=2)


def e8_roots():
    """Doubled, so that they are integers."""
    halves = [signs for signs in product((1, -1), repeat=8) if signs.count(-1) % 2 == 0]
    return halves + [
        tuple(a * (k == i) + b * (k == j) for k in range(8))
        for i, j in combinations(range(8), 2)
        for a, b in product((2, -2), repeat=2)
    ]


@pytest.mark.parametrize("scale", [1, 2**32])
def test_e8_has_240_and_no_more_even_where_squares_overflow(scale):
    roots = np.array(e8_roots()) * scale
    assert score("kissing", roots, dimension=8) == 240
    refused("nearer", "kissing", [*roots, roots[0] + np.eye(8, dtype=int)[0]], dimension=8)


@pytest.mark.parametrize(
    ("vectors", "message"),
    [
        ([(0, 0), (0, 0)], "zero"),
        ([(1, 0), (1, 0)], "nearer"),
        ([(2, 0), (3, 0)], "nearer"),
        ([(0.5, 0), (-0.5, 0)], "an int"),
        ([(math.nan, 0)], "an int"),
        ([(1, 0, 0)], "rows of 2"),
        ([(1, 0)] * 5001, "from 1 to"),
    ],
)
def test_what_is_no_kissing_configuration_is_refused(vectors, message):
    refused(message, "kissing", vectors, dimension=2)


def strassen():
    a = [
        [1, 0, 1, 0, 1, -1, 0],
        [0, 0, 0, 0, 1, 0, 1],
        [0, 1, 0, 0, 0, 1, 0],
        [1, 1, 0, 1, 0, 0, -1],
    ]
    b = [
        [1, 1, 0, -1, 0, 1, 0],
        [0, 0, 1, 0, 0, 1, 0],
        [0, 0, 0, 1, 0, 0, 1],
        [1, 0, -1, 0, 1, 0, 1],
    ]
    c = [
        [1, 0, 0, 1, -1, 0, 1],
        [0, 1, 0, 1, 0, 0, 0],
        [0, 0, 1, 0, 1, 0, 0],
        [1, -1, 1, 0, 0, 1, 0],
    ]
    return np.array([a, b, c], dtype=float)


def test_strassen_needs_seven_and_the_third_index_transposed():
    a, b, c = strassen()
    assert score("matmul", [a + 0.2, b, c]) == 7
    refused("wrong", "matmul", [a, b, c[[0, 2, 1, 3]]])


def test_the_coefficients_must_be_in_the_stated_ring():
    a, b, c = strassen()
    assert score("matmul", [a / 2, b * 2, c]) == 7
    refused("wrong", "matmul", [a / 2, b * 2, c], coefficients="integers")
    assert (
        score("matmul", [a * 1j, b * (1 + 1j) / 2, c * (-1 - 1j)], coefficients="complex_halves")
        == 7
    )
    refused("wrong", "matmul", [a * 1j, b * -1j, c])
    refused("wrong", "matmul", [a * (1 + 1j), b, c], coefficients="complex_halves")


def test_a_small_residual_proves_nothing():
    a, b, c = strassen()
    refused("wrong", "matmul", [a / 3, b * 3 + 1e-9, c])
    refused("at most", "matmul", [a * 2.0**61, b, c])
    refused("finite", "matmul", [a * math.nan, b, c])
    refused("shapes", "matmul", [a, b, c[:, :6]])
    refused("three", "matmul", [a, b])


@pytest.mark.parametrize(
    ("task", "parameters"),
    [
        ("heilbronn", {"n": 13, "container": "convex"}),
        ("distance_ratio", {"n": 14, "dimension": 3}),
        *(("autocorrelation", {"formula": f}) for f in ("abs_of_max", "max_of_abs", "norms")),
        ("matmul", {"m": 4, "p": 5}),
        ("circle_search", {"n": 32}),
    ],
)
def test_a_search_of_another_size_goes_on_from_its_solution_and_stays_behind_the_record(
    task, parameters
):
    settings = {f"parameters.{name}": value for name, value in parameters.items()}
    other = Task.load(task, {**settings, "parameters.seconds": 0.001})
    evaluate, program = load(task).evaluate, load(task, "program.py")
    first = evaluate(program, other.config.parameters, None)
    second = evaluate(program, other.config.parameters, first["solution"])
    fitness, record = other.objectives.fitness, other.objectives.orient(other.config.known.best)
    assert fitness(first) - 1e-6 <= fitness(second) < record
    if draw := getattr(load(task), "draw", None):
        assert len(ElementTree.fromstring(draw(second["solution"])))
