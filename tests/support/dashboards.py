"""The committed dashboards, and their queries as Grafana would send them."""

import json
from pathlib import Path
from string import Template

ROOT = Path(__file__).parents[2]
PAGES = {
    path.stem: json.loads(path.read_text())
    for path in sorted((ROOT / "dashboards/grafana/json").glob("*.json"))
}
_BUILT_IN = {"__range": "900s", "__interval": "30s", "__rate_interval": "20s"}


def panels(page):
    return {p["title"]: p for p in PAGES[page]["panels"] if p.get("targets")}


def selectors(page):
    return [v for v in PAGES[page]["templating"]["list"] if v["type"] == "query"]


def filled(page, query, **chosen):
    """Fails on a variable that the page does not have."""
    defaults = {v["name"]: v.get("allValue", v["current"]["value"]) for v in selectors(page)}
    return Template(query).substitute(_BUILT_IN | defaults | chosen)


def ranking_query(column, **chosen):
    panel = next(p for p in panels("comparison").values() if p["type"] == "table")
    titles = panel["transformations"][-1]["options"]["renameByName"]
    (query,) = (t["expr"] for t in panel["targets"] if titles[f"Value #{t['refId']}"] == column)
    return filled("comparison", query, **chosen)
