from pathlib import Path

import pytest

from evolve.config import parse_settings
from evolve.errors import UsageError
from evolve.program import Objectives, Result
from evolve.task import Task


def test_two_files_are_a_task(make_task):
    task = Task.load(make_task())
    assert (task.config.objectives, task.seed.entry) == ({"score": "max"}, "program.py")


def test_a_program_may_be_a_folder(make_task):
    files = {
        "program/main.py": "# EVOLVE-BLOCK-START\nx = 1\n# EVOLVE-BLOCK-END\n",
        "program/a.py": "",
    }
    seed = Task.load(make_task(program=None, **files)).seed
    assert (list(seed.files), seed.entry) == (["a.py", "main.py"], "main.py")


def test_settings_override_the_file(make_task):
    settings = parse_settings(["limits.seconds=5", "description = plain words"])
    config = Task.load(make_task(toml="\ufeff[limits]\r\nmemory_mb = 9\r\n"), settings).config
    assert (config.limits.seconds, config.limits.memory_mb, config.description) == (
        5,
        9,
        "plain words",
    )


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"program": None}, "has no program.py"),
        ({"evaluator": None}, "has no evaluator.py"),
        ({"program": b"x = '\xe9'"}, "Save it as UTF-8"),
        ({"program": b"#" * 3 * 2**20}, "more than 2 MB"),
        ({"toml": "descripton = 'x'"}, "Did you mean description"),
        ({"toml": "[limits]\nsecond = 1"}, "Did you mean limits.seconds"),
        ({"toml": "seconds = 1"}, "Did you mean limits.seconds"),
        ({"toml": "[objectives]\nerror = 'low'"}, "objectives.error is 'low'.*'min' or 'max'"),
        ({"toml": "[limits]\nseconds = -1"}, "greater than 0"),
        ({"toml": "[sandbox]\nrequirements = ['--pre']"}, "no requirement"),
        ({"toml": "[sandbox]\nkind = 'none'"}, "cannot switch the sandbox off"),
        ({"toml": "[[models]]\nkey_env = 'CLOUD_SECRET'"}, "starts with EVOLVE_"),
        ({"toml": "x = = 1"}, "not valid TOML.*line 1"),
    ],
)
def test_a_faulty_task_gets_its_cause(make_task, files, message):
    with pytest.raises(UsageError, match=message):
        Task.load(make_task(**files))


def test_an_unknown_task_gets_the_nearest_name():
    with pytest.raises(UsageError, match="Did you mean bin_packing"):
        Task.load("binpacking")


@pytest.mark.parametrize("metrics", [{}, {"score": float("nan")}, {"score": float("inf")}])
def test_a_missing_or_infinite_objective_is_invalid(metrics):
    result = Objectives({"score": "max"}).check(Result("ok", metrics))
    assert (result.status, result.metrics) == ("invalid", {})


@pytest.mark.parametrize("reads", ['[data]\nprivate = ["../notes"]', '[data]\npublic = ["link"]'])
def test_a_task_cannot_both_read_outside_its_folder_and_choose_a_remote_server(
    make_task, tmp_path, reads
):
    (tmp_path / "notes").mkdir()
    folder = make_task(toml=f'{reads}\n[model]\nurl = "http://localhost:1/v1"')
    if "link" in reads:
        (folder / "link").symlink_to("../notes")
    assert Task.load(folder, {"model.url": "https://model.invalid"}).data
    for url in ("https://model.invalid/v1", "http://localhost:1@model.invalid"):
        make_task(toml=f'{reads}\n[[models]]\nurl = "{url}"')
        with pytest.raises(UsageError, match="pass --url"):
            Task.load(folder)


def test_a_program_in_the_place_of_the_task_is_refused(make_task):
    folder = make_task(**{"mine.py": "def value():\n    return 5\n"})
    assert Task.load(folder / "program.py").folder == folder
    with pytest.raises(UsageError, match=r"evolve score \. mine\.py"):
        Task.load(folder / "mine.py")


def test_a_program_without_markers_keeps_the_entry_of_the_seed(make_task, tmp_path):
    marked = "# EVOLVE-BLOCK-START\nX = 1\n# EVOLVE-BLOCK-END\n"
    task = Task.load(make_task(None, **{"program/a.py": "A = 1\n", "program/main.py": marked}))
    (mine := tmp_path / "mine").mkdir()
    for name in ("a.py", "main.py"):
        (mine / name).write_text("X = 2\n")
    assert task.candidate(mine).entry == task.candidate(mine / "a.py").entry == "main.py"


def test_reports_and_plots_are_no_part_of_a_task(make_task, cli, serve, monkeypatch):
    monkeypatch.chdir(make_task(**{"own.html": "<p>An input."}))
    before = Task.load().hashes()
    flags = ("--url", serve().url, "--samples", 1, "--seeds", 1, "--sandbox", "native")
    cli("compare", "--variant", "plain", "--variant", "one population.islands=1", *flags)
    cli("report")
    assert {"compare.svg", "report.html"} < {path.name for path in Path().iterdir()}
    assert "own.html" in before and Task.load().hashes() == before


def test_held_out_gets_the_solution_outside_a_run(make_task, cli):
    evaluator = """
        def evaluate(program):
            return {"score": 1, "solution": [2, 3]}

        def held_out(solution):
            return sum(solution)
    """
    result = cli.json("score", make_task(evaluator=evaluator), "--held-out", "--sandbox", "native")
    assert result["metrics"] == {"score": 5}
