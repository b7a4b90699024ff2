"""The error that users see."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """A fault that the user can mend. Its message is one line that names the cause."""


def unknown(what: str, name: str, known: Iterable[str]) -> UserError:
    """An error for a name that is not among the known ones, with the nearest of them."""
    names = list(known)
    nearest = get_close_matches(name.lower(), names, n=1)
    hint = f"did you mean {nearest[0]}?" if nearest else f"choose from {', '.join(names)}"
    return UserError(f"unknown {what} {name!r}: {hint}")
