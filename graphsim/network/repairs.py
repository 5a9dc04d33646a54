"""The record of what was changed in the lines, and of what was left for the user to look at."""

from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from graphsim.arrays import Ints
from graphsim.findings import Findings
from graphsim.loaders.lines.inputs import TransportInputs
from graphsim.network.paths import to_xy

# For each kind: what a point of that kind says, and what is said of all those in a file.
KINDS = {
    "junction": ("split at a vertex shared with another line", "Lines were split at shared vertices: {count}."),
    "snap": ("gap closed", "Gaps were closed: {count}, the widest {most} m."),
    "crossing": ("joined where the lines cross", "Crossings were joined: {count}."),
    "duplicate": ("merged into the other, its copy", "Copies of other lines were merged: {count}, {km} km in all."),
    "collapsed": (
        "left out: both ends at one spot",
        "Lines that shrank to a point were left out: {count}, the longest {most} m.",
    ),
    "near_miss": ("", ""),
}


class RepairLog:
    """Lines are known here by their rows in `TransportInputs.lines`."""

    def __init__(self, *, made: bool = True) -> None:
        self.made = made
        self.entries: list[pd.DataFrame] = []

    def add(self, kind: str, point: Ints, line: Ints, other: Any = -1, metres: Any = 0.0, **more: Any) -> None:
        entry = {"kind": kind, "made": self.made, "point": point, "line": line, "other": other, "metres": metres}
        self.entries.append(pd.DataFrame(entry | {"note": KINDS[kind][0], "joins_km": np.nan} | more))

    def include(self, trial: "RepairLog") -> None:
        """Add the repairs of a trial. Lines of no length are left out in any case, and are on record already."""
        self.entries += [entry[entry["kind"] != "collapsed"] for entry in trial.entries]

    def points(self, kinds: tuple[str, ...]) -> Ints:
        return np.concatenate([entry.loc[entry["kind"].isin(kinds), "point"] for entry in self.entries])

    def _table(self) -> pd.DataFrame:
        table = pd.concat(self.entries, ignore_index=True).astype({"line": "int64", "other": "int64"})
        return table.sort_values(["kind", "point", "line", "other"], ignore_index=True)

    def places(self, inputs: TransportInputs) -> gpd.GeoDataFrame:
        """The table of `TransportNetwork.repairs`."""
        table, ids = self._table(), np.append(inputs.lines["line"].to_numpy(), "")
        columns = {
            "kind": table["kind"].astype("str"),
            "made": table["made"].astype(bool),
            "line": pd.Series(ids[table["line"]], dtype="str"),
            "other": pd.Series(ids[table["other"]], dtype="str"),
            "metres": table["metres"].round(2),
            "joins_km": table["joins_km"].round(3),
            "note": table["note"].astype("str"),
        }
        return gpd.GeoDataFrame(columns, geometry=shapely.points(to_xy(table["point"].to_numpy())), crs="EPSG:4326")

    def report(self, inputs: TransportInputs, findings: Findings) -> None:
        """One finding for each kind of repair in each file."""
        table = self._table()
        table = table.join(inputs.lines[["layer", "row"]], on="line")
        for layer, entries in table.groupby("layer"):
            file = inputs.file_of(layer)
            for kind, made in entries[entries["made"]].groupby("kind"):
                count, most, km = f"{len(made):,}", f"{made['metres'].max():,.1f}", f"{made['metres'].sum() / 1e3:,.1f}"
                message = KINDS[kind][1].format(count=count, most=most, km=km)
                findings.add("repair", message, file=file, rows=np.unique(made["row"]))
            withheld = entries[~entries["made"] & (entries["kind"] != "near_miss")]
            if len(withheld):
                counts = ", ".join(f"{kind} {count:,}" for kind, count in withheld.groupby("kind").size().items())
                message = f"Lines were joined at their ends only. Repairs that were not made: {counts}."
                remedy = "Set `transport.repair` to true to make them."
                findings.add("warning", message, file=file, rows=np.unique(withheld["row"]), remedy=remedy)
            missed = entries[entries["joins_km"] > 0]
            if len(missed):
                message = (
                    f"Gaps keep parts of the network apart: {len(missed):,}, the narrowest "
                    f"{missed['metres'].min():,.0f} m. Closing one would join up to {missed['joins_km'].max():,.1f} km."
                )
                remedy = "See the near misses that `graphsim network` writes; mend the lines, or raise `snap_m`."
                findings.add("warning", message, file=file, rows=np.unique(missed["row"]), remedy=remedy)
