"""What the GeoJSON reader would follow, pass over or change, found before it sees the file."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphsim.findings import refusal
from graphsim.limits import check_limit
from graphsim.text import as_text


@dataclass(frozen=True)
class Outline:
    """A JSON file without its coordinates."""

    driver: str
    """The one reader that may open it."""
    features: list[dict[str, Any]]

    def ids(self) -> pd.Series:
        return pd.Series([as_text(feature.get("id")) or None for feature in self.features], dtype="str")

    def as_written(self, column: str) -> pd.Series:
        values = ((feature.get("properties") or {}).get(column) for feature in self.features)
        return pd.Series([as_text(value) or None for value in values], dtype="str")

    def require_shapes(self, frame: Any, path: Path) -> None:
        """The reader gives no shape, and no word, for coordinates that are not numbers in the right nesting."""
        lost = [row for row in np.flatnonzero(frame.geometry.isna()) if _has_coordinates(self.features[row])]
        if lost:
            remedy = "Correct their `type` and `coordinates`, or delete them."
            raise refusal("The geometry of these features cannot be read.", file=path, rows=lost, remedy=remedy)


def _has_coordinates(feature: dict[str, Any]) -> bool:
    shape = feature.get("geometry")
    # A line of one point has no length, and nothing is lost with it.
    return isinstance(shape, dict) and shape.get("coordinates", 0) > (shape.get("type") == "LineString")


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [item for item in level if isinstance(item, list | dict)]:
        depth += 1
        level = [inner for item in level for inner in (item.values() if isinstance(item, dict) else item)]
    return depth


def read_outline(content: bytes, encoding: str | None, path: Path) -> Outline:
    def lean(members: list[tuple[str, Any]]) -> dict[str, Any]:
        for name, value in members:
            if isinstance(value, dict) and name.lower().startswith("crs") and _is_link(value):
                remedy = "Delete its `crs` member, and give a code such as EPSG:32648 as the layer's `crs`."
                raise refusal("Its `crs` is a link, and graphsim follows none.", file=path, remedy=remedy)
        found = dict(members)
        if "type" in found and "coordinates" in found:
            found["coordinates"] = len(found["coordinates"]) if isinstance(found["coordinates"], list) else 2
        return found

    try:
        document = json.loads(content.decode(encoding or "utf-8-sig"), object_pairs_hook=lean, strict=False)
    except RecursionError:
        raise refusal("It is nested too deeply.", file=path, remedy="Flatten its properties.") from None
    if not isinstance(document, dict):
        raise ValueError("It is no GeoJSON")
    check_limit("json_depth", _depth(document), path)
    if document.get("type") == "Topology" or ("geometryType" in document and "type" not in document):
        return Outline("TopoJSON" if "type" in document else "ESRIJSON", [])
    features = document.get("features") or []
    if rows := [
        row for row, item in enumerate(features) if not isinstance(item, dict) or item.get("type") != "Feature"
    ]:
        raise refusal("Some features cannot be read.", file=path, rows=rows, remedy='Give each "type": "Feature".')
    return Outline("GeoJSON", features)


def _is_link(crs: dict[str, Any]) -> bool:
    kinds = (str(value).lower() for name, value in crs.items() if name.lower().startswith("type"))
    return any(kind.startswith(("link", "url")) for kind in kinds)
