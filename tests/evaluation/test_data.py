"""Public and private data."""

import os
import socket

import pytest

from evolve import data
from evolve.errors import UsageError
from evolve.source import Source
from evolve.task import Task
from tests.evaluating import evaluate_all

PROBE = """
import os
def can(verb, path):
    try:
        open(path, verb).close()
    except OSError:
        return False
    return True
def read(path):
    return open(path).read()
"""


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.mark.parametrize("mode", [0o644, 0o600])
def test_who_can_read_what_and_nobody_can_write(isolation, make_task, tmp_path, mode):
    if mode == 0o600 and isolation != "container":
        pytest.skip("only Docker has to copy such data")
    labels = write(tmp_path / "elsewhere" / "labels" / "y.txt", "secret")
    labels.chmod(mode)
    evaluator = f"""
        import os

        def evaluate(program, original, shell):
            assert program.read("public/x.txt") == original.read("public/x.txt") == "open"
            assert shell(["cat", "sets/one.txt"]).stdout == open("sets/one.txt").read() == "1"
            assert open("labels/y.txt").read() == "secret"
            for path in ("labels/y.txt", os.path.realpath("labels/y.txt"), {str(labels)!r}):
                assert not program.can("r", path) and shell(["cat", path]).returncode, path
            assert not program.can("r", "sets/two.txt") and open("sets/two.txt").read() == "2"
            for party in (program, original):
                assert not party.can("a", "public/x.txt") and not party.can("w", "public/new")
            assert not original.can("a", os.path.realpath("labels/y.txt"))
            return os.stat("labels/y.txt").st_ino == {labels.stat().st_ino}
    """
    toml = '[data]\npublic = ["public", "sets/one.txt"]\nprivate = "../elsewhere/labels"\n'
    files = {"public/x.txt": "open", "sets/one.txt": "1", "sets/two.txt": "2"}
    task = Task.load(make_task(PROBE, evaluator, toml, **files))
    (result,) = evaluate_all(task)
    assert result.feedback == ""
    assert result.metrics["score"] == (mode == 0o644), "it is mounted where it can be"
    assert "public/x.txt" not in task.files


def test_a_project_finds_its_data_where_it_lies(make_task, tmp_path):
    write(tmp_path / "acme" / "lib.py", PROBE)
    write(tmp_path / "acme" / "data" / "in" / "x.txt", "open")
    write(tmp_path / "acme" / "data" / "labels.txt", "secret")
    evaluator = """
        def evaluate(program, shell):
            assert program.read("data/in/x.txt") == shell("cat data/in/x.txt").stdout == "open"
            return open("data/labels.txt").read() == "secret" > "" and not program.can(
                "r", "data/labels.txt"
            )
    """
    toml = """
        program = {root = "../acme", evolve = ["lib.py::read"]}
        data = {public = ["../acme/data/in"], private = ["../acme/data/labels.txt"]}
    """
    task = Task.load(make_task(None, evaluator, toml), {"sandbox.kind": "native"})
    (result,) = evaluate_all(task)
    assert (result.feedback, result.metrics) == ("", {"score": 1})


def test_data_is_hashed_once_and_again_only_where_it_changed(make_task, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    folder = make_task(**{"public/a": "1", "public/b": "2"})
    read, hash_of = [], data._hash
    monkeypatch.setattr(data, "_hash", lambda path: read.append(path[-1]) or hash_of(path))
    first = Task.load(folder).hashes()
    assert (Task.load(folder).hashes(), read) == (first, ["a", "b"])

    before = (folder / "public/b").stat()
    (folder / "public/b").write_text("3")
    os.utime(folder / "public/b", ns=(before.st_atime_ns, before.st_mtime_ns + 1))
    assert Task.load(folder).hashes()["public data public"] != first["public data public"]
    (folder / "public/b").write_text("2")
    assert (Task.load(folder).hashes(), read) == (first, ["a", "b", "b", "b"])


def test_data_may_be_larger_than_a_task(make_task):
    folder = make_task(
        "import os\ndef value(): return os.path.getsize('public/big')", **{"public/big": ""}
    )
    os.truncate(folder / "public/big", 5 * 2**30)  # which takes no room
    (result,) = evaluate_all(Task.load(folder, {"sandbox.kind": "native"}))
    assert result.metrics == {"score": 5 * 2**30}


def test_a_run_does_not_resume_on_changed_data(cli, make_task, serve, tmp_path):
    folder, labels = make_task(), write(tmp_path / "labels", "1")
    flags = "--url", serve().url, "--sandbox", "native", "--samples"
    cli("start", folder, *flags, 1, "--set", f"data.private={labels}")
    cli("resume", *flags, 2)
    labels.write_text("2")
    assert "private data labels" in cli("resume", *flags, 3, status=2).stderr


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ('private = ["absent"]', "not there"),
        ('public = ["."]', "holds the task"),
        ('private = ["public/inner"]', "overlap"),
        ('private = ["../other/public"]', "one name"),
        ('private = ["~"]', "home, system or hidden"),
        ('private = ["~/.keys"]', "home, system or hidden"),
        ('private = ["../link"]', "home, system or hidden"),
        ('private = ["../leaky"]', "is a link to"),
        ('private = ["../sockets"]', "is no file or folder"),
        ('private = ["../other"]', "The database lies in"),
    ],
)
def test_data_that_cannot_be_used_is_refused(make_task, tmp_path, monkeypatch, line, complaint):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    key = write(tmp_path / "home" / ".keys" / "key", "")
    write(tmp_path / "other" / "public" / "x", "")
    (tmp_path / "link").symlink_to(key.parent)
    write(tmp_path / "leaky" / "x", "").with_name("y").symlink_to(key)
    with socket.socket(socket.AF_UNIX) as server:
        os.mkdir("sockets")
        server.bind("sockets/s")
    folder = make_task(toml=f"[data]\n{line}", **{"public/inner/x": ""})
    with pytest.raises(UsageError, match=complaint):
        evaluate_all(Task.load(folder), Source({}), hidden=[tmp_path / "other" / "runs.db"])
