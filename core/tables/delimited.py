"""Delimited text: its separator, its header among titles and units, and its rows."""

import csv
import re
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise, repeat, takewhile
from statistics import multimode

from ..errors import UserError
from .dates import is_clock, is_date
from .names import distinct, is_time_name
from .numbers import is_missing, read_number
from .records import COMMENT, MAX_CELL_LINES, MAX_COLUMNS, Cells, NoRecords

ONE_COLUMN = "\n"
SEPARATORS = ("\t", ";", "|", ",", " ", ONE_COLUMN)  # The first of equally good ones wins.
TELLING_LINES = 40
SUMMARY_ROWS = frozenset(
    spelling
    for word in ("total", "totals", "sum", "average", "mean")
    for spelling in (word, word.title(), word.upper(), f"{word.title()}:")
)
UNIT = re.compile(
    r"[(\[].*[)\]]|.*[°%/].*|[Dd]eg.*|[kmµuh]?(?:[CFKVAWsmg]|Pa|bar|Wh|Hz)|pp[mb]|lu?x"
    r"|Volts|RN|Avg|Smp|Tot"
)

Row = list[str]


def split_line(line: str, separator: str) -> Row:
    """One record's cells. Raises csv.Error if it ends inside quotes."""
    if separator == " ":
        line = line.replace("\t", " ").strip()
    if '"' not in line:
        return line.split(None if separator == " " else separator)
    if separator == ONE_COLUMN:
        return [line.strip().strip('"')]
    # The second line is swallowed only by an open quote.
    rows = list(csv.reader([line, ""], delimiter=separator, skipinitialspace=True))
    if len(rows) == 1:
        raise csv.Error
    return rows[0]


def _row_at(texts: list[str], index: int, separator: str, width: int | None) -> tuple[Row, int]:
    """The record that begins at a line, and how many lines it takes."""
    with suppress(csv.Error):
        return split_line(texts[index], separator), 1
    for end in range(index + 1, min(index + MAX_CELL_LINES, len(texts))):
        if '"' in texts[end]:
            with suppress(csv.Error):
                text = "\n".join(texts[index : end + 1])
                row = next(
                    csv.reader([text], delimiter=separator, skipinitialspace=True, strict=True)
                )
                if width is None or len(row) <= width:
                    return row, end + 1 - index
            if texts[end].replace('""', "").count('"'):
                break
    return split_line(texts[index].replace('"', ""), separator), 1


@lru_cache(maxsize=256)
def _kind(cell: str) -> str:
    if is_missing(cell):
        return "missing"
    if (number := read_number(cell)) and not number.unit:
        return "number"
    if is_date(cell) or is_clock(cell):
        return "time"
    return "number" if number else "text"


def _choose_separator(sample: list[str]) -> str:
    """The separator that leaves the least text that is neither a number nor a time."""
    if hint := re.fullmatch(r'"?sep=(.)"?\W*', sample[0], re.I):
        return hint[1]
    lines = [line for line in sample if line.strip() and not COMMENT.match(line)]
    body = [line for line in lines if re.search(r"\d", line)]
    body = body[len(body) // 2 :][-TELLING_LINES:]

    def leftover(separator: str) -> int:
        rows = [_row_at([line], 0, separator, None)[0][:256] for line in body]
        if separator != ONE_COLUMN and 2 * sum(len(row) > 1 for row in rows) < len(rows):
            return 1 << 60
        cells = (cell.strip() for row in rows for cell in row)
        text = sum(len(cell) + 1 for cell in cells if _kind(cell) == "text")
        # Spaces also stand inside times, names and numbers with units.
        return 2 * text if separator == " " else text

    best = min(SEPARATORS, key=leftover)
    if best in ", " and leftover(ONE_COLUMN) <= leftover(best):
        # 12,5 is one number if its column has one name, or if 13 stands among its like.
        firsts = [split_line(line.replace('"', ""), best)[0] for line in body]
        header = [*takewhile(lambda line: _kind(line) == "text", lines)][-1:]
        row_names = header and _counts_up(firsts)
        if any(best not in line.strip() for line in header or body) and not row_names:
            return ONE_COLUMN
    return best


def _counts_up(cells: list[str]) -> bool:
    numbers = [int(cell) for cell in cells if cell.strip().isdecimal() and len(cell) < 19]
    return len(numbers) == len(cells) > 1 and all(b - a == 1 for a, b in pairwise(numbers))


def _trimmed(row: Row) -> Row:
    return row[: max((n for n, cell in enumerate(row, 1) if cell.strip()), default=0)]


class Delimited:
    def __init__(self, sample: list[str], separator: str | None) -> None:
        self.separator: str | None = separator or _choose_separator(sample)
        self._separator = self.separator
        rows: dict[int, Row] = {}  # By their first line.
        ends: dict[int, int] = {}
        index = 0
        while index < len(sample):
            row, used = _row_at(sample, index, self._separator, None)
            if "".join(row).strip() and not COMMENT.match(sample[index]):
                rows[index], ends[index] = row, index + used
            index += used
        if any(len(row) > MAX_COLUMNS for row in rows.values()):
            raise UserError(f"has more than {MAX_COLUMNS:,} columns")
        body = [row for row in rows.values() if any(_kind(c) in ("number", "time") for c in row)]
        if not body:
            raise NoRecords("has no rows of numbers")
        body = body[len(body) // 2 :][-TELLING_LINES:]
        width = max(multimode(map(len, body)))
        self._kinds = [self._column_kind(body, column) for column in range(width)]
        first = next((index for index, row in rows.items() if self._is_record(row)), None)
        if first is None:
            raise NoRecords("has no rows of numbers")
        header, line = self._find_header(rows, first)
        header = header or self._commented_header(sample[:first])
        # Rows of units follow a header; a record with a faulty cell is not one of them.
        self.start = next(
            index
            for index, row in rows.items()
            if index > line and (self._has_data(row) or all(map(is_missing, row)))
        )
        records = [row for index, row in rows.items() if index >= self.start]
        self.names = distinct(self._align(header, body, records))
        self._width = len(self.names)

    @staticmethod
    def _column_kind(rows: list[Row], column: int) -> str:
        kinds = Counter(_kind(row[column]) for row in rows if column < len(row))
        del kinds["missing"]
        return max(("number", "time", "text"), key=kinds.__getitem__) if kinds else "missing"

    def _fits(self, row: Row) -> list[bool]:
        """For each filled cell where a number or a time belongs: whether it is one."""
        pairs = zip(map(_kind, row), self._kinds, strict=False)
        return [
            kind == wanted
            for kind, wanted in pairs
            if wanted in ("number", "time") and kind != "missing"
        ]

    def _has_data(self, row: Row) -> bool:
        return any(self._fits(row))

    def _is_record(self, row: Row) -> bool:
        if len(row) > 1 and row == ["", *map(str, range(len(row) - 1))]:  # As pandas numbers them.
            return False
        fits = self._fits(row)
        timed = any(
            _kind(cell) == "time" == kind for cell, kind in zip(row, self._kinds, strict=False)
        )
        return 2 * len(row) > len(self._kinds) and bool(fits) and (all(fits) or (timed and fits[0]))

    def _find_header(self, rows: dict[int, Row], first: int) -> tuple[Row, int]:
        """The row that best names the columns, and its line. Without one, [] and -1."""
        width = len(self._kinds)

        def merit(index: int) -> tuple[bool, int, int]:
            names = {cell.strip() for cell in rows[index] if _kind(cell) == "text"}
            worth = sum(not UNIT.fullmatch(name) for name in names) + any(map(is_time_name, names))
            return len(_trimmed(rows[index])) <= width, worth, index

        def may_name(row: Row) -> bool:
            wide = len(row) >= width or (len(row) == width - 1 and not self._has_data(row))
            faulty_record = 2 * sum(self._fits(row)) > width and not is_time_name(row[0]) and row[0]
            return wide and not faulty_record and not all(map(is_missing, row))

        above = [index for index, row in rows.items() if index < first and may_name(row)]
        if not above and self._kinds[0] == "text":  # Details like "Interval,5" pass for records.
            later = [index for index in rows if first < index < first + TELLING_LINES]
            above = [i for i in later[:-1] if set(map(_kind, rows[i])) == {"text"}][:1]
            above = [index for index in above if len(set(rows[index])) == width]
        if not above:
            return [], -1
        line = max(above, key=merit)
        return rows[line], line

    def _commented_header(self, lines: list[str]) -> Row:
        for line in reversed(lines):
            if COMMENT.match(line) and not re.search("[:=]", line):
                row = _row_at([line.lstrip(" #/")], 0, self._separator, None)[0]
                if len(row) == len(self._kinds) and (len(row) > 1 or len(line.split()) <= 2):
                    return row
        return []

    def _align(self, header: Row, body: list[Row], records: list[Row]) -> Row:
        """A name, perhaps empty, for every column."""
        width = len(self._kinds)
        if len(header) == width - 1 and header and self._kinds[-1] != "missing":
            times = [n for n, kinds in enumerate(pairwise(self._kinds)) if set(kinds) == {"time"}]
            if times and self._separator == " ":  # One name for a date and its clock time.
                return [*header[: times[0] + 1], "", *header[times[0] + 1 :]]
            firsts = [row[0].strip() for row in body]
            row_names = len(set(firsts)) == len(firsts) and (
                not any(map(is_time_name, header))
                if self._kinds[0] == "time"
                else self._kinds[0] == "text" or all(map(str.isdecimal, firsts))
            )
            if self._kinds[0] == "time" and len(header) == 1 and " " in header[0].strip():
                header = []  # A title.
            elif row_names and (self._kinds[0] != "number" or firsts == sorted(firsts, key=int)):
                return ["rownames", *header]  # As R writes them.
            elif len(header) == 1:
                header = []
            else:
                raise UserError(
                    f"has {len(header)} names in its header but {width} cells in rows like "
                    f"{self._separator.join(body[0])[:80]!r}: "
                    "is the decimal mark also the separator?"
                )
        if not header:
            width = max(width, *map(len, records[: len(records) // 2 + 1]))
            if self._kinds.count("number") == 1 and width == len(self._kinds):
                return ["value" if kind == "number" else "" for kind in self._kinds]
        return header + [""] * (width - len(header))

    def split(self, lines: list[str], count: int, skipped: Counter[str]) -> tuple[Cells, int]:
        texts = lines[:count]
        columns, used = self._regular(texts), len(texts)
        if columns is None or not SUMMARY_ROWS.isdisjoint(columns[0]):
            rows, used = self._irregular(lines, len(texts), skipped)
            columns = list(zip(*rows, strict=True)) or [()] * self._width
        return dict(zip(self.names, columns, strict=True)), used

    def _regular(self, texts: list[str]) -> list[Row] | None:
        """The columns, if every line is one whole record."""
        separator, width = self._separator, self._width
        whole = "\n".join(["", *texts])
        if "\n#" in whole or "\n//" in whole or separator * (width - 1) in texts:
            return None
        if '"' not in whole and separator != " ":
            if set(map(str.count, texts, repeat(separator))) != {width - 1}:
                return None
            cells = separator.join(texts).split(separator)
            return [cells[column::width] for column in range(width)]
        with suppress(csv.Error):
            if '"' not in whole:
                rows = list(map(str.split, texts))
            elif separator != ONE_COLUMN:
                rows = list(
                    csv.reader(texts, delimiter=separator, skipinitialspace=True, strict=True)
                )
            else:
                return None
            if len(rows) == len(texts) and set(map(len, rows)) == {width} and all(map(any, rows)):
                return list(map(list, zip(*rows, strict=True)))
        return None

    def _irregular(
        self, texts: list[str], count: int, skipped: Counter[str]
    ) -> tuple[list[Row], int]:
        rows: list[Row] = []
        index, width = 0, self._width
        while index < count:
            if COMMENT.match(texts[index]):
                index += 1
                continue
            row, used = _row_at(texts, index, self._separator, width)
            index += used
            if not "".join(row).strip():
                continue
            if "".join(row[width:]).strip():
                skipped["too many cells"] += 1
            elif row[0] in SUMMARY_ROWS and self._is_summary(row):
                skipped["summary row"] += 1
            elif len(row) < width and self._separator == " " and not self._is_record(row):
                skipped["too few cells"] += 1
            else:
                rows.append(row[:width] + [""] * (width - len(row)))
        return rows, index

    def _is_summary(self, row: Row) -> bool:
        """In a column of names, "total" may be one of them, unless the times are left out."""
        times = [cell for cell, kind in zip(row, self._kinds, strict=False) if kind == "time"]
        return self._kinds[0] != "text" or all(map(is_missing, times))
