"""Three readings, which the table tests spell in many ways."""

from datetime import UTC, datetime

from hypothesis import HealthCheck, settings

MOMENTS = [
    datetime(2024, 1, 12, 18, 0, tzinfo=UTC),
    datetime(2024, 1, 13, 0, 30, tzinfo=UTC),
    datetime(2024, 1, 13, 12, 5, tzinfo=UTC),
]
TIMES = [round(moment.timestamp() * 1e6) for moment in MOMENTS]
VALUES = [21.5, -3.25, 1013.0]
CLEAN = list(zip(TIMES, VALUES, strict=True))
A, B, C = (f"{moment:%Y-%m-%d %H:%M:%S}" for moment in MOMENTS)
ROWS = f"{A},21.5\n{B},-3.25\n{C},1013\n"
in_one_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def values(pairs):
    return [value for _, value in pairs]


def times(pairs):
    return [time for time, _ in pairs]
