"""`cipherhop mcu`."""

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path


def configure(parser: ArgumentParser) -> None:
    def names(text: str) -> list[str]:
        return text.lower().replace(",", " ").split()

    parser.add_argument(
        "preset", nargs="?", metavar="PRESET", help="repeat a study: polat-2019 or tausif-2017"
    )
    parser.add_argument(
        "--ciphers",
        type=names,
        metavar="A,B",
        help="ciphers or hashes; `families` for one of each, or `all` (default: the nine and Ascon)",
    )
    parser.add_argument(
        "--targets",
        type=names,
        metavar="A,B",
        help="of atmega328p, atmega128, msp430f1611 and cortex-m3 (default: all)",
    )
    parser.add_argument(
        "--scenarios", type=names, metavar="A,B", help="of block, ctr and seal (default: all)"
    )
    parser.add_argument(
        "--optimize", choices=["speed", "size"], help="compile with -O2 (the default) or -Os"
    )
    parser.add_argument(
        "--large-tables", action="store_true", help="build with the tables that a PC uses"
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: runs/<date-time>")
    parser.add_argument("--pdf", action="store_true", help="also save each figure as PDF")


def run(arguments: Namespace) -> int:
    from rich.console import Console
    from rich.progress import Progress

    from ..experiments import runfolder
    from ..experiments.mcu import measuring, presets, summary
    from ..experiments.report import build, terminal

    settings = presets.preset(arguments.preset.lower()) if arguments.preset else measuring.Settings()
    options = ("ciphers", "targets", "scenarios", "optimize", "large_tables")
    settings = replace(settings, **{key: value for key in options if (value := getattr(arguments, key))})
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("Building and simulating", total=None)
        folder = measuring.run(
            settings, arguments.out, lambda done, total: bar.update(task, completed=done, total=total)
        )
    terminal.show(build(folder, pdf=arguments.pdf), folder)
    statuses = summary.load(folder, runfolder.read(folder)).status
    return int(summary.FAILED in set(statuses))
