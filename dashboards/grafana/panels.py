"""The kinds of panel that the dashboards share."""

from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import NamedTuple, TypeVar

from grafana_foundation_sdk.builders import (
    barchart,
    common,
    dashboard,
    prometheus,
    stat,
    statetimeline,
    table,
    text,
    timeseries,
)
from grafana_foundation_sdk.models import common as look
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

SOURCE = look.DataSourceRef("prometheus", "${source}")
UNAVAILABLE = "unavailable"

# A value, or a range of them, and the words and colour that stand for it.
States = Mapping[float | tuple[float, float], tuple[str, str]]
Chart = TypeVar(
    "Chart", barchart.Panel, stat.Panel, statetimeline.Panel, table.Panel, timeseries.Panel
)


class Column(NamedTuple):
    title: str  # With the unit.
    query: str
    bar: bool = False
    states: States | None = None  # Of values that no other column can have.


def note(markdown: str) -> text.Panel:
    return text.Panel().title("").content(markdown).transparent(True).span(24).height(3)


def figure(title: str, meaning: str, query: str, unit: str = "none") -> stat.Panel:
    return _stat(title, meaning, _instant(query)).unit(unit).color_scheme(_fixed("text"))


def fault_count(title: str, meaning: str, query: str, colour: str = "red") -> stat.Panel:
    return _stat(title, meaning, _instant(query)).decimals(0).thresholds(_from_one(colour))


def state(title: str, meaning: str, query: str, states: States) -> stat.Panel:
    return figure(title, meaning, query).mappings(_mappings(states))


def names(title: str, meaning: str, query: str, legend: str, colour: str) -> stat.Panel:
    """Shows labels in place of values: green for a value of 0, else in `colour`."""
    panel = _stat(title, meaning, _instant(query).legend_format(legend))
    return panel.text_mode(look.BigValueTextMode.NAME).thresholds(_from_one(colour))


def lines(
    title: str, meaning: str, unit: str, queries: Mapping[str, str], from_zero: bool = True
) -> timeseries.Panel:
    """`queries` maps each legend to its query."""
    panel = (
        _chart(timeseries.Panel(), title, meaning, _ranges(queries))
        .unit(unit)
        .line_width(2)
        .show_points(look.VisibilityMode.NEVER)
        .color_scheme(_palette())
        .legend(_legend())
        .tooltip(_tooltip())
    )
    return panel.axis_soft_min(0) if from_zero else panel


def timeline(
    title: str, meaning: str, queries: Mapping[str, str], states: States
) -> statetimeline.Panel:
    return (
        _chart(statetimeline.Panel(), title, meaning, _ranges(queries))
        .mappings(_mappings(states))
        .color_scheme(_fixed("text"))
        .merge_values(True)
        .show_value(look.VisibilityMode.AUTO)
        .fill_opacity(70)
        .legend(_legend())
        .tooltip(_tooltip())
    )


def bars(title: str, meaning: str, unit: str, query: str, rows: str, groups: str) -> barchart.Panel:
    """A bar for each value of two labels, with the rows of the least total first."""
    matrix = {"rowField": rows, "columnField": groups, "valueField": "Value", "emptyValue": "null"}
    return (
        _chart(barchart.Panel(), title, meaning, [_tabular(query)])
        .transformations(
            [
                _step("sortBy", sort=[{"field": groups}]),
                _step("groupingToMatrix", **matrix),
                _step("calculateField", mode="reduceRow", reduce={"reducer": "sum"}, alias="Sum"),
                _step("sortBy", sort=[{"field": "Sum"}]),
                _step("organize", excludeByName={"Sum": True}),
            ]
        )
        .unit(unit)
        .min(0)
        .orientation(look.VizOrientation.HORIZONTAL)
        .show_value(look.VisibilityMode.AUTO)
        .color_scheme(_palette())
        .legend(_legend())
        .tooltip(_tooltip())
    )


def sheet(
    title: str, meaning: str, label: str, columns: Sequence[Column], order: str
) -> table.Panel:
    """A row for each value of `label`, which must be the only label that the queries return."""
    titles = {label: label.capitalize()}
    titles |= {f"Value #{ref}": c.title for ref, c in zip(ascii_uppercase, columns, strict=False)}
    panel = (
        _chart(table.Panel(), title, meaning, [_tabular(column.query) for column in columns])
        .transformations(
            [
                _step("joinByField", byField=label, mode="outer"),
                _step("filterFieldsByName", include={"names": list(titles)}),
                _step(
                    "organize",
                    indexByName={field: index for index, field in enumerate(titles)},
                    renameByName=titles,
                ),
            ]
        )
        .sort_by([common.TableSortByFieldState().display_name(order).desc(False)])
        .cell_height(look.TableCellHeight.SM)
        .min_width(125)
        .unit("locale")
        .min(0)
        .field_min_max(True)
        .color_scheme(_fixed("blue"))
        .span(24)
    )
    bar = look.TableBarGaugeCellOptions(look.BarGaugeDisplayMode.BASIC, look.BarGaugeValueMode.TEXT)
    for column in (column for column in columns if column.bar or column.states):
        # Grafana's schema takes only objects in an override, so all else is set for every column.
        cell = bar if column.bar else look.TableColorTextCellOptions()
        panel.with_override(
            model.MatcherConfig("byNames", {"mode": "include", "names": [column.title]}),
            [model.DynamicConfigValue("custom.cellOptions", cell)],
        )
    return panel.mappings([m for column in columns for m in _mappings(column.states or {})])


def _chart(panel: Chart, title: str, meaning: str, queries: list[prometheus.Dataquery]) -> Chart:
    for ref, query in zip(ascii_uppercase, queries, strict=False):
        panel.with_target(query.ref_id(ref).datasource(SOURCE))
    panel.title(title).description(meaning).datasource(SOURCE).no_value(UNAVAILABLE)
    return panel.span(8).height(8)


def _stat(title: str, meaning: str, query: prometheus.Dataquery) -> stat.Panel:
    return (
        _chart(stat.Panel(), title, meaning, [query])
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .graph_mode(look.BigValueGraphMode.NONE)
        .text_mode(look.BigValueTextMode.VALUE)
        .text(common.VizTextDisplayOptions().title_size(20).value_size(20))
        .span(4)
        .height(3)
    )


def _instant(query: str) -> prometheus.Dataquery:
    return prometheus.Dataquery().expr(query).instant()


def _tabular(query: str) -> prometheus.Dataquery:
    return _instant(query).format(PromQueryFormat.TABLE)


def _ranges(queries: Mapping[str, str]) -> list[prometheus.Dataquery]:
    return [
        prometheus.Dataquery().expr(q).legend_format(name).range() for name, q in queries.items()
    ]


def _step(name: str, **options: object) -> model.DataTransformerConfig:
    return model.DataTransformerConfig(name, options=options)


def _mappings(states: States) -> list[model.ValueMapping]:
    def mapping(value: float | tuple[float, float], words: str, colour: str) -> model.ValueMapping:
        result = model.ValueMappingResult(words, colour)
        if isinstance(value, tuple):
            return model.RangeMap(model.DashboardRangeMapOptions(*value, result))
        return model.ValueMap({f"{value:g}": result})

    return [mapping(value, *shown) for value, shown in states.items()]


def _from_one(colour: str) -> dashboard.ThresholdsConfig:
    steps = [model.Threshold(None, "green"), model.Threshold(0.5, colour)]
    return dashboard.ThresholdsConfig().mode(model.ThresholdsMode.ABSOLUTE).steps(steps)


def _fixed(colour: str) -> dashboard.FieldColor:
    return dashboard.FieldColor().mode(model.FieldColorModeId.FIXED).fixed_color(colour)


def _palette() -> dashboard.FieldColor:
    return dashboard.FieldColor().mode(model.FieldColorModeId.PALETTE_CLASSIC)


def _legend() -> common.VizLegendOptions:
    legend = common.VizLegendOptions().show_legend(True).display_mode(look.LegendDisplayMode.LIST)
    return legend.placement(look.LegendPlacement.BOTTOM)


def _tooltip() -> common.VizTooltipOptions:
    tooltip = common.VizTooltipOptions().mode(look.TooltipDisplayMode.MULTI)
    return tooltip.sort(look.SortOrder.DESCENDING)
