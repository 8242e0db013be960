"""A real Ray cluster on loopback. The head has no CPU to give, so work runs on the other nodes."""

import asyncio
import io
import json
import socket
from dataclasses import replace

import pytest

import evolve
from benchmarks.audit import audit
from evolve.data import Dataset
from evolve.errors import UsageError
from evolve.evaluation import WorkerPool, evaluation_seed, shipping
from evolve.store import Store
from evolve.task import Task
from tests.cli.test_commands import PLAIN, wait_for_requests
from tests.ray_cluster import add_node, ray_cluster

pytest.importorskip("ray")

SLEEPING = """
    import os, time

    def evaluate(program):
        assert not any(name.startswith("RAY") for name in os.environ), "the node's environment"
        time.sleep(0.1)
        return program.value()
"""


def test_work_goes_on_when_one_node_dies_and_another_joins(cli, serve, make_task, tmp_path, capfd):
    # No node may import from the folder in which the command was given.
    (tmp_path / "pydantic.py").write_text("raise SystemExit('imported outside the sandbox')")
    server = serve()
    flags = ("--url", server.url, "--samples", 20, "--slots", 1, "--json", *PLAIN)
    cli.command = (cli.command[0], "-P", *cli.command[1:])
    with ray_cluster(num_cpus=0) as cluster:
        node = add_node(cluster, num_cpus=1)
        task = make_task(evaluator=SLEEPING)
        with cli.spawn("start", task, "--ray", cluster.address, *flags) as engine:
            wait_for_requests(server, 6)
            cluster.remove_node(node, allow_graceful=False)
            assert any("no room for a worker" in line for line in engine.stderr)
            add_node(cluster, num_cpus=2)
            log = engine.stderr.read()
    assert engine.returncode == 0, log
    assert json.loads(capfd.readouterr().out)["outages"] == []
    with Store(".evolve/evolve.db") as store:
        audit(store.run(), 20)


def test_data_reaches_a_node_that_lacks_it_and_is_found_there_later(tmp_path, monkeypatch):
    async def ship():
        return io.BytesIO(b"".join([piece async for piece in shipping.pieces_of(dataset)]))

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "labels/a").mkdir(parents=True)
    (tmp_path / "labels/a/b.txt").write_text("7")
    (tmp_path / "labels/link").symlink_to("a/b.txt")
    dataset = Dataset("labels", tmp_path / "labels", is_public=False)
    assert shipping.find(replace(dataset), dataset.digest) == dataset.path
    pieces = asyncio.run(ship())
    (tmp_path / "labels/a/b.txt").write_text("other data at the same path")
    assert shipping.find(replace(dataset), dataset.digest) is None
    copy = shipping.unpack(pieces, dataset.digest)
    assert (copy / "link").read_text() == "7"
    assert shipping.find(replace(dataset), dataset.digest) == copy


def test_an_address_where_nothing_answers_is_refused_quickly(cli, make_task):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        assert "No Ray cluster" in cli("start", make_task(), "--ray", address, status=2).stderr


def test_a_task_cannot_name_a_cluster(make_task):
    with pytest.raises(UsageError, match="Pass --ray"):
        Task.load(make_task(toml="[ray]\naddress = 'auto'"))


def test_a_candidate_s_seeds_spread_over_free_workers(serve, make_task, monkeypatch):
    async def evaluate(pool, job):
        running.append(job)
        widths.append(sum(each.seed in seeds and each.source == job.source for each in running))
        result = await plain(pool, job)
        running.remove(job)
        return result

    running, widths, plain = [], [], WorkerPool.evaluate
    seeds = [evaluation_seed(0, "score", number) for number in range(4)]
    monkeypatch.setattr(WorkerPool, "width", 3)
    monkeypatch.setattr(WorkerPool, "evaluate", evaluate)
    folder = make_task(evaluator="def evaluate(program, seed):\n    return program.value()")
    settings = {"repeats": 4, "local_search.enabled": False}
    with evolve.start(
        folder, url=serve().url, samples=1, sandbox="native", settings=settings
    ) as run:
        assert (run.best.id, len(run.best.results), max(widths)) == (2, 4, 3)
