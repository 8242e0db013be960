"""Passwords, and connections that drop."""

import threading
from contextlib import closing

import pytest

from evolve.errors import EvolveError, UsageError
from evolve.store import Journal, Store
from evolve.store.backend import backend_at
from tests.postgres import PASSWORD
from tests.proxy import Proxy
from tests.store.test_database import add_program, new_run


@pytest.fixture
def proxy(postgres):
    url = backend_at(postgres).engine.url
    with Proxy((url.host, url.port)) as proxy:
        url = url.set(host="127.0.0.1", port=proxy.server_address[1], query={"sslmode": "disable"})
        proxy.url = url.render_as_string(hide_password=False)
        yield proxy


@pytest.mark.parametrize(
    "place",
    [
        "postgresql://me:s3cret@127.0.0.1:{port}/runs",
        "postgres://me:s3cret@s3cret/s3cret@127.0.0.1:{port}/runs",
        "postgresql+psycopg2://me@127.0.0.1:{port}/runs?password=s3cret",
        "postgresql://me:s3cret/runs",
        "postgresql:/me:s3cret@127.0.0.1:{port}/runs",
        "mysql://me:s3cret@127.0.0.1:{port}/runs",
        "host=127.0.0.1 port={port} password=s3cret",
    ],
)
def test_no_error_shows_a_password(place, tmp_path):
    with Proxy("") as refusing, pytest.raises(UsageError) as error:
        refusing.cut()
        Store(place.format(port=refusing.server_address[1]), create=True)
    assert "s3cret" not in str(error.value)
    assert not any(tmp_path.iterdir())


def test_a_run_shows_no_password(postgres, cli, serve, make_task):
    flags = ("--url", serve().url, "--samples", 3, "--sandbox", "native", "--db", postgres)
    done = cli("start", make_task(), *flags)
    assert "--db postgresql://evolve_" in done.stdout
    assert PASSWORD[:6] not in done.stdout + done.stderr


def test_an_outage_is_waited_out(proxy, task, caplog):
    with Store(proxy.url, create=True) as store, new_run(store, task) as journal:
        add_program(journal, task.seed)
        proxy.cut()
        threading.Timer(0.5, proxy.mend).start()
        journal.commit()
        assert (store.run().totals().programs, store.is_running(1)) == (2, True)
        proxy.cut()
        threading.Timer(0.5, proxy.mend).start()
        assert journal.run.program(2).id == 2
    assert "Paused until the database works" in caplog.text


@pytest.mark.parametrize("last_words", [b"COMMIT", b"INSERT INTO programs"])
def test_a_batch_whose_answer_is_lost_is_stored_once(proxy, task, last_words):
    with Store(proxy.url, create=True) as store, new_run(store, task) as journal:
        proxy.last_words = last_words
        for _ in range(2):
            add_program(journal, task.seed)
            journal.commit()
        assert proxy.last_words is None
        assert [program.id for program in store.run().programs(range(9))] == [1, 2, 3]


def test_an_engine_that_was_replaced_meanwhile_writes_nothing(proxy, postgres, task):
    with Store(proxy.url, create=True) as store, new_run(store, task) as journal:
        proxy.cut()
        with Store(postgres) as direct:
            while direct.is_running(1):
                pass
            with closing(Journal(direct, task, direct.run())):
                proxy.mend()
        add_program(journal, task.seed)
        with pytest.raises(EvolveError, match="took over"):
            journal.commit()
        assert store.run().totals().programs == 1
