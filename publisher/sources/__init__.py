"""Where a publisher's readings come from: sensors, a simulation, standard input and files."""

from difflib import get_close_matches
from pathlib import Path

from ...core.errors import UserError
from .replay import Replay
from .sensors import SENSORS, Sampler
from .settings import SourceSettings
from .simulated import Simulated
from .source import Source

__all__ = ["Source", "SourceSettings", "open_source"]


def open_source(settings: SourceSettings, position: str = "") -> Source:
    """Opens a source. `position` is its last `Source.position`, from where a file carries on."""
    if settings.source == "simulated":
        return Simulated(settings)
    if settings.source in SENSORS:
        return Sampler(settings)
    meant = get_close_matches(settings.source.lower(), ["simulated", *SENSORS], n=1, cutoff=0.7)
    if meant and "." not in settings.source and not Path(settings.source).exists():
        raise UserError(f"there is no file {settings.source!r}: did you mean {meant[0]}?")
    return Replay(settings, position)
