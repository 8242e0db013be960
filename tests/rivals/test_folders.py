import pytest

import evolve
from evolve.errors import UsageError
from evolve.task import Task
from tests.rivals.folders import (
    HELPED,
    OPENEVOLVE,
    PROGRAM,
    SHINKA,
    openevolve,
    returning,
    shinka,
    write,
)

ASYNC = 'async def evaluate(path):\n    return {"combined_score": load(path).value()}'
CASES = {
    **OPENEVOLVE,
    **{f"shinka: {name}": case for name, case in SHINKA.items()},
    "async": (openevolve(ASYNC), 3),
    "a connection error": (
        openevolve("def evaluate(p):\n raise ConnectionError('look left')"),
        None,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_folder_gets_the_rivals_score_and_a_failure_none(tmp_path, name):
    files, expected = CASES[name]
    result = evolve.score(Task.load(write(tmp_path / "t", files), {"sandbox.kind": "native"}))
    assert result.metrics.get("combined_score") == expected, result
    if expected is None or "artifacts" in name or "helper" in name:
        assert "look left" in result.feedback


CONFIG = """\
max_iterations: 3
checkpoint_interval: 10
llm:
  api_base: "http://models.invalid/v1"
  api_key: made-up-key
  primary_model: big
  models: [{name: small, api_key: "made-up-key"}, {name: unused, weight: 0}]
prompt: {system_message: Make it large.}
database: {num_islands: 2, feature_dimensions: [complexity, size], feature_bins: 6}
evaluator: {timeout: 1e1}
"""
NOSY = """
    def evaluate(path):
        return {"combined_score": load(path).value(), "size": 1, "saw": open("config.yaml").read()}
"""


def test_the_config_is_translated_and_a_task_toml_overrides_it(tmp_path):
    files = openevolve(NOSY, CONFIG, **{"requirements.txt": "openevolve\nscipy>=1 # x\n-e .\n"})
    config = Task.load(write(tmp_path / "t", files | {"task.toml": "[limits]\ndisk_mb = 9"})).config
    assert (config.description, config.budget.samples) == ("Make it large.", 3)
    assert [(m.name, m.url, m.key_env) for m in config.models] == [
        (name, "http://models.invalid/v1", None) for name in ("small", "big")
    ]
    assert (config.limits.seconds, config.limits.disk_mb) == (10, 9)
    population = config.population
    assert (population.islands, population.descriptors, population.bins) == (
        2,
        ["length", "size"],
        6,
    )
    assert config.sandbox.requirements == ["scipy>=1"]


def test_a_run_says_that_it_is_not_sealed_and_leaks_no_key(tmp_path, cli, serve):
    server, folder = serve(), write(tmp_path / "t", openevolve(NOSY, CONFIG))
    flags = ("--url", server.url, "--sandbox", "native", "--set", "local_search.enabled=false")
    said = cli("start", folder, *flags).stderr
    assert said.count("checkpoint_interval") == said.count("can reach the score") == 1
    status = cli.json("status")
    assert (status["sealed"], status["best"]["metrics"]["combined_score"]) == (False, 4)
    assert "Make it large." in server.prompts[0]
    assert "made-up-key" not in said + "".join(server.prompts)


def test_shinkas_config_and_the_description_in_its_launcher(tmp_path):
    config = """\
evo: {num_generations: 7, llm_models: ["local/m@http://models.invalid/v1"], patch_types: [diff]}
db_config: {num_islands: 4}
job: {time: "00:02:05"}
"""
    launcher = "search_task_sys_msg = 'Pack them.'\nraise SystemExit"
    files = shinka(HELPED) | {"other.yaml": config, "run_evo.py": launcher}
    task = Task.load(write(tmp_path / "t", files) / "other.yaml")
    config = Task.load(task.place).config
    assert (config.description, config.budget.samples) == ("Pack them.", 7)
    assert (config.limits.seconds, config.population.islands) == (125, 4)
    assert (config.models[0].name, task.rival.unused) == ("m", ["evo_config.patch_types"])


def test_a_sealed_folder_is_ours_whatever_is_left_in_it(tmp_path):
    files = shinka(HELPED) | {"program.py": PROGRAM, "evaluator.py": "def evaluate(program): ..."}
    assert Task.load(write(tmp_path / "t", files)).rival is None


def test_names_are_free_in_an_openevolve_folder(tmp_path):
    files = {"my_evaluator.py": "def evaluate(program_path): ...", "planner.py": PROGRAM}
    task = Task.load(write(tmp_path / "t", files | {"best_program.py": PROGRAM}))
    assert (task.seed.entry, task.rival.name) == ("planner.py", "OpenEvolve")


@pytest.mark.parametrize(
    ("config", "message"),
    [("a: b\n c: [", "not valid YAML at line 2"), ("max_iterations: many", "max_iterations is")],
)
def test_a_faulty_config_gets_its_cause(tmp_path, config, message):
    with pytest.raises(UsageError, match=message):
        Task.load(write(tmp_path / "t", returning("{}", config)))
