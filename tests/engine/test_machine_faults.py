"""No fault of the machine becomes a candidate's score, and none loses what was stored."""

import asyncio
import os
import resource
import shutil
import signal
import sys
import tempfile
from pathlib import Path

import pytest

from benchmarks.audit import audit
from evolve.evaluation import Job, Unavailable, WorkerPool
from evolve.source import Source
from evolve.store import Store
from evolve.task import Task
from tests.cli.test_commands import PLAIN, slowly, wait_for_requests
from tests.proxy import Proxy
from tests.scripted import Raw

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the native sandbox needs Linux")


def returning(value, first="pass"):
    return Job(Source({"program.py": f"def value():\n    {first}\n    return {value}\n"}), 0)


def in_pool(folder, work, sandbox="native", size=1):
    async def run():
        async with WorkerPool(Task.load(folder, {"sandbox.kind": sandbox}), size) as pool:
            return await work(pool)

    return asyncio.run(run())


def tree(pid):
    """A process of ours and all below it, parents first."""
    threads = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for thread in threads for child in thread.read_text().split()]
    return [pid, *(each for child in children for each in tree(child))]


def wait_for_line(engine, words):
    assert any(words in line for line in engine.stderr)


@pytest.mark.parametrize(
    ("fault", "status"),
    [
        ("raise ConnectionResetError('no service')", "invalid"),
        ("os.kill(os.getppid(), 9)", "crashed"),
    ],
)
def test_a_fault_that_follows_one_candidate_is_its_own(
    make_task, monkeypatch, tmp_path, fault, status
):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))  # a killed worker leaves its folder
    evaluator = f"""
        import os

        def evaluate(program):
            if program.value() == 2:
                {fault}
            return 1
    """

    async def work(pool):
        return [(await pool.evaluate(returning(value))).status for value in (2, 3)]

    assert in_pool(make_task(evaluator=evaluator), work, "none") == [status, "ok"]


def test_a_service_that_is_down_for_all_is_no_candidate_s_fault(make_task, monkeypatch):
    monkeypatch.setattr("evolve.evaluation.blame._WAIT_SECONDS", 0)
    folder = make_task(evaluator="def evaluate(program):\n    raise ConnectionError('down')")
    with pytest.raises(Unavailable, match="down"):
        in_pool(folder, lambda pool: pool.evaluate(returning(2)))


@pytest.mark.parametrize("victim", ["worker", "candidate"])
def test_work_that_is_killed_from_outside_is_done_again(make_task, victim):
    async def work(pool):
        (worker,) = pool._workers
        job = returning(2, "import subprocess; subprocess.run(['sleep', '1'])")
        result = asyncio.create_task(pool.evaluate(job))
        while not (sleeping := [p for p in tree(worker._process.pid) if _name(p) == "sleep"]):
            await asyncio.sleep(0.005)
        os.kill(worker._process.pid if victim == "worker" else _parent(*sleeping), signal.SIGKILL)
        return await result

    assert in_pool(make_task(), work).metrics == {"score": 2}


def _name(pid):
    return Path(f"/proc/{pid}/comm").read_text().strip()


def _parent(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().split()[3])


def test_a_full_temporary_folder_is_no_candidate_s_fault(make_task):
    free_mb = shutil.disk_usage(tempfile.gettempdir()).free >> 20
    folder = make_task(toml=f"[limits]\ndisk_mb = {2 * free_mb}")
    job = returning(2, "open('/dev/full', 'wb', 0).write(b'x')")
    with pytest.raises(Unavailable, match="is full"):
        in_pool(folder, lambda pool: pool.evaluate(job), "none")
    assert (
        in_pool(make_task(name="roomy"), lambda pool: pool.evaluate(job), "none").status
        == "invalid"
    )


def test_docker_goes_away_and_comes_back(needs_docker, make_task, monkeypatch, tmp_path):
    async def work(pool):
        proxy.cut()
        with pytest.raises(Unavailable, match="does not start"):
            await pool.evaluate(returning(2))
        proxy.mend()
        return await pool.evaluate(returning(2))

    engine = os.environ.get("DOCKER_HOST", "/var/run/docker.sock").removeprefix("unix://")
    with Proxy(engine, path := f"{tmp_path}/docker") as proxy:
        monkeypatch.setenv("DOCKER_HOST", f"unix://{path}")
        assert in_pool(make_task(), work, "docker").metrics == {"score": 2}


def test_a_run_outlasts_a_full_disk_an_endpoint_s_outage_and_sigterm(cli, serve, make_task):
    def limit_files(size):
        resource.prlimit(engine.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    away = Raw(503, {"error": "gone fishing"}, {"retry-after": "0.05"})
    answers = [slowly]
    server = serve(lambda number, _: answers[-1](number, _))
    flags = ("--url", server.url, "--samples", 40, "--slots", 1, *PLAIN)
    with cli.spawn("start", make_task(), *flags) as engine:
        wait_for_requests(server, 3)
        limit_files(1000)
        wait_for_line(engine, "Paused until the database works")
        answers.append(lambda *_: away)
        limit_files(resource.RLIM_INFINITY)
        wait_for_line(engine, "Paused: scripted: gone fishing")
        while not cli.json("status")["outages"]:
            pass
        answers.pop()
        wait_for_line(engine, "answers again")
        limit_files(1000)
        wait_for_line(engine, "Paused until the database works")
        engine.terminate()
        wait_for_line(engine, "evolve resume 1")
    assert engine.returncode == 130
    cli("resume")
    with Store(".evolve/evolve.db") as store:
        audit(store.run(), 40)


def test_many_slots_do_not_delay_the_stop_of_a_fruitless_run(cli, serve, make_task):
    server = serve(lambda *_: "Sorry.")
    flags = ("--url", server.url, "--samples", 1000, "--slots", 200, *PLAIN)
    assert "no_code" in cli("start", make_task(), *flags, status=1).stderr
    assert len(server.requests) <= 100
