"""Debian's own Python for each ARM system, with cipherhop cross-compiled into it."""

import shutil
import subprocess
from functools import cache
from pathlib import Path

import paho.mqtt
import pytest

from support.arm import C_FOLDER, ROOT

# A Pi gets a node's libraries from apt too, all but paho.
PACKAGES = "dateutil hypothesis nacl prometheus-client pytest".split()
FOLDERS = "broker ciphers cli core fog gateway publisher".split()


def install(system, root):
    include = ",".join(["libpython3-dev", *(f"python3-{name}" for name in PACKAGES)])
    options = ["--quiet", "--variant=extract", f"--arch={system.debian}", f"--include={include}"]
    subprocess.run(["mmdebstrap", *options, "bookworm", root], check=True)
    site = root / "usr/lib/python3/dist-packages"
    shutil.copytree(Path(paho.mqtt.__file__).parents[1], site / "paho")
    for folder in FOLDERS:
        shutil.copytree(
            ROOT / folder, site / "cipherhop" / folder, ignore=shutil.ignore_patterns("*.so")
        )
    system.compile(
        sorted(C_FOLDER.rglob("*.c")),
        site / "cipherhop/ciphers/_native.abi3.so",
        *("-shared", "-fvisibility=hidden", "-DPy_LIMITED_API=0x030B0000"),
        *("-Wall", "-Wextra", "-Wshadow", "-Werror"),
        *("-isystem", root / "usr/include/python3.11", "-idirafter", root / "usr/include"),
    )
    system.compile([Path(__file__).with_name("hide_aes.c")], root / "hide_aes.so", "-shared")


@pytest.fixture(scope="session")
def python(tmp_path_factory):
    """Gives the command that starts a board's Python."""

    @cache
    def root_of(system):
        root = tmp_path_factory.mktemp(system.debian) / "root"
        install(system, root)
        return root

    def command(board, hide_aes=False):
        root = root_of(board.system)
        preload = ["-E", f"LD_PRELOAD={root}/hide_aes.so"] if hide_aes else []
        return [*board.qemu, "-L", root, *preload, root / "usr/bin/python3", "-I"]

    return command
