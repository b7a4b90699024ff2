"""JSON Lines. Each record is flattened to columns of text, so that it reads like any table."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any, cast

from ..errors import UserError
from .names import fit_name
from .records import COMMENT, MAX_COLUMNS, Cells, NoRecords

MAX_DEPTH = 32
_decode = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).decode


def is_json(sample: list[str]) -> bool:
    lines = [line.strip() for line in sample if line.strip() and not COMMENT.match(line)]
    records = sum(_record(line) is not None for line in lines[:50])
    return 2 * records > len(lines[:50]) or (bool(lines) and lines[0][:2] in ("{", "[", '{"', "[{"))


def _record(line: str) -> dict[str, str] | None:
    with suppress(ValueError, RecursionError):
        value = _decode(line.strip().removesuffix(","))
        if isinstance(value, list):
            value = {f"column{n}": item for n, item in enumerate(cast(list[Any], value), 1)}
        if isinstance(value, dict):
            return dict(_leaves(value, "", 0))
    return None


def _leaves(value: Any, path: str, depth: int) -> Iterator[tuple[str, str]]:
    if depth > MAX_DEPTH:
        raise RecursionError
    items: Iterable[tuple[object, Any]] = (
        enumerate(cast(list[Any], value)) if type(value) is list else value.items()
    )
    for key, item in items:
        if type(item) is str:
            yield f"{path}{key}", item
        elif item is None or type(item) is bool:
            yield f"{path}{key}", json.dumps(item)
        else:
            yield from _leaves(item, f"{path}{key}.", depth + 1)


class JsonLines:
    start = 0
    separator: str | None = None

    def __init__(self, sample: list[str]) -> None:
        self.names: list[str] = []  # Grows, as a key may first appear in any record.
        self._taken: set[str] = set()
        self._keys: dict[str, str] = {}
        lines = [line.strip() for line in sample if line.strip() and not COMMENT.match(line)]
        if lines[0].startswith("[{") or not any(map(_record, lines)):
            error = UserError if lines[0].startswith("[{") else NoRecords
            raise error("is not JSON Lines, one record a line: jq -c '.[]' converts a JSON array")

    def split(self, lines: list[str], count: int, skipped: Counter[str]) -> tuple[Cells, int]:
        texts = lines[:count]
        records = self._flat(texts)
        if records is None:
            parsed = [_record(text) for text in texts if text.strip() and not COMMENT.match(text)]
            records = [record for record in parsed if record is not None]
            skipped.update("not JSON" for record in parsed if record is None)
        present = dict.fromkeys(chain.from_iterable(records))
        for key in present:
            if key not in self._keys:
                self._learn(key)
        absent = [""] * len(records)
        return {
            name: [record.get(key, "") for record in records] if key in present else absent
            for key, name in self._keys.items()
        }, len(texts)

    @staticmethod
    def _flat(texts: list[str]) -> list[dict[str, str]] | None:
        """All the records in one call, if each line is an object of numbers and texts."""
        with suppress(ValueError, RecursionError, TypeError):
            records: list[dict[str, str]] = _decode(f"[{','.join(texts)}]")
            kinds = set(map(type, chain.from_iterable(map(dict[str, str].values, records))))
            if len(records) == len(texts) and kinds == {str}:
                return records
        return None

    def _learn(self, key: str) -> None:
        if len(self.names) == MAX_COLUMNS:
            raise UserError(f"has more than {MAX_COLUMNS:,} different keys")
        name = fit_name(key)
        if not name or name in self._taken:
            name += f".{len(self.names) + 1}"
        self._keys[key] = name
        self._taken.add(name)
        self.names.append(name)
