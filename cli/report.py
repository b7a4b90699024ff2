"""`cipherhop report`."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path

from . import meter_options

LIMITS = ("least_key_bits", "standards_only", "allow_broken")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a run's folder")
    parser.add_argument("--pdf", action="store_true", help="also save each figure as PDF")
    add_limit_options(parser)
    meter_options.configure(parser)


def add_limit_options(parser: ArgumentParser) -> None:
    limits = parser.add_argument_group("limits on the advice (default: the experiment's)")
    limits.add_argument("--least-key-bits", type=int, metavar="N", help="the shortest key allowed")
    limits.add_argument(
        "--standards-only", action=BooleanOptionalAction, help="advise only standardised ciphers"
    )
    limits.add_argument(
        "--allow-broken", action=BooleanOptionalAction, help="consider broken ciphers too"
    )


def given_limits(arguments: Namespace) -> dict[str, int | bool]:
    return {name: value for name in LIMITS if (value := getattr(arguments, name)) is not None}


def run(arguments: Namespace) -> int:
    from ..experiments.report import build, terminal

    meter_options.attach(arguments, arguments.folder)
    report = build(arguments.folder, given_limits(arguments), arguments.pdf)
    terminal.show(report, arguments.folder)
    return 0
