"""Writes programs to files, and overwrites none by accident."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import evolve
from evolve import report
from evolve.cli.options import DEFAULT_DATABASE, Database, Json, ProgramId, RunOption
from evolve.cli.terminal import say, say_json, tell
from evolve.errors import UsageError


def export(
    name: ProgramId,
    folder: Annotated[Path, Argument(metavar="DIR")],
    patch: Annotated[bool, Option("--patch", help="Write DIR/ID.patch, against the seed.")] = False,
    solution: Annotated[
        bool, Option("--solution", help="Write DIR/solution.json, the solution that it found.")
    ] = False,
    force: Annotated[bool, Option("--force", help="Overwrite files that differ.")] = False,
    run: RunOption = None,
    database: Database = DEFAULT_DATABASE,
    as_json: Json = False,
) -> None:
    """Write a program's files to a folder."""
    with evolve.open_run(run, db=database) as opened:
        seed, program = opened.seed, opened.program(name)
        files = report.certificate(opened.stored, program)
        if solution:
            files["solution.json"] = report.solution(opened.stored, program)
    if patch:
        files[f"{name}.patch"] = seed.source.diff(program.source)
    elif not solution:
        files.update(program.source.files)
    paths = write_files(folder, files, force=force)
    if patch and program.source == seed.source:
        tell(f"Program {program.id} is the seed, so the patch is empty.")
    if as_json:
        say_json({"id": program.id, "files": paths})
    else:
        say("\n".join(paths))


def write_files(folder: Path, files: Mapping[str, str], *, force: bool | None = None) -> list[str]:
    """`force` is None for a command that has no such flag."""
    contents = {folder / path: text.encode() for path, text in files.items()}
    for path, content in contents.items():
        if not force and path.exists() and path.read_bytes() != content:
            way = "remove it" if force is None else "pass --force"
            raise UsageError(f"{path} exists and differs. Choose another folder, or {way}.")
    for path, content in contents.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return [str(path) for path in contents]
