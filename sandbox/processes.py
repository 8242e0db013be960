"""Starts, measures and ends the process tree of a judge or a candidate."""

from __future__ import annotations

import gc
import os
import resource
import signal
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, NoReturn

from . import linux
from .folders import wipe
from .isolation import Isolation

IS_LINUX = sys.platform == "linux"
_ALL_CHILDREN = 0x40000000 if IS_LINUX else 0  # __WALL: also those cloned with no exit signal


class Ending(NamedTuple):
    exit_code: int
    peak_bytes: int


class Nursery:
    """Forks one confined child at a time, and clears up after it."""

    def __init__(self, isolation: Isolation, home: Path, file_bytes: int) -> None:
        self._isolation, self._home, self._file_bytes = isolation, home, file_bytes
        self._child = 0
        if IS_LINUX:
            linux.prctl(linux.PR_SET_CHILD_SUBREAPER, 1)
            linux.prctl(linux.PR_SET_DUMPABLE, 0)

    def preload(self, modules: Iterable[str]) -> None:
        """Import libraries here once, so that no child has to."""
        for name in modules:
            if name not in sys.modules:
                with suppress(ImportError):
                    import_module(name)
                    gc.freeze()  # a child's collector would otherwise copy every page

    def start(self, work: Callable[[], None], output: int, keep: list[int]) -> None:
        self._child = linux.bare_fork()
        if not self._child:
            self._run_child(work, output, keep)
        with suppress(OSError):  # the child does the same; whichever is first closes the race
            os.setpgid(self._child, self._child)

    def kill(self) -> None:
        if self._child:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._child, signal.SIGKILL)

    def end(self) -> Ending:
        """End the child's whole tree, and remove its files."""
        self.kill()
        exit_code = peak = 0
        with suppress(ChildProcessError):
            while self._child:
                process, status, usage = os.wait4(-self._child, _ALL_CHILDREN)
                peak = max(peak, usage.ru_maxrss * (1024 if IS_LINUX else 1))
                if process == self._child:
                    exit_code = os.waitstatus_to_exitcode(status)
        self._child = 0
        os.chmod(self._home, 0o700)
        wipe(self._home)
        return Ending(exit_code, peak)

    def _run_child(self, work: Callable[[], None], output: int, keep: list[int]) -> NoReturn:
        exit_code = 1
        try:
            os.setpgid(0, 0)
            _redirect_streams(output)
            os.chdir(self._home)
            os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = str(self._home)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_FSIZE, (self._file_bytes, self._file_bytes))
            if IS_LINUX:
                linux.prctl(linux.PR_SET_DUMPABLE, 1)  # so that the supervisor can measure it
            self._isolation.confine(self._home)
            _close_files_but(keep)
            work()
            exit_code = 0
        except SystemExit as request:
            exit_code = request.code if isinstance(request.code, int) else 0
        except BaseException:  # noqa: BLE001 (a child must never return to its parent's loop)
            traceback.print_exc()
        finally:
            os._exit(exit_code & 0xFF)


def _redirect_streams(output: int) -> None:
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(output, 1)
    os.dup2(output, 2)


def _close_files_but(keep: list[int]) -> None:
    bounds = [2, *sorted(keep), 256]
    for low, high in pairwise(bounds):
        os.closerange(low + 1, high)


def descendants(most: int) -> tuple[set[int], int]:
    """The processes below this one, and their number of threads. Counting stops past `most`."""
    found: set[int] = set()
    threads = 0
    pending = [os.getpid()]
    while pending and threads + len(pending) <= most:
        process = pending.pop()
        found.add(process)
        with suppress(OSError):  # it has ended, or this system has no /proc
            for thread in os.listdir(f"/proc/{process}/task"):
                threads += 1
                pending += map(int, _read(f"/proc/{process}/task/{thread}/children").split())
    return found, threads + len(pending)


def uses_more_than(limit: int, processes: set[int]) -> bool:
    """Whether the processes have more bytes resident, with shared pages counted once."""
    resident = {}
    for process in processes:
        with suppress(OSError, IndexError):
            pages = int(_read(f"/proc/{process}/statm").split()[1])
            resident[process] = pages * resource.getpagesize()
    if sum(resident.values()) > limit:  # only then is the slow, exact figure worth reading
        for process in resident:
            with suppress(OSError, IndexError):
                after_label = _read(f"/proc/{process}/smaps_rollup").split(b"Pss:")[1]
                resident[process] = int(after_label.split()[0]) * 1024
    return sum(resident.values()) > limit


def _read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read()
