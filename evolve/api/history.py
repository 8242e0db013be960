"""Writes a run's history as CSV or as JSON lines."""

import csv
import json
import re
from collections.abc import Sequence
from dataclasses import fields
from typing import Literal, TextIO

from evolve.store import Event

Format = Literal["csv", "jsonl"]

_STARTS_LIKE_A_FORMULA = re.compile(r"\s*[-+=@\uff0b\uff0d\uff1d\uff20]|[\t\r\n]")


def write_history(events: Sequence[Event], file: TextIO, form: Format) -> None:
    if form == "jsonl":
        file.writelines(json.dumps(vars(event)) + "\n" for event in events)
        return
    columns = [field.name for field in fields(Event) if field.name != "metrics"]
    metrics = list(dict.fromkeys(name for event in events for name in event.metrics))
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow([*columns, *(f"metrics.{name}" for name in metrics)])
    for event in events:
        cells = [_cell(getattr(event, column)) for column in columns]
        writer.writerow([*cells, *map(event.metrics.get, metrics)])


def _cell(value: object) -> object:
    if isinstance(value, tuple):
        return " ".join(map(str, value))
    if isinstance(value, str) and _STARTS_LIKE_A_FORMULA.match(value):
        return f"'{value}"
    return value
