"""Runs a coroutine so that Ctrl-C and SIGTERM end it cleanly."""

import signal
from collections.abc import Coroutine
from typing import Any, TypeVar

Value = TypeVar("Value")


def run_until_interrupted(work: Coroutine[Any, Any, Value]) -> Value:
    """The first signal cancels the work, which then cleans up. Raises `KeyboardInterrupt`."""
    import asyncio

    # asyncio cancels its main task on SIGINT, but only if the handler is Python's own.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    return asyncio.run(work)
