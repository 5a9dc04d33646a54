"""Filling a template, with the scripts, styles and data inside the page."""

import base64
import hashlib
import json
import statistics
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.metadata import distribution, version
from pathlib import Path
from typing import Any

import jinja2

from graphsim.export import palette
from graphsim.export.words import counted, lasting, shares
from graphsim.units import percent, rounded

REPORT = "report.html"
_HERE = Path(__file__).parent
_PARTS = ("text.js", "tables.js", "charts.js")
_MAP_PARTS = ("geometry.js", "lettering.js", "layers.js", "atlas.js", "freight.js")
_READ_DATA = 'const data = JSON.parse(document.getElementById("data").textContent);\n'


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
    templates.filters |= {
        "rounded": rounded,
        "percent": percent,
        "counted": counted,
        "lasting": lasting,
        "shares": shares,
        "median": statistics.median,
    }
    templates.globals |= {"palette": palette, "percent": percent, "version": version("graphsim-sc")}
    return templates


def _maplibre(suffix: str) -> str:
    """The Python package is there for these two files alone, so it is not imported."""
    path = Path(str(distribution("maplibre").locate_file(f"maplibre/srcjs/maplibre-gl.{suffix}")))
    return path.read_text(encoding="utf-8").replace("//# sourceMappingURL=maplibre-gl.js.map", "")


def _static(*names: str | Path) -> str:
    return "".join((_HERE / "static" / name).read_text(encoding="utf-8") for name in names)


def component_scripts(*, maps: bool = True) -> list[str]:
    """The scripts that a page loads before its own, in order."""
    return [_maplibre("js"), _static(*_PARTS, *_MAP_PARTS)] if maps else [_static(*_PARTS)]


def component_styles(*, maps: bool = True) -> list[str]:
    return [*([_maplibre("css")] if maps else []), _static("components.css")]


def part_html(macro: str, *arguments: Any, template: str = "parts.html") -> str:
    """One part on its own, such as a chart, with users' text escaped."""
    return str(getattr(_templates().get_template(template).module, macro)(*arguments))


def page_html(
    template: str | Path,
    script: str | Sequence[str | Path] | None,
    data: Mapping[str, Any],
    layout: str | Path = "report.css",
    **context: Any,
) -> str:
    """`script` names the static files that draw the map from `data`. A page without one has no map.

    A page of another package gives its files as whole paths.
    """
    names = [script] if isinstance(script, str) else list(script or ())
    scripts, embedded = component_scripts(maps=bool(names)), {}
    if names:
        scripts[-1] += _READ_DATA + _static(*names)
        # Without a "<", no name in the data can end the element that holds it.
        embedded = {"data": json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", r"\u003c")}
    parts = {
        "mapped": bool(names),
        "scripts": scripts,
        "script_hashes": [base64.b64encode(hashlib.sha256(text.encode()).digest()).decode() for text in scripts],
        "styles": [*component_styles(maps=bool(names)), _static(layout)],
        "embedded": embedded,
    }
    source: Any = _templates().from_string(template.read_text("utf-8")) if isinstance(template, Path) else template
    return _templates().get_template(source).render(context | parts)


def write_page(
    folder: Path, template: str, script: str | Sequence[str] | None, data: Mapping[str, Any], **context: Any
) -> None:
    (folder / REPORT).write_text(page_html(template, script, data, **context), encoding="utf-8", newline="\n")
