"""ShinkaEvolve's folder: `initial.*`, `evaluate.py` and a YAML config."""

import ast
import re
from typing import Any

from evolve.errors import UsageError
from evolve.rivals.rival import Folder, Keys, Rival

EVALUATOR = "evaluate.py"
_DEFAULT_SECONDS = 600
_HELPERS = "load_program, run_shinka_eval, save_json_results"
_STAND_INS = {
    "shinka/__init__.py": "",
    "shinka/core/__init__.py": _HELPERS,
    "shinka/core/wrap_eval.py": _HELPERS,
}


def read(folder: Folder) -> Rival | None:
    seed = folder.pick("initial.*", "initial*.*")
    if not seed or "results_dir" not in folder.text(EVALUATOR):
        return None
    name = folder.pick("shinka.y*ml", "shinka*small*.y*ml", "shinka*.y*ml", "*.yaml", "*.yml")
    keys = Keys(folder, name, evo="evo_config", db="db_config", job="job_config")
    named_seed = keys.take("evo_config.init_program_path", str, "").rpartition("/")[2]
    seed = named_seed if named_seed in folder.files and seed != folder.chosen else seed
    settings = {
        "evaluator": EVALUATOR,
        "arguments": keys.take("job_config.extra_cmd_args", dict, {}),
        "feedback": keys.take("evo_config.use_text_feedback", bool, True),
    }
    config = {
        "description": keys.take("evo_config.task_sys_msg", str) or _launchers_message(folder),
        "objectives": {"combined_score": "max"},
        "limits.seconds": _seconds(keys.take("job_config.time", object, _DEFAULT_SECONDS)),
        "sandbox.requirements": folder.requirements(EVALUATOR, seed),
        "budget.samples": keys.take("evo_config.num_generations", int),
        "models": [_model(str(each)) for each in keys.take("evo_config.llm_models", list, [])],
        "population.islands": keys.take("db_config.num_islands", int),
        "population.migrate_every": keys.take("db_config.migration_interval", int),
    }
    return Rival(
        "ShinkaEvolve", "shinka", _STAND_INS, folder.chosen, seed, settings, config, keys.unused()
    )


def _seconds(time: object) -> int:
    """YAML has already read an unquoted 1:00:00 as a number of seconds."""
    if not re.fullmatch(r"\d+(:\d+){0,2}", str(time)):
        raise UsageError(f"job_config.time is {time!r:.40}. Write it as HH:MM:SS.")
    return sum(int(part) * 60**at for at, part in enumerate(reversed(str(time).split(":"))))


def _model(text: str) -> dict[str, Any]:
    if local := re.fullmatch(r"local/(.+?)@([^?]+).*", text):
        return {"name": local[1], "url": local[2]}
    return {"name": text}


def _launchers_message(folder: Folder) -> str:
    """The description is often a string in the script that starts the run, which is not run."""
    try:
        tree = ast.parse(folder.text(folder.pick("run_evo.py", "run*.py")))
    except SyntaxError, ValueError, RecursionError:
        return ""
    for node in ast.walk(tree):
        match node:
            case (
                ast.Assign(targets=[ast.Name(id=name)], value=ast.Constant(str(text)))
                | ast.keyword(arg=str(name), value=ast.Constant(str(text)))
            ) if re.search(r"(?i)sys(tem)?_(msg|message|prompt)", name):
                return text
    return ""
