"""EAX and the library ciphers, against other people's code and the definition."""

import json

import pytest
from Crypto.Cipher import AES, ChaCha20_Poly1305
from hypothesis import given
from hypothesis import strategies as st

from cipherhop.ciphers import InvalidTag, aead, ascon_hash256, block_cipher, suites, variant

AES_WAYS = [way.name for way in variant("aes").implementations if way.usable]
AUTHENTICATED = [each for each in suites() if each.authenticated]
POLYNOMIALS = {4: 0x8D, 6: 0x2D, 8: 0x1B, 10: 0x215, 12: 0x641, 16: 0x87}
data = st.binary(max_size=300)
short = st.binary(max_size=40)
keys = st.binary(min_size=32, max_size=32)


@given(st.sampled_from(AES_WAYS), st.sampled_from([16, 24, 32]), keys, short, data, short)
def test_eax_is_pycryptodomes(way, size, key, nonce, plain, associated):
    nonce += b"n"  # pycryptodome takes no empty nonce.
    theirs = AES.new(key[:size], AES.MODE_EAX, nonce=nonce).update(associated)
    sealed = b"".join(theirs.encrypt_and_digest(plain))
    ours = aead(f"aes-{size * 8}-eax", key[:size], way)
    assert ours.encrypt(nonce, plain, associated) == sealed
    assert ours.decrypt(nonce, sealed, associated) == plain


def eax_by_definition(cipher, n, nonce, plain, associated):
    def encrypt(number):
        return int.from_bytes(cipher.encrypt(number.to_bytes(n)))

    def double(number):
        return (number << 1) % 256**n ^ POLYNOMIALS[n] * (number >> 8 * n - 1)

    def omac(part, message):
        message, mask, state = part.to_bytes(n) + message, double(encrypt(0)), 0
        if len(message) % n:
            message, mask = message + b"\x80" + bytes(-(len(message) + 1) % n), double(mask)
        for at in range(0, len(message) - n, n):
            state = encrypt(state ^ int.from_bytes(message[at : at + n]))
        return encrypt(state ^ int.from_bytes(message[-n:]) ^ mask)

    sealed = cipher.ctr(omac(0, nonce).to_bytes(n), plain)
    return sealed + (omac(0, nonce) ^ omac(1, associated) ^ omac(2, sealed)).to_bytes(n)


@pytest.mark.parametrize("chosen", [s for s in AUTHENTICATED if s.block_size], ids=lambda s: s.name)
def test_eax_follows_its_definition_for_every_block_size(chosen):
    n, text = chosen.block_size, bytes(range(200))
    for length in range(3 * n + 2):
        key = text[length : length + chosen.key_size]
        message = text[: length // 2], text[:length], text[: 3 * n + 1 - length]
        expected = eax_by_definition(block_cipher(chosen.name, key), n, *message)
        assert aead(chosen.name, key, "portable").encrypt(*message) == expected


@given(keys, st.binary(min_size=12, max_size=12), data, short)
def test_library_ciphers_are_pycryptodomes(key, nonce, plain, associated):
    for name, theirs in [
        ("chacha20-poly1305", ChaCha20_Poly1305.new(key=key, nonce=nonce)),
        ("aes-256-gcm", AES.new(key, AES.MODE_GCM, nonce=nonce)),
    ]:
        theirs.update(associated)
        sealed = b"".join(theirs.encrypt_and_digest(plain))
        assert aead(name, key).encrypt(nonce, plain, associated) == sealed
        assert aead(name, key).decrypt(nonce, sealed, associated) == plain


@pytest.mark.parametrize("chosen", AUTHENTICATED, ids=lambda each: each.name)
def test_any_change_is_refused(chosen):
    cipher = aead(chosen.name, bytes(range(chosen.key_size)))
    nonce = bytes(chosen.nonce_size)
    parts = [nonce, cipher.encrypt(nonce, b"21.5 degrees at noon", b"topic"), b"topic"]
    for which, part in enumerate(parts):
        for at in range(len(part)):
            changed = [bytearray(each) for each in parts]
            changed[which][at] ^= 1 << at % 8
            with pytest.raises(InvalidTag):
                cipher.decrypt(*changed)
    for length in range(len(parts[1])):
        with pytest.raises(InvalidTag):
            cipher.decrypt(nonce, parts[1][:length], b"topic")


def test_ascon_hash(shared):
    vectors = json.loads((shared / "ciphers/vectors/ascon.json").read_text())
    digests = {vector["message"]: vector["digest"] for vector in vectors if "hash" in vector}
    assert digests
    assert {text: ascon_hash256(bytes.fromhex(text)).hex() for text in digests} == digests
