"""`python -m benchmarks [NAME...]` runs the named benchmarks, or all of them."""

import pkgutil
import sys
from importlib import import_module
from pathlib import Path

FOLDER = str(Path(__file__).parent)
HELPERS = ("__main__", "paho_peer", "table")
ALL = [name for _, name, _ in pkgutil.iter_modules([FOLDER]) if name not in HELPERS]

for benchmark in sys.argv[1:] or ALL:
    if benchmark not in ALL:
        sys.exit(f"unknown benchmark {benchmark!r}: choose from {', '.join(ALL)}")
    import_module(f"benchmarks.{benchmark}").main()
