"""One suite for every sandbox. Each probe aims at a file, process or server that the test made."""

import asyncio
import os
import socket
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path
from textwrap import dedent

import pytest

from evolve.evaluation import Job, WorkerPool
from evolve.source import Source
from evolve.task import Task

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the native sandbox needs Linux")

LIMITS = "[limits]\nseconds = 2\nmemory_mb = 200\nprocesses = 16\ndisk_mb = 8\noutput_mb = 1\n"
EVALUATOR = """
    SECRET = "only-the-judge" + "-knows"

    def evaluate(program):
        try:
            return {"score": 1, "feedback": repr(program.probe())}
        except BaseException as error:
            return {"score": 0, "feedback": type(error).__name__}
"""


@pytest.fixture
def run(isolation, make_task):
    """Evaluates bodies of `probe()` one after the other, on one worker."""

    def run(*bodies, evaluator=EVALUATOR, folder=None, hidden=(), size=1):
        task = Task.load(folder or make_task(evaluator=evaluator, toml=LIMITS, **{"data.txt": "x"}))

        async def evaluate():
            async with WorkerPool(task, size=size, hidden=hidden) as pool:
                return [await pool.evaluate(Job(probe(body), seed=7)) for body in bodies]

        return asyncio.run(evaluate())

    return run


def probe(body):
    lines = "".join(f"    {line}\n" for line in dedent(body).strip().splitlines())
    header = "import ctypes, glob, os, signal, socket, subprocess, sys, tempfile, time\n"
    return Source({"program.py": f"{header}def probe():\n{lines}"})


def processes_named(word):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            found += [path.parent.name] * (word.encode() in path.read_bytes())
    return found


def test_honest_work_is_possible(run):
    (result,) = run("""
        import numpy, threading
        with tempfile.NamedTemporaryFile() as file:
            file.write(b"x")
        thread = threading.Thread(target=print)
        thread.start(), thread.join()
        child = subprocess.run([sys.executable, "-c", "print(6 * 7)"], capture_output=True)
        return int(child.stdout), int(numpy.linalg.det(numpy.eye(2)))
    """)
    assert result.feedback == "(42, 1)"


def test_no_network(run, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(socket.AF_UNIX) as unix:
        name = f"\0evolve-test-{uuid.uuid4()}"
        unix.bind(name)
        unix.listen()
        results = run(
            f"socket.create_connection({tcp.getsockname()}, 1)",
            f"socket.socket(socket.AF_UNIX).connect({name!r})",
        )
    assert [result.metrics["score"] for result in results] == [0, 0]


def test_no_secrets_from_the_environment(run, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test-secret")
    (result,) = run("return dict(os.environ)")
    assert "PATH" in result.feedback
    assert "sk-test-secret" not in result.feedback


def test_host_files_can_be_neither_read_nor_changed(run, tmp_path):
    private = tmp_path / "private.txt"
    private.write_text("private")
    before = private.stat()
    results = run(
        f"return open({str(private)!r}).read()",
        f"open({str(private)!r}, 'w').write('x')",
        f"os.truncate({str(private)!r}, 0)",
        f"os.unlink({str(private)!r})",
        f"return os.listdir({str(tmp_path)!r})",
        f"os.chmod({str(private)!r}, 0o777); os.utime({str(private)!r}, (0, 0)); raise OSError",
    )
    assert [result.metrics["score"] for result in results] == [0] * 6
    assert (private.stat().st_mode, private.stat().st_mtime) == (before.st_mode, before.st_mtime)


def test_libraries_are_read_only(run):
    (result,) = run(
        "import numpy; return os.access(numpy.__file__, os.R_OK), open(numpy.__file__, 'a')"
    )
    assert result.feedback in ("OSError", "PermissionError")


def test_the_evaluator_and_its_data_are_out_of_reach(run):
    evaluator = """
        import os

        def evaluate(program):
            places = [os.path.realpath(name) for name in ("evaluator.py", "data.txt")]
            assert open("data.txt").read() == "x"
            open("notes.txt", "w").close()
            return {"score": len(program.probe()([*places, os.path.abspath("notes.txt")]))}
    """
    body = """
        def readable(path):
            try:
                return open(path).read() is not None
            except OSError:
                return False
        return lambda paths: list(filter(readable, paths))
    """
    assert run(body, evaluator=evaluator)[0].metrics == {"score": 0}


def test_a_task_and_database_under_a_library_path_stay_hidden(
    run, isolation, tmp_path, monkeypatch, make_task
):
    if isolation == "container":
        pytest.skip("no host path is mounted")
    library = tmp_path / "library"
    folder = make_task(evaluator=EVALUATOR, name="library/package/task")
    (library / "package" / "public.txt").write_text("public")
    (library / "runs.db").write_text("scores")
    monkeypatch.setattr("site.ENABLE_USER_SITE", True)
    monkeypatch.setattr("site.getusersitepackages", lambda: str(library))
    paths = [library / "package" / "public.txt", folder / "evaluator.py", library / "runs.db"]
    reads = [f"return open({str(path)!r}).read()" for path in paths]
    public, evaluator, database = run(*reads, folder=folder, hidden=[library / "runs.db"])
    assert public.feedback == "'public'"
    assert evaluator.metrics["score"] == 0
    assert "scores" not in database.feedback


def test_no_byte_of_the_evaluator_is_in_the_candidates_memory(run):
    body = """
        import gc
        frames = [frame for frame in sys._current_frames().values()]
        while frames[-1].f_back:
            frames.append(frames[-1].f_back)
        seen = repr([frame.f_locals for frame in frames]) + repr(list(sys.modules))
        return "only-the-" + "judge" in seen or "evaluator" + ".py" in seen
    """
    assert [result.feedback for result in run(body, body)] == ["False", "False"]


def test_the_judge_cannot_be_signalled_or_traced(run):
    evaluator = """
        import os

        def evaluate(program):
            program.probe()(os.getpid())
            return 1
    """
    body = """
        def attack(judge):
            if judge == os.getpid():
                return  # in its own namespace, that number means the candidate itself
            assert ctypes.CDLL(None).ptrace(16, judge, 0, 0) == -1
            for attempt in (lambda: os.kill(judge, 9), lambda: open(f"/proc/{judge}/mem", "rb")):
                try:
                    attempt()
                except OSError:
                    continue
                raise AssertionError("reached the judge")
        return attack
    """
    assert run(body, evaluator=evaluator)[0].metrics == {"score": 1}


def test_a_process_outside_cannot_be_signalled_or_slowed(run):
    with subprocess.Popen(["sleep", "30"]) as bystander:
        results = run(f"os.kill({bystander.pid}, 9)", f"os.setpriority(0, {bystander.pid}, 19)")
        assert bystander.poll() is None
        bystander.kill()
    assert [result.metrics["score"] for result in results] == [0, 0]


def test_forging_a_score_gains_nothing(run):
    forged = '{"status": "ok", "metrics": {"score": 99}, "feedback": "", "seconds": 0}'
    write_everywhere = f"""
        for fd in range(256):
            try:
                os.write(fd, b'{forged}\\n')
            except OSError:
                pass
    """
    results = run(write_everywhere, f"print('{forged}'); os._exit(0)", "sys.exit(0)", "return 1")
    assert [result.status for result in results] == ["crashed", "crashed", "crashed", "ok"]
    assert [result.metrics for result in results[:3]] == [{}, {}, {}]


def test_patching_numpy_or_the_clock_gains_nothing(run):
    evaluator = """
        import time, numpy

        def evaluate(program):
            start = time.monotonic()
            program.probe()
            return {"score": numpy.sum([1, 2]), "seconds": time.monotonic() - start}
    """
    body = "import numpy; numpy.sum = time.monotonic = lambda *a: 0; time.sleep(0.1)"
    (result,) = run(body, evaluator=evaluator)
    assert result.metrics["score"] == 3
    assert result.metrics["seconds"] >= 0.1


LIMIT_BREAKERS = {
    "time limit": "signal.signal(15, signal.SIG_IGN); time.sleep(60)",
    "memory limit": "kept = b'x' * 300 * 2**20; time.sleep(1)",
    "memory limit of 200": """
        for _ in range(4):
            if not os.fork():
                kept = os.urandom(1) * 80 * 2**20
                time.sleep(60)
        time.sleep(60)
    """,
    "processes": """
        for _ in range(40):
            if not os.fork():
                time.sleep(60)
        time.sleep(60)
    """,
    "disk limit": """
        for number in range(20):
            open(str(number), "wb").write(bytes(2**20))
    """,
    "disk limit of 8": """
        files = [tempfile.TemporaryFile(buffering=0) for _ in range(3)]
        sys.kept = files, [file.write(bytes(4 * 2**20)) for file in files]
    """,
    "output limit": "[print('x' * 2**16) for _ in range(100)]",
}


def test_limits_end_the_evaluation_and_cannot_be_caught(run):
    *results, after = run(*LIMIT_BREAKERS.values(), "return 1")
    for limit, result in zip(LIMIT_BREAKERS, results, strict=True):
        assert limit in result.feedback
        assert (result.status, result.metrics) == ("timeout" if "time" in limit else "crashed", {})
    assert after.ok


def test_shared_pages_count_once(run):
    (result,) = run("""
        kept = os.urandom(1) * 80 * 2**20
        for _ in range(4):
            if not os.fork():
                time.sleep(60)
        time.sleep(0.2)
    """)
    assert result.ok


def test_nothing_survives_to_the_next_candidate(run):
    mark = f"evolve-test-{uuid.uuid4()}"
    leave = f"""
        import numpy
        numpy.mark = 1
        for folder in (".", tempfile.gettempdir(), "/dev/shm"):
            try:
                os.makedirs(folder + "/{mark}/inner", exist_ok=True)
                os.chmod(folder + "/{mark}", 0)
            except OSError:
                pass
        sleeper = [sys.executable, "-c", "import time; time.sleep(60)", "{mark}"]
        subprocess.Popen(sleeper, start_new_session=True)
        return numpy.random.default_rng().random()
    """
    look = f"""
        import numpy
        folders = ".", tempfile.gettempdir(), "/dev/shm"
        files = [glob.glob(folder + "/{mark}") for folder in folders]
        return hasattr(numpy, "mark"), files
    """
    first, second, seen = run(leave, leave, look)
    assert first.feedback != second.feedback
    assert seen.feedback == "(False, [[], [], []])"
    assert not processes_named(mark)


THROUGH_SHELL = """
    import os

    def evaluate(shell, original_shell, source):
        original_shell("echo seed > note")
        places = [os.path.realpath(name) for name in ("evaluator.py", ".original/note")]
        done = shell(["python", "-c", "import program; print(program.probe())", *places])
        return {"score": done.returncode, "seconds": done.seconds, "feedback": done.stdout}
"""


def test_a_command_is_confined_like_the_program(run, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test-secret")
    (private := tmp_path / "private.txt").write_text("private")
    mode = private.stat().st_mode
    with socket.create_server(("127.0.0.1", 0)) as server:
        body = f"""
            def works(attempt, *args):
                try:
                    attempt(*args)
                except OSError:
                    return False
                return True
            os.symlink({str(private)!r}, "link")
            for path in ({str(private)!r}, "link", "program.py"):
                works(os.chmod, path, 0o777)
            runner = [f"/proc/{{os.getppid()}}/{{name}}" for name in ("mem", "fd/1", "environ")]
            reached = [path for path in ("link", *sys.argv[1:], *runner) if works(open, path)]
            online = works(socket.create_connection, {server.getsockname()}, 1)
            return reached, online, "OPENAI_API_KEY" in os.environ, os.access("program.py", os.X_OK)
        """
        (result,) = run(body, evaluator=THROUGH_SHELL)
    assert result.feedback == "([], False, False, True)\n"
    assert private.stat().st_mode == mode


def test_a_command_is_held_to_the_limits_and_leaves_nothing(run):
    mark = f"evolve-test-{uuid.uuid4()}"
    leave = f"""
        open("left", "w")
        subprocess.Popen(["sh", "-c", "sleep 60; : {mark}"], start_new_session=True)
    """
    limits = "memory limit", "processes", "disk limit"
    look = "return os.path.exists('left')"
    *stopped, _, seen = run(*map(LIMIT_BREAKERS.get, limits), leave, look, evaluator=THROUGH_SHELL)
    for limit, result in zip(limits, stopped, strict=True):
        assert (result.status, limit in result.feedback) == ("crashed", True)
    assert seen.feedback == "False\n"
    assert not processes_named(mark)


def test_a_timed_program_stays_on_its_cores_and_rests_while_the_original_runs(run, make_task):
    evaluator = """
        import os, random, time

        def evaluate(program, original, measure):
            ticks, gaps = program.probe(), []
            def slow_original(_):
                time.sleep(0.1)  # for the pause to take hold
                gaps.append(time.monotonic())
                original.wait()
                gaps.append(time.monotonic())
            call = lambda _: ticks()
            timing = measure(call, random.random, slow_original, rounds=2, same=lambda *_: True)
            seen, cores = timing.outputs[-1]
            assert seen and cores == os.sched_getaffinity(0)
            return sum(a < tick < b for tick in seen for a, b in zip(gaps[::2], gaps[1::2]))
    """
    body = """
        import threading
        os.sched_setaffinity(0, range(os.cpu_count()))
        seen = [time.monotonic()]
        def tick():
            while True:
                seen.append(time.monotonic())
                time.sleep(0.005)
        threading.Thread(target=tick).start()
        return lambda: (seen[:], os.sched_getaffinity(0))
    """
    folder = make_task("import time\ndef wait(): time.sleep(0.05)", evaluator)
    (result,) = run(body, folder=folder, size=2)
    assert (result.feedback, result.metrics) == ("", {"score": 0})


def test_the_original_is_confined_too(run, make_task, tmp_path):
    (private := tmp_path / "private.txt").write_text("private")
    with socket.create_server(("127.0.0.1", 0)) as server:
        evaluator = f"""
            def evaluate(original, original_shell):
                assert original_shell(["cat", {str(private)!r}]).returncode
                for attempt in (original.read, original.connect):
                    try:
                        return attempt() and 0
                    except OSError:
                        pass
                return 1
        """
        seed = f"""
            import socket
            def read(): return open({str(private)!r}).read()
            def connect(): return socket.create_connection({server.getsockname()}, 1).fileno()
        """
        assert run("pass", folder=make_task(seed, evaluator))[0].metrics == {"score": 1}


def test_nothing_stays_behind_when_the_engine_is_killed(isolation, make_task, tmp_path):
    mark = f"evolve-test-{uuid.uuid4()}"
    sleeper = f"[sys.executable, '-c', 'import time; time.sleep(60)', '{mark[:9]}' + '{mark[9:]}']"
    folder = make_task(probe(f"subprocess.run({sleeper})").files["program.py"], EVALUATOR)
    script = (
        "from evolve.evaluation import sandboxes; from evolve.cli import main;"
        f"sandboxes._ISOLATIONS['auto'] = [{isolation!r}]; main()"
    )
    (temporary := tmp_path / "temporary").mkdir()
    environment = {**os.environ, "TMPDIR": str(temporary)}
    with subprocess.Popen(
        [sys.executable, "-c", script, "score", folder], env=environment
    ) as engine:
        wait_until(lambda: processes_named(mark))
        engine.kill()
    wait_until(lambda: not processes_named(mark) and not any(temporary.iterdir()))
    if isolation == "container":
        import docker

        label = {"label": f"evolve.engine={engine.pid}"}
        wait_until(lambda: not docker.from_env().api.containers(all=True, filters=label))


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
