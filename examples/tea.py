"""A plug-in in Python: TEA (Wheeler and Needham, 1994).

cipherhop run --plugin examples/tea.py --ciphers tea,speck
"""

import struct

DELTA = 0x9E3779B9
MASK = 0xFFFFFFFF
SUMS = [DELTA * cycle & MASK for cycle in range(1, 33)]


def mix(x: int, total: int, first_key: int, second_key: int) -> int:
    return ((x << 4) + first_key) ^ (x + total) ^ ((x >> 5) + second_key)


class Tea:
    name = "tea"
    title = "TEA"
    key_size = 16
    block_size = 8
    rounds = 64
    broken = "Each key has three equivalents, and related keys reveal it."
    vectors = (
        {
            "key": "00000000000000000000000000000000",
            "plaintext": "0000000000000000",
            "ciphertext": "41ea3a0a94baa940",
            "source": "The TEA test of Bouncy Castle",
        },
    )

    def __init__(self, key: bytes) -> None:
        self.words = struct.unpack(">4I", key)

    def encrypt(self, block: bytes) -> bytes:
        a, b, c, d = self.words
        y, z = struct.unpack(">2I", block)
        for total in SUMS:
            y = (y + mix(z, total, a, b)) & MASK
            z = (z + mix(y, total, c, d)) & MASK
        return struct.pack(">2I", y, z)

    def decrypt(self, block: bytes) -> bytes:
        a, b, c, d = self.words
        y, z = struct.unpack(">2I", block)
        for total in reversed(SUMS):
            z = (z - mix(y, total, c, d)) & MASK
            y = (y - mix(z, total, a, b)) & MASK
        return struct.pack(">2I", y, z)
