"""libsodium, through PyNaCl's lowest public layer."""

from functools import partial

from nacl import bindings

from ..records import MESSAGE, Algorithm, Opener, Operations, from_python


def _chacha20_poly1305(algorithm: Algorithm) -> Operations:
    key, nonce = algorithm.key, algorithm.nonce
    seal = bindings.crypto_aead_chacha20poly1305_ietf_encrypt
    unseal = bindings.crypto_aead_chacha20poly1305_ietf_decrypt
    return from_python(
        encrypt=lambda data: seal(data, None, nonce, key),
        decrypt=lambda data: unseal(data, None, nonce, key),
    )


def _ed25519(_: Algorithm) -> Operations:
    public, private = bindings.crypto_sign_keypair()
    return from_python(
        sign=lambda message: bindings.crypto_sign(message, private)[: bindings.crypto_sign_BYTES],
        verify=lambda signature: bindings.crypto_sign_open(signature + MESSAGE, public),
    )


def _x25519(_: Algorithm) -> Operations:
    public, private = bindings.crypto_box_keypair()
    return from_python(
        generate=lambda _: bindings.crypto_box_keypair()[0],
        public=lambda _: public,
        agree=partial(bindings.crypto_scalarmult, private),
    )


OPENERS: dict[str, Opener] = {
    "chacha20-poly1305": _chacha20_poly1305,
    "ed25519": _ed25519,
    "x25519": _x25519,
}
