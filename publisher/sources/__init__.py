"""Where a publisher's readings come from: sensors, a simulation, standard input and files."""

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
    return Replay(settings, position)
