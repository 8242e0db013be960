"""The ways to keep a judge and a candidate apart from each other and from the host."""

from __future__ import annotations

import errno
import os
import shutil
import site
import sys
import tempfile
from pathlib import Path
from typing import Any

from . import chmod, landlock, linux, namespaces, seccomp
from .data import PRIVATE, Data
from .folders import wipe
from .libraries import Libraries

_SYSTEM = """
    /bin /sbin /lib /lib32 /lib64 /usr/bin /usr/sbin /usr/lib /usr/lib32 /usr/lib64 /usr/libexec
    /usr/include /usr/share /usr/local/bin /usr/local/lib /usr/local/include /etc/alternatives
    /etc/ld.so.cache /etc/localtime /sys/devices/system/cpu
"""
_GPU_FACTS = [Path("/sys/module", name) for name in ("nvidia", "nvidia_uvm")]
_DEVICES = [Path("/dev", name) for name in ("null", "zero", "full", "random", "urandom")]


class Isolation:
    """Making one moves the supervisor into it. Each party works in a folder of its own."""

    task: Path
    project: Path  # both parties read it, and only the supervisor writes to it
    judge: Path
    candidate: Path
    shared: tuple[Path, ...] = ()  # further folders that the candidate can write to
    filters_calls = True
    mounts_data = True

    def __init__(self, setup: dict[str, Any]) -> None:
        self.libraries = Libraries(setup)
        self.data = Data(setup, is_mounted=self.mounts_data)
        self._rules = seccomp.ALWAYS + ([] if setup["gpus"] else seccomp.WITHOUT_GPU)

    def enter_fork_server(self) -> None:
        """Called once, in the process that forks candidates."""

    def admit_libraries(self) -> None:
        """Called in the supervisor and the fork server. If it does nothing, each child does it."""

    def confine(self, home: Path) -> None:
        """Called in each new judge or candidate, with its folder."""

    def confine_runner(self, home: Path) -> None:
        """Called in place of `confine`, in a process that is to run a command."""
        self.confine(home)

    def equip_runner(self, home: Path) -> None:
        """Called after that, once it has closed the files that it inherited."""

    def full_folder(self, said: str) -> Path | None:
        """A folder of the host that had too little room for the job that has just said this."""
        return None

    def leave(self) -> None:
        """Called when the worker ends."""


class Unconfined(Isolation):
    """Separate processes and temporary folders, and nothing more."""

    filters_calls = mounts_data = False

    def __init__(self, setup: dict[str, Any]) -> None:
        super().__init__(setup)
        self._root = Path(tempfile.mkdtemp(prefix="evolve-", dir=setup["temporary"])).resolve()
        self.task, self.project, self.judge, self.candidate = (self._root / name for name in "tpjc")
        for folder in (self.task, self.project, self.judge, self.candidate):
            folder.mkdir()
        self._promised_bytes: int = setup["folder_bytes"]

    def full_folder(self, said: str) -> Path | None:
        needed = self._promised_bytes if os.strerror(errno.ENOSPC) in said else 2**20
        return self._root.parent if shutil.disk_usage(self._root).free < needed else None

    def leave(self) -> None:
        wipe(self._root)
        self._root.rmdir()


class LandlockOnly(Unconfined):
    """For hosts that forbid user namespaces."""

    filters_calls = True

    def __init__(self, setup: dict[str, Any]) -> None:
        if landlock.version() < landlock.COVERS_FILES:
            raise OSError("this kernel has no Landlock of version 3 (Linux 6.2) or later")
        signals = seccomp.NO_SIGNALS if landlock.version() < landlock.COVERS_SIGNALS else []
        rules = seccomp.ALWAYS + seccomp.WITHOUT_GPU + seccomp.SHARED_HOST + signals
        self._filter = seccomp.Filter(rules + seccomp.IGNORED_CHMOD)
        self._runners_filter = seccomp.Filter(rules)
        self._commands_filter = seccomp.Filter(seccomp.REPORTED_CHMOD)
        super().__init__(setup)
        roots = [*_libraries(setup), Path("/proc/cpuinfo"), Path("/proc/meminfo")]
        readable, listable = landlock.around(roots, [*_hidden(setup), self._root])
        readable += [self.project, *map(Path, self.data.public.values())]
        judges = [*readable, self.task, *map(Path, self.data.all.values())]
        self._rulesets = {
            self.judge: landlock.Ruleset(judges, listable, [self.judge, *_DEVICES]),
            self.candidate: landlock.Ruleset(readable, listable, [self.candidate, *_DEVICES]),
        }

    def confine(self, home: Path) -> None:
        linux.drop_privileges()
        self._rulesets[home].apply()
        self._filter.install()

    def confine_runner(self, home: Path) -> None:
        linux.drop_privileges()
        self._rulesets[home].apply()
        self._runners_filter.install()

    def equip_runner(self, home: Path) -> None:
        chmod.stand_in(home, self._commands_filter)


class Namespaces(Isolation):
    """The candidate's namespaces lie inside the judge's, which hold only libraries."""

    task, project, judge = Path("/evolve-task"), Path("/evolve-project"), Path("/evolve-judge")

    def __init__(self, setup: dict[str, Any]) -> None:
        super().__init__(setup)
        self._gpus = [Path(device) for device in setup["gpu_devices"]]
        libraries = _libraries(setup) + (_GPU_FACTS if self._gpus else [])
        uses_tmp = any(path.resolve().is_relative_to("/tmp") for path in libraries)
        self.candidate = Path("/evolve-candidate" if uses_tmp else "/tmp")
        self._filter = seccomp.Filter(self._rules)
        sizes = dict.fromkeys((self.judge, self.candidate), setup["folder_bytes"])
        sizes |= {self.task: setup["task_bytes"], self.project: setup["project_bytes"]}
        hidden = _hidden(setup)
        namespaces.enter(
            namespaces.USERS | namespaces.NETWORK | namespaces.IPC | namespaces.HOSTNAME
        )
        namespaces.change_root(libraries + _DEVICES + self._gpus, self.data.mounts, hidden, sizes)
        if self._gpus:
            namespaces.let_processes_write_to_themselves()
        namespaces.bind(self.judge, Path("/dev/shm"))
        self._ruleset = self._ruleset_for(self.judge)

    def enter_fork_server(self) -> None:
        namespaces.enter(namespaces.NETWORK)
        namespaces.mount_processes(Path("/proc"))
        if self._gpus:
            namespaces.let_processes_write_to_themselves()
        namespaces.cover(PRIVATE)
        namespaces.cover(self.task)
        namespaces.cover(self.judge)
        namespaces.make_read_only(self.project)
        namespaces.bind(self.candidate, Path("/dev/shm"))
        self._ruleset = self._ruleset_for(self.candidate)

    def admit_libraries(self) -> None:
        if not self.libraries.are_admitted:
            linux.drop_privileges()  # with which their code could undo the mounts
            self.libraries.admit()

    def confine(self, home: Path) -> None:
        linux.drop_privileges()
        if self._ruleset:
            self._ruleset.apply()
        self._filter.install()

    def _ruleset_for(self, home: Path) -> landlock.Ruleset | None:
        if landlock.version() < landlock.COVERS_FILES:
            return None
        for_gpus = [*self._gpus, Path("/proc")] if self._gpus else []
        return landlock.Ruleset([Path("/")], [], [home, *_DEVICES, *for_gpus])


class Container(Isolation):
    """Inside Docker, which has mounted these folders. Each party is a different user."""

    task, judge, candidate = Path("/evolve-task"), Path("/evolve-judge"), Path("/tmp")
    project = Path("/evolve-project")
    shared = (Path("/dev/shm"), Path("/dev/mqueue"))

    def __init__(self, setup: dict[str, Any]) -> None:
        super().__init__(setup)
        self._filter = seccomp.Filter(self._rules)
        self._users = {self.judge: 60001, self.candidate: 60002}
        for folder, user in self._users.items():
            os.chown(folder, user, user)
            folder.chmod(0o700)
        os.chown(self.task, 0, self._users[self.judge])
        self.task.chmod(0o750)

    def confine(self, home: Path) -> None:
        os.setgroups([])
        os.setgid(self._users[home])
        os.setuid(self._users[home])
        os.umask(0o077)
        linux.drop_privileges()
        self._filter.install()


ISOLATIONS = {
    "none": Unconfined,
    "landlock": LandlockOnly,
    "namespaces": Namespaces,
    "container": Container,
}


def _libraries(setup: dict[str, Any]) -> list[Path]:
    """The interpreter, toolchains and libraries. An editable install's checkout is none of them."""
    parts = ("bin", "lib", "lib64", "include", "pyvenv.cfg")
    python = [Path(prefix, part) for prefix in (sys.prefix, sys.base_prefix) for part in parts]
    packages = [*site.getsitepackages(), *setup.get("libraries", []), *setup["toolchains"]]
    packages += filter(None, [setup.get("installed")])
    return [path for path in (*map(Path, _SYSTEM.split() + packages), *python) if path.exists()]


def _hidden(setup: dict[str, Any]) -> list[Path]:
    return [Path(path).resolve() for path in setup["hidden"]]
