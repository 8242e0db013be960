"""Where two outputs differ by more than rounding."""

from __future__ import annotations

import cmath
import reprlib
from itertools import zip_longest
from typing import Any

from . import frames

_RELATIVE, _ABSOLUTE = 1e-9, 1e-12
_SINGLE_RELATIVE = 1e-5  # for arrays of less than double precision

_repr = reprlib.Repr()
_repr.maxlevel, _repr.maxstring, _repr.maxother = 3, 80, 120
brief = _repr.repr


def difference(got: Any, wanted: Any, place: str) -> str | None:
    """A sentence on the first difference, for the model. None if there is none."""
    if parts := frames.take_apart(wanted):
        got, wanted = frames.take_apart(got) or got, parts
    if type(wanted).__name__ == "ndarray" and type(got) is type(wanted):
        return _in_arrays(got, wanted, place)
    got, wanted = _plain(got), _plain(wanted)
    if type(got) is type(wanted) and isinstance(wanted, (list, tuple, dict)):
        return _in_collections(got, wanted, place)
    if isinstance(got, str) and isinstance(wanted, str):
        return _in_texts(got, wanted, place)
    if _are_alike(got, wanted):
        return None
    return f"{place} is {brief(got)}, but should be {brief(wanted)}"


def _plain(value: Any) -> Any:
    return value.item() if type(value).__module__ == "numpy" and not value.shape else value


def _are_alike(got: Any, wanted: Any) -> bool:
    if isinstance(wanted, (float, complex)) and isinstance(got, (int, float, complex)):
        both_nan = cmath.isnan(got) and cmath.isnan(wanted)
        return both_nan or cmath.isclose(got, wanted, rel_tol=_RELATIVE, abs_tol=_ABSOLUTE)
    return (got == wanted) is True  # an array would give an array


def _in_collections(got: Any, wanted: Any, place: str) -> str | None:
    if isinstance(wanted, dict) and (odd := got.keys() ^ wanted.keys()):
        key = odd.pop()
        return f"{place} {'lacks' if key in wanted else 'should not have'} the key {brief(key)}"
    for key in wanted if isinstance(wanted, dict) else range(min(len(got), len(wanted))):
        ours, theirs = got[key], wanted[key]
        is_same_scalar = type(ours) is type(theirs) in (int, float, str) and ours == theirs
        if not is_same_scalar and (fault := difference(ours, theirs, f"{place}[{key!r:.40}]")):
            return fault
    if len(got) != len(wanted):
        return f"{place} has {len(got)} items, but should have {len(wanted)}"
    return None


def _in_texts(got: str, wanted: str, place: str) -> str | None:
    lines = zip_longest(got.split("\n"), wanted.split("\n")) if got != wanted else ()
    for number, pair in enumerate(lines, start=1):
        if pair[0] != pair[1]:
            start = max(0, _shared_start(pair[0] or "", pair[1] or "") - 30)
            ours, theirs = ("nothing" if x is None else repr(x[start : start + 80]) for x in pair)
            where = f"line {number} of {place}" if "\n" in wanted else place
            return f"{where} is {ours}, but should be {theirs}"
    return None


def _shared_start(one: str, other: str) -> int:
    return next(at for at, (a, b) in enumerate(zip_longest(one, other + "\n")) if a != b)


def _in_arrays(got: Any, wanted: Any, place: str) -> str | None:
    import numpy

    if got.shape != wanted.shape:
        return f"{place} has the shape {got.shape}, but should have {wanted.shape}"
    if wanted.dtype.kind in "fc" and got.dtype.kind in "iufc":
        is_double = numpy.finfo(wanted.dtype).bits >= 64
        relative = _RELATIVE if is_double else _SINGLE_RELATIVE
        alike = numpy.isclose(got, wanted, relative, relative * 1e-3, equal_nan=True)
    elif wanted.dtype.kind in "biu" and got.dtype.kind in "biuf":
        alike = got == wanted
    else:
        return difference(got.tolist(), wanted.tolist(), place)
    if alike.all():
        return None
    index = tuple(numpy.argwhere(~alike)[0].tolist())
    return f"{place}{list(index)} is {got[index]}, but should be {wanted[index]}"
