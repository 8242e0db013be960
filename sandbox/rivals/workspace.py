"""What both kinds of evaluator expect of the process that they run in."""

from __future__ import annotations

import importlib.util
import os
import shutil
import sys
import tempfile
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

_LAST_WORDS = 600  # bytes


class Failure(AssertionError):
    """The evaluator reports one. To the judge it is a failed `assert`, with this message."""


@contextmanager
def workspace(folder: str) -> Iterator[None]:
    """Work in a writable version of the task's folder. Whatever is raised is a `Failure`."""
    home = Path.cwd()
    work = Path(tempfile.mkdtemp(), Path(folder).name)
    work.mkdir()
    for path in (home / folder).iterdir():
        # Code is copied, since it may look beside its resolved __file__ for a place to write.
        (shutil.copyfile if path.suffix == ".py" else os.symlink)(path, work / path.name)
    os.chdir(work)
    sys.path.insert(0, str(work))
    sys.modules.pop("evaluator", None)  # that name is the task's own evaluator's
    os.environ["PYTHONPATH"] = os.pathsep.join(sys.path)
    with tempfile.TemporaryFile() as printed:
        output = os.dup(1)
        os.dup2(printed.fileno(), 1)
        os.dup2(printed.fileno(), 2)
        try:
            yield
        except (Exception, SystemExit) as error:  # noqa: BLE001 (a ConnectionError must not pause the run)
            cause = str(error) if isinstance(error, Failure) else explain(error)
            raise Failure(cause or _last_words(printed.fileno()) or "the program fails") from None
        finally:
            os.write(output, _last_words(printed.fileno()).encode())


def import_file(name: str, path: str) -> Any:
    spec = importlib.util.spec_from_file_location(name, os.path.abspath(path))
    assert spec and spec.loader, f"{path} is no Python file"
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def explain(error: BaseException) -> str:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.line]
    theirs = [frame.line for frame in frames if os.path.dirname(__file__) not in frame.filename]
    return f"{type(error).__name__}: {error}" + (f", at `{theirs[-1]}`" if theirs else "")


def _last_words(file: int) -> str:
    start = max(0, os.fstat(file).st_size - _LAST_WORDS)
    text = os.pread(file, _LAST_WORDS, start).decode(errors="replace")
    return (text.partition("\n")[2] if start else text).strip()


def plain(value: Any) -> Any:
    """A numpy value as Python's own."""
    return value.tolist() if type(value).__module__ == "numpy" else value
