"""Writes to the terminal. Text from users, models and candidates stays text."""

import json
import logging
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from rich.console import Console

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

progress = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def inert(text: str) -> str:
    """With escape sequences and other controls spelt out."""
    text = text.replace("\r\n", "\n").replace("\ufeff", "")
    return _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)


def say(text: str = "") -> None:
    print(inert(text))


def tell(text: str) -> None:
    with suppress(OSError):  # a log on a full disk must not end the run
        progress.print(inert(text))


def say_json(data: Any) -> None:
    print(json.dumps(data, indent=2))


def say_code(code: str, name: str) -> None:
    """In colour on a terminal. The name's suffix gives the language."""
    code = inert(code).rstrip("\n")
    if sys.stdout.isatty():
        from rich.syntax import Syntax

        lexer = Syntax.guess_lexer(name)
        Console(soft_wrap=True).print(Syntax("", lexer, theme="ansi_dark").highlight(code), end="")
    else:
        print(code)


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Columns that are never cut to the terminal's width."""
    cells = [[inert(str(cell)).replace("\n", " ") for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths, strict=True)).rstrip())


def metrics_text(metrics: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {value:.12g}" for name, value in metrics.items())


def counts_text(counts: Mapping[str, int]) -> str:
    ordered = sorted(counts.items(), key=lambda item: -item[1])
    return ", ".join(f"{count} {name}" for name, count in ordered if count) or "none"


def duration_text(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}".removeprefix("0:")


class _Log(logging.Handler):
    _last = ""

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) != self._last:  # each slot reports the same outage
            tell(message)
        self._last = message


def show_log() -> None:
    logger = logging.getLogger("evolve")
    logger.handlers = [_Log()]
    logger.setLevel(logging.INFO)
    logger.propagate = False
