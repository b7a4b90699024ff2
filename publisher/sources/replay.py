"""Replays a table."""

import csv
import math
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from ...core.reading import Reading
from .settings import SourceSettings
from .source import Pace, Source


class Replay(Source):
    """So far only `time,value` files with ISO 8601 times."""

    def __init__(self, settings: SourceSettings, position: str) -> None:
        super().__init__()
        self._file = Path(settings.source).open(newline="", encoding="utf-8-sig")  # noqa: SIM115
        rows = csv.reader(self._file)
        self._name = next(rows)[1]
        self._done = int(position or 0)
        self._rows = islice(rows, self._done, None)
        self._pace = Pace(settings.rate or math.inf)

    def read(self, limit: int) -> list[Reading]:
        due = self._pace.due(limit)
        rows = list(islice(self._rows, due))
        self._pace.spend(len(rows))
        self._done += len(rows)
        self.finished = len(rows) < due
        return [
            (
                round(datetime.fromisoformat(row[0]).replace(tzinfo=UTC).timestamp() * 1e6),
                self._name,
                float(row[1]),
            )
            for row in rows
        ]

    @property
    def wait(self) -> float:
        return self._pace.wait

    @property
    def position(self) -> str:
        return str(self._done)

    def close(self) -> None:
        self._file.close()
