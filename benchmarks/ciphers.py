"""Our ciphers, called from Python, beside Crypto++ and libgcrypt, called from C++.

Needs g++, libcrypto++-dev and libgcrypt20-dev. Each pair takes turns, and its best turns count.
"""

import ctypes
import random
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path

from cipherhop.ciphers import STUDIED, aead, suite

from .table import Row, show

BULK = 65536
MESSAGE = 128
TURNS = 25
TURN_SECONDS = 0.002
# Times Crypto++'s speed in CTR. Its HIGHT stands in for the ciphers that it lacks.
CTR_TARGETS = dict(zip(STUDIED, (2, 8, 10, 6, 15, 15, 14, 10, 4), strict=True))
IN_CRYPTOPP = ("aes-128", "camellia-128", "hight", "simon-64-128", "speck-64-128")
IN_GCRYPT = ("aes-128", "camellia-128")
# What a CPU with AVX2 and AES-NI, but nothing newer, runs.
OLDER_X86 = ("avx2", "aesni")

Loop = Callable[[int], object]


def build_peers() -> ctypes.CDLL:
    source = Path(__file__).with_name("cipher_peers.cpp")
    with tempfile.TemporaryDirectory() as folder:
        library = f"{folder}/peers.so"
        command = ["g++", "-O2", "-shared", "-fPIC", source, "-o", library]
        if subprocess.run([*command, "-lcrypto++", "-lgcrypt"]).returncode:
            sys.exit("the peers need: apt install g++ libcrypto++-dev libgcrypt20-dev")
        return ctypes.CDLL(library)


def best_seconds(*loops: Loop) -> list[float]:
    def once(loop: Loop, count: int) -> float:
        start = time.thread_time()
        loop(count)
        return (time.thread_time() - start) / count

    counts = [int(TURN_SECONDS / min(once(loop, 10), once(loop, 10))) + 1 for loop in loops]
    turns = [list(map(once, loops, counts)) for _ in range(TURNS)]
    return [min(times) for times in zip(*turns, strict=True)]


def compare(
    peers: ctypes.CDLL, name: str, way: str, peer: str, size: int, target: float | None
) -> Row:
    sizes = suite(name)
    cipher = aead(name, bytes(sizes.key_size), way)
    nonce, data = bytes(sizes.nonce_size), random.Random(1).randbytes(size)
    out = ctypes.create_string_buffer(size + 16)

    def theirs(count: int) -> None:
        peers.repeat(peer.encode(), out, data, ctypes.c_size_t(size), ctypes.c_size_t(count))

    theirs(1)
    if peer.endswith(f" {name}") and not out.raw.startswith(cipher.encrypt(nonce, data)):
        sys.exit(f"{peer} and our {cipher.implementation} code disagree")
    names = {"cipher": cipher, "nonce": nonce, "data": data}
    ours = timeit.Timer("cipher.encrypt(nonce, data)", globals=names).timeit
    our_time, their_time = best_seconds(ours, theirs)

    def shown(seconds: float) -> str:
        return f"{size / seconds / 1e6:,.0f} MB/s" if size == BULK else f"{seconds * 1e6:.2f} µs"

    work = f"{name} ({cipher.implementation})"
    return Row(work, shown(our_time), f"{peer}: {shown(their_time)}", their_time / our_time, target)


def tuned_ways(name: str) -> list[str]:
    usable = [way.name for way in suite(name).variant.implementations if way.usable]
    return list(dict.fromkeys([usable[0], *(way for way in usable if way in OLDER_X86)]))


def cryptopp(name: str) -> str:
    return f"Crypto++ {name if name in IN_CRYPTOPP else 'hight'}"


def bulk_rows(peers: ctypes.CDLL) -> Iterator[Row]:
    for name, target in CTR_TARGETS.items():
        for way in tuned_ways(name):
            # AES-NI on single blocks is Crypto++'s own method, and sets its limit.
            wanted = None if (name, way) == ("aes-128", "aesni") else target
            yield compare(peers, f"{name}-ctr", way, f"{cryptopp(name)}-ctr", BULK, wanted)
    for name in IN_GCRYPT:
        yield compare(peers, f"{name}-ctr", "tuned", f"libgcrypt {name}-ctr", BULK, None)


def main() -> None:
    peers = build_peers()
    show("CTR, 64 KiB", bulk_rows(peers))
    show(
        "EAX, 128 bytes",
        (
            compare(
                peers, name, way, cryptopp(name), MESSAGE, 1 if name in IN_CRYPTOPP else 1 / 1.5
            )
            for name in STUDIED
            for way in tuned_ways(name)
        ),
    )
    show(
        "Portable code, CTR, 64 KiB",
        (
            compare(peers, f"{name}-ctr", "portable", f"{cryptopp(name)}-ctr", BULK, 1)
            for name in IN_CRYPTOPP[1:]
        ),
    )
