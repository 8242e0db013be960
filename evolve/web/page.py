"""Puts the page together as one document, which asks no other place for anything."""

from base64 import b64encode
from pathlib import Path
from secrets import token_urlsafe
from typing import Any

import jinja2

_STATIC = Path(__file__).with_name("static")
_UPLOT = Path(__file__).with_name("uplot")  # version 1.6.32, as its makers publish it


def page(data: dict[str, Any] | None = None) -> str:
    """With data it is a report. Without, it reads from the server that sent it."""
    environment = jinja2.Environment(autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    modules = {
        f"evolve/{path.relative_to(_STATIC).as_posix()}": _as_url(path)
        for path in sorted(_STATIC.rglob("*.js"))
    }
    styles = [_UPLOT / "uPlot.min.css", *sorted(_STATIC.rglob("*.css"))]
    return environment.from_string(_read(_STATIC / "page.html")).render(
        nonce=token_urlsafe(),
        styles="\n".join(map(_read, styles)),
        uplot=_read(_UPLOT / "uPlot.iife.min.js"),
        licence=_read(_UPLOT / "LICENSE"),
        modules=modules,
        data=data,
    )


def _as_url(module: Path) -> str:
    code = f"{_read(module)}//# sourceURL={module.name}"  # names it in the browser's tools
    return f"data:text/javascript;base64,{b64encode(code.encode()).decode()}"


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")
