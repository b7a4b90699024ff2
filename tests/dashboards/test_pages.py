import json
import re
from itertools import product

import jsonschema
import pytest

from support.dashboards import PAGES, ROOT, filled, panels

every_page = pytest.mark.parametrize("page", ["comparison", "pipeline", "sensors"])


@pytest.mark.filterwarnings("ignore:Prefer using dashboardv2")
def test_the_committed_files_are_the_generated_ones():
    from cipherhop.dashboards.grafana.pages import FOLDER, generate

    committed = {path.name: path.read_text() for path in FOLDER.iterdir()}
    assert committed == generate(), "run: python -m cipherhop.dashboards.grafana"


@every_page
def test_it_fits_grafanas_schema(page, shared):
    schema = json.loads((shared / "grafana/dashboard.jsonschema.json").read_text())
    jsonschema.validate(PAGES[page], schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(PAGES[page] | {"panels": [{"type": 1, "gridPos": "top"}]}, schema)


@every_page
def test_panels_tile_the_grid(page):
    places = [panel["gridPos"] for panel in PAGES[page]["panels"]]
    cells = [
        cell
        for p in places
        for cell in product(range(p["y"], p["y"] + p["h"]), range(p["x"], p["x"] + p["w"]))
    ]
    assert sorted(cells) == list(product(range(max(cells)[0] + 1), range(24)))
    assert len({panel["id"] for panel in PAGES[page]["panels"]}) == len(places)


@every_page
def test_queries_name_only_documented_or_recorded_metrics(page):
    documented = re.findall(r"`(\w+)[`{]", (ROOT / "docs/metrics.md").read_text())
    recorded = re.findall(r"record: (\S+)", (ROOT / "dashboards/rules.yml").read_text())
    for panel in panels(page).values():
        for target in panel["targets"]:
            for name in re.findall(r"[\w:]*cipherhop_[\w:]+", filled(page, target["expr"])):
                plain = re.sub(r"^cipherhop_|_(bucket|count)$", "", name)
                assert name in recorded or plain in documented
