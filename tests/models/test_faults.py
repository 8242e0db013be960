"""Endpoints that fail."""

import asyncio
import time
from email.utils import formatdate

import pytest

from evolve import config
from evolve.errors import EvolveError, UsageError
from evolve.models import connect
from tests.models.test_endpoint import ask, in_turn, use
from tests.scripted import Breaks, Raw, Says

GEMINI_DELAY = {"details": [{"@type": "RetryInfo", "retryDelay": "17s"}]}
GEMINI_DAILY = {"details": [{"violations": [{"quotaId": "RequestsPerDayPerProject"}]}]}


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The pauses that were asked for. None of them takes any time."""
    asked, sleep = [], asyncio.sleep

    async def note(seconds):
        asked.extend([seconds] if seconds else [])
        await sleep(0)

    monkeypatch.setattr(asyncio, "sleep", note)
    return asked


@pytest.mark.parametrize(
    "fault",
    [
        Raw(429, {"error": "slow down"}),
        Raw(500, "Internal Server Error"),
        Raw(502, b"<html>Bad Gateway</html>"),
        Raw(503, {"error": {"message": "Loading model"}}),
        Raw(200, {"error": {"message": "upstream", "code": 502}}),
        Raw(200, [{"error": {"message": "overloaded"}}]),
        Raw(200, b'data: {"error": "in mid-stream"}\n\n'),
        Raw(200, b'error: {"message": "slot lost"}\n\n'),
        Raw(200, b'data: {"choices": [{"delta": {"cont\n\n'),
        Raw(200, b'data: {"choices": [{"delta": {"content": 7}}]}\n\n'),
        Raw(200, b'data: {"choices": "none"}\n\n'),
        Raw(200, b"data: " + b"[" * 10**5 + b"\n\n"),
        Raw(200, b"data: " + b"x" * 2**24),
        Raw(200, b"<html>Please sign in</html>"),
        Says("def half(", finish=None),
        Says("def half(", finish="error"),
        Breaks(),
        Breaks("def half("),
    ],
    ids=lambda fault: repr(fault)[:60],
)
def test_a_passing_fault_is_waited_out(serve, fault):
    assert use({"url": serve(in_turn(fault, "whole")).url}, ask())[1].text == "whole"


def test_a_stream_that_only_pings_is_given_up(serve, monkeypatch):
    monkeypatch.setattr("evolve.models.faults._MOST_SILENCE", 0.2)
    server = serve(in_turn(Breaks(stalls=True), Breaks("def half(", stalls=True), "whole"))
    assert use({"url": server.url}, ask())[1].text == "whole"


def test_waits_grow_to_half_a_minute_and_say_so(serve, waits, caplog):
    server = serve(in_turn("first", *[Raw(503, "away")] * 8, Raw(404, "no such model"), "whole"))
    model, _, reply = use({"url": server.url}, ask(), ask())
    assert (reply.text, model.outage) == ("whole", None)
    assert waits == [0.5, 1, 2, 4, 8, 16, 30, 30, 30]
    assert "Paused: scripted: away" in caplog.text
    assert caplog.messages[-1] == "scripted answers again"


@pytest.mark.parametrize(
    ("body", "header", "seconds"),
    [({}, "7", 7), (GEMINI_DELAY, "", 17), ({}, "inf", 3600), ({}, "nan", 0.5), ({}, "soon", 0.5)],
)
def test_the_delay_of_a_429_is_kept(serve, waits, body, header, seconds):
    use(
        {"url": serve(in_turn(Raw(429, {"error": body}, {"retry-after": header}), "ok")).url}, ask()
    )
    assert waits == [seconds]


def test_the_delay_may_be_a_date(serve, waits):
    later = {"retry-after": formatdate(time.time() + 1000, usegmt=True)}
    use({"url": serve(in_turn(Raw(429, "", later), "ok")).url}, ask())
    assert 800 < waits[0] <= 1000


@pytest.mark.parametrize(
    ("refusal", "cause"),
    [
        (Raw(401, {"error": {"message": "Bad key"}}), "Bad key.*Check the key"),
        (Raw(403, {"error": {"message": "Not in your region"}}), "Not in your region"),
        (Raw(402, {"error": {"message": "No credits"}}), "No credits.*quota"),
        (Raw(429, {"error": {"message": "Pay", "code": "insufficient_quota"}}), "Pay.*quota"),
        (Raw(429, [{"error": {"message": "Tomorrow", **GEMINI_DAILY}}]), "Tomorrow.*quota"),
        (Raw(200, {"error": {"message": "No credits", "code": 402}}), "No credits.*quota"),
    ],
)
def test_a_refused_key_or_a_spent_quota_stops_at_once(serve, refusal, cause):
    server = serve(in_turn("first", refusal))
    with pytest.raises(EvolveError, match=cause):
        use({"url": server.url}, ask(), ask())
    assert len(server.requests) == 2


def test_a_server_that_never_worked_is_given_up(serve):
    with pytest.raises(EvolveError, match="template is broken"):
        use({"url": serve(in_turn(Raw(500, "the template is broken"))).url}, ask())


def test_a_fault_that_comes_with_one_seed_does_not_last(serve):
    server = serve(lambda _, request: Raw(500, "bad output") if request["seed"] == 1 else "whole")
    assert use({"url": server.url}, ask())[1].text == "whole"


def test_a_server_that_is_loading_is_waited_for_but_not_one_with_no_quota(serve):
    answers = [Raw(502, ""), Raw(503, "Loading model"), {"data": [{"id": "m"}]}]
    server = serve(routes={"/v1/models": lambda _: answers.pop(0)})
    assert use({"url": server.url})[0].name == "m"
    answers.append(Raw(429, {"error": {"code": "insufficient_quota"}}))
    with pytest.raises(UsageError, match="quota is used up"):
        use({"url": server.url})


def test_a_server_that_restarts(serve):
    async def across_a_restart():
        with serve() as server:
            model = await connect(config.Model(url=server.url))
        reply = asyncio.create_task(model.complete(ask()))
        while not model.outage:
            await asyncio.sleep(0)
        serve(in_turn("whole"), port=server.server_port)
        await reply
        await model.close()
        return reply.result().text

    assert asyncio.run(across_a_restart()) == "whole"


def test_nonsense_in_the_usage_is_not_believed(serve):
    usage = {"prompt_tokens": "many", "completion_tokens": 10**30}
    _, reply = use({"url": serve(in_turn(Says("some code", usage=usage))).url}, ask())
    assert 0 < reply.prompt_tokens < 20
    assert 0 < reply.reply_tokens < 20


def test_a_reply_past_the_limit_is_cut_off(serve):
    _, reply = use({"url": serve(in_turn(Says("```\n" * 2**19, piece=2**16))).url}, ask())
    assert (reply.finish, len(reply.text)) == ("length", 2**20)
