"""A study's tables, with the figures that it reported beside ours."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from ..report.parts import Answer, Column, Folded, Measure, Section, Table
from ..report.tables import number
from .settings import PRESETS, read_preset

BOARDS = {"pi3": "Pi 3", "zero_w": "Zero W"}
TIME = "study-seconds"
LABEL = Column("label", "As the study names it")
SIZE = Column("size", "Input (bytes)")
OUTPUTS = [
    Column("their_output_bytes", "Reported output (bytes)"),
    Column("output_bytes", "Our output (bytes)", ",.0f"),
]


class Figure(NamedTuple):
    """One quantity of one table. The frame has it as `ours`, and under each board's name."""

    name: str
    heading: str
    keys: list[Column]
    frame: pd.DataFrame


def figures(study: dict[str, Any], summary: pd.DataFrame) -> Iterator[Figure]:
    ours = summary.assign(
        seconds=summary["python_ns"].fillna(summary["ns"]) / 1e9,
        power_increase_percent=summary["increase"] * 100,
    )
    for table in study["tables"]:
        rows = _beside(pd.read_csv(PRESETS / table["file"], keep_default_na=False), ours)
        keys = [LABEL, SIZE] if "their_output_bytes" in rows else [LABEL]
        for figure in table["figures"]:
            key, scale = figure["key"], figure.get("scale", 1)
            values = {board: rows[f"{board}_{key}"] * scale for board in BOARDS}
            frame = rows.assign(ours=rows[key] * scale, **values)
            frame["reported_ratio"] = frame["zero_w"] / frame["pi3"]
            yield Figure(f"study-{key}", figure["heading"], keys, frame)


def _beside(reported: pd.DataFrame, ours: pd.DataFrame) -> pd.DataFrame:
    """Each reported row with our match for it. An empty implementation stands for any."""
    match = ["algorithm", "operation", *(["size"] if "size" in reported else [])]
    pairs = reported.reset_index(names="row").merge(ours, on=match, suffixes=("_wanted", ""))
    wanted = pairs["implementation_wanted"]
    pairs = pairs[(wanted == "") | (wanted == pairs["implementation"])]
    best = pairs.sort_values(["size", "ns"], ascending=[False, True]).drop_duplicates("row")
    return reported.drop(columns="implementation").join(
        best.set_index("row")[ours.columns.difference(match)]
    )


def tables(preset: str, summary: pd.DataFrame) -> list[Table]:
    found: list[Table] = []
    for figure in figures(read_preset(preset), summary):
        columns = [
            *figure.keys,
            Column("ours", "Measured here"),
            *(Column(board, f"Reported, {name}", ",g") for board, name in BOARDS.items()),
            Column("implementation", "Our implementation", missing="–"),
            *(OUTPUTS if figure.name == TIME else []),
        ]
        found.append(Table(figure.name, figure.heading, figure.frame, columns))
    return found


def measures(preset: str, summary: pd.DataFrame) -> list[Measure]:
    """For `compare`. The study's own ratio rides along as a key, since both runs share it."""
    ratio = Column("reported_ratio", "Reported, Zero W ÷ Pi 3")
    return [
        Measure(figure.name, figure.frame, [*figure.keys, ratio], Column("ours", figure.heading))
        for figure in figures(read_preset(preset), summary)
    ]


def section(preset: str, shown: list[Table]) -> Section:
    study = read_preset(preset)
    measured = [table for table in shown if table.frame["ours"].notna().any()]
    rest = [Folded(f"{t.title}: reported only", [t]) for t in shown if t.frame["ours"].isna().all()]
    source = f"Reported figures are those of {study['citation']}"
    notes = study["notes"][1:]  # The first is in the answer.
    return Section(f"Beside {study['title']}", [source, *notes, *measured, *rest])


def answer(preset: str, summary: pd.DataFrame) -> Answer | None:
    study = read_preset(preset)
    first = next(figures(study, summary))
    rows = first.frame.dropna(subset="ours")
    if rows.empty:
        return None
    sign = -1 if first.name == TIME else 1
    speeds = {
        name: f"{number(((rows['ours'] / rows[board]) ** sign).median())} ×"
        for board, name in BOARDS.items()
    }
    return Answer(
        f"Here, {speeds['Pi 3']} the speed that the study reports for its Pi 3",
        [
            f"That is the median over {len(rows)} rows of the first table. Software has changed "
            "since, so the ratio is not the hardware's alone.",
            study["notes"][0],
        ],
        {f"the speed reported for the {name}": speed for name, speed in speeds.items()},
    )
