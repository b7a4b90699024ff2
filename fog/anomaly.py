"""Finds anomalies in one quantity's stream."""

import struct
from collections.abc import Sequence

STATE = struct.Struct("<Bqqdd")
WARM_UP = 300


class Detector:
    """So far only a value well outside the range seen before."""

    def __init__(self, state: bytes = b"") -> None:
        self._seen, self._quiet, self._low, self._high = (
            STATE.unpack(state)[1:] if state else (0, 0, float("inf"), float("-inf"))
        )

    def scan(self, times_us: Sequence[int], values: Sequence[float]) -> list[int]:
        alarms: list[int] = []
        for index, value in enumerate(values):
            self._seen += 1
            if not self._low <= value <= self._high:
                margin = 0.05 * (self._high - self._low)
                if self._seen > WARM_UP and not self._low - margin <= value <= self._high + margin:
                    if self._seen > self._quiet:
                        alarms.append(index)
                    self._quiet = self._seen + WARM_UP
                self._low, self._high = min(self._low, value), max(self._high, value)
        return alarms

    def state(self) -> bytes:
        return STATE.pack(0, self._seen, self._quiet, self._low, self._high)
