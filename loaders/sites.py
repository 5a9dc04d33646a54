"""Rows with a position: points, polygons, or a table with two columns of coordinates."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyproj
import shapely

from graphsim.antimeridian import wrap
from graphsim.arrays import Floats
from graphsim.errors import listing
from graphsim.findings import Findings, refusal
from graphsim.in_memory import InMemory
from graphsim.loaders.columns import apart_from, find_column
from graphsim.loaders.gazetteers import dump_layout, only_settlements, read_geonames
from graphsim.loaders.geofiles import WGS84, coordinate_system, doubt_projection, read_features
from graphsim.loaders.geoformats import GEO_SUFFIXES
from graphsim.loaders.inputs import FIRM_FIGURES
from graphsim.loaders.io_tables.accounts import Accounts
from graphsim.loaders.own_columns import own_column
from graphsim.loaders.population_rasters import is_raster, read_population
from graphsim.loaders.records import Records, read_rows
from graphsim.loaders.tables import column_numbers
from graphsim.loaders.totals import drop_totals
from graphsim.loaders.where import rows_where
from graphsim.settings.economy import CountryTable, FirmTable, GatewayTable, PlaceTable
from graphsim.settings.observed import Counts
from graphsim.settings.transport import BridgeTable
from graphsim.text import column_text
from graphsim.units import EARTH_RADIUS_KM

AGENT_COLUMNS = ("id", "kind", "place", "name", "region", "sector", "product", "weight", "lon", "lat", "file")
_ADDED_LATER = ("node", "attached_km", "geometry", "type", "output", "purchases", *FIRM_FIGURES)
_GROUPS = ("region", "sector")
_LABELS = ("id", "name", "country", *_GROUPS)
_TABLE, _GEOGRAPHIC, _GEONAMES, _RASTER = "a plain table", "a geographic file", "a GeoNames dump", "a raster"
_OF_RASTERS = ("band", "variable", "no_data")
_IDLE_KEYS = {
    _TABLE: ("layer", *_OF_RASTERS),
    _GEOGRAPHIC: ("sheet", "columns.lon", "columns.lat", *_OF_RASTERS),
    _GEONAMES: ("layer", "sheet", "crs", "decimal", *_OF_RASTERS),
    _RASTER: ("layer", "sheet", "encoding", "decimal", "where"),
}
_Source = PlaceTable | FirmTable | CountryTable | GatewayTable | Counts | BridgeTable


def read_located(source: _Source, findings: Findings, located: bool = True) -> tuple[Records, pd.DataFrame]:
    """The file's columns, and each row's `lon`, `lat`, `name` and `file`. A polygon stands at a point inside it.

    Unless the rows must be `located`, a table may lack coordinates, which are then NaN.
    """
    assert source.path
    table, kind = _read_rows(source, source.path, findings)
    features, geographic = table, kind == _GEOGRAPHIC
    if geographic:
        table = pd.DataFrame(features.drop(columns="geometry"))
        table.attrs["decimal"] = source.decimal
    table = rows_where(table, source.where, source.path)
    if isinstance(source, PlaceTable):
        table = only_settlements(table, source.path, findings)
    records = Records(table, source.path, source.columns, source.year)
    _drop_totals(records, findings)
    if geographic:
        shapes = features.geometry.loc[records.table.index].to_numpy()
        centres = shapely.centroid(shapes)
        outside = ~shapely.intersects(shapes, centres)
        centres[outside] = shapely.point_on_surface(shapes[outside])
        lon, lat = shapely.get_coordinates(centres).T
    else:
        lon, lat = _coordinates(records, None if kind == _RASTER else source.crs, located)
    name = records.read("name")
    sites = pd.DataFrame({"lon": lon + 0.0, "lat": lat + 0.0, "name": name, "file": str(source.path)})
    if stated := find_column(records.table.columns, "radius_km", file=source.path, required=False):
        sites["radius_km"] = column_numbers(records.table, stated, file=source.path, empty=np.nan, minimum=0)
    elif geographic and (degrees := shapely.area(shapes)).any():
        km2 = degrees * np.radians(EARTH_RADIUS_KM) ** 2 * np.cos(np.radians(lat))
        sites["radius_km"] = np.where(km2 > 0, np.sqrt(km2 / np.pi), np.nan)
    return records, sites


def _read_rows(source: _Source, path: Path, findings: Findings) -> tuple[pd.DataFrame, str]:
    """The file's rows, and what kind of file it is."""
    layout = dump_layout(path) if isinstance(source, PlaceTable) else None
    kind = _GEONAMES if layout else _GEOGRAPHIC if is_geographic(path) else _TABLE
    kind = _RASTER if isinstance(source, PlaceTable) and is_raster(path) else kind
    given = dict(source) | {f"columns.{name}": value for name, value in source.columns}
    if unused := [key for key in _IDLE_KEYS[kind] if given.get(key) not in (None, {})]:
        raise refusal(f"`{listing(unused)}` has no effect on {kind}.", file=path, remedy="Leave it out.")
    if layout:
        return read_geonames(path, layout, source.encoding), kind
    if isinstance(source, PlaceTable) and kind == _RASTER:
        return read_population(source, findings), kind
    if kind == _GEOGRAPHIC:
        keys = {"layer": source.layer, "crs": source.crs, "encoding": source.encoding}
        return read_features(path, geometry="place", findings=findings, key="", **keys), kind
    return read_rows(source, source.columns), kind


def _drop_totals(records: Records, findings: Findings) -> None:
    fields = type(records.columns).model_fields
    amount: str = next(name for name in ("population", "output", "import_share", "count", "length_m") if name in fields)
    if amount == "import_share" and not records.column(amount):
        amount = "export_share"
    labels, keys = ([records.column(name) for name in names if name in fields] for names in (_LABELS, _GROUPS))
    drop_totals(records, amount, labels, keys, findings, named_freely=amount == "output")


def is_geographic(path: Path) -> bool:
    if isinstance(path, InMemory):
        return path.has_shapes
    if path.suffix.lower() == ".parquet":
        import pyarrow.parquet

        with suppress(OSError, ValueError):  # The reader of tables explains a missing or damaged file.
            return b"geo" in (pyarrow.parquet.read_schema(path).metadata or {})
        return False
    if path.suffix.lower() == ".tab":  # MapInfo's, or text with tabs.
        return path.with_suffix(".map").exists() or path.with_suffix(".MAP").exists()
    return path.suffix.lower() in GEO_SUFFIXES


def _coordinates(records: Records, crs: str | None, located: bool) -> tuple[Floats, Floats]:
    if located or crs:
        records.require("lon", "lat")
    lon, lat = (records.read(name, filled=located or bool(crs)).to_numpy() for name in ("lon", "lat"))
    if system := coordinate_system(None, crs, records.file):
        doubt_projection(system, np.column_stack([lon, lat]), records.file)
        lon, lat = np.array(
            pyproj.Transformer.from_crs(system, WGS84, always_xy=True).transform(lon.tolist(), lat.tolist())
        )
    off = (np.abs(lat) > 90) | (np.abs(lon) > 360)
    swapped = (np.abs(lon[off]) <= 90).all() and (np.abs(lat[off]) <= 360).all()
    remedy = "The two columns may be swapped." if swapped else "Give the right `crs`, or correct them."
    records.refuse(off, "These coordinates are no longitude and latitude.", remedy)
    return (lon if off.any() else np.where(np.abs(lon) > 180, wrap(lon), lon)), lat


def coordinate_names(sites: pd.DataFrame) -> pd.Series:
    """Such as `4.35,50.85`, to about a metre; empty without coordinates."""
    lon, lat = (_degrees(sites[axis].to_numpy().round(5) + 0.0) for axis in ("lon", "lat"))
    return (lon + "," + lat).set_axis(sites.index).where(sites["lon"].notna() & sites["lat"].notna(), "")


def _degrees(values: Floats) -> pd.Series:
    """As Python writes them, which differs from Arrow's way only below 0.0001."""
    text = pd.Series(pa.array(values).cast(pa.string()))
    tiny = np.abs(values) < 1e-4
    return text.mask(tiny, text[tiny].str.replace(r"0\.0000(\d)$", r"\1e-05", regex=True))


def site_ids(records: Records, sites: pd.DataFrame, suffix: pd.Series | str = "") -> pd.Series:
    """The user's ids, else ones made from names or coordinates, which do not depend on the order of the rows."""
    if records.column("id"):
        ids = records.read("id", filled=True)
        records.refuse_repeats(ids, "id")
        return ids
    unclear = (sites["name"] == "") | (sites["name"] + suffix).duplicated(keep=False)
    ids = sites["name"].mask(unclear, (sites["name"] + " " + coordinate_names(sites)).str.strip()) + suffix
    if (twins := ids.duplicated(keep=False)).any():
        cells = [column_text(records.table.loc[twins, name]) for name in sorted(records.table.columns)]
        contents = pd.concat([sites.loc[twins, ["lon", "lat"]], *cells], axis=1, ignore_index=True)
        ordered = ids[contents.sort_values(list(contents.columns)).index]
        ids[twins] = ordered + "#" + (ordered.groupby(ordered).cumcount() + 1).astype("str")
    return ids


def site_regions(records: Records, accounts: Accounts, findings: Findings) -> pd.Series:
    """Each row's region as the input-output table spells it, or "" for one of its regions that is not at home."""
    regions = accounts.regions
    if len(regions) > 1 and not records.column("region"):
        raise refusal(
            f"There is no column 'region', and several regions are at home: {listing(regions)}.",
            file=records.file,
            remedy="Add the column, or choose one region with `io_table.home`.",
        )
    given = records.read("region", filled=len(regions) > 1)
    spellings = {region.casefold(): region for region in [*sorted(accounts.abroad), *regions]}
    found = given.str.casefold().map(spellings).fillna(given).astype("str")
    if len(regions) == 1:
        meant = dict(records.columns)["region"] or found.eq(regions[0]).any() or found.isin(accounts.abroad).all()
        if not meant:  # The column means something else, like a province.
            return pd.Series(regions[0], given.index, dtype="str")
        found[given == ""] = regions[0]
    remedy = "Use a region of the input-output table, or remove the row. If the column means something else, rename it."
    records.look_up(found, list(spellings.values()), "region", remedy)
    found = found.where(found.isin(regions), "")
    if (away := (found == "") & given.str.casefold().isin(spellings)).any():
        findings.add(
            "repair",
            f"Rows in regions that are not at home were left out: {away.sum():,}, in {listing(given[away].unique())}.",
            file=records.file,
            rows=given.index[away],
            remedy=f"The regions at home are: {listing(regions)}.",
        )
    return found


def with_own_columns(sites: pd.DataFrame, records: Records, used: Collection[str | None] = ()) -> pd.DataFrame:
    """Add the user's columns for selectors and exports, but not those `used`, nor those that `sites` repeats."""
    own = {}
    for name in sorted(set(records.table.columns) - {*used, records.column("lon"), records.column("lat")}):
        ours = name.casefold()
        column = records.table[name]
        if ours in sites and (column_text(column).str.lower() == column_text(sites[ours]).str.lower()).all():
            continue
        own[name] = own_column(records, name)
    names = apart_from([*AGENT_COLUMNS, *_ADDED_LATER, *sites.columns], own)
    return pd.concat([sites, pd.DataFrame(own, sites.index).set_axis(names, axis=1)], axis=1)
