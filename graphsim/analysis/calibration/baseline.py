"""The freight of a normal year, measured as statistics measure it."""

from functools import cached_property

import numpy as np
import pandas as pd

from graphsim.arrays import Flags, Floats, sum_by
from graphsim.model.built import BuiltModel

_ABROAD = ["sea", "air"]


class BaselineFreight:
    """All figures are for a year, and leave out what moves off the network."""

    def __init__(self, built: BuiltModel) -> None:
        self.built = built
        self._links = built.suppliers.links
        self._lane = self._links["lane"].to_numpy()

    @cached_property
    def at_home(self) -> Flags:
        """The links that are shipped, and have neither end abroad."""
        home = (self.built.suppliers.agents["kind"] != "country").to_numpy()
        return np.asarray(home[self._links["seller"]] & home[self._links["buyer"]] & (self._lane > 0))

    def edge_tons(self, links: Flags | bool = True) -> Floats:
        """What each edge carries of these links."""
        lanes = self.built.lanes
        tons = sum_by(self._lane, self.built.suppliers.tons * links, len(lanes))
        return lanes.loads(tons, len(self.built.transport.edges))

    def ton_km(self, cargo: str | None = None, *, with_trade: bool = False) -> pd.Series:
        """By mode. Trips within a place go by road, and trade counts inland only."""
        edges, suppliers = self.built.transport.edges, self.built.suppliers
        chosen = True if cargo is None else (suppliers.products["cargo"] == cargo).to_numpy()[self._links["product"]]
        tons = self.edge_tons(self.at_home & chosen)
        if with_trade:
            tons = np.where(edges["mode"].isin(_ABROAD), tons, self.edge_tons(chosen))
        by_mode = (edges["km"] * tons).groupby(edges["mode"]).sum().drop("transfer", errors="ignore")
        local = (suppliers.tons * chosen) @ suppliers.local_km
        return by_mode.add(pd.Series({"road": local}), fill_value=0) if "road" in by_mode else by_mode

    @cached_property
    def products(self) -> pd.DataFrame:
        """The model's products, with their `tons` and `ton_km` at home."""
        suppliers = self.built.suppliers
        tons = suppliers.tons * self.at_home
        km = self.built.lanes.km[self._lane] + suppliers.local_km
        product, count = self._links["product"].to_numpy(), len(suppliers.products)
        return suppliers.products.assign(tons=sum_by(product, tons, count), ton_km=sum_by(product, tons * km, count))

    def haul_km(self, products: pd.Series) -> float:
        """The mean over the flagged products; NaN if they ship nothing at home."""
        tons, ton_km = self.products.loc[products, ["tons", "ton_km"]].sum()
        return float(ton_km / tons) if tons else np.nan

    def between(self, zone: pd.Series) -> pd.Series:
        """Tons by origin and destination, where `zone` is that of each agent."""
        code, names = pd.factorize(zone, use_na_sentinel=False)
        ends = [code[self._links[end].to_numpy()[self.at_home]] for end in ("seller", "buyer")]
        tons = pd.Series(self.built.suppliers.tons[self.at_home]).groupby(ends).sum()
        return tons.set_axis(pd.MultiIndex.from_arrays([names[tons.index.get_level_values(end)] for end in (0, 1)]))
