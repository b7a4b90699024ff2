"""Appends a run's raw files block by block, so that an interrupted run keeps what it has."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from itertools import count, repeat
from pathlib import Path
from typing import Any

from .experiment import Block

PARTS = ("seal_ns", "open_ns", "analysis_ns")
_COLUMNS = {
    "samples": "block contestant hop size index start_ns status rtt_ns"
    " seal_ns open_ns analysis_ns scraped",
    "resources": "block node host start_unix end_unix cpu_ns rss_bytes throttled",
    "blocks": "block round contestant cipher implementation hop size qos transport tcp rate"
    " start_unix end_unix messages frame_bytes wire_bytes",
}


class Recorder:
    def __init__(self, folder: Path) -> None:
        self.samples = 0
        self._files = {name: (folder / f"{name}.csv").open("x", newline="") for name in _COLUMNS}
        for name, columns in _COLUMNS.items():
            self._append(name, [columns.split()])

    def add_samples(
        self,
        number: int,
        block: Block,
        volley: Mapping[str, Any],
        results: Iterable[Mapping[str, Any]],
    ) -> None:
        """A sample's parts are sums over the nodes on its path."""
        nodes = list(results)
        parts = [map(sum, zip(*(node[part] for node in nodes), strict=True)) for part in PARTS]
        scraped = map(max, zip(*(node["scraped"] for node in nodes), strict=True))
        heading = map(
            repeat, (number, block.contestant.label, block.condition.hop, block.condition.size)
        )
        timings = (volley[column] for column in ("start_ns", "status", "rtt_ns"))
        self._append("samples", zip(*heading, count(), *timings, *parts, scraped, strict=False))
        self.samples += block.messages

    def add_resources(self, number: int, role: str, host: str, result: Mapping[str, Any]) -> None:
        figures = (result[column] for column in _COLUMNS["resources"].split()[3:])
        self._append("resources", [(number, role, host, *figures)])

    def add_block(self, number: int, block: Block, **measured: object) -> None:
        """The last of a block's rows: a block that is listed is whole."""
        row = block.condition._asdict() | {
            "block": number,
            "round": block.round,
            "contestant": block.contestant.label,
            "cipher": block.contestant.cipher.suite.name,
            "rate": block.condition.rate or None,
            "messages": block.messages,
        }
        self._append("blocks", [[(row | measured)[name] for name in _COLUMNS["blocks"].split()]])

    def close(self) -> None:
        for file in self._files.values():
            file.close()

    def _append(self, name: str, rows: Iterable[Sequence[object]]) -> None:
        csv.writer(self._files[name], lineterminator="\n").writerows(rows)
        self._files[name].flush()
