"""The guidance and the prompt's options in whole runs, with scripted models."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import evolve
from evolve import report
from tests.scripted import Says, counting, returning

REPOSITORY = Path(__file__).parents[2]
LESSON = "When the value is small, return a larger one."


def replying(number, request):
    prompt = request["messages"][-1]["content"]
    for cue, reply in {
        "say what idea": "The change raised the value.",
        '"Lesson:"': f"<think>Lesson: no</think>Lesson: {LESSON}",
        "list of lessons": f"MODIFY L1: Be bold, as in {number}." if "L1" in prompt else None,
        "It is empty": f"ADD: {LESSON}",
        '"Instruction:"': f"Instruction: Try idea number {number}.",
        "Grade this": "Simplicity: 9/10" if "+ 0" in prompt else "**simplicity**: 3",
    }.items():
        if cue in prompt and reply:
            return reply
    return counting(number)


@pytest.fixture
def start(make_task):
    def start(server, samples, settings=(), folder=None, **flags):
        settings = {"local_search.enabled": False, **dict(settings)}
        flags |= {"url": server.url, "slots": 1, "workers": 1, "sandbox": "native"}
        return evolve.start(folder or make_task(), samples=samples, settings=settings, **flags)

    return start


def test_lessons_are_drawn_from_mixed_groups_and_outlive_a_resume(start, serve, cli):
    server = serve(replying)
    settings = {"experience": {"enabled": True, "batch": 1}, "prompt.reflection": 0.5}
    run = start(server, 14, settings)
    assert len(set(server.prompts[:4])) == 1
    assert len({request["seed"] for request in server.requests[:4]}) == 4
    assert report.lessons(run.stored)["lessons"] == [
        {"id": "L1", "version": 1, "text": LESSON, "groups": [1]}
    ]

    status = evolve.resume(samples=30).status()
    assert f"- {LESSON}" in server.prompts[14] + server.prompts[15] + server.prompts[16]
    assert status["samples"] == len(server.requests) == 30
    assert status["outcomes"].keys() == {"ok", "answered"}
    assert status["outcomes"]["ok"] == status["programs"] - 1 >= 15
    learned = cli.json("lessons", "--export", "lessons.txt")
    (lesson,) = learned["lessons"]
    assert lesson["version"] == len(learned["history"]) == len(lesson["groups"]) > 1
    better, worse = map(run.program, learned["groups"][0]["programs"])
    assert better.metrics["score"] > worse.metrics["score"]
    assert LESSON in cli("lessons", "--history").stdout

    another = serve(replying)
    start(another, 1, lessons="lessons.txt")
    assert lesson["text"] in another.prompts[0]


@pytest.mark.parametrize("operator", ["edit", "complete", "crossover", "repair", "best_shot"])
def test_every_operator_shows_the_lessons_once(start, serve, make_task, operator):
    def script(number, _):
        return returning(f"{number} / {number % 2}")

    server = serve(script, {"/props": {"total_slots": 1}})
    experience = {"enabled": True, "lessons": [LESSON], "group_size": 2}
    settings = {"prompt.operators": [operator], "experience": experience}
    run = start(server, 12, settings, make_task(toml="description = 'Return much.'"))
    assert operator in {row.operator for row in run.stored.spending()}
    for_code = [prompt for prompt in server.prompts if "Write no code" not in prompt]
    assert {prompt.count(LESSON) for prompt in for_code} == {1}


def test_a_resume_sends_the_rest_of_a_group(start, serve):
    settings = {"experience": {"enabled": True, "batch": 1}, "prompt.reflection": 0.5}
    server = serve(replying)
    start(server, 2, settings)
    run = evolve.resume(samples=8)
    assert len(set(server.prompts[:4])) == 1
    assert len({request["seed"] for request in server.requests[:4]}) == 4
    assert {e.program for e in run.history() if e.sample in (1, 2, 3, 4)} == {2, 3, 4, 5}
    assert run.stored.sample(4).notes == run.stored.sample(1).notes
    assert any("say what idea" in prompt for prompt in server.prompts)


def test_groups_with_equal_rewards_cost_no_reflection(start, serve, make_task):
    flat = make_task(evaluator="def evaluate(program):\n    return 1")
    run = start(serve(replying), 12, {"experience.enabled": True}, flat)
    assert run.totals().outcomes == {"ok": 12}


def test_a_cut_off_consolidation_is_not_applied(start, serve):
    def script(number, request):
        reply = replying(number, request)
        return Says(reply, finish="length") if reply.startswith("ADD") else reply

    run = start(serve(script), 20, {"experience": {"enabled": True, "batch": 1}})
    assert run.totals().outcomes["unusable"] > 0
    assert not report.lessons(run.stored)["lessons"]


def test_meta_prompts_enter_prompts_and_are_scored_by_their_children(start, serve):
    def script(number, request):
        reply, prompt = replying(number, request), request["messages"][-1]["content"]
        return reply if "Try idea" in prompt or "Instruction" in reply else counting(-number - 5)

    run = start(serve(script), 30, {"prompt.guidance": ["meta_prompts"]})
    nothing, *written = report.lessons(run.stored)["meta_prompts"]
    tried = [each for each in written if each["children"]]
    assert len(written) > 1
    assert all(e["gain"] / e["children"] > nothing["gain"] / nothing["children"] for e in tried)
    assert sum(each["children"] for each in tried) > nothing["children"]


def test_grades_are_marked_and_choose_only_between_equals(start, serve, make_task):
    def script(number, request):
        is_grading = "Grade this" in request["messages"][-1]["content"]
        code = "```python\ndef value():\n    return 1 + 0\n```"
        return replying(number, request) if is_grading else code

    server = serve(script)
    settings = {"grades": {"simplicity": "easy to read"}, "population.islands": 1}
    run = start(server, 16, {**settings, "prompt.operators": ["rewrite"]})
    assert [(e["id"], e["metrics"], e["model_grades"]) for e in report.elites(run.stored)] == [
        (1, {"score": 1}, {"simplicity": 3}),
        (2, {"score": 1}, {"simplicity": 9}),
    ]
    assert all("simplicity = 9: easy to read" in prompt for prompt in server.prompts[-5:])


def test_new_approaches_are_asked_for_at_first_and_when_an_island_stagnates(start, serve):
    settings = {"guidance": ["new_approaches"], "first_round": 2, "patience": 4}
    server = serve(lambda number, _: counting(-number - 5))
    run = start(server, 12, {"prompt": settings, "population.islands": 1})
    asked = [event.sample for event in run.history() if event.operator == "explore"]
    assert asked[:2] == [1, 2]
    assert len(asked) == 4 and asked[2] >= 6


def test_context_files_and_wordings_reach_the_prompt(start, serve, make_task, caplog):
    files = {"notes/idea.md": b"\xef\xbb\xbfUse {{ primes }}.\r\n", "book.txt": "word " * 10**5}
    wordings = {"wish": {"Be bold.": 50, "Be careful.": 50, "Never.": 1e-9}}
    prompt = {"context": ["book.txt", "./notes"], "wordings": wordings, "operators": ["rewrite"]}
    server = serve()
    start(server, 12, {"prompt": prompt}, make_task(**files))
    assert all("From notes/idea.md:\nUse {{ primes }}.\n" in each for each in server.prompts)
    assert "word" not in server.prompts[0]
    said = {wish for wish in wordings["wish"] for each in server.prompts if wish in each}
    assert said == {"Be bold.", "Be careful."}


def test_further_seeds_start_on_islands_of_their_own_with_the_seeds_frozen_text(
    start, serve, make_task
):
    seeds = {f"seeds/{n}.py": f"def value():\n    return {n}\n" for n in (-1, 50)}
    run = start(serve(), 1, {"population.seeds": ["seeds/*.py"]}, make_task(**seeds))
    others = [run.program(2), run.program(3)]
    assert [(p.operator, p.island, p.metrics["score"]) for p in others] == [
        ("seed", 1, -1),
        ("seed", 2, 50),
    ]
    assert all(each.source.text("program.py").startswith("# frozen\n") for each in others)
    assert {2, 3} <= {each.id for each in run.elites()}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"population.seeds": ["bad.py"]}, "The seed bad.py fails"),
        ({"prompt.context": ["../secret"]}, "not in the task's folder"),
        ({"prompt.context": ["paper.pdf"]}, "not UTF-8"),
        ({"population": {"selector": "cvt", "descriptors": ["lenght"]}}, "Did you mean length"),
        ({"experience": {"enabled": True, "lessons": ["Short."]}}, "cannot take the lesson"),
    ],
)
def test_what_cannot_work_is_refused_before_a_run_is_stored(
    start, serve, make_task, settings, message
):
    folder = make_task(**{"bad.py": "def value():\n    return 1 / 0\n", "paper.pdf": b"%PDF\xff"})
    with pytest.raises(evolve.UsageError, match=message):
        start(serve(), 1, settings, folder)
    assert not evolve.runs()


@pytest.mark.parametrize("selector", ["map_elites", "cvt", "funsearch", "pareto", "resample"])
def test_each_selector_runs_and_resumes(start, serve, selector):
    server = serve()
    start(server, 6, {"population": {"selector": selector, "migrate_every": 4}})
    run = evolve.resume(samples=12)
    assert run.best.metrics == {"score": 13}
    assert bool(report.elites(run.stored)[0]["cell"]) == (selector in ("map_elites", "cvt"))
    assert any("improves on version" in p for p in server.prompts) == (selector == "funsearch")


def test_the_documented_plug_ins_install_and_run(serve, make_task, cli, tmp_path, monkeypatch):
    example = REPOSITORY / "examples/plugin"
    page = (REPOSITORY / "docs/plugins.md").read_text()
    assert (example / "evolve_example/__init__.py").read_text() in page
    install = ["install", "--no-build-isolation", "--no-index", "--target", "site", example]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True, capture_output=True)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)

    server = serve(lambda number, _: counting(5 if number == 1 else -number))
    cli(
        *("start", make_task(), "--url", server.url, "--samples", 6, "--slots", 1, "--workers", 1),
        *("--sandbox", "native", "--set", "local_search.enabled=false"),
        *("--set", "population.selector=hill_climb", "--set", 'prompt.guidance=["dead_ends"]'),
    )
    assert [each["id"] for each in cli.json("elites")] == [2, 2, 2]
    assert "These did not help: return -1; " in server.prompts[-1]
