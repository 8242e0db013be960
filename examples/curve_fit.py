"""Fit a polynomial of degree 5 to `curve_fit`'s data: differential evolution beside closed forms.

Then let the formula itself evolve: evolve start curve_fit
"""

import runpy

import numpy as np

from evolve.optimize import DifferentialEvolution, minimize
from evolve.task import find_task

DEGREE = 5
RIDGE = 1.0


def powers(x):
    return np.vander(x / 5, DEGREE + 1, increasing=True)


def error(coefficients, x, y):
    return np.mean((powers(x) @ coefficients - y) ** 2)


def fits(x, y):
    design = powers(x)
    evolution = DifferentialEvolution(np.zeros(DEGREE + 1), step=3, seed=0)
    minimize(lambda coefficients: error(coefficients, x, y), evolution, evaluations=15_000)
    penalised = design.T @ design + RIDGE * np.eye(DEGREE + 1)
    return {
        "differential evolution": evolution.best,
        "least squares": np.linalg.lstsq(design, y)[0],
        "ridge": np.linalg.solve(penalised, design.T @ y),
    }


if __name__ == "__main__":
    measurements = runpy.run_path(find_task("curve_fit") / "evaluator.py")["measurements"]
    training, held_out = measurements(500, seed=0), measurements(5000, seed=1)
    print(f"{'method':24}{'mse':>10}{'held out':>10}")
    for method, fit in fits(*training).items():
        print(f"{method:24}{error(fit, *training):10.6f}{error(fit, *held_out):10.6f}")
