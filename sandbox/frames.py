"""Data frames and tensors, as plain data and back."""

from __future__ import annotations

import sys
from importlib import import_module
from typing import Any


def take_apart(value: Any) -> tuple[Any, ...] | None:
    """The arguments for `put_together`, or None for an object of any other kind."""
    torch, pandas = sys.modules.get("torch"), sys.modules.get("pandas")
    if torch and isinstance(value, torch.Tensor):
        tensor = value.detach().cpu()
        if tensor.dtype == torch.bfloat16:  # numpy has no such type
            return "bfloat16", tensor.float().numpy()
        return "tensor", tensor.numpy()
    if pandas is None:
        return None
    if isinstance(value, pandas.DataFrame):
        return "frame", [_column(column) for _, column in value.items()], value.index, value.columns
    if isinstance(value, pandas.Series):
        return "series", _column(value), value.index, value.name
    if isinstance(value, pandas.MultiIndex):
        return "levels", [value.get_level_values(level) for level in range(value.nlevels)]
    if isinstance(value, pandas.Index):
        return "index", _column(value), value.name
    return ("missing",) if value is pandas.NA else None


def put_together(kind: str, *parts: Any) -> Any:
    if kind in ("tensor", "bfloat16"):
        tensor = import_module("torch").from_numpy(*parts)
        return tensor.bfloat16() if kind == "bfloat16" else tensor
    pandas = import_module("pandas")
    if kind == "frame":
        columns, index, names = parts
        frame = pandas.DataFrame(dict(enumerate(map(_series, columns))), index=range(len(index)))
        return frame.set_axis(index).set_axis(names, axis="columns")
    if kind == "series":
        return _series(parts[0]).set_axis(parts[1]).rename(parts[2])
    if kind == "levels":
        return pandas.MultiIndex.from_arrays(*parts)
    if kind == "index":
        return pandas.Index(_series(parts[0])).rename(parts[1])
    return {"missing": pandas.NA}[kind]


def _column(column: Any) -> tuple[Any, ...]:
    values, dtype = column.array, column.dtype
    if dtype.name == "category":
        return "category", values.codes, values.categories, values.ordered
    if getattr(dtype, "tz", None):
        return "zoned", values.tz_convert(None).to_numpy(), str(dtype.tz)
    is_numpy = isinstance(dtype, import_module("numpy").dtype)
    return "plain", values.to_numpy(dtype=None if is_numpy else object), str(dtype)


def _series(column: tuple[Any, ...]) -> Any:
    pandas = import_module("pandas")
    kind, values, *details = column
    if kind == "category":
        return pandas.Series(pandas.Categorical.from_codes(values, *details))
    if kind == "zoned":
        return pandas.Series(values).dt.tz_localize("UTC").dt.tz_convert(*details)
    return pandas.Series(values, dtype=details[0])
