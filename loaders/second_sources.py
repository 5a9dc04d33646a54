"""Moving a share of some purchases to another supplier."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from graphsim.arrays import Flags, Floats, sum_by
from graphsim.errors import InputError
from graphsim.loaders.agents import join_agents
from graphsim.loaders.columns import near_miss
from graphsim.loaders.inputs import FROM_ITSELF, LINK_COLUMNS, POOLED
from graphsim.loaders.records import positions
from graphsim.loaders.sites import coordinate_names
from graphsim.loaders.where import having
from graphsim.settings.second_sources import SecondSource

_MOST_ROUNDS = 10_000


def with_second_sources(
    agents: pd.DataFrame, links: pd.DataFrame, sources: Sequence[SecondSource]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    for source in sources:
        chosen = _chosen(agents, links, source)
        if source.supplier in agents["id"].array:
            _check_known_supplier(agents, links[chosen], source)
        else:
            _refuse_mistyped_supplier(agents["id"], source)
            agents, links = _with_new_firm(agents, links, chosen, source)
        links = _moved(agents, links, chosen, source)
    return agents, links


def _chosen(agents: pd.DataFrame, links: pd.DataFrame, source: SecondSource) -> Flags:
    label, ids = f"The second source '{source.supplier}'", agents["id"]
    chosen: Flags = (agents["kind"] == "firm").to_numpy()[links["buyer"]] & (links["input"] != FROM_ITSELF).to_numpy()
    if source.product:
        if "part" not in links:
            raise InputError(f"{label}: the transactions name no products. Say whom it stands `beside`.")
        chosen &= having(links["part"], "product", source.product, label)
    for end, given in ("seller", source.beside), ("buyer", source.buyer):
        if given:
            chosen &= having(ids, "id", given, label)[links[end]]
    chosen &= (ids != source.supplier).to_numpy()[links["seller"]]
    chosen &= (ids != source.supplier).to_numpy()[links["buyer"]]
    if not chosen.any():
        raise InputError(f"{label}: no purchase of another firm from another supplier meets all of its keys at once.")
    return chosen


def _check_known_supplier(agents: pd.DataFrame, links: pd.DataFrame, source: SecondSource) -> None:
    label = f"The second source '{source.supplier}'"
    if agents["kind"][agents["id"] == source.supplier].item() != "firm":
        raise InputError(f"{label} is no firm. Give a firm's id, or a new one.")
    if given := [key for key in ("utilization", "lon") if getattr(source, key) is not None]:
        raise InputError(f"{label} is in the model already, with its own {given[0]}. Leave that out.")


def _refuse_mistyped_supplier(ids: pd.Series, source: SecondSource) -> None:
    """A new firm needs no inputs, so a slip in a known id would make the remedy look better than it is."""
    if source.utilization is not None or source.lon is not None:
        return
    if near := near_miss(source.supplier, ids[(ids.str.len() - len(source.supplier)).abs() <= 2]):
        raise InputError(
            f"The second source '{source.supplier}' is not in the model. Did you mean '{near}'? "
            "If it is a new firm, give its `utilization`."
        )


def _with_new_firm(
    agents: pd.DataFrame, links: pd.DataFrame, chosen: Flags, source: SecondSource
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """It is of the sector of the largest supplier that it relieves, and stands there unless it has its own place."""
    largest = links[chosen].groupby("seller")["value"].sum().idxmax()
    firm = agents.loc[[largest], ["kind", "region", "sector", "product", "lon", "lat", "file"]]
    if firm["kind"].item() != "firm":
        raise InputError(f"The second source '{source.supplier}' would replace imports. Add it to `firms`.")
    if source.lon is not None:
        firm = firm.assign(lon=source.lon, lat=source.lat)
    firm = firm.assign(
        id=source.supplier, name=source.supplier, place=coordinate_names(firm).replace("", source.supplier)
    )
    more = join_agents([agents, firm if source.utilization is None else firm.assign(utilization=source.utilization)])
    row = positions(agents["id"], more["id"])
    return more, links.assign(seller=row[links["seller"]], buyer=row[links["buyer"]])


def _moved(agents: pd.DataFrame, links: pd.DataFrame, chosen: Flags, source: SecondSource) -> pd.DataFrame:
    supplier = int(np.flatnonzero(agents["id"] == source.supplier)[0])
    output = sum_by(links["seller"], links["value"], len(agents))
    # The second source may be of another sector, so what was pooled by sector needs a number.
    by_sector = links["buyer"].astype(np.int64) * len(agents) + links["product"]
    pooled = links["input"] == POOLED
    renumbered = pooled & by_sector.isin(by_sector[chosen & pooled])
    unused = max(links["input"].max(), FROM_ITSELF) + 1
    links = links.assign(input=links["input"].mask(renumbered, unused + links["product"]))
    added = links[chosen].filter(LINK_COLUMNS).sort_values("value", ascending=False, kind="stable")
    added["value"] = added.groupby(["buyer", "input"])["value"].transform("sum") * source.share
    added = added.drop_duplicates(["buyer", "input"]).assign(seller=supplier, product=agents["product"].iat[supplier])
    if source.lead_days is not None:
        added["lead_days"] = source.lead_days
    links = pd.concat([links.assign(value=links["value"] * (1 - source.share * chosen)), added], ignore_index=True)
    # It may sell the same to the same buyer already.
    same = links.filter(["seller", "buyer", "input", "part"])
    links["value"] = links["value"].groupby([same[name] for name in same]).transform("sum")
    return _in_balance(links[~same.duplicated()].reset_index(drop=True), output, (agents["kind"] == "firm").to_numpy())


def _in_balance(links: pd.DataFrame, output: Floats, is_firm: Flags) -> pd.DataFrame:
    """Each firm's purchases follow its new sales, and so on up the chain."""
    seller, buyer, value = (links[name].to_numpy() for name in ("seller", "buyer", "value"))
    sales = sparse.csr_array((value, (seller, buyer)), (len(output), len(output)))
    follows, scale = is_firm & (output > 0), np.ones(len(output))
    for _ in range(_MOST_ROUNDS):
        before, scale = scale, np.divide(sales @ scale, output, out=np.ones(len(output)), where=follows)
        if np.allclose(scale, before, rtol=1e-13, atol=0):
            break
    return links.assign(value=value * scale[buyer])
