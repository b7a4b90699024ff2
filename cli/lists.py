"""Options that take lists and sizes."""

import argparse
import re
from collections.abc import Callable

_UNITS = {
    "": 1,
    "b": 1,
    "k": 1 << 10,
    "kib": 1 << 10,
    "kb": 1000,
    "m": 1 << 20,
    "mib": 1 << 20,
    "mb": 10**6,
}


def listed(item: Callable[[str], object]) -> Callable[[str], list[object]]:
    def values(text: str) -> list[object]:
        return [item(part.strip()) for part in text.split(",") if part.strip()]

    return values


def byte_count(text: str) -> int:
    match = re.fullmatch(r"(\d+) *([a-z]*)", text.lower())
    if not match or match[2] not in _UNITS:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 128, 64KiB or 1MiB")
    return int(match[1]) * _UNITS[match[2]]
