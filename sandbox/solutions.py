"""A solution as JSON that loses nothing.

What JSON lacks is written as `{"$": kind, "value": ...}`, where the value alone is readable data.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from fractions import Fraction
from typing import Any

MAX_BYTES = 8 * 2**20
_LARGEST_DECIMAL = 10**4000  # Python reads no longer number in decimal


def encode(solution: Any) -> str:
    text = json.dumps(_tagged(solution), separators=(",", ":"))
    if len(text) > MAX_BYTES:
        raise ValueError(f"the solution takes more than {MAX_BYTES >> 20} MB as JSON")
    return text


def decode(text: str | None) -> Any:
    return text and json.loads(text, object_hook=_restored)


def _tagged(value: Any) -> Any:
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(value, numpy.ndarray | numpy.generic):
        if value.dtype.char in "gGV":  # these have no equal in Python
            raise TypeError(f"a solution cannot hold an array of {value.dtype}")
        layout = {"dtype": value.dtype.str, "shape": value.shape}
        kind = "array" if isinstance(value, numpy.ndarray) else "scalar"
        return {"$": kind, "value": _tagged(value.tolist()), **layout}
    if isinstance(value, list):
        return [_tagged(item) for item in value]
    if isinstance(value, dict) and all(isinstance(key, str) and key != "$" for key in value):
        return {key: _tagged(item) for key, item in value.items()}
    if value is None or isinstance(value, str | float):
        return value
    if isinstance(value, int) and abs(value) < _LARGEST_DECIMAL:
        return value
    for kind, (base, write, _) in _KINDS.items():
        if isinstance(value, base):
            return {"$": kind, "value": _tagged(write(value))}
    raise TypeError(f"a solution must be plain data, not a {type(value).__name__}")


def _restored(table: dict[str, Any]) -> Any:
    if "$" not in table:
        return table
    if table["$"] in _KINDS:
        return _KINDS[table["$"]][2](table["value"])
    import numpy

    array = numpy.empty(table["shape"], table["dtype"])
    if array.size:
        array[...] = table["value"]
    return array if table["$"] == "array" else array[()]


# Each kind's type, how to write it, and how to read it.
_KINDS: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "tuple": (tuple, list, tuple),
    "set": (set, list, set),
    "frozenset": (frozenset, list, frozenset),
    "dict": (dict, lambda table: list(map(list, table.items())), dict),
    "int": (int, hex, lambda text: int(text, 16)),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "complex": (complex, lambda z: [z.real, z.imag], lambda pair: complex(*pair)),
    "fraction": (Fraction, lambda q: [q.numerator, q.denominator], lambda pair: Fraction(*pair)),
}
