"""Ciphers that are not under study, from well-kept libraries. Each is imported on first use."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from ._native import CipherError, InvalidTag
from .records import Implementation

Bytes = bytes | bytearray | memoryview
Operation = Callable[[bytes, bytes, bytes | None], bytes]
NONCE_SIZE = 12
TAG_SIZE = 16


class Library(ABC):
    """A library's cipher, with the same arguments and errors as the C ones."""

    def __init__(self, way: Implementation, key: Bytes) -> None:
        self.name, self.implementation = way.cipher, way.name
        if len(secret := bytes(memoryview(key))) != way.key_size:
            raise self._wrong_size("key", way.key_size, secret)
        self._seal, self._open, self._refusal = self._bind(secret)

    @abstractmethod
    def _bind(self, key: bytes) -> tuple[Operation, Operation, type[Exception]]: ...

    def _wrong_size(self, what: str, wanted: int, given: Bytes) -> CipherError:
        return CipherError(f"{self.name} takes a {what} of {wanted} bytes, not {len(given)}")

    def encrypt(self, nonce: Bytes, data: Bytes, /, associated_data: Bytes | None = None) -> bytes:
        if len(nonce) != NONCE_SIZE:
            raise self._wrong_size("nonce", NONCE_SIZE, nonce)
        return self._seal(b"" + nonce, b"" + data, b"" + (associated_data or b""))

    def decrypt(self, nonce: Bytes, data: Bytes, /, associated_data: Bytes | None = None) -> bytes:
        if len(nonce) != NONCE_SIZE:
            raise self._wrong_size("nonce", NONCE_SIZE, nonce)
        if len(data) < TAG_SIZE:
            raise InvalidTag(f"the message is shorter than a tag of {self.name}")
        try:
            return self._open(b"" + nonce, b"" + data, b"" + (associated_data or b""))
        except self._refusal:
            raise InvalidTag("the message was altered, or sealed under another key") from None


class ChaCha20Poly1305(Library):
    def _bind(self, key: bytes) -> tuple[Operation, Operation, type[Exception]]:
        from nacl.bindings import crypto_aead_chacha20poly1305_ietf_decrypt as decrypt
        from nacl.bindings import crypto_aead_chacha20poly1305_ietf_encrypt as encrypt
        from nacl.exceptions import CryptoError

        return (
            lambda nonce, data, associated: encrypt(data, associated, nonce, key),
            lambda nonce, data, associated: decrypt(data, associated, nonce, key),
            CryptoError,
        )


class AesGcm(Library):
    def _bind(self, key: bytes) -> tuple[Operation, Operation, type[Exception]]:
        try:
            from cryptography import exceptions
            from cryptography.hazmat.primitives.ciphers.aead import AESGCM
        except ImportError:
            raise CipherError(f"{self.name} needs `pip install cryptography`") from None
        cipher = AESGCM(key)
        return cipher.encrypt, cipher.decrypt, exceptions.InvalidTag


def _entry(cipher: str, name: str, key_size: int, timing: bool, kind: type) -> Implementation:
    return Implementation(cipher, name, key_size, 0, NONCE_SIZE, TAG_SIZE, timing, 0, 0, True, kind)


# OpenSSL uses look-up tables on a CPU with no vector instructions, so it gets no promise.
IMPLEMENTATIONS = (
    _entry("chacha20-poly1305", "libsodium", 32, True, ChaCha20Poly1305),
    *(_entry(f"aes-{bits}-gcm", "openssl", bits // 8, False, AesGcm) for bits in (128, 192, 256)),
)
