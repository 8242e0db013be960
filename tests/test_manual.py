"""The manual's examples."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[1] / "docs"


def listings(page, language):
    return re.findall(rf"(?s)```(?:{language})\n(.*?)```", (DOCS / page).read_text())


@pytest.fixture(autouse=True)
def _native_sandbox(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/no-engine")


def test_a_first_task(cli, serve, monkeypatch, tmp_path):
    by_x = "def plan(cities):\n    return sorted(range(40), key=cities.__getitem__)\n"
    monkeypatch.setenv("OPENAI_BASE_URL", (server := serve(lambda *_: by_x)).url)
    (tmp_path / "tour").mkdir()
    for text in listings("first-task.md", "python|toml"):
        (tmp_path / text.split()[1]).write_text(text)
    lines = "".join(listings("first-task.md", "sh")).splitlines()
    quicker = ["--set", "local_search.enabled=false", "--set", "repeats=2"]
    commands = [shlex.split(line, comments=True)[1:] for line in lines]
    said = [cli(*words, *quicker * (words[0] in ("check", "start"))).stdout for words in commands]

    assert float(said[0].split()[2]) == pytest.approx(21, abs=2)
    assert "Undo crossing legs." in server.prompts[-1]
    assert "sorted(" in (tmp_path / "out" / "program.py").read_text()
    assert "polygon points" in (tmp_path / "tour.html").read_text()


def test_the_api_works_inside_a_running_event_loop_with_no_main_guard(tmp_path):
    code = "".join(listings("api.md", "python"))
    script = f"import asyncio\nasync def cell():\n    exec({code!r})\nasyncio.run(cell())"
    (tmp_path / "notebook.py").write_text(script)
    done = subprocess.run([sys.executable, "notebook.py"], capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stderr
    assert "Added as program" in done.stdout
    assert '"user"' in (tmp_path / "history.csv").read_text()
