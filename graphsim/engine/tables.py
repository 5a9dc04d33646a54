"""The last step of a run as tables. Money is in the model's unit, and per step."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from graphsim.agents.firms import input_limits
from graphsim.agents.layout import Layout
from graphsim.arrays import Flags, Floats, Ints, ratio, sum_by
from graphsim.engine.carrier import baseline_loads
from graphsim.engine.engine import Engine
from graphsim.errors import InputError, suggest
from graphsim.markets.parcels import Parcels
from graphsim.routing.routes import Routes


def _named(names: pd.Series, rows: Ints) -> pd.Categorical:
    return pd.Categorical.from_codes(rows, names)


def by_buyer(layout: Layout, values: Floats) -> Floats:
    """Values of the final needs, added up for each agent."""
    return sum_by(layout.needs.buyer[layout.final_needs], values, len(layout.suppliers.agents))


def by_seller(layout: Layout, values: Floats) -> Floats:
    """Values of the vendors, added up for each agent."""
    return sum_by(layout.vendors.agent, values, len(layout.suppliers.agents))


def agents_of(layout: Layout, kind: str, columns: dict[str, Floats]) -> pd.DataFrame:
    """The agents of one kind, with values that are given for all agents, or for all firms."""
    agents = layout.suppliers.agents
    rows = np.flatnonzero(agents["kind"] == kind)
    labels = ["id", "name", "place", "region", *["sector"] * (kind == "firm")]
    return agents[labels].iloc[rows].reset_index(drop=True).assign(**{k: v[rows] for k, v in columns.items()})


def firms(engine: Engine) -> pd.DataFrame:
    layout, state, outcome = engine.layout, engine.economy.state, engine.outcome
    count = layout.firm_count
    columns = {
        "baseline_production": layout.output,
        "orders": outcome.ordered,
        "target": outcome.target,
        "production": outcome.production,
        "capacity": outcome.capacity,
        "utilization": ratio(outcome.production, outcome.capacity, 0.0),
        "sent": outcome.sold,
        "finished_stock": state.finished,
        "input_stock": sum_by(layout.needs.buyer[: len(state.stock)], state.stock, count),
        "revenue": outcome.revenue,
        "cost": outcome.cost,
        "profit": outcome.revenue[:count] - outcome.cost,
    }
    return agents_of(layout, "firm", columns)


def stocks(engine: Engine) -> pd.DataFrame:
    layout, state, suppliers = engine.layout, engine.economy.state, engine.built.suppliers
    inputs, firm = layout.inputs, layout.needs.buyer[: len(state.stock)]
    product, names = pd.factorize(suppliers.products["sector" if layout.behaviour.pool_origins else "id"])
    return pd.DataFrame(
        {
            "firm": _named(suppliers.agents["id"], firm),
            "product": _named(names, product[inputs.product]),
            "stock": state.stock.copy(),
            "baseline_stock": inputs.stock,
            "on_the_way": np.maximum(0.0, inputs.held - state.gap[: len(firm)] - state.stock),
            "baseline_need": inputs.baseline,
            "criticality": inputs.rating / 2,
            "allows": input_limits(layout, state.stock) * layout.output[firm],
        }
    )


def _final_columns(engine: Engine) -> dict[str, Floats]:
    outcome = engine.outcome
    values = {
        "wanted": outcome.wanted,
        "sent": outcome.sent,
        "consumption": outcome.received,
        "shortfall": outcome.shortfall,
        "extra_spending": outcome.extra_spending,
        "spending": outcome.sent + outcome.premium + outcome.extra_spending,
    }
    return {name: by_buyer(engine.layout, column) for name, column in values.items()}


def households(engine: Engine) -> pd.DataFrame:
    columns = _final_columns(engine)
    columns["satisfaction"] = ratio(columns["consumption"], columns["wanted"], 1.0)
    return agents_of(engine.layout, "household", columns)


def countries(engine: Engine) -> pd.DataFrame:
    """Trade as the modelled economy sees it: `exports` go to the country, and `imports` come from it."""
    final, imports = _final_columns(engine), by_seller(engine.layout, engine.outcome.sold)
    columns = {"imports": imports, "exports": final["sent"], "balance": final["sent"] - imports}
    return agents_of(engine.layout, "country", columns | {key: final[key] for key in ("shortfall", "extra_spending")})


def markets(products: pd.DataFrame, steps: Ints, figures: Floats) -> pd.DataFrame:
    """`figures` is steps x (demand, supply, price) x products."""
    demand, supply, price = (figures[:, part].ravel() for part in range(3))
    labels = {"step": np.repeat(steps, len(products)), "product": np.tile(products["id"].to_numpy(), len(steps))}
    return pd.DataFrame(
        {**labels, "demand": demand, "supply": supply, "excess_demand": demand - supply, "price": price}
    )


def _route_names(engine: Engine, routes: Routes, route: Ints, known: dict[bytes, int], names: list[str]) -> Ints:
    """The place of each route in `names`, which grows by those that are new."""
    wanted = np.bincount(route, minlength=len(routes)) > 0
    offsets, edges = routes.edge_lists(engine.built.router.edge_count, wanted)
    ids, codes = engine.built.transport.edges["id"].to_numpy(), np.zeros(len(routes), np.int32)
    for row in np.flatnonzero(wanted).tolist():
        path = edges[offsets[row] : offsets[row + 1]]
        codes[row] = known.setdefault(path.tobytes(), len(names))
        if codes[row] == len(names):
            names.append(" > ".join(ids[path]))
    return codes[route]


def shipments(engine: Engine) -> pd.DataFrame:
    """All that left in the step. A spot purchase off the network comes from many sellers, and names none."""
    layout, shipping, suppliers = engine.layout, engine.economy.shipping, engine.built.suppliers
    links, link = layout.links, np.flatnonzero(shipping.sent > 0)
    vendor, lane, passage = links.vendor[link], links.lane[link], shipping.passage
    freight = passage.extra_cost[lane] * layout.vendors.tons_per_usd[vendor]
    main = Parcels(link, vendor, shipping.sent[link], 0 * freight, freight, passage.routes, lane, False)
    known: dict[bytes, int] = {}
    names: list[str] = []
    parts = []
    for batch in main, *shipping.parcels:
        on_network = batch.routes.trips.origin[batch.route] >= 0
        tons = batch.amount * layout.vendors.tons_per_usd[batch.vendor] * suppliers.money_unit * on_network
        cost, hours, _, km = batch.routes.totals[batch.route].T
        seller = np.where(batch.pooled, -1, layout.vendors.agent[batch.vendor])
        columns = {
            "supplier": _named(suppliers.agents["id"], seller),
            "buyer": _named(suppliers.agents["id"], layout.needs.buyer[links.need[batch.link]]),
            "product": _named(suppliers.products["id"], layout.vendors.product[links.vendor[batch.link]]),
            "kind": pd.Categorical.from_codes(
                np.full(len(tons), 2 if batch.spot else int(batch is not main)), ["regular", "overflow", "spot"]
            ),
            "value": batch.amount,
            "tons": tons,
            "route": _route_names(engine, batch.routes, batch.route, known, names),
            "km": km,
            "departure": engine.step,
            "arrival": engine.step + layout.lead(hours),
            "cost": tons * cost / suppliers.money_unit,
            "extra_freight": batch.amount * batch.freight,
        }
        parts.append(pd.DataFrame(columns)[batch.amount > 0])
    table = pd.concat(parts, ignore_index=True)
    return table.assign(route=pd.Categorical.from_codes(table["route"], pd.Index(names, dtype="str")))


def products_named(products: pd.DataFrame, columns: list[str], names: str | Iterable[str] | None) -> Flags:
    """The products that have one of these names in one of these columns; all without names."""
    if names is None:
        return np.ones(len(products), np.bool_)
    wanted, known = {names} if isinstance(names, str) else set(names), set(products[columns].to_numpy().ravel())
    for name in sorted(wanted - known):
        raise InputError(f"No product has the {' or '.join(columns)} '{name}'.{suggest(name, known)}")
    picked: Flags = products[columns].isin(wanted).any(axis=1).to_numpy()
    return picked


def edge_status(engine: Engine) -> pd.Categorical:
    condition, weights = engine.damage.condition, engine.built.router.weights
    narrowed = engine.passing_shares() < 1
    at_nodes = narrowed[len(weights.source) :]
    status = (narrowed[: len(weights.source)] | at_nodes[weights.source] | at_nodes[weights.target]).astype(np.int8)
    status[condition.edges] = np.where(condition.speed == 0, 2, 1)
    return pd.Categorical.from_codes(status, ["open", "degraded", "closed"])


def edge_flows(engine: Engine, products: Flags | None = None) -> pd.DataFrame:
    """Both directions together, for all goods and the facilities' own, or for some `products` only."""
    layout, suppliers, edge_count = engine.layout, engine.built.suppliers, engine.built.router.edge_count
    counted = (np.ones(len(layout.pool)) if products is None else products.astype(np.float64))[layout.vendors.product]
    units: dict[str, Floats] = {"tons": counted * layout.vendors.tons_per_usd * suppliers.money_unit, "value": counted}
    before = {name: baseline_loads(engine.setup.layout, edge_count, unit) for name, unit in units.items()}
    now = {name: engine.economy.shipping.loads(layout, edge_count, unit) for name, unit in units.items()}
    if engine.companion and products is None:
        before["tons"] = before["tons"] + engine.companion_baseline
        now["tons"] = now["tons"] + engine.companion.edge_tons()
    if not suppliers.valued:
        before["value"] = now["value"] = np.full(edge_count, np.nan)
    change = now["tons"] - before["tons"]
    return pd.DataFrame(
        {
            "id": engine.built.transport.edges["id"],
            **{f"baseline_{name}": loads for name, loads in before.items()},
            **now,
            "change_tons": np.where(np.abs(change) > 1e-9 * before["tons"], change, 0.0),
            "status": edge_status(engine),
        }
    )
