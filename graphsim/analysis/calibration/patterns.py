"""Counts and flows, matched with the model's lines and places."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from graphsim.analysis.calibration.baseline import BaselineFreight
from graphsim.analysis.calibration.benchmark import PopulationGravity
from graphsim.analysis.calibration.scores import FEWEST_OBSERVATIONS, quarters
from graphsim.arrays import Floats
from graphsim.errors import InputError, listing, suggest
from graphsim.findings import Findings, refusal
from graphsim.loaders.columns import find_column
from graphsim.loaders.observed import read_count_points, read_zone_flows
from graphsim.loaders.tables import column_numbers
from graphsim.model.built import BuiltModel
from graphsim.network.geodesy import from_sphere, to_sphere
from graphsim.network.nearest import NearLines
from graphsim.settings.observed import Counts, ObservedFlows
from graphsim.text import column_text

_MOST_REGIONS = 100


@dataclass(frozen=True)
class Pattern:
    """Observations of one kind, each at some spot of the map."""

    table: gpd.GeoDataFrame
    """`id`, `name`, `observed`, the `lon` and `lat` that decide its region, and a shape."""
    modelled: Callable[[BaselineFreight], Floats]
    """The tons a year of each row."""
    gravity: Floats
    """A row for each decay that the gravity model may choose."""

    @property
    def observed(self) -> Floats:
        return np.asarray(self.table["observed"], np.float64)


def match_counts(source: Counts, built: BuiltModel, gravity: PopulationGravity, findings: Findings) -> Pattern:
    edges = built.transport.edges
    lines = edges[built.transport.role == "line"]
    if source.mode and source.mode not in set(lines["mode"]):
        raise InputError(f"counts: the network has no mode {source.mode}, only {listing(sorted(set(lines['mode'])))}.")
    table, parts = (_at_points if source.path else _on_lines)(source, lines, edges, findings)
    _require_enough(table, "counts", source.path or "")
    weights = csr_array(
        (parts["weight"], (table.index.get_indexer(parts["row"]), parts["edge"])), (len(table), len(edges))
    )
    mode = str(edges["mode"].iloc[parts["edge"]].mode()[0])
    table = table.reset_index(drop=True).assign(mode=mode)
    return Pattern(table, lambda freight: weights @ freight.edge_tons(), (weights @ gravity.edge_loads(mode).T).T)


def _on_lines(
    source: Counts, lines: gpd.GeoDataFrame, edges: gpd.GeoDataFrame, findings: Findings
) -> tuple[gpd.GeoDataFrame, pd.DataFrame]:
    """A line that was split is one observation, and is held against the mean along it."""
    assert source.column
    if source.layer and source.layer not in set(lines["layer"]):
        layers = sorted(set(lines["layer"]))
        raise InputError(f"counts: the model has no layer '{source.layer}'. Its layers are: {listing(layers)}.")
    column = find_column(lines.columns, source.column, file="counts: the model's layers")
    assert column
    lines = lines[(lines["layer"] == (source.layer or lines["layer"])) & (column_text(lines[column]) != "")]
    modes = sorted(set(lines["mode"]))
    lines = lines[lines["mode"] == (source.mode or (modes[0] if len(modes) == 1 else "road"))]
    firsts = lines.drop_duplicates("line").set_index("line")
    counts = pd.Series(column_numbers(firsts, column, file="counts", empty=np.nan, minimum=0), firsts.index)
    if (counts == 0).any():
        message = f"counts: lines whose {column} is 0 were taken as not counted: {(counts == 0).sum():,}."
        findings.add("repair", message, rows=counts.index[counts == 0])
    lines = lines[lines["line"].map(counts) > 0]
    table = lines[["line", "name", "geometry"]].dissolve("line")
    middle = shapely.get_coordinates(shapely.point_on_surface(table.geometry.to_numpy()))
    table = table.assign(id=table.index, observed=counts, lon=middle[:, 0], lat=middle[:, 1])
    km = lines["km"] + 1e-9
    weight = km / km.groupby(lines["line"]).transform("sum")
    return table, pd.DataFrame({"row": lines["line"], "edge": edges.index.get_indexer(lines.index), "weight": weight})


def _at_points(
    source: Counts, lines: gpd.GeoDataFrame, edges: gpd.GeoDataFrame, findings: Findings
) -> tuple[gpd.GeoDataFrame, pd.DataFrame]:
    assert source.path
    points, modes = read_count_points(source, findings), sorted(set(lines["mode"]) - {"transfer"})
    if len(empty := points.index[points["count"].isna()]):
        findings.add("repair", f"Points with no count were left out: {len(empty):,}.", file=source.path, rows=empty)
    points = points.drop(empty)
    _require_enough(points.rename(columns={"count": "observed"}), "counts", source.path)
    mode = source.mode or ("road" if "road" in modes else modes[0])
    near = NearLines(edges.geometry.to_numpy(), edges.index.get_indexer(lines.index[lines["mode"] == mode]))
    found = near.nearest(points[["lon", "lat"]].to_numpy())
    if (far := found.km > source.within_km).any():
        findings.add(
            "error" if (~far).sum() < FEWEST_OBSERVATIONS else "warning",
            f"{far.sum():,} of {len(far):,} points are over {source.within_km:g} km from any line of mode {mode}, and "
            "cannot be used.",
            file=source.path,
            rows=points.index[far],
            remedy="Check their coordinates, or raise `counts.within_km`.",
        )
        findings.raise_errors()
    points = points.assign(edge=found.edge)[~far].sort_values(["lon", "lat", "count"])
    line = edges.iloc[points["edge"]].set_axis(points.index)
    table = gpd.GeoDataFrame(
        {
            "id": line["id"],
            "name": points["name"].mask(points["name"] == "", line["name"]),
            "observed": points["count"],
        },
        geometry=gpd.points_from_xy(points["lon"], points["lat"], crs=edges.crs),
    )
    table["id"] += ("@" + (table.groupby("id").cumcount() + 1).astype("str")).where(table["id"].duplicated(False), "")
    parts = pd.DataFrame({"row": points.index, "edge": points["edge"], "weight": 1.0})
    return table.join(points[["lon", "lat"]]), parts


def zones_of(built: BuiltModel, column: str | None, setting: str) -> pd.Series:
    """Each agent's value in a column of the places; NaN abroad, and where it has none."""
    agents = built.suppliers.agents
    name = "place" if column is None or column.casefold() == "id" else column
    found = find_column(agents.columns, name, file=f"{setting}: the model's places")
    zone = column_text(agents[found])
    return zone.where((zone != "") & (agents["kind"] != "country") & agents["lon"].notna())


def match_flows(source: ObservedFlows, built: BuiltModel, gravity: PopulationGravity, findings: Findings) -> Pattern:
    flows, zone = read_zone_flows(source, findings), zones_of(built, source.by, "flows.by")
    known = sorted(zone.dropna().unique())
    spelling = {name.casefold(): name for name in known} | {name: name for name in known}
    given = flows[["origin", "destination"]]
    ends = given.apply(lambda end: end.map(spelling).fillna(end.str.casefold().map(spelling)))
    if (stray := ends.isna().any(axis=1)).any():
        names = pd.unique(given.to_numpy()[ends.isna().to_numpy()])
        findings.add(
            "error" if stray.all() else "warning",
            f"The model has no place in {listing(names)}, so {stray.sum():,} of {len(stray):,} rows cannot be used.",
            file=source.path,
            rows=flows.index[stray],
            remedy=f"Use the places' ids, or name the column of their zones as `flows.by`.{suggest(names[0], known)}",
        )
        findings.raise_errors()
    observed = flows["tons"][~stray].groupby([ends["origin"], ends["destination"]]).sum()
    table = observed.rename("observed").reset_index()
    _require_enough(table, "flows", source.path)

    places = built.suppliers.agents.assign(zone=zone).dropna(subset="zone").drop_duplicates(["zone", "place"])
    vectors = pd.DataFrame(to_sphere(places[["lon", "lat"]].to_numpy())).groupby(places["zone"].to_numpy()).mean()
    start, end = (from_sphere(vectors.loc[table[column]].to_numpy()) for column in ("origin", "destination"))
    shapes = np.where((start == end).all(axis=1), shapely.points(start), shapely.linestrings(np.stack([start, end], 1)))
    name = table["origin"] + " to " + table["destination"]
    table = table.assign(id=name, name=name, lon=start[:, 0], lat=start[:, 1])
    return Pattern(
        gpd.GeoDataFrame(table, geometry=shapes, crs="EPSG:4326"),
        lambda freight: freight.between(zone).reindex(observed.index, fill_value=0.0).to_numpy(),
        gravity.between(zone, observed.index),
    )


def _require_enough(table: pd.DataFrame, what: str, file: Path | str) -> None:
    if (count := int((table["observed"] > 0).sum())) < FEWEST_OBSERVATIONS:
        message = f"A pattern takes at least {FEWEST_OBSERVATIONS} {what} above 0, and there are {count}."
        raise refusal(message, file=file, remedy=f"Add some, or leave out `{what}`.")


def regions_of(patterns: dict[str, Pattern], built: BuiltModel, column: str | None) -> dict[str, pd.Series]:
    """The region of each observation: that of the nearest place, or a quarter of the map. A flow's is its origin's."""
    spots = pd.concat({kind: pattern.table[["lon", "lat"]] for kind, pattern in patterns.items()})
    if column is None:
        distinct, spot = np.unique(spots.to_numpy(), axis=0, return_inverse=True)
        names = quarters(*distinct.T)[spot.ravel()]
    else:
        zone = zones_of(built, column, "regions").dropna()
        if not 2 <= zone.nunique() <= _MOST_REGIONS:
            raise InputError(
                f"regions: give a column with 2 to {_MOST_REGIONS} values. '{column}' has {zone.nunique():,}."
            )
        places = to_sphere(built.suppliers.agents.loc[zone.index, ["lon", "lat"]].to_numpy())
        names = zone.to_numpy()[KDTree(places).query(to_sphere(spots.to_numpy()))[1]]
    regions = pd.Series(names, spots.index, dtype="str")
    return {kind: regions[kind] for kind in patterns}
