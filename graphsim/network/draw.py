"""Drawing who buys from whom, so that every cell of the input-output table is reproduced."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from graphsim.arrays import Floats, Ints, kernel, random_stream, ratio, sum_by
from graphsim.limits import check_limit
from graphsim.loaders.inputs import EconomyInputs, FlowTable
from graphsim.network.geodesy import crow_km

_CRUMB = 1e-9  # A share of a need or an output that is rounding, and not worth a link of its own.


class _Market(NamedTuple):
    need: Floats
    buyer_site: Ints
    unsold: Floats
    seller_site: Ints


class _Deals(NamedTuple):
    buyer: Ints
    seller: Ints
    value: Floats


def _nearness(agents: pd.DataFrame, decay: float) -> tuple[Ints, Ints, np.typing.NDArray[np.float32]]:
    """Each agent's row and each firm's column in a table of (10 + km) ** -decay.

    A buyer off the map is equally near to all.
    """
    sites, row = np.unique(agents[["lon", "lat"]].fillna(1e3).to_numpy(), axis=0, return_inverse=True)
    makers, column = np.unique(row.ravel()[agents["kind"] == "firm"], return_inverse=True)
    subject = f"{len(sites):,} places that buy x {len(makers):,} that sell (`places.merge_to` makes them fewer)"
    check_limit("place_pairs", len(sites) * len(makers), subject)
    lon, lat = sites[makers].T
    nearness = np.ones((len(sites), len(makers)), np.float32)
    for at in np.flatnonzero(sites[:, 0] < 1e3):
        km = crow_km(np.full(len(lon), sites[at, 0]), np.full(len(lon), sites[at, 1]), lon, np.minimum(lat, 90))
        nearness[at] = np.maximum((10 / (10 + km)) ** decay, 1e-30)
    return row.ravel(), column, nearness


@kernel
def _match(
    market: _Market, nearness: Floats, parts: int, chances: Floats, reach: Floats, deal_of: Ints, deals: _Deals
) -> int:
    """Serve the buyers in turn. `reach` and `deal_of` are scratch with a place per seller."""
    count = draws = 0
    for buyer in range(len(market.need)):
        near, first = nearness[market.buyer_site[buyer]], count
        for _ in range(parts):
            wanted = part = market.need[buyer] / parts
            while wanted > 0:
                total = 0.0
                for attempt in range(2):  # Sellers that already serve this need come into it only as a last resort.
                    for seller in range(len(reach)):
                        if attempt == 1 or deal_of[seller] < first:
                            total += market.unsold[seller] * near[market.seller_site[seller]]
                        reach[seller] = total
                    if total > 0:
                        break
                if total > 0:
                    mark, seller, above = chances[draws] * total, 0, len(reach) - 1
                    draws += 1
                    while seller < above:
                        middle = (seller + above) // 2
                        seller, above = (seller, middle) if reach[middle] > mark else (middle + 1, above)
                    taken = wanted if market.unsold[seller] >= wanted - part * _CRUMB else market.unsold[seller]
                    left = market.unsold[seller] - taken
                    market.unsold[seller] = left if left > taken * _CRUMB else 0.0
                else:
                    seller, taken = deals.seller[count - 1], wanted
                if deal_of[seller] < first:
                    deal_of[seller], deals.buyer[count], deals.seller[count] = count, buyer, seller
                    count += 1
                deals.value[deal_of[seller]] += taken
                wanted -= taken
    return count


def _needs(inputs: EconomyInputs, table: FlowTable) -> tuple[Floats, Ints, Floats]:
    """The table with a column per kind of buyer, each agent's column, and its share of that column."""
    agents = inputs.agents
    kind = agents["kind"].to_numpy()
    uses = np.hstack([table.intermediate, table.final_demand, table.exports])
    column = agents["product"].to_numpy(np.int64, copy=True)
    households, countries = kind == "household", kind == "country"
    column[households] = len(inputs.products) + pd.Index(table.regions).get_indexer(agents["region"][households])
    column[countries] = len(inputs.products) + len(table.regions) + np.arange(countries.sum())
    weight = np.where(countries, 1.0, agents["weight"].to_numpy(np.float64))
    return uses, column, ratio(weight, sum_by(column, weight, uses.shape[1])[column], 0.0)


def draw_links(inputs: EconomyInputs, table: FlowTable, *, seed: int, decay: float, parts: int) -> pd.DataFrame:
    """Links with `seller`, `buyer`, `product` and a yearly `value`."""
    agents = inputs.agents
    uses, column, share = _needs(inputs, table)
    buyers_per_column = np.bincount(column, minlength=uses.shape[1])
    check_limit("links", float(((uses > 0) @ buyers_per_column).sum()) * parts + len(agents), "The supplier network")
    site, firm_site, nearness = _nearness(agents, decay)
    made_by, agent_ids = agents["product"].to_numpy(), pd.Index(agents["id"])
    drawn = []
    for product, (name, region, imported) in enumerate(inputs.products[["id", "region", "imported"]].to_numpy()):
        need = uses[product, column] * share
        buyers = np.flatnonzero(need > 0)
        if imported:
            drawn.append((np.full(len(buyers), agent_ids.get_loc(region)), buyers, product, need[buyers]))
            continue
        stream = random_stream(seed, f"suppliers:{name}")
        buyers, sellers = stream.permutation(buyers), np.flatnonzero(made_by == product)
        market = _Market(need[buyers], site[buyers], share[sellers] * need.sum(), firm_site[sellers])
        most = len(buyers) * parts + len(sellers)
        deals = _Deals(np.empty(most, np.int64), np.empty(most, np.int64), np.zeros(most))
        deal_of = np.full(len(sellers), -1)
        count = _match(market, nearness, parts, stream.random(most), np.empty(len(sellers)), deal_of, deals)  # type: ignore[arg-type]
        drawn.append((sellers[deals.seller[:count]], buyers[deals.buyer[:count]], product, deals.value[:count]))
        # A firm so small that rounding passed it over still sells what it makes.
        idle = np.flatnonzero(deal_of < 0)
        drawn.append((sellers[idle], np.full(len(idle), need.argmax()), product, market.unsold[idle]))
    return pd.DataFrame(
        {
            "seller": np.concatenate([sellers for sellers, _, _, _ in drawn]),
            "buyer": np.concatenate([buyers for _, buyers, _, _ in drawn]),
            "product": np.concatenate([np.full(len(buyers), product) for _, buyers, product, _ in drawn]),
            "value": np.concatenate([values for _, _, _, values in drawn]),
        }
    )
