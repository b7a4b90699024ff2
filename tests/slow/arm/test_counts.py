"""What the portable code asks of a Pi Zero."""

import runpy
import subprocess

from cipherhop.ciphers import variants
from support.arm import ARMV6, C_FOLDER, ROOT

DATA_CACHE = 16 * 1024


def test_every_family_is_counted_and_fits_the_cache(tmp_path):
    counts = runpy.run_path(str(ROOT / "benchmarks/armv6.py"))["portable_counts"](tmp_path)
    assert len(counts) == len({each.family for each in variants() if each.source})
    for name, count in counts.items():
        assert 0 < count.stream < count.seal, name
        assert count.memory < DATA_CACHE / 2, name


def test_no_arithmetic_is_left_to_the_compilers_library(tmp_path):
    """ARMv6 has no division, and its 64-bit helpers are slow."""
    library = tmp_path / "portable.o"
    ARMV6.system.compile(sorted(C_FOLDER.glob("*/portable.c")), library, "-r")
    needed = subprocess.check_output([f"{ARMV6.system.triplet}-nm", "-uj", library], text=True)
    assert "ch_register" in needed
    assert [name for name in needed.split() if name.startswith("__aeabi_")] == []
