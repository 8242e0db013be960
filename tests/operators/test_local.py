import ast
import asyncio
import math
from random import Random

import pytest

from evolve.edits.python import undefined_names
from evolve.operators.local import Assignment
from evolve.operators.local.constants import constants_in, with_literals
from evolve.operators.local.simplify import Simplify
from evolve.operators.local.splice import mutate, parts_of
from evolve.operators.local.trees import size
from evolve.operators.local.tune import tune
from evolve.source import Source


def python(text):
    return Source({"program.py": text})


class Lab:
    def __init__(self, score):
        self._score, self.trials = score, 0

    async def fitness(self, source, *, guess=False):
        self.trials += 1
        try:
            exec(source.files["program.py"], names := {})
            return self._score(names["f"])
        except ArithmeticError, NameError, TypeError:
            return -math.inf


PARENT = """import numpy as np
FROZEN = 1 + 2
# EVOLVE-BLOCK-START
def f(a, b):
    größe = (a - b) * 2   # keep this  spacing
    limit = 7  # tune: off
    for i in range(3):
        later = [größe * k for k in (a, b)]
    return größe / limit
# EVOLVE-BLOCK-END
"""


def test_splicing_keeps_scope_comments_and_size():
    rng, source = Random(0), python(PARENT)
    parts = parts_of(python("def g(p, q):\n    t = p + q\n    return np.tanh(t) * math.pi\n"))
    texts = []
    for step in range(300):
        source = mutate(source if step % 100 else python(PARENT), parts, rng)
        texts.append(text := source.files["program.py"])
        assert not undefined_names(text)
        for kept in ("FROZEN = 1 + 2", "   # keep this  spacing", "= 7  # tune: off", "range(3)"):
            assert kept in text
        first = next(n for n in ast.walk(ast.parse(text)) if getattr(n, "name", "") == "f").body[0]
        assert not {"later", "k", "i", "limit"} & {getattr(n, "id", "") for n in ast.walk(first)}
        assert size(first) <= 48
    assert len(set(texts)) > 200
    assert any("np.tanh" in text for text in texts)


def test_simplify_removes_only_what_does_not_earn_its_place():
    bloated = """def f(x):
    unused = x ** 3
    # the slope
    y = (x * 1 + 0) * (2 + 1)
    if x > 1000:
        y = 0
    return abs(y) + 0 * x
"""
    lab = Lab(lambda f: -sum(abs(f(x) - 3 * x) for x in range(5)))
    result = asyncio.run(Simplify().vary(Assignment(python(bloated), lab, Random(0), trials=40)))
    assert result.files["program.py"] == "def f(x):\n    # the slope\n    y = x * 3\n    return y\n"


def test_simplify_does_not_mix_a_lucky_cut_with_a_harmless_one():
    lab = Lab(lambda f: -f(1))
    parent = python("def f(x):\n    return x * 1 + 5\n")
    for expected in ("x + 5", "x"):
        parent = asyncio.run(Simplify().vary(Assignment(parent, lab, Random(0), trials=40)))
        assert parent.files["program.py"] == f"def f(x):\n    return {expected}\n"


def test_simplify_folds_chains_of_numbers():
    lab = Lab(lambda f: -sum(round(abs(f(x) - (6 * x - 1.56)), 9) for x in range(5)))
    chains = python("def f(x):\n    return x * 2 * 3 - 0.56 + 1 - 2.0\n")
    result = asyncio.run(Simplify().vary(Assignment(chains, lab, Random(0), trials=40)))
    assert result.files["program.py"] == "def f(x):\n    return x * 6 - 1.56\n"


@pytest.mark.parametrize(
    ("path", "code", "values"),
    [
        ("p.py", "y = -2.5 * x[0] + 3 - x[1:2].sum(axis=0) * 1e-3 + True", [-2.5, 3, 0.001]),
        ("p.py", "for i in range(10):\n    s = f'{i:2}' * 4  # 5", [4]),
        ("p.py", "a = 1.5  # tune: off\nfor i in range(10):  # tune: 5..20\n    pass", [10]),
        ("p.c", 'float y = -2.5f * a[0] + 3u; // 4\nputs("5"); int x2 = 0x1F;', [-2.5, 3]),
        ("p.c", "for (int i = 0; i < 9; i++) s += 0.5 * i;", [0.5]),
        ("p.c", "unsigned long long all = -1ULL; int k = -2;", [-2]),
        ("p.rs", "for i in 0..9 { s += t.0 * 2.0_f64; }", [2.0]),
    ],
)
def test_constants_are_found_with_care(path, code, values):
    assert [each.value for each in constants_in(Source({path: code}))] == values


def test_negative_literals_keep_their_meaning():
    source = python("y = 2.0 ** x + 3.0 * x - 4 % x\n")
    child = with_literals(source, constants_in(source), ["-1.0", "-5.0", "-6"])
    assert child.files["program.py"] == "y = (-1.0) ** x - 5.0 * x - -6 % x\n"


def test_tuning_finds_the_scale_of_a_zero():
    source = python("def f():\n    return 0.0, 0.0\n")
    lab = Lab(lambda f: -((f()[0] - 0.5) ** 2) - (1e6 * f()[1] - 0.5) ** 2)
    result = asyncio.run(tune(source, constants_in(source), lab, trials=100, seed=0))
    assert asyncio.run(lab.fitness(result)) > -0.01


def test_tuning_works_at_each_scale_and_keeps_integers_and_ranges():
    source = python("def f():\n    a = 0.002, 500.0, 3\n    return *a, 1.0  # tune: 0..2\n")

    def score(f):
        small, large, whole, bounded = f()
        return -(
            (1000 * small - 1.5) ** 2
            + (large / 100 - 8) ** 2
            + (whole - 7) ** 2
            + (bounded - 5) ** 2
        )

    lab = Lab(score)
    result = asyncio.run(tune(source, constants_in(source), lab, trials=1000, seed=0))
    assert (
        result.files["program.py"]
        == "def f():\n    a = 0.0015, 800.0, 7\n    return *a, 2.0  # tune: 0..2\n"
    )
    assert lab.trials <= 1000
