"""The polygons that a selector names under `within`."""

from functools import lru_cache
from pathlib import Path

import geopandas as gpd

from graphsim.findings import Findings
from graphsim.loaders.geofiles import read_features
from graphsim.loaders.geoparts import source_files
from graphsim.loaders.hashes import file_hash
from graphsim.settings.disruptions import Area


@lru_cache(maxsize=8)
def _read(path: Path, layer: str | None, crs: str | None, _hashes: object) -> tuple[gpd.GeoDataFrame, Findings]:
    met = Findings()
    return read_features(path, geometry="polygon", findings=met, layer=layer, crs=crs), met


def read_area(area: Area, findings: Findings) -> gpd.GeoDataFrame:
    """All the file's polygons, not to be changed. The same content is read once, for any number of runs."""
    hashes = tuple(map(file_hash, source_files(area.path))) if area.path.is_file() else object()
    features, met = _read(area.path, area.layer, area.crs, hashes)
    findings.items += [finding for finding in met.items if finding not in findings.items]
    return features
