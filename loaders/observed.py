"""Counting points, and freight between zones."""

import pandas as pd

from graphsim.findings import Findings
from graphsim.loaders.records import read_records
from graphsim.loaders.sites import read_located
from graphsim.loaders.totals import drop_totals, refuse_second_copy
from graphsim.settings.observed import Counts, ObservedFlows


def read_count_points(source: Counts, findings: Findings) -> pd.DataFrame:
    """`name`, `lon`, `lat` and `count`, by the file's rows. An empty count is NaN."""
    if source.column:
        source = source.model_copy(
            update={"column": None, "columns": source.columns.model_copy(update={"count": source.column})}
        )
    records, points = read_located(source, findings)
    records.require("count")
    points["count"] = records.read("count")
    records.check()
    return points[["name", "lon", "lat", "count"]]


def read_zone_flows(source: ObservedFlows, findings: Findings) -> pd.DataFrame:
    """`origin`, `destination` and `tons`, by the file's rows."""
    records = read_records(source, source.columns)
    keys = [records.column(name) for name in ("origin", "destination")]
    drop_totals(records, "tons", [*keys, *records.others()], keys, findings)
    refuse_second_copy(records)
    flows = pd.DataFrame({name: records.read(name) for name, _ in source.columns})
    records.check()
    return flows
