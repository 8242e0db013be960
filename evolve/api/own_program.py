"""Reads a program that a user wrote as a child, whose frozen text has to be its parent's."""

from collections.abc import Sequence
from pathlib import Path

from evolve.edits.child import Reader
from evolve.edits.fingerprint import fingerprint
from evolve.edits.text import Rejection
from evolve.errors import UsageError
from evolve.source import Source
from evolve.task import read_program


def blocks_in(path: Path, parent: Source) -> list[str]:
    """A file of any name stands for the parent's entry, and a folder has files by their paths."""
    files = read_program(path).files
    if not path.is_dir():
        files = {parent.entry: files[path.name]}
    if not (names := [name for name in files if name in parent.files]):
        raise UsageError(f"{path} has none of the program's files, such as {parent.entry}.")
    own = Source({**parent.files, **{name: files[name] for name in names}})
    if _frozen_words(own) != _frozen_words(parent):
        own = _merged(path, own, parent)
    return [block.body for block in own.blocks]


def check_blocks(bodies: Sequence[str], parent: Source) -> None:
    if len(bodies) != len(parent.blocks):
        raise UsageError(f"Give one text for each block: {len(parent.blocks)}, not {len(bodies)}.")
    try:
        "".join(bodies).encode()
        fingerprint(parent.replace(dict(enumerate(bodies))))
    except (SyntaxError, ValueError, RecursionError) as error:
        raise UsageError(f"The program cannot be read: {error}. Mend that.") from None


def _merged(path: Path, own: Source, parent: Source) -> Source:
    """A file without markers is read like a model's reply."""
    child = parent
    for name in own.files:
        if own.text(name) == parent.text(name):
            continue
        indices = [index for index, block in enumerate(parent.blocks) if block.path == name]
        if not indices or "EVOLVE-BLOCK-START" in own.files[name]:
            raise UsageError(
                f"{path} changes frozen text of {name}. Make the change between the markers."
            )
        try:
            child = Reader(child, target=indices[0]).child_from_file(own.text(name))
        except Rejection as rejection:
            raise UsageError(f"{path} cannot be added: {rejection}.") from None
    return child


def _frozen_words(source: Source) -> list[list[str]]:
    hollow = source.replace(dict.fromkeys(range(len(source.blocks)), ""))
    return [hollow.text(path).split() for path in hollow.files]
