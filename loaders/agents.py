"""Joining firms, households, countries and sources into one table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from graphsim.errors import listing
from graphsim.findings import refusal
from graphsim.loaders.inputs import AGENT_KINDS
from graphsim.loaders.records import positions
from graphsim.loaders.sites import AGENT_COLUMNS, coordinate_names
from graphsim.text import column_text


def at_places(sites: pd.DataFrame, kind: str) -> pd.DataFrame:
    """The households, or the source of freight, of each place."""
    return sites.assign(id=sites["place"] + (":households" if kind == "household" else f":{kind}"), kind=kind)


def join_agents(parts: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The parts as `EconomyInputs.agents`."""
    defaults = {"sector": "", "product": -1, "weight": 0.0}
    filled = [part.assign(**{k: v for k, v in defaults.items() if k not in part}) for part in parts if len(part)]
    agents = pd.concat(filled, ignore_index=True)
    rank = agents["id"].rank(method="dense").to_numpy(np.int64)
    if len(twice := agents[np.bincount(rank)[rank] > 1]):
        raise refusal(
            f"These ids name more than one firm, household or country: {listing(twice['id'].unique())}.",
            file=max(twice["file"]),
            remedy="Rename one of each.",
        )
    agents["name"] = agents["name"].mask(agents["name"] == "", agents["place"])
    if agents["file"].nunique() > 1:
        # Two files may use one name for different spots.
        spots = agents[["place", "lon", "lat"]].drop_duplicates()
        named = agents[positions(agents["place"], spots["place"][spots["place"].duplicated()]) >= 0]
        exact = coordinate_names(named)
        agents.loc[named.index, "place"] = named["place"].where(
            named["place"] == exact, named["place"] + " " + exact.astype("str")
        )
    order = positions(agents["kind"], AGENT_KINDS) * len(agents) + rank
    own = sorted(set(agents.columns) - set(AGENT_COLUMNS))
    for name in own:
        if agents[name].dtype.name in ("object", "category"):  # Files disagree on its type, and exports need one.
            agents[name] = column_text(agents[name]).where(agents[name].notna())
    return agents.loc[np.argsort(order), [*AGENT_COLUMNS, *own]].reset_index(drop=True)
