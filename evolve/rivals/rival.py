"""What is common to both formats."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement

from evolve.config import Config, Section
from evolve.errors import UsageError
from evolve.folders import EVALUATOR
from evolve.resources import bundled

UNSEALED = (
    "The judge is not sealed: this evaluator runs the candidate itself, "
    "so the candidate can reach the score."
)
_THEMSELVES = {"openevolve", "shinka", "shinka-evolve"}
# What evaluators import without listing it. A name that is not here might be anyone's package.
_PACKAGES = {"sklearn": "scikit-learn", "yaml": "pyyaml", "PIL": "pillow"} | {
    name: name
    for name in [
        "jax",
        "matplotlib",
        "networkx",
        "numba",
        "optax",
        "pandas",
        "scipy",
        "sympy",
        "tqdm",
    ]
}
_API_KEY = re.compile(rb"""(api_key["']?\s*:\s*)("[^"]*"|'[^']*'|\$\{\w+\}|[^\s,}]+)""")
_ADAPTER = """\
from evolve_rivals import {module}

def evaluate(source):
    return {module}.evaluate(source, {settings!r})
"""


@dataclass(frozen=True)
class Rival:
    name: str
    module: str
    """The one in `sandbox/rivals` that runs its evaluator."""
    stand_ins: Mapping[str, str]
    """The modules that the evaluator may import, and the names in them."""
    file: str
    """The file that the user chose, if any."""
    seed: str
    settings: Mapping[str, Any]
    """For that module: the `evaluator`'s file, and more."""
    config: Mapping[str, Any]
    """Its config, by our dotted keys."""
    unused: list[str]

    def notices(self) -> list[str]:
        unused = [f"Config keys that are not used: {', '.join(self.unused)}"] * bool(self.unused)
        return [f"Format: {self.name}. {UNSEALED}", *unused]

    def config_under(self, own: Config) -> Config:
        """Its config, as far as a task.toml beside it does not say otherwise."""
        settings = {key: value for key, value in self.config.items() if value not in (None, [], "")}
        if own.model.url or own.model.name:
            settings.pop("models", None)
        for section, value in own.as_set().items():
            if isinstance(getattr(own, section), Section):
                settings |= {f"{section}.{key}": each for key, each in value.items()}
            else:
                settings[section] = value
        return Config(parameters=own.parameters).updated(settings)

    def judge_files(self, folder: str, files: Mapping[str, bytes]) -> dict[str, bytes]:
        """The task's files in a folder of their own, and an evaluator that runs theirs."""
        settings = {**self.settings, "folder": f"task/{folder}"}
        texts = {EVALUATOR: _ADAPTER.format(module=self.module, settings=settings)}
        for path, names in self.stand_ins.items():
            texts[path] = names and f"from evolve_rivals.{self.module} import {names}\n"
        runtime = (bundled("sandbox") / "rivals").glob("*.py")
        return {
            **{path: text.encode() for path, text in texts.items()},
            **{f"evolve_rivals/{path.name}": path.read_bytes() for path in runtime},
            **{f"task/{folder}/{path}": _without_keys(path, data) for path, data in files.items()},
        }


def _without_keys(path: str, data: bytes) -> bytes:
    """The candidate can read whatever its evaluator can."""
    return _API_KEY.sub(rb"\1null", data) if path.endswith((".yaml", ".yml")) else data


@dataclass(frozen=True)
class Folder:
    path: Path
    files: Mapping[str, bytes]
    chosen: str

    def pick(self, *patterns: str) -> str:
        """The chosen file if it fits a pattern, or else the first that fits the first pattern."""
        names = [name for name in self.files if "/" not in name]
        fitting = [name for pattern in patterns for name in names if fnmatchcase(name, pattern)]
        return self.chosen if self.chosen in fitting else next(iter(fitting), "")

    def text(self, name: str) -> str:
        return self.files.get(name, b"").decode("utf-8-sig", "replace")

    def requirements(self, *scripts: str) -> list[str]:
        """Those of requirements.txt, and the usual libraries that the scripts import."""
        found = {}
        for line in self.text("requirements.txt").splitlines():
            with suppress(InvalidRequirement):
                wanted = Requirement(line.partition("#")[0].strip())
                if not wanted.url and (not wanted.marker or wanted.marker.evaluate()):
                    found[wanted.name.lower().replace("_", "-")] = str(wanted)
        for script in scripts:
            for module in re.findall(r"(?m)^(?:import|from) (\w+)", self.text(script)):
                if package := _PACKAGES.get(module):
                    found.setdefault(package, package)
        return [line for name, line in found.items() if name not in _THEMSELVES]


class Keys:
    """A YAML config that remembers which of its keys were taken."""

    def __init__(self, folder: Folder, name: str, **aliases: str) -> None:
        import yaml  # only these folders need it

        self._file = folder.path / name
        try:
            data = yaml.safe_load(folder.text(name)) or {}
        except (yaml.YAMLError, ValueError, RecursionError) as error:
            mark = getattr(error, "problem_mark", None)  # the error's own text may quote a key
            place = f" at line {mark.line + 1}" if mark else ""
            raise UsageError(f"{self._file} is not valid YAML{place}. Mend it.") from None
        if not isinstance(data, dict):
            raise UsageError(f"{self._file} holds no keys. Write them as `key: value`.")
        self._values = dict(_flattened(data, aliases))

    def take(self, key: str, kind: type[Any], default: Any = None) -> Any:
        """The value, which is the default if the key is missing or null."""
        if (value := self._values.pop(key, None)) is None:
            return default
        if kind in (int, float) and isinstance(value, (str, int, float)):
            with suppress(ValueError, OverflowError):  # YAML reads 1e3 as text
                return kind(float(value))
        if not isinstance(value, kind):
            raise UsageError(f"{self._file}: {key} is {value!r:.40}. Make it a {kind.__name__}.")
        return value

    def unused(self) -> list[str]:
        return list(self._values)


def _flattened(data: Mapping[Any, Any], aliases: Mapping[str, str]) -> Iterator[tuple[str, Any]]:
    for section, table in data.items():
        if isinstance(table, dict):
            yield from ((f"{aliases.get(section, section)}.{k}", v) for k, v in table.items())
        else:
            yield str(section), table
