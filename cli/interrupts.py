"""Ends a run early without spoiling what it has recorded."""

import signal
import sys
from collections.abc import Callable, Generator
from contextlib import contextmanager
from pathlib import Path

from ..core.errors import UserError


@contextmanager
def orderly_interrupts() -> Generator[Callable[[], None]]:
    """Holds Ctrl-C back until the yielded check is called, so that no row is left half written."""
    caught: list[int] = []

    def check() -> None:
        if caught:
            caught.clear()
            raise KeyboardInterrupt

    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    earlier = {n: signal.signal(n, lambda number, _: caught.append(number)) for n in numbers}
    try:
        yield check
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


@contextmanager
def keeping_samples(folder: Path) -> Generator[None]:
    try:
        yield
    except KeyboardInterrupt:
        print(f"Interrupted. For the samples so far: cipherhop report {folder}", file=sys.stderr)
        raise
    except UserError as error:
        raise UserError(f"{error} (the samples so far are in {folder})") from None
