"""Where a task's data lies, for the judge and for the candidate."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

PRIVATE = Path("/evolve-data/private")


class Data:
    """Each dataset has a `name`, a `path` on the host, and a `mount` where there are mounts."""

    def __init__(self, setup: dict[str, Any], *, is_mounted: bool) -> None:
        datasets, key = setup["data"], "mount" if is_mounted else "path"
        self.mounts = {Path(each["mount"]): Path(each["path"]) for each in datasets}
        self.public = {each["name"]: each[key] for each in datasets if each["is_public"]}
        self.all = {each["name"]: each[key] for each in datasets}


def link(places: Mapping[str, str], folder: Path = Path()) -> None:
    for name, place in places.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        os.symlink(place, folder / name)
