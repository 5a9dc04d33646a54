"""Filling a template, with the scripts, styles and data inside the page."""

import base64
import hashlib
import json
import statistics
from collections.abc import Mapping
from functools import cache
from importlib.metadata import distribution, version
from pathlib import Path
from typing import Any

import jinja2

from graphsim.data import DATA_FOLDER
from graphsim.export import palette
from graphsim.export.words import counted
from graphsim.units import percent, rounded

REPORT = "report.html"
_HERE = Path(__file__).parent


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # Each template is filled once.
    )
    templates.filters |= {"rounded": rounded, "percent": percent, "counted": counted, "median": statistics.median}
    templates.globals |= {"palette": palette, "percent": percent, "version": version("graphsim-sc")}
    return templates


def _maplibre(suffix: str) -> str:
    """The Python package is there for these two files alone, so it is not imported."""
    path = Path(str(distribution("maplibre").locate_file(f"maplibre/srcjs/maplibre-gl.{suffix}")))
    return path.read_text(encoding="utf-8").replace("//# sourceMappingURL=maplibre-gl.js.map", "")


def _static(name: str) -> str:
    return (_HERE / "static" / name).read_text(encoding="utf-8")


def write_page(folder: Path, template: str, script: str | None, data: Mapping[str, Any], **context: Any) -> None:
    """`script` draws the map from `data`. A page without one has no map."""
    scripts, styles, embedded = [], [_static("report.css")], {}
    if script:
        scripts = [_maplibre("js"), _static("map.js") + _static(script)]
        styles.insert(0, _maplibre("css"))
        colours = {name.lower(): getattr(palette, name) for name in ("INK", "LAND", "SEA", "NETWORK", "LANE", "LOSS")}
        text = json.dumps({**data, "colours": colours}, separators=(",", ":"), allow_nan=False)
        # Without a "<", no name in the data can end the element that holds it.
        embedded = {"data": text.replace("<", r"\u003c"), "land": (DATA_FOLDER / "land.geojson").read_text("utf-8")}
    hashes = [base64.b64encode(hashlib.sha256(text.encode()).digest()).decode() for text in scripts]
    parts = {"scripts": scripts, "script_hashes": hashes, "styles": styles, "embedded": embedded}
    page = _templates().get_template(template).render(context | parts)
    (folder / REPORT).write_text(page, encoding="utf-8", newline="\n")
