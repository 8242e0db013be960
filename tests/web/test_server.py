import json
import os
import signal
import subprocess
from dataclasses import replace
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from sqlalchemy import make_url

import evolve
from evolve.web import one_file, views


@pytest.fixture
def start(make_task, serve):
    flags = {"url": serve().url, "sandbox": "native", "settings": {"local_search.enabled": False}}
    return lambda task=None, **options: evolve.start(task or make_task(), **flags, **options)


def ask(url, path, body=None, **headers):
    """The status and the text of the answer."""
    request = Request(url.partition("#")[0] + path, body and body.encode(), headers)
    try:
        with build_opener(ProxyHandler({})).open(request) as response:
            return response.status, response.read().decode()
    except HTTPError as error:
        return error.code, error.read().decode()


def key(url):
    return {"Authorization": f"Bearer {url.partition('#token=')[2]}"}


def test_only_this_page_with_the_token_can_change_a_run(start, dashboard):
    run = start(samples=1)
    board = dashboard(".evolve/evolve.db")
    url, hint = board.url, ("api/1/steer/hint", '{"text": "hello"}')
    assert ask(url, "api/runs", Host="localhost:9")[0] == 200  # as through a tunnel
    assert ask(url, "api/runs", Host="localhost.example.test")[0] == 403
    assert ask(url, *hint)[0] == ask(url, *hint, Authorization="Bearer é")[0] == 401
    assert ask(url, *hint, **key(url), Origin="http://example.test")[0] == 403
    assert ask(url, "api/1/steer/add", '{"path": "task/program.py"}', **key(url))[0] == 404
    assert run.steer.commands() == []
    assert ask(url, *hint, **key(url))[0] == 200

    for path, body in (
        *((f"api/{path}", None) for path in ("2/pulse", "1/program/x", "1/sample/9")),
        *((f"api/1/programs?{query}", None) for query in ("page=0", "island=" + "9" * 30)),
        *(("api/1/steer/budget", body) for body in ("[", '{"samples": "x"}', '{"seed": 1}')),
    ):
        status, text = ask(url, path, body, **key(url))
        assert (status, list(json.loads(text))) == (400, ["error"]), path

    board._guard = replace(board._guard, is_loopback=False)  # as with another --host
    assert [ask(url, path)[0] for path in ("", "api/runs", "api/1/overview")] == [200, 401, 401]
    assert ask(url, "api/runs", **key(url))[0] == 200


def test_every_view_works_on_each_database_and_shows_no_password(start, database, cli, tmp_path):
    evolve.write_report(report := tmp_path / "report.html", start(samples=3, db=database))
    command = [*cli.command, "ui", "--db", database, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as server:
        url = server.stdout.readline().decode().strip()
        paths = [*views.WHOLE, *views.SEARCHED, *(f"{view}/1" for view in views.NAMED)]
        answers = [ask(url, f"api/1/{path}") for path in paths]
        found = [ask(url, f"api/1/programs?text={text}")[1] for text in ("return+3", "%25", "_")]
        server.send_signal(signal.SIGINT)
        said = server.stdout.read().decode()
    assert (server.returncode, {status for status, _ in answers}) == (0, {200})
    assert [json.loads(each)["count"] for each in found] == [1, 0, 0]
    if password := make_url(database).password or os.environ.get("PGPASSWORD"):
        assert password not in repr([url, said, answers, report.read_text()])


def test_a_report_keeps_to_its_size_and_overwrites_only_a_report(start, cli, tmp_path, monkeypatch):
    run = start(samples=5)
    (notes := tmp_path / "notes.html").write_text("mine")
    assert "is no report" in cli("report", "--output", notes, status=2).stderr
    assert notes.read_text() == "mine"

    evolve.write_report(report := tmp_path / "out" / "report.html", run)
    assert report.read_text().count('"1/program/') == 6
    monkeypatch.setattr(one_file, "_MOST_BYTES", 1)
    evolve.write_report(report, run)
    assert report.read_text().count('"1/program/') == 2  # the seed and the best
    assert str(tmp_path) not in report.read_text()


@pytest.mark.parametrize(
    ("draw", "error"),
    [
        ("def draw(program): return 1 / 0", "ZeroDivisionError"),
        ("def draw(program): return 'a circle'", "text of an SVG"),
        ("def draw(rng): return rng.random()", None),  # the evaluator's own helper
    ],
)
def test_a_drawing_that_fails_costs_the_run_nothing(start, make_task, draw, error):
    evaluator = f"def evaluate(program): return program.value()\n{draw}"
    run = start(make_task(evaluator=evaluator), samples=1, workers=1)
    picture = views.program(run, "best")["picture"]
    assert run.best.metrics == {"score": 2}
    assert error in picture["error"] if error else picture is None
