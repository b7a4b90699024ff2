"""Replays a file, or passes on what arrives on standard input."""

import json
import logging
import math
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, repeat
from zlib import crc32

from ...core.errors import UserError
from ...core.reading import MAX_NAMES, Reading
from ...core.tables import Block, Table
from ...core.tables.names import fit_name
from .settings import SourceSettings
from .source import POLL_SECONDS, Pace, Source

POSITION_VERSION = 1

log = logging.getLogger(__name__)


class Replay(Source):
    def __init__(self, settings: SourceSettings, position: str) -> None:
        super().__init__()
        self._settings = settings
        self._table = Table(settings.source, settings)
        self.skipped = self._table.skipped
        self._pace = Pace(settings.rate or math.inf)
        self._idle = False
        self._names: dict[tuple[str, str], str] = {}  # By column and group.
        # Which columns were sent, so that a position is not applied to altogether different ones.
        self._sent = sorted(crc32(name.casefold().encode()) for name in self._table.columns)
        try:
            for column in () if settings.by else self._table.columns:
                self._name(column, "")
            if position and self._table.place and not self._resume(position):
                log.warning("%s is not what was sent before: sending all of it", settings.source)
        except UserError:
            self.close()
            raise
        self._place = self._table.place

    def _resume(self, position: str) -> bool:
        with suppress(ValueError, TypeError):
            version, sent, ((lines, characters, checksum), origin, last) = json.loads(position)
            if version == POSITION_VERSION:
                place = (lines, characters, checksum), origin, last
                return not set(sent).isdisjoint(self._sent) and self._table.resume(place)
        raise UserError("the saved place in the file is damaged, or from a later cipherhop")

    def read(self, limit: int) -> list[Reading]:
        readings: list[Reading] = []
        # A pipe's columns are not known before its first record.
        most = limit // len(columns) if (columns := self._table.columns) else 1
        if due := self._pace.due(max(1, most)):
            block = self._table.read(due)
            self._idle = not block.lines
            self._pace.spend(len(block.times))
            readings = self._readings(block)
            self._place = self._table.place
        self.finished = self._table.finished
        return readings

    def _readings(self, block: Block) -> list[Reading]:
        scale, offset = self._settings.scale, self._settings.offset
        columns: list[Iterable[tuple[int, str, float | None]]] = []
        for column, values in block.values.items():
            if scale != 1 or offset:
                values = [None if value is None else self._scaled(value) for value in values]
            names = (
                [self._name(column, group) for group in block.groups]
                if self._settings.by
                else repeat(self._name(column, ""))
            )
            columns.append(zip(block.times, names, values, strict=False))
        readings = (
            columns[0] if len(columns) == 1 else chain.from_iterable(zip(*columns, strict=True))
        )
        return [reading for reading in readings if reading[2] is not None]  # pyright: ignore[reportReturnType]

    def _scaled(self, value: float) -> float | None:
        if math.isfinite(scaled := value * self._settings.scale + self._settings.offset):
            return scaled
        self.skipped["not a number"] += 1
        return None

    def _name(self, column: str, group: str) -> str:
        if name := self._names.get((column, group)):
            return name
        if len(self._names) >= MAX_NAMES:
            raise UserError(
                f"{self._settings.source} has more than {MAX_NAMES} quantities, "
                "the most for one device: choose fewer with --column"
            )
        name = self._names[column, group] = fit_name(
            f"{column}.{group.strip()}" if group else column
        )
        return name

    @property
    def wait(self) -> float:
        return max(self._pace.wait, POLL_SECONDS if self._idle else 0.0)

    @property
    def position(self) -> str:
        return json.dumps([POSITION_VERSION, self._sent, self._place]) if self._place else ""

    def close(self) -> None:
        self._table.close()
