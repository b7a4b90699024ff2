"""The installed build, which holds AVX-512 code, on emulated x86 CPUs that lack it."""

import platform
import subprocess
import sys

import pytest

SCRIPT = """
from cipherhop.ciphers import STUDIED, choose, self_test, variant
for name in (*STUDIED, "ascon"):
    self_test(name)
print(choose(variant("aes")).name, choose(variant("speck")).name)
"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 build")
@pytest.mark.parametrize(
    ("cpu", "chosen"),
    [("qemu64", "portable portable"), ("Westmere", "aesni portable"), ("Haswell", "aesni avx2")],
)
def test_runs_only_what_the_cpu_has(cpu, chosen):
    command = ["qemu-x86_64", "-cpu", cpu, sys.executable, "-c", SCRIPT]
    assert subprocess.check_output(command, text=True).strip() == chosen
