"""`cipherhop bench`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..ciphers import CipherError
from ..core.errors import UserError
from . import meter_options
from .lists import byte_count, listed
from .plugin_options import add_plugin_option, load_plugins
from .progress import progress

SETTINGS = ("algorithms", "implementations", "sizes", "rounds", "block", "seed", "collect")


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("preset", nargs="?", help="repeat a study: derbeneva-2021 or yilmaz-2018")
    add(
        "--algorithms",
        "--ciphers",
        type=listed(str),
        metavar="A,B",
        help="names such as speck, sha-256 or aes-128-gcm:openssl; kinds such as aead, hash or "
        "public-key; or all (default: one variant of each cipher, and all from libraries)",
    )
    add(
        "--implementations",
        type=listed(str),
        metavar="A,B",
        help="tuned, portable, a library, or all (default: tuned, portable and the libraries)",
    )
    add("--sizes", type=listed(byte_count), metavar="N,N", help="default: 1,128,1KiB,64KiB,1MiB")
    add("--rounds", type=int, metavar="N", help="turns for each operation (default: 10)")
    add(
        "--block",
        type=float,
        metavar="SECONDS",
        help="the length of a turn (default: 0.001, or what a power meter needs)",
    )
    add("--seed", type=int, metavar="S", help="of the messages and the order (default: 1)")
    add("--collect", "--collectors", type=listed(str), metavar="A,B", help="energy, perf, nmon")
    add("--out", type=Path, metavar="DIR", help="a new folder (default: runs/DATE-TIME)")
    add("--pdf", action="store_true", help="also save each figure as PDF")
    add("--list", action="store_true", help="list the algorithms and their implementations")
    add_plugin_option(parser)
    meter_options.configure(parser)


def run(arguments: Namespace) -> int:
    from ..experiments import runfolder
    from ..experiments.bench import runner
    from ..experiments.bench.providers import cryptopp
    from ..experiments.bench.settings import choose, settings_for
    from ..experiments.report import build, terminal

    plugins = load_plugins(arguments)
    if arguments.list:
        return _list()
    if arguments.meter and not arguments.meter.is_file():
        raise UserError(f"{arguments.meter} is not a file: start the meter's logger first")
    given = {name: getattr(arguments, name) for name in SETTINGS}
    settings = settings_for(arguments.preset, bool(arguments.meter), **given)
    try:
        contestants = choose(settings, plugins)
    except CipherError as error:
        raise UserError(str(error)) from error
    if any(each.from_cryptopp for each in contestants) and cryptopp.must_compile():
        print("Compiling the Crypto++ provider, once. A Pi needs some minutes.", file=sys.stderr)
    folder = runner.run(settings, contestants, arguments.out, progress)
    try:
        meter_options.attach(arguments, folder)
    finally:
        terminal.show(build(folder, pdf=arguments.pdf), folder)
    done = runfolder.read(folder)
    if not done["complete"]:
        raise KeyboardInterrupt
    return int(any(each["wrong"] for each in done["left_out"]))


def _list() -> int:
    from ..experiments.bench.providers import contestants
    from ..experiments.bench.records import Algorithm

    ways: dict[Algorithm, list[str]] = {}
    for each in contestants():
        ways.setdefault(each.algorithm, []).append(each.implementation)
    for algorithm, names in ways.items():
        print(f"{algorithm.name:26}{algorithm.kind:19}{algorithm.standing:15}{', '.join(names)}")
    return 0
