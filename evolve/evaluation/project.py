"""Packs a project for a worker, which gets it once."""

import base64
from typing import Any

from evolve.project import Project

_OVERHEAD = 2**15  # bytes for a file in both trees, with its folders


def packed(project: Project) -> dict[str, Any]:
    module, path = project.imports()
    return {
        "name": project.root.name,
        "entry": project.entry,
        "module": module,
        "path": path,
        "sizes": {name: len(data) for name, data in project.files.items()},
        "contents": base64.b64encode(b"".join(project.files.values())).decode(),
        "executables": [name for name in project.executables if name in project.files],
        "links": project.links,
    }


def bytes_needed(project: Project | None) -> int:
    """With room for compiled modules, and for the evolving files to grow."""
    sizes = [*map(len, project.files.values()), *map(len, project.links)] if project else []
    return sum(4 * size + _OVERHEAD for size in sizes) + 2**23 * bool(project) + 2**16
