"""Installs and runs each tool. The rivals run candidates with no sandbox."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import func, select

import evolve
from benchmarks.harness import MODEL_ALONE, command
from evolve.store import schema

PACKAGES = {"openevolve": "openevolve==0.4.1", "shinka": "shinka-evolve==0.0.7"}
OURS = {
    "evolve": (),
    "model-alone": MODEL_ALONE,
    "local-alone": ("--no-model",),
    "resampling": (
        *MODEL_ALONE,
        "--set",
        "population.selector=resample",
        "--set=prompt.guidance=[]",
    ),
}
RIVALS = ("openevolve-rewrite", "openevolve-diff", "shinka-rewrite", "shinka-mixed")
_ENDLESS = 10**6
_LONGEST_REPLY = 2048  # tokens; ShinkaEvolve's default would pass a small model's context


@dataclass(frozen=True)
class Trial:
    """One run of one tool, which ends after its minutes or its samples."""

    tool: str
    task: evolve.Task
    folder: Path
    url: str
    model: str
    seed: int = 0
    minutes: float | None = None
    samples: int | None = None
    system_suffix: str = ""
    sandbox: str = "auto"


def install(environments, tool):
    """The `bin` folder of the rival's own environment."""
    name = tool.partition("-")[0]
    home = environments / f"rival-{name}"
    if not (home / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([home / "bin/pip", "install", "-q", PACKAGES[name], "scipy"], check=True)
        (home / "installed").touch()
    return home.resolve() / "bin"


def run(trial, environments):
    """When the tool was started, and the time, source and score of each program that it scored."""
    if trial.tool in OURS:
        return _run_ours(trial)
    programs = install(environments, trial.tool)
    _write_adapter(trial)
    arguments = (_openevolve if trial.tool.startswith("openevolve") else _shinka)(trial)
    environment = {"PATH": f"{programs}:{os.defpath}", "HOME": trial.folder}
    scored = trial.folder / "programs.jsonl"
    with (trial.folder / "log").open("w") as log:
        began = time.time()
        process = subprocess.Popen(
            arguments, cwd=trial.folder, env=environment, stdout=log, stderr=log, process_group=0
        )
        try:
            while not scored.exists() and process.poll() is None:
                time.sleep(0.1)  # its minutes start with the seed's score, as ours do
            with suppress(subprocess.TimeoutExpired):
                status = process.wait(trial.minutes and 60 * trial.minutes)
                assert status == 0, (trial.folder / "log").read_text()[-2000:]
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    return began, [json.loads(line) for line in scored.read_text().splitlines()]


def _run_ours(trial):
    database = trial.folder / "evolve.db"
    budget = ("--minutes", trial.minutes) if trial.minutes else ("--samples", trial.samples)
    flags = ["--url", trial.url, "--seed", trial.seed, "--sandbox", trial.sandbox, "--db", database]
    began = time.time()
    arguments = command("start", trial.task.place, *budget, *flags, *OURS[trial.tool])
    done = subprocess.run(arguments, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    with evolve.open_run(db=database) as run:
        zero, rows = run.stored.started.timestamp(), schema.evaluations.c
        scored = select(rows.program, func.max(rows.number)).filter_by(purpose="score")
        evaluations = dict(run.stored.rows(scored.group_by(rows.program)))
        return began, [
            {
                "time": zero + leader.seconds,
                "source": (source := run.program(leader.program).source).files[source.entry],
                "score": leader.score,
                "evaluations": evaluations[leader.program],
            }
            for leader in run.stored.leaders()
        ]


def _write_adapter(trial):
    task, name = trial.task, trial.task.objectives.first
    settings = {
        "evaluator": str(task.folder / "evaluator.py"),
        "objective": name,
        "direction": task.config.objectives[name],
        "parameters": task.config.parameters,
        "seed": trial.seed,
        "seconds": task.config.limits.seconds,
    }
    program = task.seed.files[task.seed.entry]
    if "EVOLVE-BLOCK" not in program:  # ShinkaEvolve needs them
        program = f"# EVOLVE-BLOCK-START\n{program}# EVOLVE-BLOCK-END\n"
    (trial.folder / "adapter.json").write_text(json.dumps(settings))
    (trial.folder / "initial.py").write_text(program)
    shutil.copy(Path(__file__).with_name("adapter.py"), trial.folder / "evaluate.py")


def _openevolve(trial):
    config = {
        "max_iterations": trial.samples or _ENDLESS,
        "random_seed": trial.seed,
        "diff_based_evolution": trial.tool.endswith("diff"),
        "llm": {
            "api_base": trial.url,
            "api_key": "none",
            "models": [{"name": trial.model, "weight": 1.0}],
            "max_tokens": _LONGEST_REPLY,
            "timeout": 600,
        },
        "prompt": {"system_message": trial.task.description + trial.system_suffix},
        "evaluator": {
            "cascade_evaluation": False,
            "timeout": int(trial.task.config.limits.seconds),
            "parallel_evaluations": _workers(trial),
        },
    }
    (trial.folder / "config.yaml").write_text(json.dumps(config))
    return ["openevolve-run", "initial.py", "evaluate.py", "-c", "config.yaml"]


def _shinka(trial):
    evolution = {
        "task_sys_msg": trial.task.description + trial.system_suffix,
        "llm_models": [f"local/{trial.model}@{trial.url}"],
        "llm_kwargs": {"temperatures": [0.0, 0.5, 1.0], "max_tokens": _LONGEST_REPLY},
        "embedding_model": None,  # its default is a hosted one
        "use_text_feedback": True,
    }
    if trial.tool.endswith("rewrite"):
        evolution |= {"patch_types": ["full"], "patch_type_probs": [1.0]}
    jobs = dict.fromkeys(["max_evaluation_jobs", "max_proposal_jobs"], _workers(trial))
    (trial.folder / "shinka.yaml").write_text(json.dumps({"evo": evolution, **jobs}))
    return [
        *("shinka_run", "--task-dir", ".", "--results_dir", "results"),
        *("--config-fname", "shinka.yaml", "--num_generations", str(trial.samples or _ENDLESS)),
    ]


def _workers(trial):
    """A real model on this machine has one slot. A scripted one is no limit, and the cores are."""
    return 1 if trial.minutes else os.cpu_count()
