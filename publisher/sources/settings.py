"""The `[devices.NAME.source]` table of a lab file."""

import math
from dataclasses import dataclass

from ...core.errors import UserError
from ...core.reading import MAX_NAME_BYTES, MAX_NAMES


@dataclass(frozen=True)
class SourceSettings:
    source: str = "simulated"  # Or "ds18b20", "iio", "thermal", "-" or a file's path.
    columns: tuple[str, ...] = ()  # Of a table; for a sensor, the names of its quantities.
    missing: tuple[str, ...] = ()  # Values that stand for "no reading".
    rate: float | None = None  # Records a second. None is 1 for a sensor, else no limit.
    scale: float = 1.0  # A reading is value × scale + offset.
    offset: float = 0.0

    # Files and standard input. None is decided from the table itself.
    time_columns: tuple[str, ...] = ()
    time_format: str | None = None
    day_first: bool | None = None
    zone: str = "UTC"
    interval: float | None = None  # Seconds between records that have no time.
    by: str | None = None  # The column that tells apart several sensors in one table.
    separator: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8"

    # Sensors.
    seed: int = 0
    sensor: str | None = None
    channel: str | None = None
    reference_mv: float | None = None  # One step of a converter is reference / 2^bits.
    bits: int = 10
    sysfs: str = "/sys"

    @property
    def quantities(self) -> list[str]:
        """A sensor's `columns`. A table splits them itself, as its names may hold commas."""
        return [name.strip() for names in self.columns for name in names.split(",") if name.strip()]

    def __post_init__(self) -> None:
        if self.rate is not None and not self.rate > 0:
            raise UserError(f"rate must be above 0, not {self.rate:g}")
        for name in ("interval", "reference_mv"):
            value: float | None = getattr(self, name)
            if value is not None and not 0 < value < math.inf:
                raise UserError(f"{name} must be a finite number above 0, not {value:g}")
        if not (math.isfinite(self.scale) and math.isfinite(self.offset) and self.scale):
            raise UserError("scale and offset must be finite numbers, and scale not 0")
        if not 1 <= self.bits <= 32:
            raise UserError(f"bits must be from 1 to 32, not {self.bits}")
        if len(self.quantities) > MAX_NAMES:
            raise UserError(f"a device has at most {MAX_NAMES} columns")
        if any(len(name.encode()) > MAX_NAME_BYTES for name in self.quantities):
            raise UserError(f"a column's name takes at most {MAX_NAME_BYTES} bytes")
