"""A run's raw CSV files, appended as it goes, so that an interrupted run keeps what it has."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path


class RawFiles:
    """`columns` has each file's column names, apart by spaces."""

    def __init__(self, folder: Path, columns: Mapping[str, str]) -> None:
        self._columns = {name: text.split() for name, text in columns.items()}
        self._files = {name: (folder / f"{name}.csv").open("x", newline="") for name in columns}
        for name, header in self._columns.items():
            self.append(name, [header])

    def append(self, name: str, rows: Iterable[Sequence[object]]) -> None:
        csv.writer(self._files[name], lineterminator="\n").writerows(rows)
        self._files[name].flush()

    def append_named(self, name: str, values: Mapping[str, object]) -> None:
        self.append(name, [[values[column] for column in self._columns[name]]])

    def close(self) -> None:
        for file in self._files.values():
            file.close()
