"""Cross-compiles the C library as a Raspberry Pi would compile it, and runs it under qemu."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from cipherhop.ciphers import build_info

ROOT = Path(__file__).parents[2]
C_FOLDER = ROOT / "ciphers/c"
# What Debian's Python adds when it builds an extension.
PYTHON_FLAGS = ("-fPIC", "-fwrapv", "-fstack-protector-strong")


class System(NamedTuple):
    debian: str
    triplet: str
    flags: tuple[str, ...]
    qemu: str

    def compile(self, sources, output, *options):
        """Compiles each source with the same flags, as setup.py does, and links them."""
        flags = (*build_info()["flags"].split(), *PYTHON_FLAGS, *self.flags)
        compiler = [f"{self.triplet}-gcc", *flags, f"-I{C_FOLDER}", *options]
        with TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
            objects = [f"{folder}/{number}.o" for number in range(len(sources))]
            jobs = [[*compiler, "-c", s, "-o", o] for s, o in zip(sources, objects, strict=True)]
            list(pool.map(subprocess.check_call, jobs))
            subprocess.check_call([*compiler, *objects, "-o", output])


# 32-bit Raspberry Pi OS is ARMv6 with hard-float calls. Debian's armhf libraries have those calls
# but need ARMv7, and its armel ones run on ARMv6 without them. The two stand in for it together.
ARMEL = System(
    "armel", "arm-linux-gnueabi", ("-marm", "-march=armv6+fp", "-mfloat-abi=softfp"), "qemu-arm"
)
ARMHF = System("armhf", "arm-linux-gnueabihf", ("-marm", "-march=armv6+fp"), "qemu-arm")
ARM64 = System("arm64", "aarch64-linux-gnu", (), "qemu-aarch64")


class Board(NamedTuple):
    system: System
    cpu: str

    @property
    def qemu(self):
        return [self.system.qemu, "-cpu", self.cpu]


ARMV6 = Board(ARMEL, "arm1176")
ARMV7 = Board(ARMHF, "cortex-a7")
AARCH64 = Board(ARM64, "cortex-a72")
