"""The checked lines and terminals of a transport network, before they are joined."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from graphsim.settings.transport import TransportSettings

EDGE_COLUMNS = {
    "id": "`<layer>:<source id>`, with `#1`, `#2`... on the pieces of a split line",
    "line": "the id without the number of the piece",
    "aliases": "an array of the ids of the copies that were merged into it, and of their lines",
    "copy_values": "JSON: for each copy, its values in the columns in which it differs; or empty",
    "layer": "the name of its layer",
    "mode": "road, rail, waterway, sea, pipeline, air or transfer",
    "role": "`line` for an edge from a file, and `access` for the connector of a place",
    "section": "in a model, the id of the stretch between junctions that it is part of",
    "name": "from the source, or empty",
    "surface": "from the source, or empty",
    "source": "the row in the nodes at which its geometry starts",
    "target": "the row in the nodes at which its geometry ends",
    "oneway": "whether it can be used from source to target only",
    "km": "length",
    "hours": "travel time, with handling and border hours",
    "cost": "USD per ton over the whole edge, with fees and the cost of time",
    "reliability": "the chance of getting through",
    "capacity": "tons a day in both directions together; infinite if none is stated",
    "detour_only": "whether it is used only by freight whose usual route is touched",
    "component": "the connected part that it is in, numbered from 0 by falling length",
    "geometry": "a line in WGS84",
}
OPTIONAL_EDGE_COLUMNS = {
    "on_bridge": "where the model has bridges: the name of the one that it is part of, or empty",
    "daily_traffic": "where a layer has `traffic`: vehicles a day in both directions together; NaN if not counted",
}


@dataclass(frozen=True)
class TransportInputs:
    """`lines` has a row for each line and each terminal, layer by layer and sorted by id, with a range index:

    | column | |
    |---|---|
    | `line`, `layer`, `mode`, `name`, `surface` | text, as in `EDGE_COLUMNS`; a terminal's mode is `transfer` |
    | `row` | its row in its file |
    | `oneway`, `unpaved` | flags; a one-way line is drawn in the direction of travel |
    | `ferry`, `detour_only` | flags |
    | `exact` | whether it is known to meet other lines exactly where it should, so that no gap makes a short cut |
    | `km`, `speed_kmh`, `usd_per_ton_km`, `reliability` | NaN where the file states none |
    | `capacity` | infinite where the file states none |
    | `fee`, `delay_hours` | 0 where the file states none |
    | `level` | text that is equal for lines that meet where they cross |
    | `geometry` | a line of one or more parts, or a terminal's point |
    """

    settings: TransportSettings
    lines: pd.DataFrame
    attributes: pd.DataFrame
    """The columns of the source files, row for row with `lines`, under names that are not in `EDGE_COLUMNS`."""
    terminals: dict[str, pd.Index]
    """For each mode, the rows of `lines` that are terminals and serve it."""
    files: tuple[Path, ...]
    """Every file that was read."""
    bridges: pd.DataFrame | None = None
    """The points of `settings.bridges`, by row: `lon`, `lat`, `name`, `length_m`, and the file's other columns."""

    def file_of(self, layer: str) -> Path:
        sources = (*self.settings.layers, self.settings.terminals)
        return next(source.path for source in sources if source and source.label == layer)
