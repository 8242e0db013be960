"""`shell`, with real compilers, in every sandbox."""

import os
import shutil

import pytest

from evolve.source import Source
from evolve.task import Task
from tests.evaluating import evaluate_all

# A file, its text, how to build it, and how to run it.
LANGUAGES = {
    "gcc": (
        "program.c",
        '#include <stdio.h>\nint main() { int n; scanf("%d", &n); printf("%d\\n", 2 * n); }',
        "gcc program.c -o double",
        "./double",
    ),
    "rustc": (
        "program.rs",
        "fn main() { let text = std::io::stdin().lines().next().unwrap().unwrap();\n"
        'let n: i32 = text.parse().unwrap(); println!("{}", 2 * n); }',
        "rustc program.rs -o double",
        "./double",
    ),
    "node": (
        "program.js",
        "const n = require('fs').readFileSync(0, 'utf8');\nconsole.log(2 * n);",
        "node --check program.js",
        "node program.js",
    ),
}
PACKAGES = '[sandbox]\npackages = ["gcc", "libc6-dev", "nodejs", "rustc"]\n'


@pytest.mark.parametrize("tool", LANGUAGES)
def test_a_program_is_compiled_and_run_and_errors_are_feedback(isolation, make_task, tool):
    if isolation != "container" and not shutil.which(tool, path=f"/usr/local/bin:{os.defpath}"):
        assert not os.environ.get("EVOLVE_REQUIRE_DOCKER"), f"{tool} is not installed"
        pytest.skip(f"{tool} is not installed")
    name, text, build, run = LANGUAGES[tool]
    evaluator = f"""
        def evaluate(shell):
            return int(shell("{build} && {run}", input="21", check=True).stdout)
    """
    task = Task.load(make_task(None, evaluator, PACKAGES, **{name: text}))
    good, bad = evaluate_all(task, task.seed, Source({name: text.replace("2 * n", "2 * * ,")}))
    assert (good.feedback, good.metrics) == ("", {"score": 42})
    assert bad.status == "invalid"
    assert f"{name}:2" in bad.feedback and "error" in bad.feedback.lower()


def test_what_a_command_gives_back(isolation, make_task):
    evaluator = r"""
        def fault(shell, *args, **options):
            try:
                shell(*args, **options)
            except Exception as error:
                return f"{type(error).__name__}: {error}"

        def evaluate(shell, original_shell):
            done = shell(["sh", "program.sh", 3], input=b"in\xff")
            assert (done.returncode, done.stdout, done.stderr) == (3, "in\ufffd", "new\n"), done
            assert done.seconds >= 0.05
            assert original_shell("sh program.sh").stdout == "old\n"
            shell("echo kept > note; (sleep 0.1; echo late > note) &")
            faults = [
                fault(shell, ["sleep", "9"], timeout=0.3),
                fault(shell, ["absent"]),
                fault(shell, ["sh", "-c", "echo why; exit 2"], check=True),
            ]
            assert shell(["cat", "note"]).stdout == "kept\n"
            return {"score": 1, "feedback": "\n".join(faults)}
    """
    task = Task.load(make_task(None, evaluator, **{"program.sh": "echo old"}))
    new = Source({"program.sh": "cat; echo new >&2; sleep 0.05; exit $1"})
    (result,) = evaluate_all(task, new)
    assert result.feedback.splitlines() == [
        "TimeoutError: `sleep 9` did not end in 0.3 s",
        "FileNotFoundError: there is no command 'absent' in the sandbox",
        "AssertionError: `sh -c 'echo why; exit 2'` exited with status 2:",
        "why",
    ]
