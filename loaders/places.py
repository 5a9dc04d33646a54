"""Towns, districts and zones, with their people and their weight in each sector."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from graphsim.errors import listing, suggest
from graphsim.findings import Findings, refusal
from graphsim.loaders.columns import find_column, near_miss
from graphsim.loaders.inputs import SAME_TYPE
from graphsim.loaders.io_tables.accounts import Accounts
from graphsim.loaders.merging import merge_targets
from graphsim.loaders.numbers import parse_column
from graphsim.loaders.population_rasters import DEFAULT_PLACES, is_raster
from graphsim.loaders.records import Records
from graphsim.loaders.sites import read_located, site_ids, site_regions, with_own_columns
from graphsim.loaders.totals import refuse_unnamed_total
from graphsim.settings.columns import WEIGHT
from graphsim.settings.economy import PlaceTable
from graphsim.text import column_text


@dataclass(frozen=True)
class Places:
    """Both tables are sorted by id, and share an index."""

    sites: pd.DataFrame
    """`place` (the id), `name`, `region`, `lon`, `lat`, `file`, `population` if it is known, and the user's columns."""
    weights: pd.DataFrame
    """A column for each sector that has weights of its own."""
    merged_into: pd.Series
    """The row of `sites` that stands for each id in the file."""
    file: Path


def read_places(
    source: PlaceTable,
    findings: Findings,
    accounts: Accounts | None = None,
    sector_types: Mapping[str, str] | None = None,
    *,
    lived_in: bool = False,
    located: bool = True,
) -> Places:
    """The places at home in `accounts`, or all of them, with weights for the sectors in `sector_types`."""
    records, sites = read_located(source, findings, located or bool(source.merge_km or source.merge_to))
    if source.population:
        if records.column("population"):
            raise refusal("The file has a population already.", file=source.path, remedy="Leave out `population`.")
        records.table["population"] = source.population
    if lived_in:
        records.require("population")
    sites["place"] = site_ids(records, sites)
    sites["region"] = site_regions(records, accounts, findings) if accounts else records.read("region")
    columns = _weight_columns(source, records, sector_types) if sector_types else {}
    people = records.column("population")
    population = records.read("population")
    weights = pd.DataFrame({sector: records.read_as(column, WEIGHT) for sector, column in columns.items()}, sites.index)
    if not is_raster(source.path):
        refuse_unnamed_total(records, "population")
    elif not (source.merge_km or source.merge_to):
        source = source.model_copy(update={"merge_to": DEFAULT_PLACES})
    if not records.column("id"):
        twins = pd.concat([sites[["lon", "lat"]], records.table.apply(column_text)], axis=1, ignore_index=True)
        records.refuse(twins.duplicated(keep=False), "These rows are the same in every cell.", "Keep one, or give ids.")
    records.check()

    if people:
        sites["population"] = population.fillna(0)
        if len(empty := sites.index[population.isna()]):
            message = f"An empty population was taken as 0, for {len(empty):,} of the places."
            findings.add("repair", message, file=source.path, rows=empty)
    sites = with_own_columns(sites.assign(id=sites["place"]), records, [*columns.values(), people]).drop(columns="id")
    sites = (sites[sites["region"] != ""] if accounts else sites).sort_values("place")
    return _merged(sites.reset_index(drop=True), weights.loc[sites.index].reset_index(drop=True), source, findings)


def whole_regions(regions: Sequence[str], file: Path) -> Places:
    """One place for each region, for a table that is given no places."""
    names = pd.Series(regions, dtype="str")
    sites = pd.DataFrame({"place": names, "region": names, "name": "", "lon": np.nan, "lat": np.nan, "file": str(file)})
    return Places(sites.assign(population=1.0), pd.DataFrame(index=sites.index), pd.Series(sites.index, names), file)


def _weight_columns(source: PlaceTable, records: Records, types: Mapping[str, str]) -> dict[str, str]:
    """The column that spreads each sector: the one given for it or its type, else one of its name, else the default."""
    known = [*types, *types.values(), "default"]
    given = {}
    for key, wanted in source.weights.items():
        folded = key.casefold()
        folded = folded if folded in map(str.casefold, types) else SAME_TYPE.get(folded, folded)
        if folded not in map(str.casefold, known):
            message = f"`weights` names '{key}', which is no sector of the table and no type of one."
            records.problems.add("error", message, file=source.path, remedy="Correct it." + suggest(key, known))
        given[folded] = records.problems.attempt(find_column, records.table.columns, wanted, file=source.path)
    free = records.others()
    columns = {}
    for sector, kind in types.items():
        column = given.get(sector.casefold()) or given.get(kind)
        # Beside a sector `1`, the column `1` is not that of `01`.
        open_to_it = [name for name in free if name == sector or name not in types]
        columns[sector] = column or find_column(open_to_it, sector, file=source.path, required=False)
    by_name = pd.Series(columns, dtype="str").dropna()
    by_name = by_name[~by_name.isin(given.values())]
    for column, sectors in by_name[by_name.duplicated(keep=False)].groupby(by_name).groups.items():
        message = f"The column '{column}' could be that of any of the sectors {listing(sectors)}."
        records.problems.add("error", message, file=source.path, remedy="Give it the sector's whole code.")
    named = {*columns.values(), *given.values(), *types}
    for sector in (sector for sector, column in columns.items() if not column):
        near = near_miss(sector, (name for name in free if name not in named))
        if near and not parse_column(records.table[near]).wrong.any():
            remedy = (
                f"Did you mean '{near}'? Say which column spreads the sector, as in `weights: {{{sector}: {near}}}`."
            )
            records.problems.add("error", f"There is no column '{sector}'.", file=source.path, remedy=remedy)
    return {sector: found for sector, column in columns.items() if (found := column or given.get("default"))}


def _merged(sites: pd.DataFrame, weights: pd.DataFrame, source: PlaceTable, findings: Findings) -> Places:
    if not (source.merge_km or source.merge_to) or sites.empty:
        return Places(sites, weights, pd.Series(sites.index, sites["place"]), source.path)
    size = sites["population"] if "population" in sites else weights.sum(axis=1)
    targets, km = merge_targets(sites, size.to_numpy(np.float64), source)
    kept, groups = np.unique(targets, return_inverse=True)
    merged = sites.iloc[kept].reset_index(drop=True)
    if "population" in sites:
        merged["population"] = np.bincount(groups, sites["population"])
    # The points of a disc lie its radius over root 2 from its centre, in root mean square.
    own = sites.get("radius_km", pd.Series(np.nan, sites.index))
    squares = pd.Series(2 * km**2 + own.fillna(0).to_numpy() ** 2).groupby(groups).mean()
    merged["radius_km"] = np.sqrt(squares).where(np.bincount(groups) > 1, own.to_numpy()[kept])
    if len(kept) < len(sites):
        message = (
            f"{len(sites):,} places were merged into {len(kept):,}, with their totals kept. "
            f"They moved {km.mean():,.1f} km on average, and {km.max():,.1f} km at most."
        )
        findings.add("repair", message, file=source.path)
    return Places(merged, weights.groupby(groups).sum(), pd.Series(groups, sites["place"]), source.path)
