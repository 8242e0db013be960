"""Starts, measures and ends the process tree of a judge or a candidate."""

from __future__ import annotations

import fcntl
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
from typing import Any, NamedTuple, NoReturn

from . import linux, seccomp
from .folders import wipe
from .isolation import Isolation

IS_LINUX = sys.platform == "linux"
MAIN, COMMAND = "main", "command"
_ALL_CHILDREN = 0x40000000 if IS_LINUX else 0  # __WALL: also those cloned with no exit signal


class Ending(NamedTuple):
    exit_code: int
    peak_bytes: int


class Nursery:
    """Forks confined children, one for each role at a time, and clears up after them."""

    def __init__(self, isolation: Isolation, home: Path, file_bytes: int) -> None:
        self._isolation, self._home, self._file_bytes = isolation, home, file_bytes
        self._children: dict[str, int] = {}
        self._peak_bytes = 0
        self._is_timed = False
        if IS_LINUX:
            linux.prctl(linux.PR_SET_CHILD_SUBREAPER, 1)
            linux.prctl(linux.PR_SET_DUMPABLE, 0)

    def assign(self, devices: dict[str, Any]) -> None:
        """Give the next children their cores and their GPU."""
        if "gpu" in devices:
            os.environ["CUDA_VISIBLE_DEVICES"] = devices["gpu"]
        self._is_timed = "cores" in devices and IS_LINUX
        if self._is_timed:
            with suppress(OSError):  # a Docker engine in a virtual machine may have fewer
                os.sched_setaffinity(0, devices["cores"])
            _steady_the_allocator()

    def preload(self, modules: Iterable[str]) -> None:
        """Import libraries here once, so that no child has to."""
        for name in modules if self._isolation.libraries.are_admitted else ():
            if name not in sys.modules:
                with suppress(ImportError):
                    import_module(name)
                    gc.freeze()  # a child's collector would otherwise copy every page

    def start(
        self, work: Callable[[], None], output: int, keep: list[int], role: str = MAIN
    ) -> None:
        self.reap(role)
        child = self._children[role] = linux.bare_fork()
        if not child:
            self._run_child(work, output, keep, role)
        with suppress(OSError):  # the child does the same; whichever is first closes the race
            os.setpgid(child, child)

    def signal(self, number: int, role: str = MAIN) -> None:
        """Signal a child's whole tree."""
        if child := self._children.get(role):
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child, number)

    def reap(self, role: str) -> int:
        """End a child's whole tree. Returns the child's exit code."""
        self.signal(signal.SIGKILL, role)
        child, exit_code = self._children.pop(role, 0), 0
        with suppress(ChildProcessError):
            while child:
                process, status, usage = os.wait4(-child, _ALL_CHILDREN)
                peak = usage.ru_maxrss * (1024 if IS_LINUX else 1)
                self._peak_bytes = max(self._peak_bytes, peak)
                if process == child:
                    exit_code = os.waitstatus_to_exitcode(status)
        return exit_code

    def end(self) -> Ending:
        """End every child, and remove their files."""
        exit_codes = {role: self.reap(role) for role in list(self._children)}
        os.chmod(self._home, 0o700)
        wipe(self._home)
        peak, self._peak_bytes = self._peak_bytes, 0
        return Ending(exit_codes.get(MAIN, 0), peak)

    def _confine(self, role: str) -> None:
        if role == COMMAND:
            self._isolation.confine_runner(self._home)
        else:
            if IS_LINUX:
                linux.prctl(linux.PR_SET_DUMPABLE, 1)  # so that the supervisor can measure it
            self._isolation.confine(self._home)
        if self._is_timed and self._isolation.filters_calls:
            seccomp.Filter(seccomp.TIMED).install()

    def _run_child(
        self, work: Callable[[], None], output: int, keep: list[int], role: str
    ) -> NoReturn:
        exit_code = 1
        try:
            os.setpgid(0, 0)
            _redirect_streams(output)
            os.chdir(self._home)
            os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = str(self._home)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_FSIZE, (self._file_bytes, self._file_bytes))
            self._confine(role)
            _close_files_but(keep)
            if role == COMMAND:
                self._isolation.equip_runner(self._home)
            else:
                self._isolation.libraries.admit()
            work()
            exit_code = 0
        except SystemExit as request:
            exit_code = request.code if isinstance(request.code, int) else 0
        except BaseException:  # noqa: BLE001 (a child must never return to its parent's loop)
            traceback.print_exc()
        finally:
            os._exit(exit_code & 0xFF)


def _steady_the_allocator() -> None:
    """glibc's thresholds follow a process's past, so equal programs would take unequal times."""
    trim_threshold, mmap_threshold = -1, -3
    with suppress(AttributeError):  # another C library
        linux.call("mallopt", trim_threshold, 2**26)
        linux.call("mallopt", mmap_threshold, 2**25)


def wide_pipe() -> tuple[int, int]:
    """A pipe through which large values take fewer turns."""
    pipe = os.pipe()
    if IS_LINUX:
        with suppress(PermissionError):
            fcntl.fcntl(pipe[0], fcntl.F_SETPIPE_SZ, 2**18)
    return pipe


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
