"""A thousand devices on one gateway."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from .commands import timed
from .table import Row, show


def main() -> None:
    with TemporaryDirectory() as folder:
        timed("run", "fleet", "--ciphers", "ascon", "--sweep", "--out", folder)
        run = json.loads(Path(folder, "run.json").read_text())
        steps = pd.read_csv(Path(folder, "summary.csv"))
    load, resident = steps.load[steps.sustained].max(), steps.gateway_rss_bytes.iloc[0] / 1e6
    stored, offered = run["readings"]["stored"], run["readings"]["offered"]
    show(
        f"1,000 devices on one gateway, until the limit was {steps.limit.iloc[-1]}",
        [
            Row("Messages a second sustained", f"{load:,.0f}", "1,000", load / 1000, 1),
            Row(
                "Readings stored, with a broker restart",
                f"{stored:,}",
                f"{offered:,}",
                stored / offered,
                1,
            ),
            Row("Gateway's RAM at one a second", f"{resident:.0f} MB", "70 MB", 70 / resident, 1),
        ],
    )
