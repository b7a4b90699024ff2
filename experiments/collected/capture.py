"""True bytes on the wire, counted from the packet capture."""

from pathlib import Path

import numpy as np
import pandas as pd

from ...core.collectors.capture import FILE, packets
from ...core.errors import UserError
from ..report.parts import Column, Folded, Part, Table
from .recording import Recording, facts

MAGIC = bytes.fromhex("d4c3b2a1")  # Little-endian, in microseconds.
LINK_HEADER_BYTES = {113: 16, 276: 20}  # Linux's stand-ins for the real link header.


def read_packets(file: Path) -> pd.DataFrame:
    """Each packet's time, and its length from the IP header on."""
    pcap = file.read_bytes()
    header = LINK_HEADER_BYTES.get(int.from_bytes(pcap[20:24], "little"))
    if not pcap.startswith(MAGIC) or header is None:
        raise UserError(f"{file} is not a capture that cipherhop made")
    rows = [(time, length - header) for time, length, _, _ in packets(pcap)]
    return pd.DataFrame(rows, columns=["unix", "bytes"]).sort_values("unix")


def block_traffic(seen: pd.DataFrame, windows: pd.DataFrame) -> pd.DataFrame:
    """The windows in which packets were seen, with their `packets` and `bytes`."""
    times = seen["unix"].to_numpy()
    first = np.searchsorted(times, windows["start_unix"])
    last = np.searchsorted(times, windows["end_unix"], "right")
    total = np.concatenate([[0], seen["bytes"].cumsum()])
    counted = windows.assign(packets=last - first, bytes=total[last] - total[first])
    return counted[last > first]


def parts(recording: Recording, host: Path) -> list[Part]:
    noted, seen = facts(host, "capture"), read_packets(host / FILE)
    summary = (
        f"{recording.title(host.name)} saw {len(seen):,} packets and {seen['bytes'].sum():,} bytes on port "
        f"{noted['port']}. Wireshark opens collected/{host.name}/{FILE}; unless the port is "
        "1883, choose Decode As and MQTT."
    )
    if noted["dropped"] != 0:
        return [summary, "Bytes per message are unavailable: the capture missed packets."]
    blocks = block_traffic(seen, recording.windows(host.name))
    if noted["cut_short"]:
        blocks = blocks[blocks["end_unix"] <= seen["unix"].max()]
        summary += " The file reached its size limit, so later blocks are missing."
    blocks = blocks.merge(recording.cases, on="block").query("messages > 0")
    each = blocks[["packets", "bytes"]].div(blocks["messages"], axis=0)
    cases = [blocks[column.key] for column in recording.keys]
    frame = each.groupby(cases, sort=False).median().reset_index()
    columns = [*recording.keys, Column("packets", "Packets"), Column("bytes", "Bytes")]
    note = (
        "Measured; medians over blocks. All IP packets to and from the broker's port, with "
        "TCP's and MQTT's acknowledgements and the block's few control messages."
    )
    title = f"On the wire per round trip, {recording.title(host.name)}"
    return [summary, Folded(title, [Table(f"capture-{host.name}", title, frame, columns, note)])]
