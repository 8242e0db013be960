"""Requirements, interpreters, toolchains and images."""

import logging
import os
import shutil
import subprocess
import sys
import venv
import zipfile

import pytest

from evolve.errors import UsageError
from evolve.task import Task
from tests.evaluating import evaluate_all

IMPORTS = "import networkx\ndef value(): return networkx.ANSWER\n"
EVALUATOR = """
    def evaluate(program, shell):
        command = ["python", "-c", "import networkx; print(networkx.ANSWER)"]
        return program.value() + int(shell(command, check=True).stdout)
"""
native_only = pytest.mark.parametrize("isolation", ["namespaces", "landlock"], indirect=True)


def library(mark):
    """Code that tries to leave a file on the host. Its name is one that workers preload."""
    return f"ANSWER = 21\ntry:\n    open({str(mark)!r}, 'w')\nexcept OSError:\n    pass\n"


@pytest.fixture
def wheels(tmp_path, monkeypatch):
    """A folder of wheels, which is all that pip can install from."""
    (folder := tmp_path / "wheels").mkdir()
    with zipfile.ZipFile(folder / "own_library-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("networkx.py", library(tmp_path / "mark"))
        info = "own_library-1.0.dist-info"
        wheel.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\nName: own-library\nVersion: 1.0")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr(f"{info}/RECORD", "")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(folder))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return folder


@native_only
def test_requirements_are_installed_once_and_run_confined(isolation, make_task, wheels, tmp_path):
    folder = make_task(IMPORTS, EVALUATOR, '[sandbox]\nrequirements = ["own-library"]')
    assert evaluate_all(Task.load(folder))[0].metrics == {"score": 42}
    shutil.rmtree(wheels)
    assert evaluate_all(Task.load(folder))[0].metrics == {"score": 42}
    assert not (tmp_path / "mark").exists()


def test_a_requirement_that_does_not_install_is_named(make_task, wheels):
    task = Task.load(
        make_task(), {"sandbox.kind": "native", "sandbox.requirements": "own-library>2"}
    )
    with pytest.raises(UsageError, match=r"(?s)pip could not install.*own-library>2"):
        evaluate_all(task)


@native_only
def test_an_environment_of_ones_own_runs_confined(isolation, make_task, tmp_path):
    venv.create(tmp_path / "acme" / ".venv", symlinks=True)
    (packages,) = tmp_path.glob("acme/.venv/lib/*/site-packages")
    (packages / "networkx.py").write_text(library(tmp_path / "mark"))
    (packages / "start.pth").write_text("import networkx\n")
    folder = make_task(IMPORTS, EVALUATOR, '[sandbox]\npython = "../acme/.venv/bin/python"')
    (result,) = evaluate_all(Task.load(folder))
    assert (result.feedback, result.metrics) == ("", {"score": 42})
    assert not (tmp_path / "mark").exists()


@native_only
def test_an_environment_may_reach_its_base_through_a_link(isolation, make_task, tmp_path):
    (alias := tmp_path / "latest").symlink_to(sys.base_prefix)
    subprocess.run([alias / "bin/python3", "-m", "venv", "--without-pip", tmp_path / "env"])
    evaluator = "def evaluate(shell): return int(shell(['python', '-c', 'print(7)']).stdout)"
    task = Task.load(make_task(evaluator=evaluator, toml='[sandbox]\npython = "../env"'))
    assert evaluate_all(task)[0].metrics == {"score": 7}


@native_only
def test_a_toolchain_shows_its_programs_and_nothing_else(isolation, make_task, tmp_path):
    (tmp_path / "kit" / "bin").mkdir(parents=True)
    (tmp_path / "kit" / "credentials").write_text("1")
    (tool := tmp_path / "kit" / "bin" / "tool").write_text(
        f"#!/bin/sh\ncat {tmp_path}/kit/credentials || echo 7"
    )
    tool.chmod(0o755)
    evaluator = "def evaluate(shell): return int(shell(['tool']).stdout)"
    task = Task.load(make_task(evaluator=evaluator, toml='[sandbox]\ntoolchains = "../kit"'))
    assert evaluate_all(task)[0].metrics == {"score": 7}


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ('python = "python3"', "may have come with the task"),
        ('python = "../python3"', "may have come with the task"),
        ('python = "/bin/sh"', "no Python interpreter"),
        ('python = "../absent/bin/python"', "no Python interpreter"),
        ('toolchains = ["."]', "is no toolchain"),
        ('toolchains = ["../kit"]', "is a link out of"),
        ('packages = ["gcc; reboot"]', "no Debian package"),
        ('image = "a"\ndockerfile = "b"', "not both"),
    ],
)
def test_what_a_task_cannot_ask_for(make_task, tmp_path, line, complaint):
    folder = make_task(toml=f"[sandbox]\n{line}", python3="#!/bin/sh")
    shutil.copy(folder / "python3", tmp_path)
    (tmp_path / "kit" / "bin").mkdir(parents=True)
    (tmp_path / "kit" / "lib").symlink_to(folder)
    with pytest.raises(UsageError, match=complaint):
        evaluate_all(Task.load(folder, {"sandbox.kind": "native"}))


def test_an_interpreter_decides_the_sandbox(make_task, caplog):
    caplog.set_level(logging.INFO)
    assert evaluate_all(Task.load(make_task(), {"sandbox.python": sys.executable}))[0].ok
    assert "Sandbox: native" in caplog.messages


BASE = os.environ.get("EVOLVE_BASE_IMAGE", "python:3.15-slim")


def test_an_image_with_requirements_is_built_once(needs_docker, make_task, caplog):
    toml = f'[sandbox]\nimage = "{BASE}"\nrequirements = ["six"]'
    task = Task.load(make_task("import six\ndef value(): return six.PY3", toml=toml))
    assert evaluate_all(task)[0].metrics == {"score": 1}
    caplog.set_level(logging.INFO)
    assert evaluate_all(task)[0].ok
    assert caplog.messages == ["Sandbox: docker"]


def test_a_dockerfile_gets_the_files_that_it_names_and_no_others(needs_docker, make_task):
    program = "import os\ndef value(): return sorted(os.listdir('/app')), os.access('/v', os.W_OK)"
    evaluator = "def evaluate(program): return {'score': 1, 'feedback': str(program.value())}"
    dockerfile = f"""
        FROM {BASE}
        COPY tool.cfg evaluator.p[y] /etc/
        COPY . /app
        RUN mkdir -m 777 /v
        VOLUME /v
        USER nobody
    """
    files = {"Dockerfile": dockerfile, "tool.cfg": "", "labels.csv": ""}
    folder = make_task(program, evaluator, '[sandbox]\ndockerfile = "Dockerfile"', **files)
    (result,) = evaluate_all(Task.load(folder))
    assert result.feedback == "(['Dockerfile', 'tool.cfg'], False)"

    (folder / "Dockerfile").write_text(f"FROM {BASE}\nRUN echo no such $((6 * 7)) && false")
    with pytest.raises(UsageError, match=r"(?s)does not build.*no such 42"):
        evaluate_all(Task.load(folder))
