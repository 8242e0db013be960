"""Plain data as bytes. Decoding builds only the types named here, so any bytes are safe to read."""

from __future__ import annotations

import struct
import sys
from array import array
from collections.abc import Callable, Collection
from fractions import Fraction
from typing import Any

from . import frames

MAX_DEPTH = 100
_BULK = 8  # from this many items on, a sequence of one type is packed at C speed
_COUNT = struct.Struct("<cQ")
_INT = struct.Struct("<cq")
_FLOAT = struct.Struct("<cd")
_COLLECTIONS: dict[type, bytes] = {list: b"[", tuple: b"(", set: b"{", frozenset: b"}"}
_CONSTANTS = {None: b"N", True: b"T", False: b"F"}

# Subclasses travel as their base type, read in a way that the subclass cannot override.
_PLAIN_COPIES: dict[type, Callable[[Any], Any]] = {
    int: int.__int__,
    float: float.__float__,
    complex: complex,
    str: str.__str__,
    bytes: bytes,
    Fraction: Fraction,
    dict: dict,
    **{kind: kind for kind in _COLLECTIONS},
}


class Encoder:
    """Writes values. `refer` turns any other object into plain data that stands for it."""

    def __init__(self, refer: Callable[[Any], Any]) -> None:
        self._refer = refer
        self.parts: list[bytes] = []

    def write(self, value: Any, depth: int = 0) -> None:
        kind = type(value)
        if kind is int and -(2**63) <= value < 2**63:
            self.parts.append(_INT.pack(b"i", value))
        elif kind is float:
            self.parts.append(_FLOAT.pack(b"f", value))
        elif kind is str:
            self._bytes(b"s", value.encode(errors="surrogatepass"))
        elif value is None or kind is bool:
            self.parts.append(_CONSTANTS[value])
        elif depth > MAX_DEPTH:
            raise ValueError(f"a value is nested more than {MAX_DEPTH} deep, or contains itself")
        elif kind in _COLLECTIONS:
            self.parts.append(_COLLECTIONS[kind])
            self._items(value, depth + 1)
        elif not (numpy := sys.modules.get("numpy")):
            self._rare(value, depth + 1)
        elif kind is numpy.ndarray and value.ndim == 1 and _is_plain_number(value.dtype):
            self.parts.append(b"V")  # the commonest array, which needs no shape
            self._bytes(value.dtype.char.encode(), value.tobytes())
        elif isinstance(value, (numpy.ndarray, numpy.generic)):
            self._array(numpy.asarray(value), isinstance(value, numpy.generic), depth + 1)
        else:
            self._rare(value, depth + 1)

    def _rare(self, value: Any, depth: int) -> None:
        kind = type(value)
        if kind is dict:
            self.parts.append(b"d")
            self._items(value.keys(), depth)
            self._items(value.values(), depth)
        elif kind is int:
            self._bytes(b"I", value.to_bytes(value.bit_length() // 8 + 1, "little", signed=True))
        elif kind is bytes or kind is bytearray:
            self._bytes(b"b" if kind is bytes else b"B", bytes(value))
        elif kind is complex:
            self._tagged(b"c", (value.real, value.imag), depth)
        elif kind is Fraction:
            self._tagged(b"/", (value.numerator, value.denominator), depth)
        elif base := next((base for base in _PLAIN_COPIES if issubclass(kind, base)), None):
            self.write(_PLAIN_COPIES[base](value), depth)
        elif parts := frames.take_apart(value):
            self._tagged(b"L", parts, depth)
        else:
            self._tagged(b"@", self._refer(value), depth)

    def _items(self, items: Collection[Any], depth: int) -> None:
        if len(items) >= _BULK and self._bulk(items, depth):
            return
        self.parts.append(_COUNT.pack(b"*", len(items)))
        for item in items:
            self.write(item, depth)

    def _bulk(self, items: Collection[Any], depth: int) -> bool:
        kinds = set(map(type, items))
        kind = kinds.pop() if len(kinds) == 1 else None
        if kind is float:
            self._bytes(b"d", array("d", items).tobytes())
        elif kind is int and min(items) >= -(2**63) and max(items) < 2**63:
            self._bytes(b"q", array("q", items).tobytes())
        elif kind is str and (text := "\0".join(items)).count("\0") == len(items) - 1:
            self._bytes(b"s", text.encode(errors="surrogatepass"))
        elif kind in (tuple, list) and depth < MAX_DEPTH and _is_table(items):
            columns = list(zip(*items, strict=True))
            self.parts.append(_COUNT.pack(_COLLECTIONS[kind], len(columns)))
            for column in columns:
                self._items(column, depth + 1)
        else:
            return False
        return True

    def _array(self, value: Any, scalar: bool, depth: int) -> None:
        dtype = value.dtype
        if dtype.hasobject:
            self._tagged(b"O", (value.shape, value.ravel().tolist()), depth)
            return
        self.parts.append(b"g" if scalar else b"A")
        self.write(dtype.descr if dtype.names else dtype.str, depth)
        self._bytes(b"q", array("q", value.shape).tobytes())
        self._bytes(b"b", value.tobytes())

    def _tagged(self, tag: bytes, value: Any, depth: int) -> None:
        self.parts.append(tag)
        self.write(value, depth)

    def _bytes(self, tag: bytes, data: bytes) -> None:
        self.parts += (_COUNT.pack(tag, len(data)), data)


def _is_plain_number(dtype: Any) -> bool:
    return bool(dtype.kind in "biufc" and dtype.isnative)


def _is_table(rows: Collection[Any]) -> bool:
    widths = set(map(len, rows))
    return len(widths) == 1 and 0 < widths.pop() <= len(rows)


class Decoder:
    """Reads what `Encoder` wrote. `resolve` is the inverse of its `refer`."""

    def __init__(self, data: memoryview, resolve: Callable[[Any], Any]) -> None:
        self._data = data
        self._at = 0
        self._resolve = resolve

    def read(self) -> Any:
        self._at += 1
        return _READERS[self._data[self._at - 1]](self)

    def _tag(self) -> str:
        self._at += 1
        return chr(self._data[self._at - 1])

    def _number(self, layout: struct.Struct) -> Any:
        self._at += 8
        return layout.unpack_from(self._data, self._at - 9)[1]

    def _bytes(self) -> memoryview:
        start = self._at + 8
        self._at = start + _COUNT.unpack_from(self._data, self._at - 1)[1]
        if self._at > len(self._data):
            raise ValueError("the message is cut short")
        return self._data[start : self._at]

    def _text(self) -> str:
        return str(self._bytes(), "utf-8", "surrogatepass")

    def _items(self) -> list[Any]:
        tag = self._tag()
        if tag == "*":
            return [self.read() for _ in range(self._number(_COUNT))]
        if tag == "q":
            return self._bytes().cast("q").tolist()
        if tag == "d":
            return self._bytes().cast("d").tolist()
        if tag == "s":
            return self._text().split("\0")
        rows = zip(*[self._items() for _ in range(self._number(_COUNT))], strict=True)
        return list(rows if tag == "(" else map(list, rows))

    def _elements(self, dtype: Any) -> Any:
        import numpy

        # frombuffer refuses object types, whose bytes would be read as pointers.
        return numpy.frombuffer(self._bytes(), dtype)

    def _array(self) -> Any:
        dtype, shape = self.read(), self._items()
        self._at += 1
        return self._elements(dtype).reshape(shape).copy()

    def _object_array(self) -> Any:
        import numpy

        shape, items = self.read()
        return numpy.fromiter(items, object, len(items)).reshape(shape)

    def _reference(self) -> Any:
        return self._resolve(self.read())


_READERS_BY_TAG: dict[str, Callable[[Decoder], Any]] = {
    "i": lambda d: d._number(_INT),
    "f": lambda d: d._number(_FLOAT),
    "s": Decoder._text,
    "N": lambda d: None,
    "T": lambda d: True,
    "F": lambda d: False,
    "I": lambda d: int.from_bytes(d._bytes(), "little", signed=True),
    "b": lambda d: bytes(d._bytes()),
    "B": lambda d: bytearray(d._bytes()),
    "c": lambda d: complex(*d.read()),
    "/": lambda d: Fraction(*map(int.__int__, d.read())),
    "[": Decoder._items,
    "(": lambda d: tuple(d._items()),
    "{": lambda d: set(d._items()),
    "}": lambda d: frozenset(d._items()),
    "d": lambda d: dict(zip(d._items(), d._items(), strict=True)),
    "A": Decoder._array,
    "V": lambda d: d._elements(d._tag()).copy(),
    "g": lambda d: d._array()[()],
    "O": Decoder._object_array,
    "L": lambda d: frames.put_together(*d.read()),
    "@": Decoder._reference,
}
_READERS = {ord(tag): reader for tag, reader in _READERS_BY_TAG.items()}
