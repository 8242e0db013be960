"""The system calls that Python's `os` module lacks."""

from __future__ import annotations

import ctypes
import os
import struct

_libc = ctypes.CDLL(None, use_errno=True)
_fork = ctypes.PyDLL(None).fork  # keeps the interpreter's lock

PR_SET_PDEATHSIG, PR_SET_DUMPABLE, PR_SET_SECCOMP = 1, 4, 22
PR_SET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS = 36, 38


def call(name: str, *arguments: int | bytes | None) -> int:
    """Call a function of the C library, and raise its error."""
    words = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
    result: int = getattr(_libc, name)(*words)
    if result == -1:
        code = ctypes.get_errno()
        raise OSError(code, f"{name}: {os.strerror(code)}")
    return result


def bare_fork() -> int:
    """`os.fork` for a process with no threads, without Python's hooks, which double its cost.

    The hooks renew locks that no thread can hold here, and reseed `random`, as the child must.
    """
    child: int = _fork()
    if child == -1:
        raise OSError("fork failed")
    return child


def prctl(option: int, value: int, extra: int | bytes = 0) -> None:
    call("prctl", option, value, extra, 0, 0)


def drop_privileges() -> None:
    """Give up every capability, so that no later `exec` brings one back."""
    prctl(PR_SET_NO_NEW_PRIVS, 1)
    version_3 = 0x20080522
    call("capset", struct.pack("Ii", version_3, 0), bytes(24))
