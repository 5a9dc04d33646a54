"""A file with one row per firm."""

import pandas as pd

from graphsim.findings import Findings
from graphsim.loaders.inputs import FIRM_FIGURES, UNCLASSIFIED
from graphsim.loaders.io_tables.accounts import Accounts
from graphsim.loaders.io_tables.formats import HOME
from graphsim.loaders.own_columns import report_unused
from graphsim.loaders.records import Records, positions
from graphsim.loaders.sites import coordinate_names, read_located, site_ids, site_regions, with_own_columns
from graphsim.settings.economy import FirmTable
from graphsim.text import column_text


def _split_region_sectors(records: Records, accounts: Accounts) -> None:
    """A code such as `KHM_RIC` gives both the region and the sector."""
    column = records.column("sector")
    assert column
    regions = [*sorted(accounts.abroad), *accounts.regions]
    pairs = {f"{region}_{sector}".casefold(): (region, sector) for region in regions for sector in accounts.sectors}
    codes = column_text(records.table[column])
    joined = codes.str.casefold().isin(pairs) & ~codes.isin(accounts.sectors)
    if joined.any():
        region, sector = (codes.str.casefold().map({code: pair[at] for code, pair in pairs.items()}) for at in (0, 1))
        records.table = records.table.assign(**{column: codes.mask(joined, sector)})
        records.table[records.column("region") or "region"] = records.read("region").mask(joined, region)


def read_firms(
    source: FirmTable, findings: Findings, accounts: Accounts | None = None, located: bool = True
) -> pd.DataFrame:
    """The firms as agents, sorted by id and indexed by row number, with their output (or NaN) as `weight`.

    `accounts` are those of the input-output table, if there is one.
    """
    records, firms = read_located(source, findings, located)
    records.require(*(["sector"] if accounts else ["id"]))
    if accounts:
        _split_region_sectors(records, accounts)
    firms["sector"] = records.read("sector", filled=bool(accounts))
    firms["id"] = site_ids(records, firms, ":" + firms["sector"])
    firms["name"] = firms["name"].mask(firms["name"] == "", firms["id"])
    firms["place"] = coordinate_names(firms)
    firms["place"] = firms["place"].mask(firms["place"] == "", firms["id"])
    if accounts:
        spellings = {sector.casefold(): sector for sector in accounts.sectors}
        firms["sector"] = firms["sector"].str.casefold().map(spellings).fillna(firms["sector"]).astype("str")
        firms["region"] = site_regions(records, accounts, findings)
        at_home = firms["sector"].where(firms["region"] != "", "")
        records.look_up(at_home, sorted(accounts.sectors), "sector", "Use the codes of the input-output table.")
    else:
        firms["region"] = records.read("region").replace("", HOME)
        report_unused(records, findings, ["radius_km"])
    firms["weight"] = records.read("output", filled=bool(accounts))
    stated = {name: records.read(name) for name in FIRM_FIGURES if records.column(name)}
    records.check()
    used = [records.column(name) for name in ("output", *stated)]
    firms = with_own_columns(firms.assign(kind="firm", **stated), records, used).sort_values("id")
    firms["sector"] = firms["sector"].mask(firms["sector"] == "", UNCLASSIFIED)
    # Firms within a metre of each other share a place, and with it their coordinates.
    firms[["lon", "lat"]] = firms[["lon", "lat"]].to_numpy()[positions(firms["place"], firms["place"])]
    return firms[firms["region"] != ""]
