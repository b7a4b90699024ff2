"""Finds ciphers by name. A family's file is read only when one of its variants is asked for."""

import os
import tomllib
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from . import libraries
from ._native import CipherError, registered
from .records import Implementation, Suite, Variant, Vector

C_FOLDER = Path(__file__).parent / "c"
STUDIED = (
    "aes-128",
    "camellia-128",
    "hight",
    "present-128",
    "rectangle-128",
    "simon-64-128",
    "speck-64-128",
    "klein-96",
    "itubee",
)
_NO_CIPHER = Implementation("none", "portable", 0, 0, 0, 0, True, 0, 0, True, None)
_added: dict[str, Variant] = {}


def implementations(rows: Iterable[tuple[Any, ...]]) -> list[Implementation]:
    """Records for what `_native` lists, the best first. A C name's `_` stands for `-`."""
    found = [Implementation(row[0].replace("_", "-"), *row[1:]) for row in rows]
    return sorted(found, key=lambda each: (-each.needs, each.name == "portable"))


def read_variants(
    family: str, facts: dict[str, Any], available: Iterable[Implementation]
) -> dict[str, Variant]:
    """The variants of a parsed family.toml. A variant's own keys override the family's."""
    common = {key: value for key, value in facts.items() if key not in ("variants", "default")}
    candidates = list(available)
    found: dict[str, Variant] = {}
    for name, own in facts["variants"].items():
        fields: dict[str, Any] = common | own
        fields["vectors"] = tuple(Vector(**vector) for vector in fields["vectors"])
        fields["operations"] = tuple(fields.get("operations", ()))
        ways = tuple(each for each in candidates if each.cipher == name)
        if not ways:
            raise CipherError(f"{name} has no implementation in this build")
        found[name] = Variant(name, family, ways, **fields)
    return found


def register(variant: Variant) -> None:
    """Adds a plug-in, which may replace an earlier one but no built-in cipher."""
    if _built_in(variant.name) or variant.name.endswith(("-eax", "-ctr")):
        raise CipherError(f"the name {variant.name} is taken")
    _added[variant.name] = variant


@cache
def _all_implementations() -> list[Implementation]:
    return [*implementations(registered()), *libraries.IMPLEMENTATIONS]


@cache
def _family_names() -> list[str]:
    return sorted(path.parent.name for path in C_FOLDER.glob("*/family.toml"))


@cache
def _family(family: str) -> dict[str, Variant]:
    """A family's variants by name, and its default one under the family's name too."""
    if family == "none":
        return {"none": Variant("none", "none", (_NO_CIPHER,), (), title="No encryption")}
    facts = tomllib.loads((C_FOLDER / family / "family.toml").read_text("utf-8"))
    found = read_variants(family, facts, _all_implementations())
    for name, each in found.items():
        if any(way.name == "portable" for way in each.implementations):
            found[name] = each._replace(source=C_FOLDER / family / "portable.c")
    return found | {family: found[facts["default"]]}


def _built_in(name: str) -> Variant | None:
    family = name.partition("-")[0]
    return _family(family).get(name) if family == "none" or family in _family_names() else None


def _plugins() -> dict[str, Variant]:
    import_module(".plugins", __package__).discover()
    return _added


def variants() -> list[Variant]:
    families = [_family(family).values() for family in (*_family_names(), "none")]
    built_in = {each.name: each for family in families for each in family}
    return [*built_in.values(), *_plugins().values()]


def variant(name: str) -> Variant:
    """The variant that a name means, in any letter case. A family's name means its default."""
    plain = name.strip().lower()
    found = _built_in(plain) or _added.get(plain) or _plugins().get(plain)
    if found is None:
        from difflib import get_close_matches

        known = [*(each.name for each in variants()), *_family_names()]
        nearest = get_close_matches(plain, known, n=1)
        hint = f"did you mean {nearest[0]}?" if nearest else "`cipherhop ciphers` lists them"
        raise CipherError(f"unknown cipher {name!r}: {hint}")
    return found


def suite(name: str) -> Suite:
    """The suite that a name means. A block cipher is in EAX unless its name ends in `-ctr`."""
    plain = name.strip().lower()
    mode = plain[-4:] if plain.endswith(("-eax", "-ctr")) else ""
    found = variant(plain.removesuffix(mode) if mode else name)
    way = found.implementations[0]
    key, block = way.key_size, way.block_size
    if not block:
        if mode:
            raise CipherError(f"{found.name} is not a block cipher: leave out {mode}")
        return Suite(found.name, found, key, way.nonce_size, way.tag_size, 0)
    if mode == "-ctr":
        return Suite(found.name + mode, found, key, block, 0, block)
    return Suite(found.name, found, key, block, block, block)


def suites() -> list[Suite]:
    """Every variant, block ciphers in EAX. Each of those also has a `-ctr` suite."""
    return [suite(each.name) for each in variants()]


def choose(cipher: Variant, implementation: str | None = None) -> Implementation:
    """The named implementation, or for None and "tuned" the best that this CPU can run."""
    ways = cipher.implementations
    if implementation in (None, "tuned"):
        preferred = os.environ.get("CIPHERHOP_IMPLEMENTATION") or "tuned"
        named = [way for way in ways if way.name == preferred and way.usable]
        known = {"tuned", *(way.name for way in _all_implementations())}
        if preferred not in known:
            raise CipherError(f"CIPHERHOP_IMPLEMENTATION is {preferred!r}: try portable or tuned")
        return (named or [way for way in ways if way.usable] or ways)[0]
    for way in ways:
        # A library or a Python class is the only way to run its cipher anywhere.
        if way.name == implementation or (implementation == "portable" and len(ways) == 1):
            if not way.usable:
                raise CipherError(f"this CPU cannot run the {way.name} code of {cipher.name}")
            return way
    names = ", ".join(way.name for way in ways if way.usable)
    raise CipherError(f"{cipher.name} has no implementation {implementation!r}: it has {names}")
