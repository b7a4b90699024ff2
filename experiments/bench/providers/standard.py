"""Python's own hashlib and hmac."""

import hashlib
import hmac
from functools import partial

from ..records import Algorithm, Opener, Operations, from_python

HASHES = ("md5", "sha-1", "sha-256", "sha-512", "sha3-224", "sha3-256", "sha3-512")
HMACS = ("hmac-md5", "hmac-sha-1", "hmac-sha-256")


def _python_name(name: str) -> str:
    return name.removeprefix("hmac-").replace("sha-", "sha").replace("-", "_")


def _hash(algorithm: Algorithm) -> Operations:
    new = getattr(hashlib, _python_name(algorithm.name))
    return from_python(digest=lambda data: new(data).digest())


def _shake(algorithm: Algorithm) -> Operations:
    size = len(algorithm.output)
    return from_python(digest=lambda data: hashlib.shake_256(data).digest(size))


def _hmac(algorithm: Algorithm) -> Operations:
    name = _python_name(algorithm.name)
    return from_python(digest=partial(hmac.digest, algorithm.key, digest=name))


OPENERS: dict[str, Opener] = {
    **dict.fromkeys(HASHES, _hash),
    "shake256": _shake,
    **dict.fromkeys(HMACS, _hmac),
}
