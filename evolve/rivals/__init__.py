"""Reads the task folders of OpenEvolve and ShinkaEvolve as they are."""

import re
from collections.abc import Mapping
from pathlib import Path

from evolve.folders import CONFIG, EVALUATOR
from evolve.rivals import openevolve, shinka
from evolve.rivals.rival import UNSEALED, Folder, Rival

__all__ = ["EVALUATORS", "UNSEALED", "Rival", "earlier_results", "recognise"]

EVALUATORS = ("*evaluator*.py", shinka.EVALUATOR)
_TAKES_A_FIXTURE = re.compile(r"(?m)^def evaluate\(\s*(program|shell|source)\b")


def recognise(path: Path, files: Mapping[str, bytes], chosen: str) -> Rival | None:
    """`chosen` is the file that the user named, of several configs, seeds or evaluators."""
    folder = Folder(path, files, chosen)
    has_ours = CONFIG in files or any(name.startswith("program.") for name in files)
    if has_ours and _TAKES_A_FIXTURE.search(folder.text(EVALUATOR)):
        return None  # it has been sealed, whatever was left beside it
    return shinka.read(folder) or openevolve.read(folder)


def earlier_results(folder: Path) -> list[Path]:
    """What those tools have written into the folder, which is no part of the task."""
    generations = (*folder.glob("results*/gen_0"), *folder.glob("results*/*/gen_0"))
    return [folder / "openevolve_output", *(path.parent for path in generations)]
