"""Measures and empties the folders that untrusted code writes to."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

_BLOCK = 4096


def wipe(folder: Path) -> None:
    """Empty a folder. Whatever wrote to it must have ended."""
    for entry in list(os.scandir(folder)):
        if entry.is_dir(follow_symlinks=False):
            _unlock(entry.path)
            shutil.rmtree(entry.path)
        else:
            os.unlink(entry.path)


def _unlock(folder: str) -> None:
    os.chmod(folder, 0o700)
    for entry in list(os.scandir(folder)):
        if entry.is_dir(follow_symlinks=False):
            _unlock(entry.path)


def holds_more_than(limit: int, folder: Path, processes: Iterable[int]) -> bool:
    if _is_file_system(folder):
        disk = os.statvfs(folder)
        used = (disk.f_blocks - disk.f_bfree) * disk.f_frsize
        return max(used, (disk.f_files - disk.f_ffree) * _BLOCK) > limit
    used = sum(_deleted_but_open(folder, processes).values())
    pending = [str(folder)]
    while pending and used <= limit:
        try:
            for entry in list(os.scandir(pending.pop())):
                used += max(_BLOCK, entry.stat(follow_symlinks=False).st_blocks * 512)
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            return True  # what cannot be measured could be of any size
    return used > limit


_is_file_system = cache(os.path.ismount)


def _deleted_but_open(folder: Path, processes: Iterable[int]) -> dict[int, int]:
    sizes = {}
    for process in processes:
        with suppress(OSError):
            for link in list(os.scandir(f"/proc/{process}/fd")):
                if os.readlink(link).startswith(str(folder)) and not (file := link.stat()).st_nlink:
                    sizes[file.st_ino] = file.st_blocks * 512
    return sizes
