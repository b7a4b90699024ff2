"""The fog node's summaries and alarms."""

from grafana_foundation_sdk.models.common import GraphDrawStyle
from grafana_foundation_sdk.models.dashboard import Dashboard

from .frame import basis, page, selector
from .panels import Column, fault_count, figure, lines, sheet, state

_PRIVATE = "Readings are private, unless the lab file sets monitoring.expose_values"
_CHOSEN = 'device=~"$device", name=~"$quantity"'


def build() -> Dashboard:
    reading = lines(
        "$quantity",
        "The latest reading at each scrape, and the gateway's mean over its last whole window. "
        "`cipherhop export` has every reading.",
        "none",
        {
            "{{device}}": f'cipherhop_sensor{{{_CHOSEN}, statistic="last"}}',
            "{{device}}: window's mean": f'cipherhop_window{{{_CHOSEN}, statistic="mean"}}',
        },
        from_zero=False,
    )
    return page(
        "sensors",
        "Sensor data",
        [
            selector("device", "cipherhop_sensor"),
            selector("quantity", 'cipherhop_sensor{device=~"$device"}', "name"),
        ],
        basis(),
        state(
            "Values are",
            f"{_PRIVATE}. Then the first 100 quantities, by device and name, become metrics.",
            "count(cipherhop_sensor) * 0 + 1 or count(cipherhop_alarms_total) * 0",
            {0: ("Private, or yet to come", "text"), 1: ("Exposed as metrics", "blue")},
        ).span(5),
        figure(
            "Readings stored",
            "All that the fog node's store holds.",
            'sum(cipherhop_readings_total{role="fog"})',
            "locale",
        ).span(5),
        fault_count(
            "Alarms",
            "Anomalies that the fog node found in the time range, on all devices.",
            "sum(increase(cipherhop_alarms_total[$__range]))",
        ).span(5),
        fault_count(
            "Flags",
            "Readings that the gateways flagged in the time range, on all devices.",
            "sum(increase(cipherhop_flagged_readings_total[$__range]))",
            "orange",
        ).span(5),
        sheet(
            "Summaries",
            "Of all that is stored, whatever the time range. The trend is of the last 24 hours.",
            "sensor",
            [
                Column("Last", _summary("last")),
                Column("Minimum", _summary("minimum")),
                Column("Mean", _summary("mean")),
                Column("Maximum", _summary("maximum")),
                Column("Trend per hour", _summary("trend_per_hour")),
                Column("Readings", _summary("readings")),
                Column("Flagged", _summary("flagged")),
                Column("Alarms", _summary("alarms")),
            ],
            "Sensor",
        ),
        "Readings",
        reading.no_value(_PRIVATE).repeat("quantity").repeat_direction("h").max_per_row(3).span(24),
        "Alarms and flags",
        *(
            lines(title, meaning, "short", queries)
            .interval("30s")
            .draw_style(GraphDrawStyle.BARS)
            .fill_opacity(70)
            .axis_soft_max(1)
            .decimals(0)
            .span(12)
            for title, meaning, queries in (
                (
                    "Alarms from the fog node",
                    "One for each anomaly. `cipherhop watch` shows its reading.",
                    {"all devices": "round(sum(increase(cipherhop_alarms_total[$__interval])))"},
                ),
                (
                    "Flags from the gateways",
                    "Readings out of range, stuck, or far from the one before.",
                    {
                        "{{flag}}": "round(sum by (flag)"
                        " (increase(cipherhop_flagged_readings_total[$__interval])))"
                    },
                ),
            )
        ),
    )


def _summary(statistic: str) -> str:
    series = f'cipherhop_sensor{{{_CHOSEN}, statistic="{statistic}"}}'
    return f'max by (sensor) (label_join({series}, "sensor", ": ", "device", "name"))'
