"""Whether readings flow, where they wait, and what each node spends."""

from grafana_foundation_sdk.models.dashboard import Dashboard

from .frame import UP, basis, page, selector
from .panels import fault_count, figure, lines, names, timeline

_NODE = '{node=~"$node"}'


def build() -> Dashboard:
    return page(
        "pipeline",
        "Pipeline health",
        [selector("node", UP)],
        basis(),
        fault_count("Nodes down", "Nodes that Prometheus cannot scrape.", f"sum(1 - {UP})"),
        names(
            "Alerts",
            "Those of Prometheus's rules that fire now.",
            'count by (alertname) (ALERTS{job="cipherhop", alertstate="firing"}) or on () '
            f'label_replace(count({UP}) * 0, "alertname", "None", "", "")',
            "{{alertname}}",
            "red",
        ).span(7),
        figure(
            "Stored a second",
            "Readings that the fog node committed, over the last minute.",
            'sum(rate(cipherhop_readings_total{role="fog"}[1m]))',
            "short",
        ).span(3),
        figure(
            "Backlog",
            "Readings in all outboxes. About one batch for each device is normal.",
            "sum(cipherhop_backlog_readings)",
            "short",
        ).span(3),
        fault_count(
            "Frames rejected",
            "In the time range. A few follow any restart.",
            "sum(increase(cipherhop_messages_rejected_total[$__range]))",
            "orange",
        ).span(3),
        timeline(
            "Nodes",
            "A node is cut off while it lacks a broker, or the secure channel of its uplink.",
            {
                "{{node}}": f"max by (node) (cipherhop_connected{_NODE} + 1)"
                ' or max by (node) (up{job="cipherhop", node=~"$node"})'
            },
            {0: ("Down", "red"), 1: ("Cut off", "orange"), 2: ("Working", "green")},
        )
        .span(24)
        .height(7),
        "Flow",
        lines(
            "Readings a second",
            "Taken by publishers, analysed by gateways, and stored by the fog node. The three "
            "lines lie on each other while nothing waits.",
            "short",
            {"{{role}}": _rate("readings", "role")},
        ),
        lines(
            "Frames a second on each hop",
            "Batches, confirmations and probes, in both directions.",
            "short",
            {
                "{{hop}}: sent": _rate("messages_sent", "hop"),
                "{{hop}}: received": _rate("messages_received", "hop"),
            },
        ),
        lines(
            "Delay",
            "Medians of a minute: probes under all ciphers, and batches from their first sending "
            "until the fog node's confirmation.",
            "s",
            {
                "{{hop}}": _median("round_trip", "hop, le"),
                "batch confirmed": _median("confirmation", "le"),
            },
        ),
        lines(
            "Backlog",
            "Readings in each outbox that are not yet confirmed, and results that wait for the "
            "upstream broker.",
            "short",
            {
                "{{node}}: readings": f"cipherhop_backlog_readings{_NODE}",
                "{{node}}: results": f"cipherhop_cloud_backlog{_NODE}",
            },
        ),
        lines(
            "Frames rejected a second",
            "By the reason for which they were refused.",
            "short",
            {"{{reason}}": _rate("messages_rejected", "reason")},
        ),
        lines(
            "Batches repeated a second",
            "Those that came again, and those that a gateway left to be sent again as the fog "
            "node was away. Neither is lost or stored twice.",
            "short",
            {
                "came again to {{role}}": _rate("resent_batches", "role"),
                "left by {{role}}": _rate("shed_batches", "role"),
            },
        ),
        "Resources",
        lines(
            "CPU, of one core",
            "Each node's process; for a broker, Mosquitto's.",
            "percentunit",
            {"{{node}}": _rate("cpu_seconds", "node")},
        ).span(6),
        lines(
            "Resident memory",
            "Each node's process; for a broker, Mosquitto's.",
            "bytes",
            {"{{node}}": f"cipherhop_resident_bytes{_NODE}"},
        ).span(6),
        lines(
            "Share of the limit in use",
            "Against the limits that each node reads back from its cgroup.",
            "percentunit",
            {
                "{{node}}: CPU": _share(_rate("cpu_seconds", "node"), "cpu_limit_cores"),
                "{{node}}: memory": _share(
                    f"cipherhop_resident_bytes{_NODE}", "memory_limit_bytes"
                ),
            },
        )
        .no_value("No limit is enforced")
        .span(6),
        lines(
            "Stalls a second under a CPU quota",
            "A node that has spent its quota waits for the next period.",
            "short",
            {"{{node}}": _rate("cpu_throttled", "node")},
        )
        .no_value("No quota is enforced")
        .span(6),
        "Brokers",
        lines(
            "Messages a second",
            "From Mosquitto's own counts. It drops messages at a subscriber's full queue.",
            "short",
            {
                f"{{{{node}}}}: {what}": _rate(f"broker_{what}", "node")
                for what in ("received", "sent", "dropped")
            },
        ),
        lines(
            "Traffic",
            "MQTT packets, without TLS and TCP.",
            "Bps",
            {
                f"{{{{node}}}}: {what}": _rate(f"broker_{what}_bytes", "node")
                for what in ("received", "sent")
            },
        ),
        lines(
            "Clients and held messages",
            "Held messages are queued or retained.",
            "short",
            {
                "{{node}}: clients": f"cipherhop_broker_clients{_NODE}",
                "{{node}}: held messages": f"cipherhop_broker_stored_messages{_NODE}",
            },
        ),
    )


def _rate(counter: str, label: str) -> str:
    return f"sum by ({label}) (rate(cipherhop_{counter}_total{_NODE}[$__rate_interval]))"


def _median(histogram: str, labels: str) -> str:
    buckets = f"rate(cipherhop_{histogram}_seconds_bucket{_NODE}[1m])"
    return f"histogram_quantile(0.5, sum by ({labels}) ({buckets})) >= 0"


def _share(used: str, resource: str) -> str:
    return f'{used} / on (node) cipherhop_limit{{resource="{resource}"}}'
