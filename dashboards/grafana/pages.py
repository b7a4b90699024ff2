"""The dashboards as the JSON files that Grafana loads."""

import json
from pathlib import Path

from grafana_foundation_sdk.cog.encoder import JSONEncoder

from . import comparison, pipeline, sensors

FOLDER = Path(__file__).parent / "json"


def generate() -> dict[str, str]:
    pages = {"comparison": comparison, "pipeline": pipeline, "sensors": sensors}
    return {
        f"{name}.json": json.dumps(page.build(), cls=JSONEncoder, indent=1, sort_keys=True) + "\n"
        for name, page in pages.items()
    }
