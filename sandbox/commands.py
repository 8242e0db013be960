"""The process that runs one command for `shell`, and times it.

It is confined like the program, but it runs none of the program's code and is closed to
inspection, so a command cannot forge its own time or exit status.
"""

from __future__ import annotations

import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from typing import NoReturn

from .candidate import Files, place
from .project import Tree, export_path, link_here
from .wire import Wire, WireClosed


def run(
    files: Files | None,
    tree: Tree | None,
    argv: list[str],
    data: bytes,
    timeout: float | None,
) -> tuple[int, bytes, bytes, float]:
    """The exit status, both outputs, and the seconds. `files` are written first."""
    if tree:
        export_path(tree)
    if files is not None:
        link_here(tree) if tree else place(*files)
    # Files, unlike pipes, need nobody to attend to them while the command is timed.
    with (
        tempfile.TemporaryFile() as stdin,
        tempfile.TemporaryFile() as stdout,
        tempfile.TemporaryFile() as stderr,
    ):
        stdin.write(data)
        stdin.seek(0)
        signal.signal(signal.SIGALRM, _give_up)  # `subprocess` would poll, and blur the time
        signal.setitimer(signal.ITIMER_REAL, timeout or 0)
        start = time.perf_counter()
        status = subprocess.Popen(argv, stdin=stdin, stdout=stdout, stderr=stderr).wait()
        signal.setitimer(signal.ITIMER_REAL, 0)
        # Read on the clock, since a process in the background may still be writing.
        stdout.seek(0)
        stderr.seek(0)
        return status, stdout.read(), stderr.read(), time.perf_counter() - start


def _give_up(*_: object) -> NoReturn:
    raise TimeoutError


def main(incoming: int, outgoing: int) -> None:
    wire = Wire(incoming, outgoing)
    wire.share(run)
    with suppress(WireClosed):
        wire.serve()
