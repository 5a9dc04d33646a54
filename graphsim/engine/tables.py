"""The last step of a run as tables. Money is in the model's unit, and per step."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from graphsim.agents.economy_arrays import EconomyArrays
from graphsim.arrays import Flags, Floats, Ints, ratio, sum_by
from graphsim.engine.engine import Engine
from graphsim.errors import InputError, suggest
from graphsim.routing.capacity import route_tons
from graphsim.routing.routes import Routes
from graphsim.rules.accounts import revenue_and_cost
from graphsim.rules.stocks import output_allowed, stock_gap

_KINDS = ["regular", "overflow", "spot"]


def _label_types(economy: EconomyArrays) -> dict[str, pd.CategoricalDtype]:
    """Made once, since pandas would check a model's every name in each step."""
    suppliers = economy.built.suppliers
    inputs = suppliers.products["sector" if economy.behaviour.pool_origins else "id"].unique()
    names = {"agent": suppliers.agents["id"], "product": suppliers.products["id"], "input": inputs, "kind": _KINDS}
    return {key: pd.CategoricalDtype(values) for key, values in names.items()}


def _named(economy: EconomyArrays, what: str, rows: Ints) -> pd.Categorical:
    return pd.Categorical.from_codes(rows, dtype=economy.derived(_label_types)[what], validate=False)


def _agent_labels(economy: EconomyArrays) -> dict[str, tuple[Ints, dict[str, pd.Series]]]:
    """For each kind of agent, its rows and their labels."""
    agents = economy.built.suppliers.agents
    found: dict[str, tuple[Ints, dict[str, pd.Series]]] = {}
    for kind in "firm", "household", "country":
        rows = np.flatnonzero(agents["kind"] == kind)
        labels = ["id", "name", "place", "region", *["sector"] * (kind == "firm")]
        found[kind] = rows, {label: agents[label].array[rows] for label in labels}
    return found


def by_buyer(economy: EconomyArrays, values: Floats) -> Floats:
    """Values of the final needs, added up for each agent."""
    return sum_by(economy.final.buyer, values, len(economy.built.suppliers.agents))


def by_seller(economy: EconomyArrays, values: Floats) -> Floats:
    """Values of the sellers, added up for each agent."""
    return sum_by(
        economy.sellers.agent[: economy.pools.start], values[: economy.pools.start], len(economy.built.suppliers.agents)
    )


def agents_of(economy: EconomyArrays, kind: str, columns: dict[str, Floats]) -> pd.DataFrame:
    """The agents of one kind, with values that are given for all agents, or for all firms."""
    rows, labels = economy.derived(_agent_labels)[kind]
    own = {name: values.copy() for name, values in labels.items()}
    return pd.DataFrame(own | {name: values[rows] for name, values in columns.items()}, copy=False)


def firms(engine: Engine) -> pd.DataFrame:
    economy, state = engine.whole.economy, engine.whole.state
    revenue, cost = revenue_and_cost(economy, state.price, state.extra_revenue, state.extra_cost)
    columns = {
        "baseline_production": economy.output,
        "orders": state.ordered,
        "target": state.target,
        "production": state.production,
        "capacity": state.capacity,
        "utilization": ratio(state.production, state.capacity, 0.0),
        "sent": state.sold,
        "finished_stock": state.finished,
        "input_stock": sum_by(economy.inputs.firm, state.stock, economy.firm_count),
        "revenue": revenue,
        "cost": cost,
        "profit": revenue - cost,
    }
    return agents_of(economy, "firm", columns)


def stocks(engine: Engine) -> pd.DataFrame:
    economy, state, suppliers = engine.whole.economy, engine.whole.state, engine.built.suppliers
    inputs = economy.inputs
    product = suppliers.products["sector" if economy.behaviour.pool_origins else "id"].factorize()[0]
    columns = {
        "firm": _named(economy, "agent", inputs.firm),
        "product": _named(economy, "input", product[inputs.product]),
        "stock": state.stock.copy(),
        "baseline_stock": inputs.stock.copy(),
        "on_the_way": np.maximum(0.0, inputs.held - stock_gap(engine.whole) - state.stock),
        "baseline_need": inputs.baseline.copy(),
        "criticality": inputs.rating / 2,
        "allows": output_allowed(economy, state.stock),
    }
    return pd.DataFrame(columns, copy=False)


def _final_columns(engine: Engine) -> dict[str, Floats]:
    economy, state = engine.whole.economy, engine.whole.state
    values = {
        "wanted": state.wanted,
        "sent": state.served,
        "consumption": state.consumed,
        "shortfall": state.shortfall,
        "extra_spending": state.extra_spending,
        "spending": state.served * state.price[economy.final.product] + state.extra_spending,
    }
    return {name: by_buyer(economy, column) for name, column in values.items()}


def households(engine: Engine) -> pd.DataFrame:
    columns = _final_columns(engine)
    columns["satisfaction"] = ratio(columns["consumption"], columns["wanted"], 1.0)
    return agents_of(engine.whole.economy, "household", columns)


def countries(engine: Engine) -> pd.DataFrame:
    """Trade as the modelled economy sees it: `exports` go to the country, and `imports` come from it."""
    economy = engine.whole.economy
    final, imports = _final_columns(engine), by_seller(economy, engine.whole.state.sold)
    columns = {"imports": imports, "exports": final["sent"], "balance": final["sent"] - imports}
    return agents_of(economy, "country", columns | {key: final[key] for key in ("shortfall", "extra_spending")})


def markets(products: pd.DataFrame, steps: Ints, recorded: dict[str, Floats]) -> pd.DataFrame:
    demand, supply, price = (recorded[name][steps].ravel() for name in ("market_demand", "market_supply", "price"))
    labels = {"step": np.repeat(steps, len(products)), "product": np.tile(products["id"].to_numpy(), len(steps))}
    return pd.DataFrame(
        {**labels, "demand": demand, "supply": supply, "excess_demand": demand - supply, "price": price}
    )


class _RouteNames:
    """Each distinct way of a run, as the ids of its edges. Most stay the same from step to step."""

    def __init__(self) -> None:
        self._codes: dict[bytes, int] = {}
        self._names: list[str] = []
        self._type = pd.CategoricalDtype(pd.Index([], dtype="str"))
        self._regular: tuple[Routes, Ints] | None = None

    def codes(self, engine: Engine, routes: Routes, route: Ints, regular: bool) -> Ints:
        kept = self._regular if self._regular and self._regular[0] is routes else (routes, np.full(len(routes), -1))
        codes, self._regular = kept[1], kept if regular else self._regular
        wanted = (np.bincount(route, minlength=len(routes)) > 0) & (codes < 0)
        if wanted.any():
            offsets, edges = routes.edge_lists(engine.built.router.edge_count, wanted)
            ids = engine.built.transport.edges["id"].to_numpy()
            for row in np.flatnonzero(wanted).tolist():
                path = edges[offsets[row] : offsets[row + 1]]
                codes[row] = self._codes.setdefault(path.tobytes(), len(self._names))
                if codes[row] == len(self._names):
                    self._names.append(" > ".join(ids[path]))
        return codes[route]

    def named(self, codes: Ints) -> pd.Categorical:
        if len(self._type.categories) < len(self._names):
            self._type = pd.CategoricalDtype(pd.Index(self._names, dtype="str"))
        return pd.Categorical.from_codes(codes, dtype=self._type, validate=False)


def shipments(engine: Engine) -> pd.DataFrame:
    """All that left in the step. A spot purchase off the network comes from many sellers, and names none."""
    now, suppliers = engine.whole, engine.built.suppliers
    economy, sellers, ways = now.economy, now.economy.sellers, now.kept(_RouteNames)
    parts = []
    for batch in now.shipments:
        rows, routes = np.flatnonzero(batch.amount > 0), batch.routes()
        amount, seller, route = batch.amount[rows], batch.seller[rows], batch.route[rows]
        tons = amount * sellers.tons_per_usd[seller] * suppliers.money_unit * (routes.trips.origin[route] >= 0)
        columns: dict[str, Any] = {
            "supplier": sellers.agent[seller] if batch.pooled_markup is None else np.full(len(rows), -1),
            "buyer": economy.needs.buyer[batch.need[rows]],
            "product": sellers.product[seller],
            "kind": np.full(len(rows), _KINDS.index(batch.kind), np.int8),
            "value": amount,
            "tons": tons,
            "route": ways.codes(engine, routes, route, batch.kind == "regular"),
            "km": routes.km[route],
            "departure": np.full(len(rows), engine.step),
            "arrival": engine.step + batch.lead[rows],
            "cost": tons * routes.cost[route] / suppliers.money_unit,
            "extra_freight": amount * batch.freight[rows],
        }
        parts.append(columns)
    table = parts[0] if len(parts) == 1 else {key: np.concatenate([one[key] for one in parts]) for key in parts[0]}
    names = {"supplier": "agent", "buyer": "agent", "product": "product", "kind": "kind"}
    labels = {key: _named(economy, what, table[key]) for key, what in names.items()}
    return pd.DataFrame(table | labels | {"route": ways.named(table["route"])}, copy=False)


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
    effects, weights = engine.effects, engine.built.router.weights
    condition, count = effects.condition, len(weights.source) + len(engine.built.transport.nodes)
    narrowed = np.zeros(count, np.bool_) if effects.room is None else effects.room < 1
    at_nodes = narrowed[len(weights.source) :]
    status = (narrowed[: len(weights.source)] | at_nodes[weights.source] | at_nodes[weights.target]).astype(np.int8)
    status[condition.edges] = np.where(condition.speed == 0, 2, 1)
    return pd.Categorical.from_codes(status, ["open", "degraded", "closed"])


def _loads(routes: Routes, route: Ints, amount: Floats, seller: Ints, per_unit: Floats, edge_count: int) -> Floats:
    return routes.loads(route_tons(len(routes), route, amount, seller, per_unit), edge_count)


def _units(economy: EconomyArrays, products: Flags | None) -> dict[str, Floats]:
    """What a unit of each seller's goods counts for."""
    counted = (
        np.ones(len(economy.sellers.sales)) if products is None else products[economy.sellers.product].astype(float)
    )
    return {"tons": counted * economy.sellers.tons_per_usd * economy.built.suppliers.money_unit, "value": counted}


def _baseline_loads(economy: EconomyArrays, products: Flags | None = None) -> dict[str, Floats]:
    links, count = economy.links, economy.built.router.edge_count
    units = _units(economy, products).items()
    return {name: _loads(economy.lanes, links.lane, links.quantity, links.seller, unit, count) for name, unit in units}


def edge_flows(engine: Engine, products: Flags | None = None) -> pd.DataFrame:
    """Both directions together, for all goods and the facilities' own, or for some `products` only."""
    economy, suppliers, edge_count = engine.setup.economy, engine.built.suppliers, engine.built.router.edge_count
    before = dict(economy.derived(_baseline_loads)) if products is None else _baseline_loads(economy, products)
    batches = engine.now.all_shipments()
    now = {
        name: np.sum([_loads(b.routes(), b.route, b.amount, b.seller, unit, edge_count) for b in batches], axis=0)
        for name, unit in _units(economy, products).items()
    }
    if engine.facilities and products is None:
        before["tons"] = before["tons"] + engine.facilities.usual_tons
        now["tons"] = now["tons"] + engine.facilities.edge_tons()
    before["value"], now["value"] = map(suppliers.yardstick.value, (before["value"], now["value"]))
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
