"""`cipherhop rules`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..core.errors import UserError

MOST_FEATURES = 5  # Longer rules name single ciphers, and take far longer to find.


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "source",
        metavar="SOURCE",
        help="an mcu, bench or run folder; tausif-2017 or polat-2019; or a CSV file of costs",
    )
    parser.add_argument(
        "--classes",
        choices=["thirds", "paper"],
        help="by rank, or by the limits of tausif-2017 (the default for its table alone)",
    )
    parser.add_argument(
        "--scenario",
        choices=["ctr", "seal", "block"],
        help="of an mcu run (default: in this order)",
    )
    parser.add_argument(
        "--least-ciphers", type=int, default=3, metavar="N", help="behind a rule (default: 3)"
    )
    parser.add_argument(
        "--least-confidence", type=float, default=0.75, metavar="X", help="0 to 1 (default: 0.75)"
    )
    parser.add_argument(
        "--most-features",
        type=int,
        choices=range(1, MOST_FEATURES + 1),
        default=3,
        metavar="N",
        help="in one rule (default: 3)",
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: runs/<date-time>")
    parser.add_argument("--pdf", action="store_true", help="also save each figure as PDF")


def run(arguments: Namespace) -> int:
    from ..experiments.report import build, terminal
    from ..experiments.rules.mining import Thresholds
    from ..experiments.rules.sources import prepare

    if arguments.least_ciphers < 2:
        raise UserError("--least-ciphers must be 2 or more")
    if not 0 < arguments.least_confidence <= 1:
        raise UserError("--least-confidence must be above 0 and at most 1, such as 0.75")
    thresholds = Thresholds(
        arguments.least_ciphers, arguments.least_confidence, arguments.most_features
    )
    folder = prepare(
        arguments.source, arguments.out, arguments.classes, thresholds, arguments.scenario
    )
    terminal.show(build(folder, pdf=arguments.pdf), folder)
    return 0
