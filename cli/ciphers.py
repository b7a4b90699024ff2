"""`cipherhop ciphers`: the catalog, as a table or one cipher at length."""

import csv
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from .. import ciphers
from ..ciphers import Implementation, Suite
from .plugin_options import add_plugin_option, load_plugins

HEADINGS = ("cipher", "key", "block", "tag", "implementation", "constant-time", "standing")
LEGEND = """
Sizes are in bits. A block cipher runs in EAX; with -ctr after its name it authenticates nothing.
A family's name means its variant marked *. `cipherhop ciphers NAME` says more."""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="describe only these, at length")
    parser.add_argument("--csv", action="store_true", help="print the table as CSV")
    add_plugin_option(parser)


def run(arguments: Namespace) -> int:
    load_plugins(arguments)
    chosen = [ciphers.suite(name) for name in arguments.names]
    if arguments.csv:
        rows = [HEADINGS, *map(_row, chosen or ciphers.suites())]
        csv.writer(sys.stdout, lineterminator="\n").writerows(rows)
    elif chosen:
        print("\n\n".join(map(_description, chosen)))
    else:
        rows = [(each.name + _mark(each), *_row(each)[1:]) for each in ciphers.suites()]
        print(_aligned([HEADINGS, *rows]), LEGEND, sep="\n")
    return 0


def _mark(suite: Suite) -> str:
    family = suite.variant.family
    is_default = not suite.plugin and ciphers.variant(family).name == suite.name != family
    return " *" if is_default else ""


def _constant_time(way: Implementation) -> str:
    return "yes" if way.constant_time else "no" if way.table_size else "not claimed"


def _row(suite: Suite) -> tuple[str, ...]:
    way = ciphers.choose(suite.variant)
    sizes = (suite.key_size, suite.block_size, suite.tag_size)
    return (
        suite.name,
        *(str(8 * size) if size else "" for size in sizes),
        way.name + (" (plug-in)" if suite.plugin else ""),
        _constant_time(way) if suite.key_size else "",
        suite.standing + ("" if suite.linkable else "; benchmarks only"),
    )


def _description(suite: Suite) -> str:
    variant = suite.variant
    facts = {
        **dict(zip(HEADINGS, _row(suite), strict=True)),
        "standard": variant.standard,
        "attack": variant.broken,
        "note": variant.note,
        "structure": variant.structure,
        "rounds": str(variant.rounds or ""),
        "S-box": variant.sbox,
        "operations": ", ".join(variant.operations),
        "key schedule": variant.key_schedule,
    }
    facts |= {size: f"{facts[size]} bits" for size in ("key", "block", "tag") if facts[size]}
    rows = [(heading, fact) for heading, fact in facts.items() if fact]
    for way in variant.implementations if suite.key_size else ():
        if not way.usable:
            memory = "not for this CPU"
        elif ram := ciphers.footprint(suite.name, way.name):
            memory = f"context {ram.context}, tables {ram.tables}, measured stack {ram.stack} bytes"
        else:
            memory = "RAM unavailable: it is not our C"
        rows.append((f"  {way.name}", f"constant-time: {_constant_time(way)}; {memory}"))
    return _aligned(rows)


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
