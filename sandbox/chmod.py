"""Lets compilers make programs executable where `chmod` is refused.

Landlock does not cover `chmod`, and a filter cannot tell its own folder from the host's files. So
the call is never carried out: a thread hears of it, and makes the folder's own files executable.
"""

from __future__ import annotations

import fcntl
import os
import stat
import struct
import threading
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

from . import seccomp

_RECEIVE, _ANSWER = 0xC0502100, 0xC0182101  # SECCOMP_IOCTL_NOTIF_RECV and _SEND


def stand_in(home: Path, hearing: seccomp.Filter) -> None:
    """From now on, for the calling thread and all that it starts."""
    listener: SimpleQueue[int] = SimpleQueue()
    # Started first, so that it is the one thread without the filter.
    threading.Thread(target=_serve, args=(listener, home), daemon=True).start()
    listener.put(hearing.listen())


def _serve(listeners: SimpleQueue[int], home: Path) -> None:
    listener = listeners.get()
    while True:
        with suppress(FileNotFoundError, InterruptedError):  # the caller has ended
            notice = bytearray(80)
            fcntl.ioctl(listener, _RECEIVE, notice)
            _make_executable(home)
            fcntl.ioctl(listener, _ANSWER, struct.pack("8sqiI", notice[:8], 0, 0, 0))


def _make_executable(home: Path) -> None:
    # By handles and never through a link, since the folder may change meanwhile.
    for _, _, names, folder in os.fwalk(home):
        for name in names:
            with suppress(OSError):
                file = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
                try:
                    if stat.S_ISREG(mode := os.fstat(file).st_mode) and not mode & stat.S_IXUSR:
                        os.fchmod(file, stat.S_IMODE(mode) | stat.S_IXUSR)
                finally:
                    os.close(file)
