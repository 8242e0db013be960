import signal
import subprocess
import time

import pytest

import evolve
from tests.conftest import PROGRAM
from tests.scripted import counting

PLAIN = ("--sandbox", "native", "--set", "local_search.enabled=false")
HELD_OUT = """
    def evaluate(program):
        return {"score": program.value(), "feedback": "\\x1b[31m[bold]red"}

    def held_out(program):
        return program.value() / 2
"""


def test_a_run_from_start_to_export_with_files_as_windows_saves_them(
    cli, serve, make_task, monkeypatch
):
    saved = b"\xef\xbb\xbf" + PROGRAM.replace("    ", "\t").replace("\n", "\r\n").encode()
    folder = make_task(saved, HELD_OUT, name="my tâche")
    monkeypatch.setenv("OPENAI_API_KEY", key := "sk-test-0123456789abcdef")
    server = serve()
    ending = cli("start", folder, "--url", server.url, "--samples", 6, "--slots", 1, *PLAIN)
    for part in ("+\treturn 7", "score 0.5", "score 3.5", "evolve export best"):
        assert part in ending.stdout
    assert key in repr(server.headers[-1])
    assert not any(key.encode() in path.read_bytes() for path in folder.parent.glob(".evolve/*.db"))

    status = cli.json("status")
    assert (status["samples"], status["outcomes"], status["sandbox"]) == (6, {"ok": 6}, "native")
    assert (status["seed"]["metrics"], status["best"]["metrics"]) == ({"score": 1}, {"score": 7})
    assert "6 ok" in cli("status").stdout
    assert [run["id"] for run in cli.json("runs")] == [1]
    scores = [elite["metrics"]["score"] for elite in cli.json("elites")]
    assert scores == sorted(scores, reverse=True)
    assert cli.json("lineage", "best")[0]["operator"] == "seed"
    assert "-\treturn 1" in cli("diff", "seed", "best").stdout
    shown = cli("show", "best", "--prompt").stdout
    assert all(part in shown for part in ("\\x1b[31m[bold]red", "== prompt", "== reply"))

    cli("export", "best", "out")
    assert (folder.parent / "out" / "program.py").read_bytes() == saved.replace(b"1", b"7")
    assert cli.json("score", folder, "out/program.py", "--held-out", *PLAIN)["metrics"] == {
        "score": 3.5
    }
    assert "exists and differs" in cli("export", "best", folder, status=2).stderr
    cli("export", "best", "out", "--patch")
    subprocess.run(["git", "apply", "../out/best.patch"], cwd=folder, check=True)
    assert (folder / "program.py").read_bytes() == saved.replace(b"1", b"7")

    assert "no program 99" in cli("show", 99, status=2).stderr
    assert "no run 5" in cli("resume", 5, status=2).stderr


def test_init_makes_a_task_that_runs_and_overwrites_nothing(cli):
    cli("init", "mine", "--from", "trajectory")
    tuned = cli.json("tune", "mine", "--evaluations", 60, "--method", "de", "--sandbox", "native")
    assert tuned["after"]["metrics"]["miss"] < tuned["before"]["metrics"]["miss"]
    assert tuned["evaluations"] <= 60
    assert "already exists" in cli("init", "mine", status=2).stderr
    assert "bin_packing" in [task["name"] for task in cli.json("tasks")]


@pytest.mark.parametrize("sandbox", ["native", "none"])
def test_score_exits_with_1_for_a_failure(cli, make_task, tmp_path, sandbox):
    (tmp_path / "any name.txt").write_text("def value():\n    while True: pass")
    flags = ("--sandbox", sandbox, "--set", "limits.seconds=1")
    result = cli.json("score", make_task(), "any name.txt", *flags, status=1)
    assert (result["status"], result["metrics"]) == ("timeout", {})


def test_auto_says_why_it_takes_the_native_sandbox(cli, make_task, monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")
    assert "native (docker: no Docker engine answers)" in cli("score", make_task()).stderr
    assert "No sandbox can run" in cli("score", "task", "--sandbox", "docker", status=2).stderr


def wait_for_requests(server, count):
    deadline = time.monotonic() + 90
    while len(server.requests) < count:
        assert time.monotonic() < deadline
        time.sleep(0.01)


def slowly(number, _):
    time.sleep(0.05)
    return counting(number)


def test_ctrl_c_says_how_to_resume_and_a_second_engine_is_refused(cli, serve, make_task):
    server = serve(slowly)
    with cli.spawn(
        "start", make_task(), "--url", server.url, "--minutes", 2, "--slots", 1, *PLAIN
    ) as engine:
        wait_for_requests(server, 3)
        assert "already running" in cli("resume", status=2).stderr
        assert cli.json("status")["state"] == "running"
        engine.send_signal(signal.SIGINT)
        assert "evolve resume 1" in engine.stderr.read()
    assert cli.json("status")["state"] == "interrupted"


@pytest.mark.parametrize("sandbox", ["native", "docker"])
def test_after_kill_9_a_resume_keeps_everything_and_ends_on_budget(
    cli, serve, make_task, request, sandbox
):
    if sandbox == "docker":
        request.getfixturevalue("needs_docker")
    server = serve(slowly)
    flags = ("--url", server.url, "--samples", 60, "--slots", 4, *PLAIN, "--sandbox", sandbox)
    with cli.spawn("start", make_task(), *flags) as engine:
        wait_for_requests(server, 25)
        engine.kill()
    before = cli.json("status")
    kept = cli.json("show", before["programs"])
    after = cli.json("resume")
    assert (before["state"], after["sandbox"]) == ("killed", sandbox)
    assert (after["samples"], after["outcomes"], after["programs"]) == (60, {"ok": 60}, 61)
    with evolve.open_run() as run:
        assert [len(each.results) for each in run.stored.programs(range(1, 62))] == [1] * 61
    assert cli.json("show", kept["id"])["files"] == kept["files"]
    assert len(server.requests) <= 64
