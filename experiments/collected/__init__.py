"""Reads what the collectors left in a run's collected/HOST/ folders, for its report."""

from pathlib import Path

from ..report.parts import Section
from . import capture, energy, nmon, perf
from .meter_log import attach_meter
from .power import block_energy
from .recording import Recording

__all__ = ["attach_meter", "block_energy", "sections"]


def sections(folder: Path, tabulate: energy.Tabulate = energy.per_message) -> list[Section]:
    """Energy, and a section for each other collector that the run asked for."""
    recording = Recording(folder)
    found = [
        energy.section(recording, tabulate),
        Section("Packet capture", recording.parts("capture", capture.parts)),
        Section("Hardware counters", recording.parts("perf", perf.parts)),
        Section("Host load", recording.parts("nmon", nmon.parts)),
    ]
    return [section for section in found if section.parts]
