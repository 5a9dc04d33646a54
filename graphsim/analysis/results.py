"""A run's records as the tables that users read. Money is in the model's unit."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from graphsim.arrays import Floats, Ints, ratio, sum_by
from graphsim.engine import tables
from graphsim.engine.engine import Engine
from graphsim.engine.history import History
from graphsim.engine.measures import LOSS_PARTS
from graphsim.engine.monitor import peak_memory_mb
from graphsim.findings import Finding, portable
from graphsim.loaders.columns import apart_from
from graphsim.model.built import BuiltModel
from graphsim.rules.accounts import revenue_and_cost
from graphsim.units import money_name

FILES_FORMAT = 1
"""Of the `summary.json` and `run.json` of every command."""
_ACCOUNTS = ("price", "extra_revenue", "extra_cost")
_INTERNAL_EDGE_COLUMNS = ["source", "target"]


def timeseries(history: History) -> pd.DataFrame:
    steps, calendar = np.arange(history.steps + 1), history.setup.scenario.calendar()
    dates = {"date": pd.array(calendar.first_days(steps), "date32[pyarrow]")} if calendar else {}
    return pd.DataFrame({"step": steps, **dates, **history.records.series})


def counts(built: BuiltModel) -> dict[str, int]:
    suppliers = built.suppliers
    return {
        "nodes": len(built.transport.nodes),
        "edges": len(built.transport.edges),
        "firms": suppliers.count("firm"),
        "households": suppliers.count("household"),
        "countries": suppliers.count("country"),
        "links": len(suppliers.links),
    }


def findings_as_data(findings: Iterable[Finding]) -> list[dict[str, Any]]:
    return [asdict(finding) | {"rows": list(finding.rows)} for finding in portable(findings)]


def summary(history: History) -> dict[str, Any]:
    built, series = history.setup.built, timeseries(history)
    figures = {name: float(series[name].sum()) for name in history.records.summed}
    return {
        "format": FILES_FORMAT,
        **figures,
        "loss_per_step": float(series["total_loss"].iloc[-1]),
        "highest_price": float(series["highest_price"].max()),
        "lowest_household_satisfaction": float(series["household_satisfaction"].min()),
        **(history.facilities.summary if history.facilities else {}),
        "money_unit": built.suppliers.money_unit,
        "unit": money_name(built.suppliers.money_unit),
        **built.suppliers.yardstick.key,
        "step": history.setup.scenario.step,
        **({"start_date": str(start)} if (start := history.setup.scenario.start_date) else {}),
        "steps": history.steps,
        "settled": history.settled,
        "first_disrupted_step": history.first_disrupted_step,
        "counts": counts(built),
        "seconds": {"build": built.build_seconds, "simulate": sum(history.seconds.values()), **history.seconds},
        "peak_memory_mb": peak_memory_mb(),
        "route_cache": history.cache,
        "findings": findings_as_data([*built.findings, *history.findings]),
    }


def markets(history: History) -> pd.DataFrame:
    products = history.setup.built.suppliers.products
    return tables.markets(products, np.arange(history.steps + 1), history.records.arrays)


def firms(history: History) -> pd.DataFrame:
    totals, economy = history.totals, history.setup.economy
    agents = economy.built.suppliers.agents
    lost, made = -totals.net("production"), economy.output * totals.steps + totals.above_baseline("production")
    price, *extras = map(totals.above_baseline, _ACCOUNTS)
    revenue, cost = revenue_and_cost(economy, totals.steps + price, *extras)
    more_revenue, more_cost = revenue_and_cost(economy, *map(totals.net, _ACCOUNTS))
    columns = {
        **{name: agents[name].to_numpy() for name in ("lon", "lat", "attached_km")},
        "baseline_production": made + lost,
        "production": made,
        "production_loss": lost + 0.0,
        "production_loss_share": ratio(lost, made + lost, 0.0) + 0.0,
        "lowest_output_share": totals.last.lowest_output,
        "value_added_loss": lost * economy.sellers.value_added_share[: len(lost)] + 0.0,
        "revenue": revenue,
        "cost": cost,
        "profit": revenue - cost,
        "profit_loss": more_cost - more_revenue,
    }
    return tables.agents_of(economy, "firm", columns)


def countries(history: History) -> pd.DataFrame:
    totals, economy = history.totals, history.setup.economy
    imports = tables.by_seller(economy, economy.sellers.sales * totals.steps + totals.above_baseline("sold"))
    exports = tables.by_buyer(economy, economy.final.baseline * totals.steps + totals.above_baseline("served"))
    losses = {name: tables.by_buyer(economy, totals.net(name)) for name in ("shortfall", "extra_spending")}
    return tables.agents_of(
        economy, "country", {"imports": imports, "exports": exports, "balance": exports - imports} | losses
    )


def losses_by(history: History, of_need: Ints, of_firm: Ints, count: int) -> pd.DataFrame:
    """The losses of `count` groups, given the group of each final need and of each firm."""
    totals, economy = history.totals, history.setup.economy
    parts: dict[str, Floats] = {name: np.zeros(count) for name in LOSS_PARTS}
    for loss, values in totals.by_row():
        parts[loss.name] += sum_by(of_firm if loss.borne_by == "firm" else of_need, values, count)
    lost = -totals.net("production")
    return pd.DataFrame({"total_loss": sum(parts.values()), **parts}).assign(
        production_loss=sum_by(of_firm, lost, count),
        value_added_loss=sum_by(of_firm, lost * economy.sellers.value_added_share[: len(lost)], count),
        undelivered_tons=sum_by(of_need, totals.net("undelivered") * economy.final_tons_per_unit, count),
    )


def places(history: History) -> gpd.GeoDataFrame:
    """A point for each place and each country. A country that is not on the map has no geometry."""
    economy, agents = history.setup.economy, history.setup.built.suppliers.nodes
    abroad = agents["kind"] == "country"
    place = agents.groupby([abroad, "place"]).ngroup().to_numpy()
    # A household speaks for its place where there is one, since a firm may have a name of its own.
    order = np.argsort(agents["kind"].to_numpy() != "household", kind="stable")
    first = agents.iloc[order[np.unique(place[order], return_index=True)[1]]].reset_index(drop=True)
    losses = losses_by(history, place[economy.final.buyer], place[: economy.firm_count], len(first))
    labels = first[["place", "name", "region"]].assign(kind=np.where(first["kind"] == "country", "country", "place"))
    return gpd.GeoDataFrame(labels.rename(columns={"place": "id"}).join(losses), geometry=first.geometry)


def sectors(history: History) -> pd.DataFrame:
    """Final buyers' losses by the sector of the goods, and firms' by their own."""
    economy, products = history.setup.economy, history.setup.built.suppliers.products
    sector = products["sector"].factorize(sort=True)[0]
    labels = products.drop_duplicates("sector").sort_values("sector")[["sector", "name", "type"]].reset_index(drop=True)
    bought, made = economy.final.product, economy.sellers.product[: economy.firm_count]
    return labels.join(losses_by(history, sector[bought], sector[made], len(labels)))


def _on_edges(built: BuiltModel, figures: pd.DataFrame) -> gpd.GeoDataFrame:
    """Figures by edge, beside the edges' own columns."""
    edges, figures = built.transport.edges.drop(columns=_INTERNAL_EDGE_COLUMNS), figures.drop(columns="id")
    edges.columns = apart_from(figures.columns, edges.columns)
    leading = ["id", "name", "mode", "km"]
    return gpd.GeoDataFrame(pd.concat([edges[leading], figures, edges.drop(columns=leading)], axis=1))


def flows(
    engine: Engine, product: str | Iterable[str] | None = None, cargo: str | Iterable[str] | None = None
) -> gpd.GeoDataFrame:
    """The flow map of the engine's last step."""
    products, counted = engine.built.suppliers.products, None
    if product is not None or cargo is not None:
        counted = tables.products_named(products, ["id", "sector"], product)
        counted = counted & tables.products_named(products, ["cargo"], cargo)
    return _on_edges(
        engine.built, tables.edge_flows(engine, counted).astype({"status": "str"}).assign(step=engine.step)
    )
