"""Small operations on code as lines of text."""

import re
from typing import Literal

Fault = Literal["no_code", "bad_edit", "syntax_error", "cut_off"]


class Rejection(Exception):
    """A reply means no child. The message is for the model."""

    def __init__(self, fault: Fault, reason: str) -> None:
        super().__init__(reason)
        self.fault = fault


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def margin(lines: list[str]) -> int:
    """The least indent of the lines that hold code."""
    code = [line for line in lines if line.strip() and not line.lstrip().startswith("#")]
    return min(map(indent_of, code or [line for line in lines if line.strip()]), default=0)


def shift(lines: list[str], by: int) -> list[str]:
    if by >= 0:
        return [" " * by + line if line.strip() else line for line in lines]
    return [line[min(-by, indent_of(line)) :] for line in lines]


def dedented(code: str) -> str:
    return join(shift(split(code), -margin(split(code))))


def trim(lines: list[str]) -> list[str]:
    """Without blank lines at either end."""
    filled = [index for index, line in enumerate(lines) if line.strip()]
    return lines[filled[0] : filled[-1] + 1] if filled else []


def join(lines: list[str]) -> str:
    return "".join(line + "\n" for line in lines)


def split(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def squeeze(line: str) -> str:
    """Without spacing."""
    return "".join(line.split())


def bare(line: str) -> str:
    """Without spacing, or a comment at its end. Python's `a // b` is no comment."""
    return squeeze(
        re.sub(r"(^|\s)#(?!include|define|if|else|endif|pragma).*|(^|(?<=[;{}]))\s*//.*", "", line)
    )
