"""Every setting of `task.toml` and `--set`."""

from evolve.config.machines import Model, Sandbox, SandboxKind
from evolve.config.problem import Data, Program, Record, Stage
from evolve.config.search import Budget
from evolve.config.section import Section
from evolve.config.whole import Config, Settings, parse_settings

DEFAULT_DATABASE = ".evolve/evolve.db"

__all__ = [
    "DEFAULT_DATABASE",
    "Budget",
    "Config",
    "Data",
    "Model",
    "Program",
    "Record",
    "Sandbox",
    "SandboxKind",
    "Section",
    "Settings",
    "Stage",
    "parse_settings",
]
