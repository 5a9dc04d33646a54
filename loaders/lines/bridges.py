"""A file of bridges."""

import pandas as pd

from graphsim.findings import Findings
from graphsim.loaders.own_columns import own_column
from graphsim.loaders.sites import read_located
from graphsim.settings.transport import BridgeTable


def read_bridges(source: BridgeTable, findings: Findings) -> pd.DataFrame:
    """As `TransportInputs.bridges`. The user's columns start with `bridge_`, since they join those of the lines."""
    records, sites = read_located(source, findings)
    stated = records.read("length_m")
    records.check()
    length = stated.where(stated > 0, source.length_m).astype("float64")
    remedy = "Give `length_m` beside the path for those that state none, or name the column under `columns`."
    records.refuse(length.isna(), "These bridges have no length.", remedy)
    records.check()
    ids = records.read("id")
    ids = ids.mask(ids == "", records.table.index.astype("str"))
    name = sites["name"].mask(sites["name"] == "", "Bridge " + ids)
    own = {f"bridge_{column}": own_column(records, column) for column in records.others()}
    return sites[["lon", "lat"]].assign(name=name, length_m=length, **own | {"bridge_id": ids})
