"""Calls between the judge and the candidate. Either side may call while it waits for an answer."""

from __future__ import annotations

import builtins
import os
import struct
import threading
from typing import Any, NoReturn, Protocol

from .affinity import ANY_CORE, Affinity
from .codec import Decoder, Encoder

MAX_MESSAGE_BYTES = 2**30
CALL, GET, RETURN, RAISE = range(4)
HEADER = struct.Struct("<QBh")  # the size of what follows, one of the kinds above, and a core


class WireClosed(BaseException):
    """The other side is gone or sent nonsense. It is no `Exception`, so that it is not handled."""


class Watcher(Protocol):
    def sending(self) -> None:
        """A request is encoded, and about to leave."""

    def received(self) -> None:
        """A message has arrived, and is about to be decoded."""

    def answered(self, request: tuple[Any, ...], answer: Any) -> None: ...


class Wire:
    """One end. Object 0 of the other end is where a conversation starts."""

    leads = False
    """Whether this end chooses the core that both run on."""

    def __init__(self, incoming: int, outgoing: int) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._buffer = memoryview(bytearray(2**16))
        self._turn = threading.RLock()
        self._shared: list[Any] = []
        self._affinity = Affinity()
        self.closed = False
        self.watcher: Watcher | None = None

    def share(self, value: Any) -> tuple[Any, ...]:
        """Let the other end use an object. Returns the data that stands for it."""
        self._shared.append(value)
        return len(self._shared) - 1, type(value).__name__, callable(value)

    def attribute(self, owner: Any, name: str) -> Any:
        """Answer the other end's request for an attribute of a shared object."""
        raise AttributeError(f"the attribute {name} is out of reach")

    def explain(self, error: Exception) -> str:
        """What the other end is told of an exception, beside its type."""
        return str(error)

    def ask(self, kind: int, *request: Any) -> Any:
        with self._turn:
            data = self._encode(kind, request)
            if self.watcher:
                self.watcher.sending()
            self._send(data)
            kind, answer = self.serve()
            if self.watcher:
                self.watcher.answered(request, answer)
        if kind == RAISE:
            raise _rebuild(*map(str, answer))
        return answer

    def serve(self) -> tuple[int, Any]:
        """Answer requests until something else arrives."""
        while True:
            kind, message = self._receive()
            if kind >= RETURN:
                return kind, message
            try:
                owner = self._shared[message[0]]
                if kind == CALL:
                    result = owner(*message[1], **(message[2] or {}))
                else:
                    result = self.attribute(owner, message[1])
                answer = self._encode(RETURN, result)
            except Exception as error:  # noqa: BLE001 (it is the caller's to handle)
                answer = self._encode(RAISE, (_builtin_name(error), self.explain(error)))
            self._send(answer)

    def _encode(self, kind: int, message: Any) -> bytes:
        encoder = Encoder(self._refer)
        encoder.write(message)
        size = sum(map(len, encoder.parts))
        if size > MAX_MESSAGE_BYTES:
            raise ValueError(f"a value is larger than {MAX_MESSAGE_BYTES >> 20} MB")
        core = self._affinity.lead() if self.leads else ANY_CORE
        return b"".join([HEADER.pack(size, kind, core), *encoder.parts])

    def _send(self, data: bytes) -> None:
        try:
            sent = os.write(self._outgoing, data)
            while sent < len(data):
                sent += os.write(self._outgoing, memoryview(data)[sent:])
        except OSError:
            self._close()

    def _receive(self) -> tuple[int, Any]:
        if self.closed:
            self._close()
        try:
            filled = self._fill(0, HEADER.size)
            size, kind, core = HEADER.unpack_from(self._buffer)
            if not self.leads:
                self._affinity.follow(core)
            if size > MAX_MESSAGE_BYTES or kind > RAISE:
                self._close()
            end = HEADER.size + size
            if end > len(self._buffer):
                start, self._buffer = self._buffer[:filled], memoryview(bytearray(end))
                self._buffer[:filled] = start
            if self._fill(filled, end) > end:
                self._close()  # the ends take turns, so nothing may follow a message
            if self.watcher:
                self.watcher.received()
            return kind, self._decode(self._buffer[HEADER.size : end])
        except Exception:  # noqa: BLE001 (untrusted bytes can fail in any way)
            self._close()

    def _decode(self, data: memoryview) -> Any:
        return Decoder(data, self._resolve).read()

    def _fill(self, filled: int, wanted: int) -> int:
        while filled < wanted:
            filled += os.readv(self._incoming, [self._buffer[filled:]]) or self._close()
        return filled

    def _close(self) -> NoReturn:
        self.closed = True
        raise WireClosed

    def _refer(self, value: Any) -> Any:
        return value._handle if isinstance(value, Remote) else self.share(value)

    def _resolve(self, reference: Any) -> Any:
        if isinstance(reference, int):
            return self._shared[reference]
        handle, type_name, is_callable = reference
        return (RemoteFunction if is_callable else Remote)(self, int(handle), str(type_name))


class JudgeWire(Wire):
    leads = True

    def share(self, value: Any) -> tuple[Any, ...]:
        if not callable(value):
            raise TypeError(f"a {type(value).__name__} cannot be passed: only data and functions")
        return super().share(value)


class Remote:
    """An object that stays on the other side. It offers its named methods and nothing else."""

    def __init__(self, wire: Wire, handle: int, type_name: str) -> None:
        self._wire, self._handle, self._type_name = wire, handle, type_name

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # numpy and others look for conversion hooks
            raise AttributeError(name)
        value = self._wire.ask(GET, self._handle, name)
        if isinstance(value, RemoteFunction):
            setattr(self, name, value)  # the next call takes one round trip, not two
        return value

    def __repr__(self) -> str:
        return f"<{self._type_name} object>"

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError(
            f"a {self._type_name} object cannot be compared or converted: "
            "return plain data, such as numbers, lists, dicts or arrays"
        )

    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __hash__ = _refuse
    __bool__ = __int__ = __float__ = __index__ = __complex__ = __str__ = __array__ = _refuse
    __len__ = __iter__ = __getitem__ = __contains__ = _refuse


class RemoteFunction(Remote):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._wire.ask(CALL, self._handle, args, kwargs or None)


def is_remote(error: BaseException) -> bool:
    """Whether the other side raised it."""
    return hasattr(error, "crossed_the_wire")


def _builtin_name(error: Exception) -> str:
    return next(kind.__name__ for kind in type(error).__mro__ if kind.__module__ == "builtins")


def _rebuild(name: str = "", text: str = "", *_: str) -> Exception:
    named = getattr(builtins, name, None)
    is_exception = isinstance(named, type) and issubclass(named, Exception)
    # StopIteration would end a loop of the judge's early, and in silence.
    kind: Any = named if is_exception and not name.startswith("Stop") else RuntimeError
    error: Exception
    try:
        error = kind(text)
    except TypeError:  # a few types take more than a message
        error = ValueError(text)
    vars(error)["crossed_the_wire"] = True
    return error
