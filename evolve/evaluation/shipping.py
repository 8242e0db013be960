"""Brings a task's data to another machine, in pieces, and keeps it there by its hash."""

import asyncio
import tarfile
import tempfile
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from evolve.data import Dataset
from evolve.errors import UsageError
from evolve.resources import cache_folder

_PIECE_BYTES = 2**24


async def pieces_of(dataset: Dataset) -> AsyncIterator[bytes]:
    with tempfile.TemporaryFile() as file:
        with tarfile.open(fileobj=file, mode="w") as archive:
            await asyncio.to_thread(archive.add, dataset.path, "data")
        file.seek(0)
        while piece := file.read(_PIECE_BYTES):
            yield piece


def find(dataset: Dataset, digest: str) -> Path | None:
    """Where this machine has the data: in an earlier copy, or on a shared file system."""
    if (copy := _copy_of(digest)).exists():
        return copy
    with suppress(UsageError):
        if dataset.digest == digest:
            return dataset.path
    return None


def unpack(pieces: IO[bytes], digest: str) -> Path:
    copy = _copy_of(digest)
    copy.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    pieces.seek(0)
    with tempfile.TemporaryDirectory(dir=copy.parent) as staging:
        with tarfile.open(fileobj=pieces) as archive:
            archive.extractall(staging, filter="data")
        if Dataset("its copy", arrived := Path(staging, "data"), False).digest != digest:
            raise UsageError("The task's data has changed since the run began. Undo the change.")
        with suppress(OSError):  # another run was faster
            arrived.rename(copy)
    return copy


def _copy_of(digest: str) -> Path:
    return cache_folder().resolve() / "data" / digest
