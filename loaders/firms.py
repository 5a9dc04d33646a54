"""A file with one row per firm."""

from collections.abc import Collection, Sequence

import pandas as pd

from graphsim.findings import Findings
from graphsim.loaders.io_tables.formats import HOME
from graphsim.loaders.sites import coordinate_names, read_located, site_ids, site_regions, with_own_columns
from graphsim.settings.economy import FirmTable


def read_firms(
    source: FirmTable, findings: Findings, *, regions: Sequence[str] = (), sectors: Collection[str] = ()
) -> pd.DataFrame:
    """The firms as agents, sorted by id and indexed by row number, with their output (or NaN) as `weight`.

    `regions` and `sectors` are those of the input-output table, if there is one.
    """
    records, firms = read_located(source, findings)
    records.require(*([] if sectors else ["id"]))
    firms["sector"] = records.read("sector")
    firms["id"] = site_ids(records, firms, ":" + firms["sector"])
    firms["name"] = firms["name"].mask(firms["name"] == "", firms["id"])
    firms["place"] = coordinate_names(firms)
    if sectors:
        spellings = {sector.casefold(): sector for sector in sectors}
        firms["sector"] = firms["sector"].str.casefold().map(spellings).fillna(firms["sector"]).astype("str")
        firms["region"] = site_regions(records, regions, findings)
        at_home = firms["sector"].where(firms["region"] != "", "")
        records.look_up(at_home, sorted(sectors), "sector", "Use the codes of the input-output table.")
    else:
        firms["region"] = records.read("region").replace("", HOME)
    firms["weight"] = records.read("output", filled=bool(sectors))
    records.check()
    firms = with_own_columns(firms.assign(kind="firm"), records, [records.column("output")]).sort_values("id")
    # Firms within a metre of each other share a place, and with it their coordinates.
    firms[["lon", "lat"]] = firms.groupby("place")[["lon", "lat"]].transform("first")
    return firms[firms["region"] != ""]
