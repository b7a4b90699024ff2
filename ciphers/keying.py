"""Gives a cipher its key, and checks and measures the result."""

from ._native import COMPILER, BlockCipher, CipherError
from ._native import Aead as NativeAead
from .catalog import choose, suite, variant
from .libraries import LIBRARIES, Bytes, Library
from .records import Footprint, Implementation, Variant

Aead = NativeAead | Library
# Long enough for the widest batch of any tuned code, and a tail.
_SELF_TEST_BLOCKS = 1100


def block_cipher(name: str, key: Bytes, implementation: str | None = None) -> BlockCipher:
    """A bare block cipher: `encrypt` and `decrypt` of whole blocks, and `ctr`."""
    found = variant(name)
    if not found.block_size:
        raise CipherError(f"{found.name} is not a block cipher")
    way = choose(found, implementation)
    return BlockCipher(found.name, way.name, way.handle, key)


def aead(name: str, key: Bytes, implementation: str | None = None) -> Aead:
    """A cipher for whole messages. `none` and the `-ctr` suites authenticate nothing."""
    found = suite(name)
    return _keyed(found.name, choose(found.variant, implementation), key, found.authenticated)


def _keyed(name: str, way: Implementation, key: Bytes, authenticated: bool = True) -> Aead:
    if way.name in LIBRARIES:
        return LIBRARIES[way.name](way, key)
    return NativeAead(name, way.name, way.handle, key, authenticated)


def self_test(name: str, implementation: str | None = None) -> None:
    """Raises CipherError unless the cipher gives its known answers."""
    found = suite(name).variant
    check(found, choose(found, implementation))


def check(cipher: Variant, way: Implementation) -> None:
    """The self-test of one implementation, which need not be in the catalog yet."""
    for vector in cipher.vectors:
        key, plain, sealed, nonce, associated = map(
            bytes.fromhex, (*vector[:3], vector.nonce, vector.associated_data)
        )
        if way.block_size:
            block = BlockCipher(cipher.name, way.name, way.handle, key)
            answers = [(block.encrypt(plain), sealed), (block.decrypt(sealed), plain)]
            if way.needs:
                many = _SELF_TEST_BLOCKS
                answers.append((block.encrypt(plain * many), sealed * many))
                answers.append((block.ctr(plain, bytes(len(plain) * many))[: len(plain)], sealed))
        else:
            keyed = _keyed(cipher.name, way, key)
            answers = [(keyed.encrypt(nonce, plain, associated), sealed)]
            if answers[0][0] == sealed:
                answers.append((keyed.decrypt(nonce, sealed, associated), plain))
        for got, wanted in answers:
            if got != wanted:
                raise CipherError(
                    f"{cipher.name} ({way.name}) fails its vector with key {vector.key}, "
                    f"plaintext {vector.plaintext} and ciphertext {vector.ciphertext}: "
                    f"expected {wanted[:64].hex()}, got {got[:64].hex()}"
                )


def footprint(name: str, implementation: str | None = None) -> Footprint | None:
    """The suite's own RAM under one key, or None where a library or Python holds it."""
    found = suite(name)
    way = choose(found.variant, implementation)
    if way.name in LIBRARIES or found.plugin == "python":
        return None
    key = bytes(found.key_size)
    context, stack = NativeAead(name, way.name, way.handle, key, found.authenticated).memory()
    return Footprint(context, way.table_size, stack)


def build_info() -> dict[str, str]:
    """The compiler and flags that built the C library."""
    import sysconfig

    # setuptools puts Python's own flags before those of setup.py.
    flags = f"{sysconfig.get_config_var('CFLAGS')} -std=c11 -O3".split()
    return {"compiler": COMPILER, "flags": " ".join(dict.fromkeys(flags))}
