"""The fixtures `shell` and `original_shell`."""

from __future__ import annotations

import os
import shlex
import signal
from collections.abc import Sequence
from dataclasses import dataclass

from .parties import Party
from .processes import COMMAND
from .wire import CALL, Wire, WireClosed

_ERROR_CHARS = 1500


@dataclass(frozen=True)
class Completed:
    returncode: int
    stdout: str
    stderr: str
    seconds: float


class Shell:
    def __init__(self, party: Party) -> None:
        self._party = party

    def __call__(
        self,
        argv: str | Sequence[object],
        input: str | bytes | None = None,
        timeout: float | None = None,
        check: bool = False,
    ) -> Completed:
        """Run a command in the program's folder. Whatever it starts ends with it."""
        words = ["sh", "-c", argv] if isinstance(argv, str) else [str(word) for word in argv]
        name = f"`{argv if isinstance(argv, str) else shlex.join(words):.200}`"
        data = input.encode() if isinstance(input, str) else input or b""
        try:
            status, stdout, stderr, seconds = self._run(words, data, timeout)
        except TimeoutError:
            raise TimeoutError(f"{name} did not end in {timeout:g} s") from None
        except FileNotFoundError:
            raise FileNotFoundError(f"there is no command '{words[0]}' in the sandbox") from None
        except WireClosed:
            raise ChildProcessError(f"{name} ended the process that ran it") from None
        self._party.command_seconds.append(seconds)
        done = Completed(status, _text(stdout), _text(stderr), seconds)
        if check and status:
            raise AssertionError(f"{name} {_failure(done)}")
        return done

    def _run(
        self, argv: list[str], data: bytes, timeout: float | None
    ) -> tuple[int, bytes, bytes, float]:
        party = self._party
        with party.one_command:
            pipes = party.start(COMMAND)
            try:
                request = (party.unplaced(), party.tree, argv, data, timeout)
                answer = Wire(*pipes).ask(CALL, 0, request, None)
            finally:
                party.end(COMMAND)
                for pipe in pipes:
                    os.close(pipe)
        return tuple(answer)


def _text(data: bytes) -> str:
    return data.decode(errors="replace")


def _failure(done: Completed) -> str:
    """A compiler's first errors matter most, and a test runner's last lines."""
    ending = f"exited with status {done.returncode}"
    if done.returncode < 0:
        ending = f"crashed ({signal.strsignal(-done.returncode)})"
    said = done.stderr.strip() or done.stdout.strip()
    if len(said) > _ERROR_CHARS:
        said = f"{said[: _ERROR_CHARS * 2 // 3]}\n...\n{said[-_ERROR_CHARS // 3 :]}"
    return f"{ending}:\n{said}" if said else ending
