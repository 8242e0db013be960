"""OpenEvolve's folder: `initial_program.*`, `evaluator.py` and `config.yaml`."""

import re
from posixpath import normpath
from typing import Any

from evolve.rivals.rival import Folder, Keys, Rival

_SEEDS = ("initial_program.*", "init_program.*", "initial_prompt.*", "initial*.*", "init_*.*")
_TAKES_A_PATH = re.compile(r"(?m)^(async )?def evaluate\(\s*\w*(path|file)")
_MEASURES = {"complexity": "length", "diversity": "branches", "score": "combined_score"}
_OPENAI = "https://api.openai.com/v1"
_STAND_INS = {
    "openevolve/__init__.py": "EvaluationResult",
    "openevolve/evaluation_result.py": "EvaluationResult",
}


def read(folder: Folder) -> Rival | None:
    evaluator = folder.pick("evaluator.py", "evaluate.py", "*evaluator*.py")
    if not (seed := _seed(folder, evaluator)):
        return None
    keys = Keys(folder, folder.pick("config.y*ml", "config*.y*ml", "*config*.y*ml"))
    features = keys.take("database.feature_dimensions", list, [])
    settings = {
        "evaluator": evaluator,
        "cascade": keys.take("evaluator.cascade_evaluation", bool, True),
        "thresholds": keys.take("evaluator.cascade_thresholds", list, [0.5, 0.75]),
        "timeout": keys.take("evaluator.timeout", float, 300),
        "arguments": keys.take("evaluator.evaluator_args", dict, {}),
        "features": features,
    }
    stages = set(re.findall(r"(?m)^(?:async )?def evaluate_stage\d", folder.text(evaluator)))
    config = {
        "description": _description(folder, keys),
        "objectives": {"combined_score": "max"},
        "seed": keys.take("random_seed", int),
        "limits.seconds": settings["timeout"] * max(1, len(stages) * settings["cascade"]),
        "sandbox.requirements": folder.requirements(evaluator, seed),
        "budget.samples": keys.take("max_iterations", int),
        "model.temperature": keys.take("llm.temperature", float),
        "models": _models(keys),
        **_population(keys, features),
    }
    return Rival(
        "OpenEvolve", "openevolve", _STAND_INS, folder.chosen, seed, settings, config, keys.unused()
    )


def _seed(folder: Folder, evaluator: str) -> str:
    """File names are free there, so a folder with our own names is told by its evaluator."""
    is_ours = any(re.match(r"program[./]", name) for name in folder.files)
    if not _TAKES_A_PATH.search(folder.text(evaluator)):
        return "" if is_ours or not evaluator else folder.pick(*_SEEDS)
    marked = [
        name
        for name, data in folder.files.items()
        if re.search(rb"(?m)^\W*EVOLVE-BLOCK-START", data[: 2**20])
        and not (name == evaluator or name.endswith((".md", ".yaml", ".yml", ".json")))
    ]
    return folder.pick(*_SEEDS, "program.*", *sorted(marked, key=lambda name: "best" in name))


def _description(folder: Folder, keys: Keys) -> str:
    """The system message is a text, or the name of a template."""
    message: str = keys.take("prompt.system_message", str, "system_message")
    templates = keys.take("prompt.template_dir", str, ".")
    # A path from the top of the repository is common too.
    places = (normpath(f"{at}/{message}.txt") for at in (templates, templates.rpartition("/")[2]))
    if template := next((place for place in places if place in folder.files), None):
        return folder.text(template)
    return "" if message == "system_message" else message


def _models(keys: Keys) -> list[dict[str, Any]]:
    url = keys.take("llm.api_base", str)
    listed = [each for each in keys.take("llm.models", list, []) if isinstance(each, dict)]
    for rank in ("primary", "secondary"):
        if name := keys.take(f"llm.{rank}_model", str):
            listed.append({"name": name, "weight": keys.take(f"llm.{rank}_model_weight", float)})
    models = []
    for each in [each for each in listed if each.get("weight") != 0] or [{}] * bool(url):
        model = {"name": each.get("name"), "url": each.get("api_base") or url}
        if str(model["url"]).rstrip("/") == _OPENAI:  # a task may send that key nowhere else
            model["key_env"] = "OPENAI_API_KEY"
        models += [model] * (model not in models)
    return models


def _population(keys: Keys, features: list[Any]) -> dict[str, Any]:
    config = {
        "population.islands": keys.take("database.num_islands", int),
        "population.migrate_every": keys.take("database.migration_interval", int),
    }
    if features:
        bins = keys.take("database.feature_bins", object)
        config |= {
            "population.selector": "map_elites",
            "population.descriptors": [_MEASURES.get(str(name), name) for name in features],
            "population.bins": next(iter(bins.values()), None) if isinstance(bins, dict) else bins,
        }
    return config
