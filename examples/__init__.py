"""The example plug-ins as an installable package: see pyproject.toml."""

from pathlib import Path

XTEA = Path(__file__).with_name("xtea.c")
