import pytest

import evolve

PROGRAM = "def squares(xs):\n    return [x * x + 1 for x in xs]\n"
SOUND = """
    def evaluate(program):
        ys = program.squares([2, 3, 4])
        assert len(ys) == 3, "return three numbers"
        return -sum(abs(y - x * x) for x, y in zip([2, 3, 4], ys))
"""


def check(make_task, evaluator=SOUND, program=PROGRAM, toml=None, **flags):
    flags = flags or {"no_model": True}
    checkup = evolve.check(make_task(program, evaluator, toml), sandbox="none", **flags)
    return {f.check: f for f in reversed(checkup.findings) if f.level != "ok"}, checkup


def test_a_sound_task_passes_with_an_estimate_and_no_request(make_task, serve):
    server = serve()
    troubles, checkup = check(make_task, url=server.url, samples=40)
    assert (troubles, checkup.ok, checkup.metrics) == ({}, True, {"score": -3})
    assert checkup.estimate.samples == 40
    assert checkup.estimate.seconds > 0
    assert not server.requests


@pytest.mark.parametrize(
    ("evaluator", "topic", "message"),
    [
        ("def evaluate(program):\n    return program.cubes()", "seed", "no attribute 'cubes'"),
        ("def evaluate(programme): ...", "seed", "unknown fixture"),
        (SOUND + "    def held_out(program):\n        1 / 0", "seed", "held_out"),
        ("def evaluate(program):\n    return 1", "candidate", "raises an error"),
        ("def evaluate(program):\n    program.squares([1])\n    return 1", "candidate", "None"),
        (SOUND.replace("== 3", "<= 3"), "trivial", "an empty answer"),
        ("def evaluate(program):\n    return program.squares([1])[0]", "trivial", "10**9"),
    ],
)
def test_a_fault_is_named(make_task, evaluator, topic, message):
    troubles, checkup = check(make_task, evaluator)
    assert (troubles[topic].level, checkup.ok) == ("fault", False)
    assert message in troubles[topic].message


def test_nan_that_slips_through_a_comparison_is_found(make_task):
    evaluator = """
        def evaluate(program):
            ys = program.squares([2, 3, 4])
            return -sum(abs(ys[at] - x * x) > 0.5 for at, x in enumerate([2, 3, 4]))
    """
    assert "NaN" in check(make_task, evaluator)[0]["trivial"].message


def test_noise_is_reported(make_task):
    evaluator = SOUND.replace("return -", "import random\n        return random.gauss(0, 9) - ")
    assert "larger than likely gains" in check(make_task, evaluator)[0]["noise"].message


def test_a_block_that_is_never_run_is_named(make_task):
    blocks = (PROGRAM, "def idle():\n    return 1\n")
    program = "".join(f"# EVOLVE-BLOCK-START\n{each}# EVOLVE-BLOCK-END\n" for each in blocks)
    assert "ignores idle:" in check(make_task, program=program)[0]["candidate"].message


def test_a_tight_limit_is_named(make_task):
    program = "import sys\nsys.stdout.write('x' * 1_500_000)\n" + PROGRAM
    troubles, _ = check(make_task, program=program, toml="[limits]\noutput_mb = 2")
    assert "output limit" in troubles["limits"].message


def test_the_command_fails_if_the_prompt_does_not_fit(make_task, serve, cli):
    task = make_task(PROGRAM + "# many words\n" * 400, SOUND, "[model]\ncontext = 1000")
    data = cli.json("check", task, "--url", serve().url, "--sandbox", "none", status=2)
    assert [each["check"] for each in data["findings"] if each["level"] == "fault"] == ["prompt"]
