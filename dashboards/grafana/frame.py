"""What is around every dashboard's panels: selectors, links, and the label on its figures."""

from collections.abc import Sequence

from grafana_foundation_sdk.builders import dashboard, stat
from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.models import dashboard as model

from .panels import SOURCE, state

UP = 'up{job="cipherhop"}'
SIMULATED = 'count(up{job="cipherhop", basis="simulated"}) * 0'


def page(
    uid: str,
    title: str,
    selectors: Sequence[dashboard.QueryVariable],
    *content: Builder[model.Panel] | str,
) -> model.Dashboard:
    """A string in `content` heads a row."""
    source = dashboard.DatasourceVariable("source").label("Data source").type("prometheus")
    others = dashboard.DashboardLink("").type(model.DashboardLinkType.DASHBOARDS)
    # The SDK's only placement hides the links in a menu. Without one they are in plain view.
    others.build().placement = None  # pyright: ignore[reportAttributeAccessIssue]
    builder = (
        dashboard.Dashboard(title)
        .uid(f"cipherhop-{uid}")
        .tags(["cipherhop"])
        .time("now-15m", "now")
        .refresh("10s")
        .tooltip(model.DashboardCursorSync.CROSSHAIR)
        .link(others.tags(["cipherhop"]).keep_time(True))
        .variables([source.current(_chosen("cipherhop")), *selectors])
    )
    for part in content:
        if isinstance(part, str):
            builder.with_row(dashboard.Row(part))
        else:
            builder.with_panel(part)
    built = builder.build()
    for number, panel in enumerate(built.panels or (), 1):
        panel.id_val = number
    return built


def selector(name: str, series: str, label: str = "", one: str = "") -> dashboard.QueryVariable:
    """Chooses among a label's values: any of them, or just one if `one` names the default."""
    query = f"label_values({series}, {label or name})"
    variable = (
        dashboard.QueryVariable(name)
        .label(name.capitalize())
        .datasource(SOURCE)
        .query(query)
        .definition(query)
        .refresh(model.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(model.VariableSort.ALPHABETICAL_ASC)
    )
    if one:
        return variable.current(_chosen(one))
    everything = model.VariableOption(True, "All", "$__all")
    return variable.multi(True).include_all(True).all_value(".+").current(everything)


def basis() -> stat.Panel:
    return state(
        "Figures are",
        "Simulated figures come from containers on one machine. A CPU quota stalls a fast core "
        "and does not slow it, so their times are not a Raspberry Pi's.",
        f"{SIMULATED} or count({UP}) * 0 + 1",
        {0: ("Simulated", "orange"), 1: ("Measured", "green")},
    )


def _chosen(value: str) -> model.VariableOption:
    return model.VariableOption(True, value, value)
