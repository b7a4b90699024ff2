"""Finds the columns that hold a table's time, and gives each record its own."""

import math
import re
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import pairwise, repeat

from ..errors import UserError
from . import dates
from .dates import DAY, EPOCH, HOUR, MINUTE, SECOND, is_clock, is_date
from .names import CALENDAR_WORDS, TIME_WORDS, is_time_name, is_unnamed, listed, require, words
from .numbers import Numbers, holds_numbers, is_missing, telling
from .records import Cells
from .settings import TableSettings

MICROSECOND = timedelta(microseconds=1)
UTC_EPOCH = EPOCH.replace(tzinfo=UTC)
# From the year 1 to 9999, less a day at each end: what ISO 8601 can show in any zone.
FIRST, LAST = -719_161 * DAY, 2_932_896 * DAY
# A number of seconds in this range is a date from 1979 to 2103, not a time since some start.
EPOCH_RANGE = (3e8 * SECOND, 4.2e9 * SECOND)
EPOCH_UNITS = {"s": SECOND, "ms": 1000, "us": 1, "ns": 0.001}
UNITS = EPOCH_UNITS | {
    **dict.fromkeys(("sec", "secs", "seconds"), SECOND),
    **dict.fromkeys(("msec", "millis", "milliseconds"), 1000),
    **dict.fromkeys(("μs", "usec", "micros", "microseconds"), 1),
    **dict.fromkeys(("min", "mins", "minutes"), MINUTE),
    **dict.fromkeys(("h", "hr", "hours"), HOUR),
    "days": DAY,
}
SPREADSHEET_EPOCH = 25_569  # 1970 in days as spreadsheets count them.


def _mostly(test: Callable[[str], bool], cells: Iterable[str]) -> bool:
    some = telling(cells)
    return bool(some) and 2 * sum(map(test, some)) >= len(some)


def _numbers(cells: Sequence[str]) -> list[float]:
    return [value for value in Numbers(cells, ".", ()).read(cells, Counter()) if value is not None]


def _epoch_unit(value: float) -> float | None:
    low, high = EPOCH_RANGE
    return next((unit for unit in EPOCH_UNITS.values() if low <= value * unit <= high), None)


def _is_dated(name: str, cells: Sequence[str]) -> bool:
    if not holds_numbers(cells):
        return _mostly(is_date, cells)
    # Digits alone, as in 20240131, need a name and no exception: they may be seconds since 1970.
    filled = [cell for cell in cells if not is_missing(cell)]
    return is_time_name(name) and all(map(is_date, filled))


def _has_clock(cells: Sequence[str]) -> bool:
    return _mostly(lambda cell: bool(dates.split_time(cell)[1]), cells)


def _counts_time(name: str, cells: Sequence[str], first: bool) -> bool:
    """Whether a column of numbers is the time, and not a measurement such as a travel time."""
    said = words(name)
    if not (first or is_time_name(name) or said[:1] == ["t"]) or not (values := _numbers(cells)):
        return False
    steps = Counter((after > before) - (after < before) for before, after in pairwise(values))
    # "ts" or "dt" may also be a temperature that seldom changes.
    changes = len(values) if "time" in name.lower() else steps[1] + steps[-1]
    steady = min(steps[1], steps[-1]) <= 0.2 * changes
    if _epoch_unit(_middle(values)):
        return is_time_name(name) or said == ["t"] or (steady and is_unnamed(name))
    if said[:1] == ["t"]:  # Or a temperature.
        return steps[1] > 0 == steps[-1] and (
            (values[0] == 0 and len(name) == 1) or said[-1] in EPOCH_UNITS
        )
    return steady and is_time_name(name) and all(w in TIME_WORDS or w in UNITS for w in said)


def find_time_columns(sample: Cells) -> list[str]:
    """The column with the time, or those with its parts from the largest down, or none."""
    names = sorted(sample, key=lambda name: not is_time_name(name))
    dated = [name for name in names if _is_dated(name, sample[name])]
    for name in dated:
        if _has_clock(sample[name]):
            return [name]
    calendar = [
        next((name for name in names if " ".join(words(name)) in part), "")
        for part in CALENDAR_WORDS
    ]
    parts = [*calendar, ""]
    day = dated[:1] or (parts[:3] if all(parts[:3]) else [])
    clocks = [name for name in names if name not in day and _mostly(is_clock, sample[name])]
    if day:
        bare = [name for name in names if words(name) == ["time"] and name not in day]
        for clock in (clocks[:1], parts[3 : parts.index("", 3)], bare[:1]):
            if clock and _mostly(is_date, _joined([sample[name] for name in day + clock])):
                return day + clock
    first = next(iter(sample), None)
    counting = [n for n in names if n not in day and _counts_time(n, sample[n], n == first)]
    absolute = [name for name in counting if _epoch_unit(_middle(_numbers(sample[name])))]
    if all(parts[:2]):
        day = day or parts[:2]
    return absolute[:1] or day or clocks[:1] or counting[:1]


def _joined(columns: Sequence[Sequence[str]]) -> Sequence[str]:
    """A time's parts as one text: year, month and day or else a date, and then the clock."""
    if len(columns) == 1:
        return columns[0]
    in_parts = any(len(cell.strip()) == 4 and cell.strip().isdecimal() for cell in columns[0][:5])
    if in_parts and len(columns) == 2:
        columns = [*columns, ["1"] * len(columns[0])]
    split = 3 if in_parts else 1
    days = map("-".join, zip(*columns[:split], strict=True))
    clocks = map(":".join, zip(*columns[split:], strict=True)) if columns[split:] else repeat("0")
    return [f"{day} {clock}" if clock else "" for day, clock in zip(days, clocks, strict=False)]


class Timeline:
    """Times in microseconds since 1970. `origin` and `last` are all that it remembers."""

    def __init__(
        self, sample: Cells, whole: Callable[[], Iterable[Cells]], settings: TableSettings
    ) -> None:
        self.origin = time.time_ns() // 1000  # Where times that only count from a start begin.
        self.last: int | None = None
        self._settings = settings
        self.columns = self._choose_columns(sample)
        self.absolute = bool(self.columns)  # Whether the table tells the date.
        in_name = re.search(rf"(?:UTC|GMT){dates.OFFSET.pattern}", " ".join(self.columns))
        self._zone = dates.find_zone(settings.zone or (in_name[0] if in_name else "UTC"))
        self.zoned = bool(settings.zone or in_name)  # Whether UTC is known, not just assumed.
        self._unit: float | None = None  # Set if the times are numbers.
        self._order = None
        self._clock_digits = 0
        if not self.columns:
            return
        if settings.interval:
            raise UserError(
                f"has its own times in {self.columns[0]!r}: --interval needs --time-column none"
            )
        clocks = [cell.strip() for cell in sample[self.columns[-1]]]
        if len(self.columns) == 2 and all(map(str.isdecimal, filter(None, clocks))):
            digits = max(map(len, clocks))  # In a column that reaches 2330, 30 is 00:30.
            self._clock_digits = digits + digits % 2
        texts, name = self._texts(sample), " ".join(self.columns)
        if "%" in (settings.time_format or ""):
            pass
        elif settings.time_format or (holds_numbers(texts) and not _is_dated(name, texts)):
            self._unit = self._choose_unit(name, texts)
        elif _mostly(is_date, texts):
            self._order = dates.date_order(map(self._texts, whole()), settings.day_first)
        else:
            self.absolute = False
        if all(self._carefully(text) is None for text in texts):
            raise _unreadable(name, texts)
        self.last = None

    def _choose_columns(self, sample: Cells) -> list[str]:
        names, settings = list(sample), self._settings
        if settings.time_columns:
            given = listed(settings.time_columns, names)
            return [] if given == ["none"] else [require(name, names) for name in given]
        columns = find_time_columns(sample)
        if len(columns) > 1 or (columns and _has_clock(sample[columns[0]])):
            return columns
        # Times that cannot be read must not be replaced by made-up ones, or by their date alone.
        for name, cells in sample.items():
            if name not in columns and words(name) and TIME_WORDS.issuperset(words(name)):
                if settings.time_format and not columns:
                    return [name]
                spelled = _mostly(lambda cell: is_date(cell) or is_clock(cell), cells)
                if telling(cells) and not (spelled or holds_numbers(cells)):
                    raise _unreadable(name, cells)
        if settings.time_format and not columns:
            raise UserError("name the column for --time-format with --time-column")
        return columns

    def _choose_unit(self, name: str, cells: Sequence[str]) -> float:
        if given := self._settings.time_format:
            if given != "spreadsheet" and given not in EPOCH_UNITS:
                raise UserError("--time-format is s, ms, us, ns, spreadsheet or like %d.%m.%Y")
            return EPOCH_UNITS.get(given, DAY)
        values = _numbers([cell.replace(",", ".") for cell in cells]) or [0.0]
        middle = _middle(values)
        named = next((UNITS[word] for word in reversed(words(name)) if word in UNITS), None)
        if (unit := _epoch_unit(middle)) and (named or unit) >= unit:
            return unit
        if not named and SPREADSHEET_EPOCH < middle < 2.5 * SPREADSHEET_EPOCH:
            if "date" in name.lower():
                return DAY
            if any(value % 1 for value in values):
                raise UserError(
                    f"the time {middle} in {name!r} may count a spreadsheet's days or seconds: "
                    "give --time-format spreadsheet or --time-format s"
                )
        self.absolute = False
        return named or SECOND

    def _texts(self, cells: Cells) -> Sequence[str]:
        columns = [cells[name] for name in self.columns]
        if self._clock_digits:
            columns[-1] = [cell and cell.strip().zfill(self._clock_digits) for cell in columns[-1]]
        if "%" in (self._settings.time_format or ""):
            return list(map(" ".join, zip(*columns, strict=True)))
        return _joined(columns)

    def read(self, cells: Cells) -> Sequence[int | None]:
        """Each record's time, or None where it has none that can be read."""
        if not self.columns:
            return self._invent(len(next(iter(cells.values()))))
        texts = self._texts(cells)
        with suppress(ValueError, TypeError, OverflowError):
            times = self._plain(texts)
            if min(times) >= FIRST and max(times) <= LAST:
                self.last = times[-1]
                return times
        return list(map(self._carefully, texts))

    def _invent(self, count: int) -> Sequence[int]:
        step = max(1, round((self._settings.interval or 0) * SECOND))
        start = self.origin if self.last is None else self.last + step
        if not self._settings.interval:
            start = max(start, time.time_ns() // 1000)
        self.last = start + (count - 1) * step
        if self.last > LAST:
            raise UserError("--interval takes the times beyond the year 9999")
        return range(start, start + count * step, step)

    def _plain(self, texts: Sequence[str]) -> list[int]:
        """The times of a block in which all are spelled as machines do. Raises otherwise."""
        if self._unit and self._unit != DAY:
            unit, (low, high) = self._unit, EPOCH_RANGE
            times = [round(float(text) * unit) for text in texts]
            if self.absolute and low <= min(times) and max(times) <= high:
                return times
            if not self.absolute and max(times) < low:
                return [self.origin + elapsed for elapsed in times]
        elif self.absolute and texts and not (self._unit or self._settings.time_format):
            moments = list(map(datetime.fromisoformat, dates.as_iso(texts, self._order)))
            epoch = UTC_EPOCH if moments[0].tzinfo else EPOCH
            times = [(moment - epoch) // MICROSECOND for moment in moments]
            if moments[0].tzinfo or self._zone is UTC:
                return times
            # One offset serves if the clocks are not changed in or near these days.
            days = range(min(times) - DAY, max(times) + 8 * DAY, 7 * DAY)
            offsets = {local - self._from_local(local) for local in days[:100]}
            if len(offsets) == 1 and len(days) <= 100:
                offset = offsets.pop()
                return [local - offset for local in times]
        raise ValueError

    def _carefully(self, text: str) -> int | None:
        try:
            moment = self._counted(text, self._unit) if self._unit else self._written(text)
        except (ValueError, OverflowError, re.error):
            return None
        if moment is None or not FIRST <= moment <= LAST:
            return None
        self.last = moment
        return moment

    def _counted(self, text: str, unit: float) -> int:
        value = float(text.replace(",", ".").rstrip("smunμ "))
        if not self.absolute:
            # A logger may count from its start until it learns the date.
            return round(value * unit) + (0 if value * unit >= EPOCH_RANGE[0] else self.origin)
        if unit == DAY:
            # A spreadsheet rounds its days, which must not turn 12:00:00 into 11:59:59.99.
            places = len(text.strip().replace(",", ".").partition(".")[2])
            step = SECOND if places < 8 else 1000
            return self._from_local(round((value - SPREADSHEET_EPOCH) * DAY / step) * step)
        self.zoned = True
        return round(value * (unit if self._settings.time_format else _epoch_unit(value) or unit))

    def _written(self, text: str) -> int | None:
        if form := self._settings.time_format:
            moment = datetime.strptime(text.strip(), form)
            if moment.tzinfo:
                self.zoned = True
                return (moment - UTC_EPOCH) // MICROSECOND
            return self._from_local((moment - EPOCH) // MICROSECOND)
        day, clock_text = dates.split_time(text) if self.absolute else ("", text.strip())
        clock = dates.read_clock(clock_text) if self.absolute or is_clock(text) else None
        if not clock:
            return None
        if self.absolute:
            self._order = self._order or self._late_order(day)
            midnight = dates.read_date(day, self._order or "dmy")
        elif self.last is None:
            midnight = self.origin // DAY * DAY
        else:  # A clock that falls back by half a day has passed midnight.
            midnight = (
                math.ceil((self._to_local(self.last) - clock.since_midnight) / DAY - 0.5) * DAY
            )
        if midnight is None:
            return None
        if clock.unknown_zone and not self._settings.zone:
            raise UserError(f"the zone in {text!r} is unclear: give one like --zone Asia/Kolkata")
        self.zoned |= clock.offset is not None
        local = midnight + clock.since_midnight
        return self._from_local(local) if clock.offset is None else local - clock.offset

    def _late_order(self, day: str) -> str | None:
        """The order of a date that puts its year last, in a table that had shown none so far."""
        if day[:4].isdecimal() or not dates.NUMERIC_DATE.fullmatch(day):
            return None
        return dates.date_order([[day]], None)

    def _to_local(self, moment: int) -> int:
        offset = (UTC_EPOCH + moment * MICROSECOND).astimezone(self._zone).utcoffset()
        return moment + (offset or timedelta()) // MICROSECOND

    def _from_local(self, local: int) -> int:
        if self._zone is UTC:
            return local
        moment = EPOCH + local * MICROSECOND
        first, second = (
            local - (self._zone.utcoffset(moment.replace(fold=fold)) or timedelta()) // MICROSECOND
            for fold in (0, 1)
        )
        # When summer time ends, an hour comes twice: it is the second once the first has passed.
        return second if self.last is not None and first <= self.last <= second else first


def _unreadable(name: str, cells: Sequence[str]) -> UserError:
    example = next((cell for cell in cells if not is_missing(cell)), "")
    return UserError(
        f"cannot read the time {example[: dates.MAX_TIME]!r} in column {name!r}: "
        "give --time-format, or --time-column with another name or none"
    )


def _middle(values: Iterable[float]) -> float:
    """The low median. Importing `statistics` for it would cost each publisher a megabyte."""
    ordered = sorted(values)
    return ordered[(len(ordered) - 1) // 2]
