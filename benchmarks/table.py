"""Prints results beside their targets, as Markdown that the docs can take whole."""

from collections.abc import Iterable
from typing import NamedTuple


class Row(NamedTuple):
    work: str
    ours: str
    peer: str
    ratio: float  # Above 1, ours is better.
    target: float | None = None


def show(title: str, rows: Iterable[Row]) -> None:
    print(
        f"\n## {title}\n\n| Work | cipherhop | Peer or limit | Ratio | Target |\n"
        + "|---" * 5
        + "|"
    )
    for work, ours, peer, ratio, target in rows:
        verdict = (
            "" if target is None else f"{target:.3g}: {'met' if ratio >= target else 'MISSED'}"
        )
        print(f"| {work} | {ours} | {peer} | {ratio:.2f} | {verdict} |", flush=True)
