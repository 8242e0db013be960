import json
import os
import subprocess
import sys
from contextlib import ExitStack
from functools import cache
from textwrap import dedent

import pytest
from hypothesis import settings

from evolve.evaluation import sandboxes
from tests.postgres import own_schema
from tests.scripted import ScriptedServer

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("quick")

PROGRAM = "# frozen\n# EVOLVE-BLOCK-START\ndef value():\n    return 1\n# EVOLVE-BLOCK-END\n"
EVALUATOR = "def evaluate(program):\n    return program.value()\n"


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("OPENAI_")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr("evolve.models.discovery.USUAL_PORTS", ())
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def make_task(tmp_path):
    def make(program=PROGRAM, evaluator=EVALUATOR, toml=None, name="task", **files):
        folder = tmp_path / name
        files = {"program.py": program, "evaluator.py": evaluator, "task.toml": toml, **files}
        for path, content in files.items():
            if content is not None:
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                data = content if isinstance(content, bytes) else dedent(content).encode()
                (folder / path).write_bytes(data)
        return folder

    return make


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda *args, **kwargs: stack.enter_context(ScriptedServer(*args, **kwargs))


class Cli:
    """The real command, in a process of its own."""

    command = (sys.executable, "-m", "evolve")

    def __call__(self, *arguments, status=0):
        done = subprocess.run(
            [*self.command, *map(str, arguments)], capture_output=True, text=True, timeout=120
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr + done.stdout
        return done

    def json(self, *arguments, status=0):
        return json.loads(self(*arguments, "--json", status=status).stdout)

    def spawn(self, *arguments):
        return subprocess.Popen(
            [*self.command, *map(str, arguments)], stderr=subprocess.PIPE, text=True
        )


@pytest.fixture
def cli():
    return Cli()


@cache
def _docker_answers():
    import docker

    try:
        return docker.from_env(timeout=5).ping()
    except docker.errors.DockerException:
        return False


@pytest.fixture
def needs_docker():
    if not _docker_answers():
        if os.environ.get("EVOLVE_REQUIRE_DOCKER"):
            pytest.fail("EVOLVE_REQUIRE_DOCKER is set, and no Docker engine answers")
        pytest.skip("no Docker engine answers")


@pytest.fixture
def postgres():
    """The URL of an empty database. `.ci/run` shows how to give the tests a server."""
    if not os.environ.get("EVOLVE_TEST_POSTGRES"):
        pytest.skip("EVOLVE_TEST_POSTGRES is not set")
    with own_schema() as url:
        yield url


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, tmp_path):
    """What `--db` takes, for each kind."""
    is_file = request.param == "sqlite"
    return f"sqlite:///{tmp_path}/50% é.db" if is_file else request.getfixturevalue("postgres")


@pytest.fixture(params=["container", "namespaces", "landlock"])
def isolation(request, monkeypatch):
    """Makes `auto` mean each sandbox in turn."""
    if sys.platform != "linux":
        pytest.skip("the native sandbox needs Linux")
    if request.param == "container":
        request.getfixturevalue("needs_docker")
    monkeypatch.setitem(sandboxes._ISOLATIONS, "auto", [request.param])
    return request.param
