"""The fixture `measure`: the time of calls, taken by the judge's clock."""

from __future__ import annotations

import gc
import hashlib
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .codec import Encoder
from .desk import Line
from .errors import BrokenEvaluator
from .parties import Party
from .sameness import brief, difference
from .wire import CALL, Remote, Wire

_RESOLUTION = 0.1  # of the transfer; what is left after subtracting it is no more exact than that
_REHEARSALS = 2
_MOST_DRAWS = 20


@dataclass
class Timing:
    """One entry for each round. It unpacks as `times, outputs`."""

    inputs: list[tuple[Any, ...]]
    times: list[float] = field(default_factory=list)
    outputs: list[Any] = field(default_factory=list)
    original: Timing | None = None

    @property
    def seconds(self) -> float:
        return statistics.median(self.times)

    @property
    def speedup(self) -> float:
        if not self.original:
            raise BrokenEvaluator("a speedup needs measure(..., against=original.FUNCTION)")
        return statistics.median(map(float.__truediv__, self.original.times, self.times))

    def __iter__(self) -> Iterator[list[Any]]:
        return iter((self.times, self.outputs))


class Lap(NamedTuple):
    output: Any
    seconds: float
    transfer: float


class Stopwatch:
    """Runs from the first byte that a wire sends to the last that it receives."""

    def __init__(self, before_sending: Callable[[], None] = lambda: None) -> None:
        self._before_sending = before_sending
        self._start = self._end = 0.0
        self.exchanges: list[tuple[tuple[Any, ...], Any]] = []

    @property
    def seconds(self) -> float:
        return self._end - self._start

    def sending(self) -> None:
        self._before_sending()
        self._start = self._start or time.perf_counter()

    def received(self) -> None:
        self._end = time.perf_counter()

    def answered(self, request: tuple[Any, ...], answer: Any) -> None:
        self.exchanges.append((request, answer))


class Measure:
    def __init__(self, candidate: Party, original: Party, line: Line) -> None:
        self._candidate, self._original, self._line = candidate, original, line
        self._echo = _ToEcho(*original.start("echo"))
        self._seen: set[bytes] = set()
        self._is_paused = False

    def __call__(
        self,
        function: Callable[..., Any],
        make_args: Callable[[], Any],
        against: Callable[..., Any] | None = None,
        *,
        rounds: int = 7,
        same: Callable[[Any, Any], bool] | None = None,
    ) -> Timing:
        if rounds < 1:
            raise BrokenEvaluator(f"measure needs at least one round, not {rounds}")
        timing = Timing([])
        timing.original = None if against is None else Timing(timing.inputs)
        try:
            for number in range(rounds):
                timing.inputs.append(args := self._fresh(make_args))
                sides = [(timing, function)]
                if timing.original and against is not None:
                    sides.insert(number % 2, (timing.original, against))
                self._round(sides, args)
                if timing.original:
                    _check(args, timing.outputs[-1], timing.original.outputs[-1], same)
        finally:
            _attach(self._candidate, None)
            self._resume()
        return timing

    def _fresh(self, make_args: Callable[[], Any]) -> tuple[Any, ...]:
        """Arguments that were not timed before, so that no cache can hold their answer."""
        for _ in range(_MOST_DRAWS):
            args = made if isinstance(made := make_args(), tuple) else (made,)
            encoder = Encoder(id)
            encoder.write(args)
            if (mark := hashlib.sha256(b"".join(encoder.parts)).digest()) not in self._seen:
                self._seen.add(mark)
                return args
        raise BrokenEvaluator(
            "make_args keeps giving measure the same arguments, so a program could cache its "
            "answer. Draw new ones in each call, from a generator that is made outside it."
        )

    def _round(self, sides: list[tuple[Timing, Callable[..., Any]]], args: tuple[Any, ...]) -> None:
        laps = [self._lap(function, args) for _, function in sides]
        # The lesser for both, so that a program earns nothing by padding its answer.
        transfer = min(lap.transfer for lap in laps)
        for (timing, _), lap in zip(sides, laps, strict=True):
            timing.times.append(max(lap.seconds - transfer, _RESOLUTION * transfer))
            timing.outputs.append(lap.output)

    def _lap(self, function: Callable[..., Any], args: tuple[Any, ...]) -> Lap:
        watches = {self._candidate: Stopwatch(self._resume), self._original: Stopwatch()}
        for party, watch in watches.items():
            party.command_seconds.clear()
            _attach(party, watch)
        self._pause()
        gc.disable()
        try:
            output = function(*args)
        finally:
            gc.enable()
            _attach(self._original, None)
            _attach(self._candidate, Stopwatch(self._resume))  # `make_args` may call it too
        self._pause()
        Encoder(_refuse_object).write(output)
        seconds = sum(
            watch.seconds + sum(party.command_seconds) for party, watch in watches.items()
        )
        if not seconds:
            raise BrokenEvaluator("the function given to measure calls no program and no shell")
        return Lap(output, seconds, sum(map(self._transfer, watches.values())))

    def _transfer(self, watch: Stopwatch) -> float:
        """What the same messages take with a process that does nothing else."""
        if not watch.exchanges:
            return 0.0
        return min(self._echo.rehearse(watch.exchanges) for _ in range(_REHEARSALS))

    def _pause(self) -> None:
        """Outside its own calls, the candidate can neither work ahead nor slow the original."""
        if self._candidate.wire and not self._is_paused:
            self._line.ask("pause")
            self._is_paused = True

    def _resume(self) -> None:
        if self._is_paused:
            self._line.ask("resume")
            self._is_paused = False


class _ToEcho(Wire):
    def rehearse(self, exchanges: list[tuple[tuple[Any, ...], Any]]) -> float:
        self.ask(CALL, [answer for _, answer in exchanges])
        self.watcher = watch = Stopwatch()
        for request, _ in exchanges:
            self.ask(CALL, *request)
        self.watcher = None
        return watch.seconds

    def _refer(self, value: Any) -> None:
        return None


def _attach(party: Party, watch: Stopwatch | None) -> None:
    if party.wire:
        party.wire.watcher = watch


def _refuse_object(value: Any) -> None:
    if isinstance(value, Remote):
        raise TypeError(
            f"a timed call returned a {value._type_name} object, which may put its work off: "
            "return plain data, such as numbers, lists, dicts or arrays"
        )


def _check(
    args: tuple[Any, ...], output: Any, expected: Any, same: Callable[[Any, Any], bool] | None
) -> None:
    if same is not None and same(output, expected):
        return
    fault = difference(output, expected, "the result")
    if fault or same is not None:
        fault = fault or f"the result {brief(output)} is not accepted"
        raise AssertionError(f"{fault}, for the arguments {brief(args)}")
