import runpy
import warnings
from pathlib import Path

import numpy as np
import pytest

from evolve.optimize import (
    CMAES,
    METHODS,
    AntitheticES,
    FiniteDifferences,
    NaturalES,
    NoisyGradientDescent,
    minimize,
)

CENTRE = np.array([1.0, -2.0, 0.5])
each_method = pytest.mark.parametrize("method", list(METHODS.values()), ids=list(METHODS))


def bowl(x):
    return np.sum([1, 2, 3] * (x - CENTRE) ** 2)


@each_method
def test_it_finds_the_optimum_and_a_seed_fixes_its_path(method):
    a, b = (minimize(bowl, method(np.zeros(3), seed=1), 3000) for _ in range(2))
    np.testing.assert_allclose(a.best, CENTRE, atol=0.01)
    assert (a.best == b.best).all()
    assert a.evaluations <= 3000


@each_method
def test_it_keeps_to_bounds(method):
    def inside(x):
        assert ((x >= -1) & (x <= 0.75)).all()
        return bowl(x)

    best = minimize(inside, method(np.zeros(3), step=0.5, bounds=(-1, 0.75), seed=1), 3000).best
    np.testing.assert_allclose(best, [0.75, -1, 0.5], atol=0.1)


@each_method
@pytest.mark.parametrize("failure", [None, np.nan, -np.inf])
def test_failed_points_rank_last(method, failure):
    optimizer = minimize(
        lambda x: failure if x[0] > 1.5 else bowl(x), method(np.zeros(3), seed=2), 3000
    )
    np.testing.assert_allclose(optimizer.best, CENTRE, atol=0.05)


@each_method
def test_one_dimension(method):
    assert minimize(lambda x: (x[0] - 3) ** 2, method([0.0], seed=0), 1000).best == pytest.approx(
        3, abs=0.02
    )


@pytest.mark.parametrize(
    ("scheme", "slope"), [("forward", 12.61), ("backward", 11.41), ("centred", 12.01)]
)
def test_finite_differences_of_a_cube(scheme, slope):
    optimizer = FiniteDifferences([2.0], scheme=scheme, delta=0.1)
    optimizer.tell(optimizer.ask()[:, 0] ** 3)
    assert optimizer.gradient == pytest.approx([slope])


def test_antithetic_samples_give_the_gradient_of_a_bowl():
    optimizer = AntitheticES(np.zeros(3), step=0.1, batch=20_000, learning_rate=0.1, seed=0)
    optimizer.tell([bowl(point) for point in optimizer.ask()])
    np.testing.assert_allclose(optimizer.gradient, [-2, 8, -3], atol=0.3)


def test_restarts_leave_a_local_optimum():
    def two_wells(x):
        return (x[0] ** 2 - 4) ** 2 + x[0]

    stuck, free = (
        minimize(two_wells, method([2.0], step=0.8, seed=0), 3000).best[0]
        for method in (FiniteDifferences, NoisyGradientDescent)
    )
    assert (stuck, free) == pytest.approx((1.968, -2.031), abs=0.001)


def test_a_natural_step_keeps_to_its_kl_bound():
    optimizer = NaturalES(np.zeros(3), max_kl=0.01, seed=0)
    for _ in range(20):
        mean, inverse = optimizer.mean, np.linalg.inv(optimizer.covariance)
        optimizer.tell([bowl(point) for point in optimizer.ask()])
        ratio, move = inverse @ optimizer.covariance, optimizer.mean - mean
        kl = (np.trace(ratio) - 3 + move @ inverse @ move - np.log(np.linalg.det(ratio))) / 2
        assert 0.007 < kl <= 0.01


def test_cma_es_ends_where_pycma_does_on_rosenbrock():
    with warnings.catch_warnings(action="ignore"):
        import cma

    theirs, _ = cma.fmin2(cma.ff.rosen, [0.0] * 3, 1, {"seed": 1, "verbose": -9})
    ours = minimize(cma.ff.rosen, CMAES([0.0] * 3, seed=1), 2500).best
    np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_differential_evolution_finds_the_least_squares_polynomial():
    example = runpy.run_path(Path(__file__).parents[2] / "examples" / "curve_fit.py")
    x = np.linspace(-5, 5, 50)
    fits = example["fits"](x, np.cos(x))
    np.testing.assert_allclose(fits["differential evolution"], fits["least squares"], atol=1e-4)


def test_misuse_is_refused():
    with pytest.raises(ValueError, match="within the bounds"):
        CMAES([2.0], bounds=(0, 1))
    with pytest.raises(ValueError, match="one value for each point"):
        CMAES([2.0]).tell([1.0])


def test_cma_es_descends_in_many_dimensions():
    optimizer = minimize(lambda x: x @ x, METHODS["cma-es"](np.ones(300), step=0.2, seed=0), 6000)
    assert optimizer.best_value < 300 / 10
