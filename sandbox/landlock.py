"""Landlock: limits on files and signals that any process can put on itself."""

from __future__ import annotations

import os
import struct
from collections.abc import Iterable
from pathlib import Path

from . import linux

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _TRUNCATE = 1, 2, 4, 8, 1 << 14
_READ = _EXECUTE | _READ_FILE | _READ_DIR
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_ALL_RIGHTS = (1 << 15) - 1
_SCOPE_SOCKETS_AND_SIGNALS = 3

COVERS_FILES = 3  # Linux 6.2
COVERS_SIGNALS = 6  # Linux 6.12


def version() -> int:
    try:
        return linux.call("syscall", _CREATE_RULESET, None, 0, 1)
    except OSError:
        return 0


class Ruleset:
    """The only paths that a process may use. Made once, and applied in each new process."""

    def __init__(
        self, readable: Iterable[Path], listable: Iterable[Path], writable: Iterable[Path]
    ) -> None:
        scopes = _SCOPE_SOCKETS_AND_SIGNALS if version() >= COVERS_SIGNALS else 0
        attributes = struct.pack("QQQ", _ALL_RIGHTS, 0, scopes)
        self._handle = linux.call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
        for paths, rights in ((readable, _READ), (listable, _READ_DIR), (writable, _ALL_RIGHTS)):
            for path in paths:
                _allow(self._handle, path, rights)

    def apply(self) -> None:
        linux.call("syscall", _RESTRICT_SELF, self._handle, 0)


def around(roots: Iterable[Path], hidden: list[Path]) -> tuple[list[Path], list[Path]]:
    """The paths to read and the folders only to list, so as to see `roots` without `hidden`.

    Landlock can grant and cannot take away, so the siblings of a hidden path are granted singly.
    """
    readable, listable = [], []
    pending = [root.resolve() for root in roots]
    while pending:
        path = pending.pop()
        if path in hidden:
            continue
        if any(secret.is_relative_to(path) for secret in hidden):
            listable.append(path)
            pending += [child for child in path.iterdir() if not child.is_symlink()]
        else:
            readable.append(path)
    return readable, listable


def _allow(ruleset: int, path: Path, rights: int) -> None:
    try:
        handle = os.open(path, os.O_PATH)
    except FileNotFoundError:
        return
    rule = struct.pack("=Qi", rights if path.is_dir() else rights & _FILE_RIGHTS, handle)
    linux.call("syscall", _ADD_RULE, ruleset, 1, rule, 0)
    os.close(handle)
