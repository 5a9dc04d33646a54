"""Who depends on an edge, a node, a firm or a place, and what each of those depends on, tier by tier at baseline."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from graphsim.arrays import Flags, Floats, Ints, ratio, sum_by
from graphsim.disruptions.selectors import matching
from graphsim.errors import InputError
from graphsim.model.built import BuiltModel

Choice = str | Iterable[str] | Mapping[str, Any]
"""Ids, or values by column as in a selector's `where`."""

_LABELS = ["id", "kind", "name", "sector"]


class _Links(NamedTuple):
    """The supplier links, seen in the direction of the search: from `near`, which is known, to `far`."""

    near: Ints
    far: Ints
    value: Floats
    input_share: Floats
    """Of what the buyer buys of that product."""
    need: Ints


def _picked(table: pd.DataFrame, choice: Choice, label: str, column: str = "id") -> Flags:
    where = choice if isinstance(choice, Mapping) else {column: choice if isinstance(choice, str) else list(choice)}
    picked = matching(table, where, label)
    if not where or not picked.any():
        raise InputError(f"{label}: nothing has all of these values at once.")
    return picked


def _agents_at(built: BuiltModel, place: Choice) -> Flags:
    """A place answers to its id, and else to its name."""
    agents = built.suppliers.nodes
    if isinstance(place, Mapping):
        return _picked(agents, place, "place")
    names = [place] if isinstance(place, str) else list(place)
    found = np.zeros(len(agents), np.bool_)
    for name in names or [""]:
        column = "name" if name not in agents["place"].array and name in agents["name"].array else "place"
        places = agents["place"][_picked(agents, name, "place", column)].unique()
        if len(places) > 1:
            raise InputError(f"place: {len(places)} places are called '{name}'. Give one of: {', '.join(places[:8])}.")
        found |= (agents["place"] == places[0]).to_numpy()
    return found


def _links_over(built: BuiltModel, edges: Flags, nodes: Flags) -> Flags:
    """The links whose baseline route uses one of the edges, or passes, starts or ends at one of the nodes."""
    table, trips = built.transport.edges, built.lanes.trips
    touched = edges | nodes[table["source"]] | nodes[table["target"]]
    lanes = (built.lanes.least(1.0 - touched) == 0) | np.r_[nodes, False][trips.origin]
    over: Flags = lanes[built.suppliers.links["lane"]]
    return over


def _start(built: BuiltModel, subject: str, choice: Choice, links: _Links) -> tuple[Flags, Flags]:
    """The links of the first tier, and the agents that are the subject themselves."""
    network, agents = built.transport, np.zeros(len(built.suppliers.agents), np.bool_)
    if subject in ("edge", "node"):
        edges, nodes = (
            _picked(table, choice, subject) if subject == name else np.zeros(len(table), np.bool_)
            for name, table in (("edge", network.edges), ("node", network.nodes))
        )
        return _links_over(built, edges, nodes), agents
    if subject == "firm":
        agents[: len(built.suppliers.firms)] = _picked(built.suppliers.firms, choice, subject)
    else:
        agents = _agents_at(built, choice)
    return agents[links.near], agents


def _links(built: BuiltModel, upstream: bool) -> _Links:
    table = built.suppliers.links
    seller, buyer, product, value = (table[name].to_numpy() for name in ("seller", "buyer", "product", "value"))
    need = np.cumsum(np.r_[False, (np.diff(buyer) != 0) | (np.diff(product) != 0)])
    near, far = (buyer, seller) if upstream else (seller, buyer)
    return _Links(near, far, value, value / sum_by(need, value, 1)[need], need)


def _agent_rows(built: BuiltModel, links: _Links, rows: Ints, upstream: bool) -> pd.DataFrame:
    """A row for each agent at the far end of these links."""
    suppliers = built.suppliers
    far, agent = np.unique(links.far[rows], return_inverse=True)
    value = sum_by(agent, links.value[rows], len(far))
    # What one buyer gets of one product over these links: from this seller alone, or from all of them together.
    stake = links.input_share[rows]
    if not upstream:
        stake = sum_by(links.need[rows], stake, 1)[links.need[rows]]
    input_share = np.zeros(len(far))
    np.maximum.at(input_share, agent, np.minimum(stake, 1.0))
    pairs = pd.Series(links.value[rows]).groupby([agent, links.near[rows]]).sum()
    partner = pairs.sort_values(ascending=False, kind="stable").reset_index().drop_duplicates("level_0")
    table = suppliers.nodes.iloc[far][[*_LABELS, "geometry"]].assign(
        value=value,
        tons=sum_by(agent, suppliers.tons[rows], len(far)),
        share=value / suppliers.nodes["output" if upstream else "purchases"].to_numpy()[far],
        input_share=input_share,
        sole=input_share > 1 - 1e-12,
        through=suppliers.agents["id"].to_numpy()[partner.sort_values("level_0")["level_1"]],
    )
    return table


def _edge_rows(built: BuiltModel, rows: Ints, listed: Flags) -> pd.DataFrame:
    """A row for each edge that these links use and that is not `listed`, to which it is then added."""
    suppliers, edges = built.suppliers, built.transport.edges
    lane = suppliers.links["lane"].to_numpy()[rows]
    value, tons = (
        built.lanes.loads(sum_by(lane, amounts[rows], len(built.lanes)), len(edges))
        for amounts in (suppliers.links["value"].to_numpy(), suppliers.tons)
    )
    fresh = (value > 0) & ~listed
    listed |= fresh
    figures = {"value": value, "tons": tons, "share": value / (suppliers.links["value"].iloc[rows].sum() or 1.0)}
    table = edges[["id", "name", "geometry"]].assign(kind="edge", sector="", sole=False, through="", **figures)
    return table[fresh]


def _exposure(links: _Links, first: Flags, passes_on: Flags, tiers: int) -> Floats:
    """The share of each agent's trade that leads back to the subject within so many tiers."""
    total, exposed = sum_by(links.far, links.value, len(passes_on)), np.zeros(len(passes_on))
    for _ in range(tiers):
        reach = np.where(first, 1.0, (exposed * passes_on)[links.near])
        earlier, exposed = exposed, ratio(sum_by(links.far, links.value * reach, len(total)), total, 0.0)
        if np.array_equal(earlier, exposed):
            break
    return exposed


def dependence(built: BuiltModel, choices: Mapping[str, Choice | None], tiers: int, upstream: bool) -> gpd.GeoDataFrame:
    """Each agent once, at the first tier that reaches it. Only firms pass it on: countries sell without limit."""
    given = [(subject, choice) for subject, choice in choices.items() if choice is not None]
    if len(given) != 1:
        raise InputError("Give one of edge, node, firm and place.")
    subject, choice = given[0]
    if not isinstance(tiers, int | np.integer) or tiers < 1:
        raise InputError(f"tiers must be a whole number of 1 or more, not {tiers!r}.")
    links, is_firm = _links(built, upstream), (built.suppliers.agents["kind"] == "firm").to_numpy()
    first, seen = _start(built, subject, choice, links)
    exposure = _exposure(links, first, is_firm, tiers)
    current, listed, parts = first, np.zeros(len(built.transport.edges), np.bool_), []
    for tier in range(1, tiers + 1):
        table = _agent_rows(built, links, np.flatnonzero(current & ~seen[links.far]), upstream)
        parts.append(table.assign(tier=tier, exposure=exposure[table.index]))
        if upstream and subject in ("firm", "place"):
            parts.append(_edge_rows(built, np.flatnonzero(current), listed).assign(tier=tier))
        reached = np.zeros(len(seen), np.bool_)
        reached[table.index] = True
        seen, current = seen | reached, (reached & is_firm)[links.near]
        if not current.any():
            break
    table = pd.concat(parts).sort_values(["tier", "value", "id"], ascending=[True, False, True], ignore_index=True)
    yardstick = built.suppliers.yardstick
    table = table.assign(tons=yardstick.tons(table["value"], table["tons"]), value=yardstick.value(table["value"]))
    figures = ["value", "tons", "share", "exposure", "input_share", "sole", "through"]
    return gpd.GeoDataFrame(table[["tier", *_LABELS, *figures, "geometry"]], crs="EPSG:4326")
