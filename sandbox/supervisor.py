"""The worker's first process. It takes jobs from the engine and holds each to its limits.

The engine writes lines of JSON: the setup, then the task's files, then jobs. Each gets one line
in answer. A job's may be a question for the model, whose answer then gets the next line.
An empty line cancels the job in hand, and the end of the stream ends the worker.
"""

from __future__ import annotations

import base64
import json
import os
import select
import signal
import time
from functools import partial
from typing import Any

from . import judge
from .data import link
from .desk import Desk
from .fixtures import NEED_A_DESK
from .folders import holds_more_than
from .fork_server import ForkServer
from .isolation import ISOLATIONS, Isolation
from .judge import Verdict
from .processes import Ending, Nursery, descendants, uses_more_than, wide_pipe
from .project import Trees

_CHECK_EVERY_SECONDS = 0.02
_OUTPUT_KEPT = 2000
_MB = 2**20
_JUDGE_ENDED = {
    "status": "crashed",
    "feedback": "the evaluator's process ended early",
    "killed": True,
}


class Stream:
    """The engine's end of standard input and output."""

    def __init__(self) -> None:
        self.unread = bytearray()

    def fill(self) -> None:
        if not (data := os.read(0, 2**16)):
            raise SystemExit
        self.unread += data

    def receive(self) -> Any:
        searched = 0
        while (end := self.unread.find(b"\n", searched)) < 0:
            searched = len(self.unread)
            self.fill()
        line = self.unread[:end]
        del self.unread[: end + 1]
        return json.loads(line) if line else None

    def send(self, message: Any) -> None:
        with open(1, "w", closefd=False) as output:
            print(json.dumps(message), file=output)


class Supervisor:
    def __init__(self, stream: Stream, isolation: Isolation, setup: dict[str, Any]) -> None:
        self._stream, self._isolation, self._limits = stream, isolation, setup["limits"]
        self._judges = Nursery(isolation, isolation.judge, setup["folder_bytes"])
        self._judges.preload(["numpy.random"])
        self._candidates = ForkServer(isolation, setup["folder_bytes"])
        isolation.admit_libraries()
        self._judges.preload(["numpy.random"])
        self._gpus = setup["gpus"]
        self._idle_processes, self._idle_threads = descendants(most=1000)
        self._desk: Desk | None = None
        self._trees: Trees | None = None

    def serve(self) -> None:
        self._stream.send("ready")
        self._install(self._stream.receive())
        self._stream.send("ready")
        while True:
            # Anything else is a cancellation or an answer that came too late.
            if "function" in (message := self._stream.receive() or {}):
                self._stream.send(self._evaluate(message))

    def _install(self, task: dict[str, Any]) -> None:
        task["seed"]["links"] = public = self._isolation.data.public
        if task["project"]:
            task["project"]["links"] |= public
            self._trees = Trees(self._isolation.project, task["project"], task["seed"]["files"])
            task["seed"]["tree"] = self._trees.original
        for name, content in task["files"].items():
            path = self._isolation.task / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(base64.b64decode(content))
        link(self._isolation.data.all, self._isolation.task)
        self._task = judge.TaskFiles(self._isolation.task, self._isolation.judge, task["seed"])
        self._judges.preload(task["preload"])

    def close(self) -> None:
        self._judges.end()
        self._candidates.close()

    def _evaluate(self, job: dict[str, Any]) -> Verdict:
        self._limits["seconds"] = job["seconds"]
        verdicts, outputs = self._start(job)
        started = time.monotonic()
        received = {pipe: bytearray() for pipe in (verdicts, *outputs)}
        verdict = self._watch(verdicts, received, started + self._limits["seconds"])
        verdict["seconds"] = time.monotonic() - started - self._seconds_waited()
        if self._desk:
            self._desk.close()

        self._judges.signal(signal.SIGKILL)  # so that both trees end side by side
        ending = self._candidates.end()
        peak = max(ending.peak_bytes, self._judges.end().peak_bytes)
        for pipe in received:
            os.close(pipe)
        output = b"".join(received[pipe][-_OUTPUT_KEPT:] for pipe in outputs)
        verdict["output"] = output.decode(errors="replace")
        if peak > self._limits["memory_mb"] * _MB:  # between two checks
            verdict.update(self._past("memory_mb"))
        elif verdict["status"] == "crashed" and not verdict["feedback"]:
            verdict["feedback"] = _cause_of_crash(ending)
            verdict["killed"] = ending.exit_code == -signal.SIGKILL
        if folder := self._isolation.full_folder(verdict["feedback"] + verdict["output"]):
            return {"status": "disk_full", "feedback": f"The disk of {folder} is full"}
        return verdict

    def _start(self, job: dict[str, Any]) -> tuple[int, list[int]]:
        """Start both parties. Returns the pipes that carry the verdict and what they print."""
        job["links"] = self._isolation.data.public
        if "gpu" in job["devices"]:
            job["devices"]["gpu"] = self._gpus[str(job["devices"]["gpu"])]
        if self._trees:
            self._trees.put(job["files"])
            job["tree"] = self._trees.candidate
        calls, answers = wide_pipe(), wide_pipe()
        verdicts, judge_output, candidate_output = (os.pipe() for _ in range(3))
        candidate_ends = [calls[0], answers[1], candidate_output[1]]
        judge_ends = [answers[0], calls[1], verdicts[1]]
        self._desk = None
        if not NEED_A_DESK.isdisjoint(job["fixtures"] or ()):
            self._desk = Desk(self._candidates, self._judges, self._stream.send)
            judge_ends.append(self._desk.judges_end)
        self._candidates.start(candidate_ends, job["preload"], job["devices"])
        self._judges.assign(job["devices"])
        work = partial(judge.main, job, self._task, *judge_ends)
        self._judges.start(work, judge_output[1], judge_ends)
        for end in (*candidate_ends, *judge_ends, judge_output[1]):
            os.close(end)
        return verdicts[0], [judge_output[0], candidate_output[0]]

    def _watch(self, verdicts: int, received: dict[int, bytearray], deadline: float) -> Verdict:
        """Wait for the verdict, a limit or a cancellation."""
        pipes = [0, *received, *([self._desk.socket.fileno()] if self._desk else [])]
        next_check = time.monotonic() + _CHECK_EVERY_SECONDS
        while not self._is_cancelled():
            self._read_some(pipes, received, max(0, next_check - time.monotonic()))
            if sum(map(len, received.values())) > self._limits["output_mb"] * _MB:
                return self._past("output_mb")
            if received[verdicts].endswith(b"\n"):
                return self._check_limits() or json.loads(received[verdicts])
            if verdicts not in pipes:
                return dict(_JUDGE_ENDED)
            if (now := time.monotonic()) > deadline + self._seconds_waited():
                return self._past("seconds")
            if now >= next_check:
                if verdict := self._check_limits():
                    return verdict
                next_check = time.monotonic() + _CHECK_EVERY_SECONDS
        return {"status": "cancelled", "feedback": ""}

    def _is_cancelled(self) -> bool:
        """The only other line that can arrive is an answer, which goes to the judge."""
        if not self._stream.unread:
            return False
        message = self._stream.receive()
        if message is None or self._desk is None or message["answer"] is None:
            return True
        self._desk.reply(message["answer"])
        return self._is_cancelled()

    def _seconds_waited(self) -> float:
        return self._desk.seconds_waited() if self._desk else 0.0

    def _read_some(self, pipes: list[int], received: dict[int, bytearray], seconds: float) -> None:
        for pipe in select.select(pipes, [], [], seconds)[0]:
            if pipe == 0:
                self._stream.fill()
            elif pipe not in received:
                if not (self._desk and self._desk.serve()):
                    pipes.remove(pipe)
            elif data := os.read(pipe, 2**16):
                received[pipe] += data
            else:
                pipes.remove(pipe)

    def _check_limits(self) -> Verdict | None:
        most_threads = self._limits["processes"] + self._idle_threads + 1  # 1 is the judge
        processes, threads = descendants(most_threads)
        processes -= self._idle_processes
        if threads > most_threads:
            return self._past("processes")
        if uses_more_than(self._limits["memory_mb"] * _MB, processes):
            return self._past("memory_mb")
        for folder in (self._isolation.candidate, self._isolation.judge, *self._isolation.shared):
            if holds_more_than(self._limits["disk_mb"] * _MB, folder, processes):
                return self._past("disk_mb")
        return None

    def _past(self, limit: str) -> Verdict:
        name = {
            "seconds": "time limit of {:g} s",
            "memory_mb": "memory limit of {} MB",
            "disk_mb": "disk limit of {} MB",
            "output_mb": "output limit of {} MB",
            "processes": "limit of {} processes and threads",
        }[limit].format(self._limits[limit])
        status = "timeout" if limit == "seconds" else "crashed"
        return {"status": status, "metrics": {}, "feedback": f"stopped at the {name}"}


def _cause_of_crash(ending: Ending) -> str:
    if ending.exit_code >= 0:
        return f"the program exited with status {ending.exit_code} before it answered"
    if ending.exit_code == -signal.SIGKILL:
        return "the program was killed, or tampered with its connection to the evaluator"
    return f"the program crashed: {signal.strsignal(-ending.exit_code)}"


def main() -> None:
    # Process 1 of a namespace gets only the signals that it handles, so it handles none.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.umask(0o022)
    stream = Stream()
    setup = stream.receive()
    isolation = ISOLATIONS[setup["isolation"]](setup)
    try:
        supervisor = Supervisor(stream, isolation, setup)
        try:
            supervisor.serve()
        finally:
            supervisor.close()
    finally:
        isolation.leave()
