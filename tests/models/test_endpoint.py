"""Against scripted servers that answer as each real server's documentation says."""

import asyncio

import pytest

from evolve import config
from evolve.errors import EvolveError, UsageError
from evolve.models import ContextExceeded, Request, connect
from tests.scripted import Raw, Says

KEY = "sk-test-0123456789abcdef"


def use(settings, *requests):
    """The connected model, and its replies."""

    async def run():
        model = await connect(config.Model(**settings))
        try:
            return model, *[await model.complete(request) for request in requests]
        finally:
            await model.close()

    return asyncio.run(run())


def ask(user="user", **fields):
    return Request("system", user, max_tokens=100, seed=1, temperature=0.7, **fields)


def in_turn(*answers):
    return lambda number, _: answers[min(number, len(answers)) - 1]


def listing(**fields):
    return {"/v1/models": {"data": [{"id": "m", **fields}]}}


LM_STUDIO = {"key": "m", "max_context_length": 99999}
LM_STUDIO["loaded_instances"] = [{"id": "m", "config": {"context_length": 3000, "parallel": 3}}]
SERVERS = {
    "vLLM": (listing(max_model_len=5000), 5000, 8, True),
    "OpenRouter": (listing(context_length=6000), 6000, 8, False),
    "LM Studio": ({**listing(), "/api/v1/models": {"models": [LM_STUDIO]}}, 3000, 3, False),
    "llama.cpp": (
        {
            **listing(meta={"n_ctx_train": 99999}),
            "/props": {"default_generation_settings": {"n_ctx": 2048}, "total_slots": 2},
        },
        *(2048, 2, True),
    ),
    "Ollama": (
        {**listing(), "/api/ps": {"models": [{"name": "m", "context_length": 4000}]}},
        *(4000, 1, False),
    ),
}


@pytest.mark.parametrize("kind", SERVERS)
def test_the_url_alone_gives_the_model_its_context_and_its_slots(serve, kind):
    routes, *expected = SERVERS[kind]
    server = serve(routes=routes)
    (model,) = use({"url": server.url})
    assert [model.name, model.context, model.slots, model.can_continue] == ["m", *expected]
    assert not server.requests


@pytest.mark.parametrize("ending", ["", "/", "/v1", "/v1/", "/v1/chat/completions"])
def test_a_url_may_be_typed_in_any_usual_way(serve, ending):
    server = serve()
    (model,) = use({"url": f"localhost:{server.server_port}{ending}"})
    assert model.settings.url == f"http://localhost:{server.server_port}/v1"


def test_llama_cpp_python_names_its_context_in_an_error_and_continues_raw_text(serve):
    too_long = Raw(
        400, {"error": {"message": "This model's maximum context length is 2048 tokens."}}
    )
    counts = {"": 0, "<think>": 1, "<|im_start|>": 1}
    completions = []
    routes = {
        "/extras/tokenize/count": lambda body: {"count": counts.get(body["input"], 5)},
        "/v1/completions": lambda body: (
            completions.append(body) or {"choices": [{"text": "go", "finish_reason": "stop"}]}
        ),
    }
    model, reply = use({"url": serve(in_turn(too_long), routes).url}, ask(start="```"))
    assert (model.context, model.slots, model.thinking, reply.text) == (2048, 1, "on_request", "go")
    assert completions[0]["prompt"].endswith("assistant\n<think>\n\n</think>\n```")


def test_a_discovered_server_gets_no_key(serve, monkeypatch):
    server = serve()
    monkeypatch.setattr("evolve.models.discovery.USUAL_PORTS", (server.server_port,))
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID"):
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Key: {KEY}")
    model, _ = use({}, ask())
    use(model.settings.model_dump(), ask())  # as a resume does
    assert KEY not in repr(server.headers)


def test_the_usual_variables_name_the_endpoint_and_its_key(serve, monkeypatch):
    server = serve(in_turn(Raw(401, {"error": {"message": f"Wrong key {KEY}"}})))
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with pytest.raises(EvolveError, match=r"Wrong key \[key\].*OPENAI_API_KEY"):
        use({}, ask())
    assert KEY in repr(server.headers[-1])
    assert len(server.requests) == 1


def test_mistakes_get_their_cause(serve):
    two = serve(routes={"/v1/models": {"data": [{"id": "alpha"}, {"id": "beta"}]}})
    with serve() as gone:
        pass
    for settings, message in [
        ({"url": two.url}, "Name one with --model: alpha, beta"),
        ({"url": two.url, "name": "alfa"}, "Did you mean alpha"),
        ({"url": gone.url}, "Nothing answers"),
        ({"url": two.url.replace("//", "//me:secret@")}, "takes no key"),
        ({}, "No model server answers"),
    ]:
        with pytest.raises(UsageError, match=message):
            use(settings)


def test_refused_parameters_are_renamed_or_dropped_and_stay_so(serve):
    def script(_, request):
        if "max_tokens" in request:
            return Raw(
                400,
                {"error": {"message": "'max_tokens' is unsupported. Use 'max_completion_tokens'."}},
            )
        if "temperature" in request:
            return Raw(400, [{"error": {"message": "Unsupported value: 'temperature'"}}])
        return "fine"

    server = serve(script)
    use({"url": server.url}, ask(), ask())
    assert len(server.requests) == 4
    assert server.requests[-1]["max_completion_tokens"] == 100
    assert "n" not in server.requests[0]


def test_a_server_that_does_not_stream(serve):
    message = {"content": None, "reasoning": "hm"}
    body = {"choices": [{"message": message, "finish_reason": "length"}]}
    model, reply = use({"url": serve(in_turn(Raw(200, body))).url}, ask())
    assert (reply.text, reply.finish) == ("<think>hm", "length")
    assert reply.prompt_tokens > 0
    assert model.thinking == "on_request"


@pytest.mark.parametrize(
    "error",
    [
        {"error": {"type": "exceed_context_size_error", "message": "too big", "n_ctx": 1024}},
        {"message": "This model's maximum context length is 1024 tokens."},
        {"error": "More than the context length (n_keep: 3000>= n_ctx: 1024)"},
    ],
)
def test_an_overflow_teaches_the_context(serve, error):
    async def overflow():
        model = await connect(config.Model(url=serve(in_turn(Raw(400, error))).url))
        with pytest.raises(ContextExceeded):
            await model.complete(ask("word " * 3000))
        await model.close()
        return model.context

    assert asyncio.run(overflow()) == 1024


def test_a_prompt_that_is_cut_in_silence_is_caught(serve):
    server = serve(in_turn(Says("code", usage={"prompt_tokens": 1024, "completion_tokens": 1})))
    model, reply = use({"url": server.url}, ask("word " * 3000))
    assert (reply.finish, model.context) == ("prompt_cut", 1124)


def test_a_prompt_full_of_digits_is_not_taken_for_a_cut_one(serve):
    server = serve(in_turn(Says("code", usage={"prompt_tokens": 1400, "completion_tokens": 1})))
    assert use({"url": server.url}, ask("0.123456789012, " * 200))[1].finish == "stop"


def test_reading_stops_when_the_code_is_complete_or_the_model_loops(serve):
    server = serve(in_turn("```\ncode\n```\n" + "prose " * 100, "again and " * 1000))
    _, complete, looping = use(
        {"url": server.url}, ask(is_complete=lambda t: t.count("```") == 2), ask()
    )
    assert (complete.finish, looping.finish) == ("stop", "loop")
    assert len(complete.text) < 30
    assert len(looping.text) < 2000


def test_a_model_that_thinks_unasked_is_told_not_to(serve):
    server = serve(in_turn(Says("answer", reasoning="let me think about it")))
    model, reply, _ = use({"url": server.url}, ask(), ask())
    assert reply.text == "<think>let me think about it</think>\nanswer"
    assert model.switched_by_prompt
    assert [request.get("reasoning_effort") for request in server.requests] == [None, "low"]


@pytest.mark.parametrize(
    ("text", "has_thought"),
    [
        ("<reasoning>hm</reasoning>answer", True),
        ("<|begin_of_thought|>\n\n<|end_of_thought|>answer", False),
        ('tag = "</think>"', False),
    ],
)
def test_thinking_is_known_by_the_same_tags_as_in_a_whole_reply(serve, text, has_thought):
    model, _ = use({"url": serve(in_turn(Says(text))).url}, ask())
    assert model.switched_by_prompt == has_thought
