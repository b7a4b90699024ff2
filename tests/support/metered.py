"""A made-up run whose power is known: 2 W idle, 3 W under `fast` and 4 W under `slow`."""

import numpy as np
import pandas as pd

from cipherhop.experiments import runfolder

START = 1_798_876_800  # 2 January 2027, 08:00 UTC.
PI_CLOCK = 500  # Seconds by which the node's clock leads the controller's.


def power_at(seconds):
    """Two seconds of idling, then eight blocks of one second."""
    busy = (seconds >= 2) & (seconds < 10)
    return np.where(busy, 3 + np.floor(seconds) % 2, 2)


def write_run(folder, **fields):
    runfolder.create(folder, "pipeline", **fields)
    starts = START + 2 + np.arange(8)
    spans = pd.DataFrame({"block": range(8), "start_unix": starts, "end_unix": starts + 1})
    cases = {"contestant": ["fast", "slow"] * 4, "hop": "publisher-gateway", "size": 1024}
    cases |= {"qos": 1, "transport": "tcp", "tcp": "nodelay", "rate": 0}
    spans.assign(**cases, messages=[1000, 500] * 4).to_csv(folder / "blocks.csv", index=False)
    spans.loc[8] = [-1, START, START + 2]
    spans[["start_unix", "end_unix"]] += PI_CLOCK
    spans.assign(node="publisher", host="pi").to_csv(folder / "resources.csv", index=False)
