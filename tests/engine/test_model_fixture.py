"""The fixture `model`, through the command line."""

import time

import pytest

from evolve.task import Task
from tests.evaluating import evaluate_all
from tests.scripted import Raw, Says

EVALUATOR = """
    def evaluate(source, model):
        replies = model([f"question {n}" for n in range(4)], system=source["program.txt"])
        return sum(map(len, replies))
"""
NATIVE = "--sandbox", "native"


def is_question(request):
    return request["messages"][-1]["content"].startswith("question")


def script(number, request):
    """Writes ever longer texts, and answers a question with the text that it was given."""
    if is_question(request):
        return f"<think></think>{request['messages'][0]['content']}"
    return f"```text\n{'x' * number}\n```"


@pytest.fixture
def task(make_task):
    return lambda evaluator=EVALUATOR, toml=None: make_task(
        None, evaluator, toml, **{"program.txt": "x\n"}
    )


def test_replies_count_and_never_pass_the_budget(cli, serve, task):
    server = serve(script)
    cli("start", task(), "--url", server.url, "--slots", 2, "--samples", 22, *NATIVE)
    status = cli.json("status")
    assert 22 - 5 < status["samples"] == len(server.requests) <= 22
    assert status["tokens"] == 120 * status["samples"]
    assert status["outcomes"]["answered"] == sum(map(is_question, server.requests))
    assert status["best"]["metrics"]["score"] > status["seed"]["metrics"]["score"] == 4
    assert server.most_in_flight <= 2
    assert "You improve a text" in next(p for p in server.prompts if "question" not in p)

    cli("resume", "--samples", 40, *NATIVE)
    assert 22 < cli.json("status")["samples"] == len(server.requests) <= 40


def test_the_final_scoring_fits_in_the_budget(cli, serve, task):
    server = serve(script)
    held_out = (
        "\n    def held_out(source, model): return len(model('question', system=str(source)))"
    )
    cli("start", task(EVALUATOR + held_out), "--url", server.url, "--samples", 20, *NATIVE)
    status = cli.json("status")
    assert status["best"]["held_out"]["status"] == "ok"
    assert status["samples"] == len(server.requests) <= 20


def test_a_budget_too_small_for_the_seed_is_refused_unspent(cli, serve, task):
    server = serve(script)
    done = cli("start", task(), "--url", server.url, "--samples", 3, *NATIVE, status=2)
    assert "--samples" in done.stderr
    assert not server.requests


def test_score_retries_and_waiting_is_not_the_programs_time(isolation, serve, task):
    def busy_at_first(number, request):
        time.sleep(1.2 * (number == 1))
        return Raw(503, {"error": "busy"}) if number == 1 else script(number, request)

    settings = {"model.url": serve(busy_at_first).url, "limits.seconds": 1}
    assert evaluate_all(Task.load(task(), settings))[0].metrics == {"score": 4}


def test_a_model_that_turns_out_to_think_is_asked_again_not_to(serve, task):
    def thinks_unless_told(number, request):
        if request["messages"][0]["content"].endswith("/no_think"):
            return "yes"
        return Says("<think>Let me see what is being", finish="length")

    server = serve(thinks_unless_told)
    settings = {"model.url": server.url, "sandbox.kind": "native"}
    assert evaluate_all(Task.load(task(), settings))[0].metrics == {"score": 4 * len("yes")}
    assert len(server.requests) == 5


def test_what_is_asked_and_what_is_refused(cli, serve, task):
    evaluator = """
        def refusal(model, *args, **options):
            try:
                model(*args, **options)
            except ValueError as error:
                return str(error)

        def evaluate(model):
            assert model("question") == model("question") == "question"
            model(["question"] * 2, temperature=0.5, max_tokens=9)
            refusals = refusal(model, "?" * 10**5), refusal(model, [1]), refusal(model, "ab" * 4)
            return {"score": 1, "feedback": str([*refusals, refusal(model, ["?"] * 9)])}
    """
    server = serve(lambda number, request: request["messages"][0]["content"])
    folder = task(evaluator, "[limits]\nreplies = 10")
    feedback = cli.json("score", folder, "--url", server.url, *NATIVE)["feedback"]
    assert all(part in feedback for part in ("do not fit", "prompts", "None", "limit of 10"))
    cold, *warm, _ = server.requests
    assert (cold["temperature"], len(cold["messages"])) == (0, 1)
    assert [(each["temperature"], each["max_tokens"]) for each in warm] == [(0.5, 9)] * 2
    assert warm[0]["seed"] != warm[1]["seed"]
    assert "No model server" in cli("score", folder, "--model", "absent", *NATIVE, status=2).stderr
