"""The simplest rival: freight in proportion to the people at both ends, falling with distance, by the quickest way."""

from functools import cached_property

import numpy as np
import pandas as pd

from graphsim.arrays import Floats, sum_by
from graphsim.loaders.own_columns import numbers_in
from graphsim.model.built import BuiltModel
from graphsim.network.geodesy import crow_km
from graphsim.network.gravity import HANDLING_KM
from graphsim.network.sites import km_within
from graphsim.routing.routes import Forest, Routes, Trips
from graphsim.routing.shortest import shortest_paths

DECAYS = (1.0, 0.5, 1.5, 2.0, 2.5, 3.0)
"""Those that it may choose from. Of equally good ones it takes the first."""
_MOST_PLACES = 1_500
_ORIGINS_AT_ONCE = 32
_TICKS_AN_HOUR = 1e7  # The search takes whole weights.


class PopulationGravity:
    """Where a model states no populations, a place weighs the tons that it sends and receives."""

    def __init__(self, built: BuiltModel) -> None:
        self._built = built
        suppliers = built.suppliers
        agents = suppliers.agents.assign(within_km=km_within(suppliers.agents))
        people = numbers_in(agents, "population")
        people = people.fillna(agents["weight"] if built.settings.economy and built.settings.economy.io_table else 0)
        size = people.where(agents["kind"] == "household", 0)
        self.by_population = bool(size.sum() > 0)
        if not self.by_population:
            ends = (suppliers.links[end].to_numpy() for end in ("seller", "buyer"))
            size = sum(sum_by(end, suppliers.tons, len(agents)) for end in ends)
        agents = agents.assign(size=size, agent=agents.index).query("kind != 'country' and node >= 0")
        firsts = dict.fromkeys(["agent", "node", "lon", "lat", "within_km"], "first")
        places = agents.groupby("place").agg(firsts | {"size": "sum"})
        self._places = places[places["size"] > 0].nlargest(_MOST_PLACES, "size").sort_values("node")

    @cached_property
    def _km(self) -> Floats:
        lon, lat = self._places["lon"].to_numpy(), self._places["lat"].to_numpy()
        return np.asarray(crow_km(lon[:, None], lat[:, None], lon, lat) + np.diag(self._places["within_km"]))

    def _trips(self, decay: float) -> Floats:
        size = self._places["size"].to_numpy(np.float64)
        return np.asarray(np.outer(size, size) / (HANDLING_KM + self._km) ** decay)

    def between(self, zone: pd.Series, pairs: pd.MultiIndex) -> Floats:
        """A row for each of `DECAYS`, with a figure for each pair of zones. `zone` is that of each agent."""
        zones = zone.to_numpy()[self._places["agent"]]
        tables = (pd.DataFrame(self._trips(decay)).groupby(zones).sum().T.groupby(zones).sum() for decay in DECAYS)
        return np.array([table.stack().reindex(pairs, fill_value=0.0) for table in tables])

    def edge_loads(self, mode: str) -> Floats:
        """A row for each of `DECAYS`, with a figure for each edge. Trips keep to `mode` wherever they can."""
        edges, arcs = self._built.transport.edges, self._built.router.weights.arcs
        hours = edges["hours"].to_numpy() * np.where(edges["mode"] == mode, 1, 100)
        weight = (np.rint(hours * _TICKS_AN_HOUR) + 1)[arcs.edge]
        node, trips = self._places["node"].to_numpy(np.int32), [self._trips(decay) for decay in DECAYS]
        loads = np.zeros((len(DECAYS), len(edges)))
        for start in range(0, len(node), _ORIGINS_AT_ONCE):
            origin, end = np.nonzero(node[start : start + _ORIGINS_AT_ONCE, None] != node)
            origin += start
            if len(origin):
                parent, edge, tip = shortest_paths(arcs, weight, node[origin], node[end])
                forest = Forest(parent, edge, np.flatnonzero(tip >= 0), tip[tip >= 0])
                routes = Routes(Trips(0 * origin, node[origin], node[end]), (forest,), np.zeros((len(origin), 4)))
                loads += [routes.loads(amounts[origin, end], len(edges)) for amounts in trips]
        return loads
