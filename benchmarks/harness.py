"""What the benchmarks of the engine share: a trivial task, a scripted model and the command."""

import json
import multiprocessing
import subprocess
import sys
import time
from collections import deque

from tests.scripted import Raw, Says, ScriptedServer, counting

PROGRAM = "import numpy\n# EVOLVE-BLOCK-START\ndef value():\n    return 1\n# EVOLVE-BLOCK-END\n"
TRIVIAL = "def evaluate(program):\n    return program.value()\n"
MODEL_ALONE = ("--set", "local_search.enabled=false")


def sleeping(seconds):
    return f"import time\n{TRIVIAL}".replace("    return", f"    time.sleep({seconds})\n    return")


def write_task(folder, program, evaluator):
    (folder / "program.py").write_text(program)
    (folder / "evaluator.py").write_text(evaluator)


def start_model(reply=counting):
    """The URL of an instant model, in a process of its own. `reply(number)` gives its text."""
    forking = multiprocessing.get_context("fork")  # `reply` may be a closure
    urls = forking.Queue()
    forking.Process(target=_serve, args=(reply, urls), daemon=True).start()
    return urls.get()


def _serve(reply, urls):
    def script(number, request):
        if request.get("stream"):
            return Says(reply(number), piece=100)
        choice = {"message": {"role": "assistant", "content": reply(number)}}
        return Raw(200, {"choices": [{**choice, "finish_reason": "stop"}]})

    server = ScriptedServer(script)
    server.requests = server.headers = deque(maxlen=0)
    urls.put(server.url)
    time.sleep(10**6)


def command(*arguments):
    return [sys.executable, "-m", "evolve", *map(str, arguments), "--json"]


def evolve(folder, *arguments):
    done = subprocess.run(command(*arguments), cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)
