"""A cipher's design, and the features that rules are made of."""

from typing import Any

from ...ciphers import Variant

Design = dict[str, Any]


def design_of(cipher: Variant) -> Design:
    return {
        "family": cipher.family,
        "standing": cipher.standing,
        "block_bits": cipher.block_size * 8,
        "key_bits": cipher.key_size * 8,
        "rounds": cipher.rounds,
        "structure": cipher.structure,
        "sbox": cipher.sbox,
        "operations": list(cipher.operations),
        "key_schedule": cipher.key_schedule,
    }
