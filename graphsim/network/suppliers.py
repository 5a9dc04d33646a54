"""The supplier network: who sells what to whom."""

from dataclasses import dataclass
from functools import cached_property

import geopandas as gpd
import igraph
import numpy as np
import pandas as pd
import shapely

from graphsim.arrays import Floats, Ints, ratio, sum_by
from graphsim.loaders.inputs import LINK_COLUMNS, POOLED, TERMS
from graphsim.network.sites import km_within
from graphsim.yardstick import Yardstick


def _labels(column: pd.Series, rows: Ints) -> pd.Categorical:
    """`column` at `rows`, without a string per link."""
    codes, labels = pd.factorize(column)
    return pd.Categorical.from_codes(codes[rows], labels)


@dataclass(frozen=True, repr=False)
class SupplierNetwork:
    """Firms, households and countries, and the yearly trade between them.

    `products` and `agents` are those of `EconomyInputs`; agents also have their transport `node` (-1 for none) and
    `attached_km`. `links` has `seller`, `buyer`, `product` (rows of those tables), `value` and `lane` (its route; 0 off
    the network), and is sorted by buyer, `input` if it has one, product and seller. Transactions bring further columns.
    """

    products: pd.DataFrame
    agents: pd.DataFrame
    links: pd.DataFrame
    money_unit: float
    yardstick: Yardstick
    """In tons for flows without values per ton, whose `value` holds tons."""
    takes_figures: bool = True
    """False in a store of format 1, where a column such as `utilization` is merely the user's own."""

    def __repr__(self) -> str:
        return (
            f"<SupplierNetwork: {self.count('firm'):,} firms, {self.count('household'):,} households, "
            f"{self.count('country'):,} countries, {len(self.links):,} links>"
        )

    def count(self, kind: str) -> int:
        """The number of agents of one kind."""
        return int((self.agents["kind"] == kind).sum())

    def stated(self, figure: str) -> Floats:
        """One of the `FIRM_FIGURES` for each agent; NaN where none is given."""
        if self.takes_figures and figure in self.agents:
            return np.asarray(self.agents[figure].to_numpy(np.float64))
        return np.full(len(self.agents), np.nan)

    @property
    def tells_inputs_apart(self) -> bool:
        return "input" in self.links

    @property
    def input_numbers(self) -> Ints:
        return self.links["input"].to_numpy() if self.tells_inputs_apart else np.full(len(self.links), POOLED, np.int8)

    @property
    def further_columns(self) -> pd.DataFrame:
        """The terms of each link, and the user's own columns."""
        return self.links[[name for name in self.links if name in TERMS or name not in LINK_COLUMNS]]

    @cached_property
    def product_names(self) -> pd.Categorical:
        """For each link: the product that its transaction names, or else that of its seller."""
        names = _labels(self.products["id"], self.links["product"].to_numpy())
        if "part" not in self.links:
            return names
        return pd.Categorical(self.links["part"].mask(self.links["part"] == "", pd.Series(names).astype("str")))

    @cached_property
    def input_of_link(self) -> Ints:
        """A number that the links of one input of one buyer share."""
        buyer, product = (self.links[name].to_numpy() for name in ("buyer", "product"))
        kind = np.where(self.input_numbers == POOLED, product, len(self.products) + self.input_numbers.astype(np.int64))
        need: Ints = pd.factorize(buyer.astype(np.int64) * (kind.max() + 1) + kind)[0]
        return need

    @cached_property
    def input_shares(self) -> Floats:
        """Each link's share of its buyer's purchases of that input."""
        need, value = self.input_of_link, self.links["value"].to_numpy()
        return ratio(value, sum_by(need, value, 1)[need], 0.0)

    @cached_property
    def tons(self) -> Floats:
        """The tons a year of each link."""
        usd_per_ton = self.products["usd_per_ton"].to_numpy()[self.links["product"]]
        return np.where(self.links["lane"] > 0, self.links["value"].to_numpy() * self.money_unit / usd_per_ton, 0.0)

    @cached_property
    def local_km(self) -> Floats:
        """The length of each link that is shipped within one place, which takes no edge; 0 for the others."""
        seller, buyer = (self.links[end].to_numpy() for end in ("seller", "buyer"))
        lon, lat, within = self.agents["lon"].to_numpy(), self.agents["lat"].to_numpy(), km_within(self.agents)
        local = (lon[seller] == lon[buyer]) & (lat[seller] == lat[buyer]) & (self.links["lane"].to_numpy() > 0)
        return np.where(local, np.maximum(within[seller], within[buyer]), 0.0)

    @cached_property
    def nodes(self) -> gpd.GeoDataFrame:
        """Every agent as a point, with its yearly sales (`output`) and `purchases`."""
        table = self.agents.drop(columns=["weight", "file", "node"])
        made = self.agents["product"].to_numpy()
        table["product"] = np.where(made >= 0, self.products["id"].to_numpy()[made], "")
        table["type"] = np.where(made >= 0, self.products["type"].to_numpy()[made], "")
        table["output"] = np.bincount(self.links["seller"], self.links["value"], len(table))
        table["purchases"] = np.bincount(self.links["buyer"], self.links["value"], len(table))
        points = np.where(table["lon"].notna(), shapely.points(table["lon"], table["lat"]), None)
        return gpd.GeoDataFrame(table, geometry=points, crs="EPSG:4326")

    @property
    def firms(self) -> gpd.GeoDataFrame:
        return self.nodes[self.nodes["kind"] == "firm"]

    @property
    def households(self) -> gpd.GeoDataFrame:
        return self.nodes[self.nodes["kind"] == "household"]

    @property
    def countries(self) -> gpd.GeoDataFrame:
        return self.nodes[self.nodes["kind"] == "country"]

    @cached_property
    def trade(self) -> pd.DataFrame:
        """The links by name, with their yearly `value` and `tons`."""
        columns = {}
        for role, end in ("supplier", "seller"), ("buyer", "buyer"):
            columns[role] = _labels(self.agents["id"], self.links[end].to_numpy())
            for column in "kind", "place", "region", "sector":
                columns[f"{role}_{column}"] = _labels(self.agents[column], self.links[end].to_numpy())
        columns["product"] = self.product_names
        for name in "sector", "type", "cargo":
            columns[name] = _labels(self.products[name], self.links["product"].to_numpy())
        return pd.DataFrame({**columns, "value": self.links["value"], "tons": self.tons, **self.further_columns})

    @cached_property
    def edges(self) -> gpd.GeoDataFrame:
        """`trade`, with a straight line from each supplier to its buyer, or a point where both are in one place."""
        points = self.agents[["lon", "lat"]].to_numpy()
        ends = np.stack([points[self.links["seller"]], points[self.links["buyer"]]], axis=1)
        placed = np.isfinite(ends).all(axis=(1, 2))
        lines = np.full(len(ends), None)
        local = (ends[:, 0] == ends[:, 1]).all(axis=1)
        lines[placed & ~local] = shapely.linestrings(ends[placed & ~local])
        lines[local] = shapely.points(ends[local, 0])
        return gpd.GeoDataFrame(self.trade, geometry=lines, crs="EPSG:4326")

    @cached_property
    def graph(self) -> igraph.Graph:
        """A directed graph whose vertices follow `nodes` and whose edges follow `edges`."""
        graph = igraph.Graph(len(self.agents), self.links[["seller", "buyer"]].to_numpy(), directed=True)
        for column in "id", "kind", "place", "region", "sector", "output", "lon", "lat":
            graph.vs[column] = self.nodes[column].tolist()
        graph.vs["name"] = graph.vs["id"]
        for column in "product", "value", "tons", *self.further_columns:
            graph.es[column] = self.trade[column].tolist()
        return graph
