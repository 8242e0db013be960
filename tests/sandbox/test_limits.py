"""The fixed limits on what crosses from a sandbox."""

from evolve.source import Source
from evolve.task import Task
from tests.evaluating import evaluate_all

NESTED = "value = 1\n    for _ in range({}): value = [value]\n    return {{'score': 1, 'v': value}}"


def test_what_passes_a_limit_is_cut_or_refused_with_the_cause(make_task):
    bodies = [
        "return {'score': 1, 'feedback': 'x' * 10**7, 'n' * 500: 2}",
        "return {'score': 1, **{str(n): n for n in range(200)}}",
        NESTED.format(40),
        NESTED.format(10**4),
    ]
    sources = [Source({"program.py": f"def value():\n    {body}\n"}) for body in bodies]
    task = Task.load(make_task(), {"sandbox.kind": "native"})
    long, many, deep, too_deep = evaluate_all(task, *sources)
    assert (len(long.feedback), list(map(len, long.metrics))) == (4000, [5, 100])
    assert (many.status, deep.status, too_deep.status) == ("invalid", "ok", "invalid")
    assert "more than 200 metrics" in many.feedback
    assert "nested more than 100 deep" in too_deep.feedback
