"""Linux namespaces: a private world of files, processes and network, made without root."""

from __future__ import annotations

import os
import platform
import signal
import struct
from pathlib import Path

from . import linux

MOUNTS, HOSTNAME, IPC, USERS = 0x20000, 0x4000000, 0x8000000, 0x10000000
PROCESSES, NETWORK = 0x20000000, 0x40000000
_READ_ONLY, _NO_SUID, _NO_DEVICES, _NO_EXEC = 1, 2, 4, 8
_REMOUNT, _BIND, _RECURSIVE, _PRIVATE = 0x20, 0x1000, 0x4000, 0x40000
_MOUNT_SETATTR = 442
_STAGING = Path("/tmp")


def enter(kinds: int) -> None:
    """Go on as process 1 of new namespaces. The process that called stays behind, and waits."""
    user, group = os.getuid(), os.getgid()
    linux.call("unshare", kinds | PROCESSES | MOUNTS)
    if kinds & USERS:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    if child := os.fork():
        os.closerange(0, 256)
        os._exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) & 0xFF)
    linux.prctl(linux.PR_SET_PDEATHSIG, signal.SIGKILL)
    _mount(None, Path("/"), None, _RECURSIVE | _PRIVATE)


def change_root(
    visible: list[Path], moved: dict[Path, Path], hidden: list[Path], scratch: dict[Path, int]
) -> None:
    """Swap the host's files for the `visible` ones, read-only, and empty folders of given sizes.

    `moved` gives the host's path for some further ones.
    """
    # Opened first, because the staging folder may cover some of them.
    sources = {path: (os.open(path, os.O_PATH), path.resolve()) for path in _outermost(visible)}
    sources |= {path: (os.open(real, os.O_PATH), real) for path, real in moved.items()}
    _mount("tmpfs", _STAGING, "tmpfs", _NO_SUID, "mode=755")
    for path, (handle, real) in sources.items():
        source, target = Path(f"/proc/self/fd/{handle}"), _staged(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        (target.mkdir if source.is_dir() else target.touch)()
        bind(source, target)
        os.close(handle)
        for secret in () if path in moved else hidden:
            if secret.is_relative_to(real):
                cover(target / secret.relative_to(real))
    for folder in (*scratch, Path("/proc"), Path("/dev/shm")):
        _staged(folder).mkdir(parents=True, exist_ok=True)
    for name, place in (("fd", ""), ("stdin", "/0"), ("stdout", "/1"), ("stderr", "/2")):
        _staged(Path("/dev", name)).symlink_to(f"/proc/self/fd{place}")
    make_read_only(_STAGING)
    for folder, size in scratch.items():
        options = f"mode=700,size={size},nr_inodes={size // 4096}"
        _mount("tmpfs", _staged(folder), "tmpfs", _NO_SUID | _NO_DEVICES, options)
    mount_processes(_staged(Path("/proc")))

    os.chdir(_STAGING)
    linux.call("syscall", 41 if platform.machine() == "aarch64" else 155, b".", b".")  # pivot_root
    linux.call("umount2", b".", 2)  # detach the host's root, which now lies on top
    os.chdir("/")


def mount_processes(target: Path) -> None:
    # Read-only, because the host's root user owns /proc/sys even without capabilities.
    _mount("proc", target, "proc", _NO_SUID | _NO_DEVICES | _NO_EXEC)
    make_read_only(target)


def let_processes_write_to_themselves() -> None:
    """CUDA names its threads through /proc. All but the processes' own folders stay read-only."""
    _mount(None, Path("/proc"), None, _REMOUNT | _BIND | _NO_SUID | _NO_DEVICES | _NO_EXEC)
    for path in Path("/proc").iterdir():
        if not (path.name.isdigit() or path.is_symlink()):
            bind(path, path)
            make_read_only(path)


def bind(source: Path, target: Path) -> None:
    _mount(str(source), target, None, _BIND | _RECURSIVE)


def cover(path: Path) -> None:
    """Make a folder or file look empty."""
    if path.is_dir():
        _mount("tmpfs", path, "tmpfs", _READ_ONLY)
    elif path.exists():
        bind(Path("/dev/null"), path)


def _outermost(paths: list[Path]) -> list[Path]:
    present = {each for path in paths if path.exists() for each in (path, path.resolve())}
    return sorted(path for path in present if present.isdisjoint(path.parents))


def _staged(path: Path) -> Path:
    return _STAGING / path.relative_to("/")


def make_read_only(path: Path) -> None:
    attributes = struct.pack("QQQQ", _READ_ONLY | _NO_SUID, 0, 0, 0)
    recursive = 0x8000
    linux.call("syscall", _MOUNT_SETATTR, -1, bytes(path), recursive, attributes, len(attributes))


def _mount(source: str | None, target: Path, kind: str | None, flags: int, data: str = "") -> None:
    source_bytes, kind_bytes = ((each and os.fsencode(each)) or None for each in (source, kind))
    linux.call("mount", source_bytes, bytes(target), kind_bytes, flags, data.encode())
