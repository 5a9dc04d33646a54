"""A run's records as the tables that users read. Money is in the model's unit."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from graphsim.arrays import ratio, sum_by
from graphsim.engine import tables
from graphsim.engine.engine import Engine
from graphsim.engine.history import History
from graphsim.engine.monitor import peak_memory_mb
from graphsim.engine.records import LOSS_PARTS, SERIES
from graphsim.findings import Finding, portable
from graphsim.loaders.columns import apart_from
from graphsim.model.built import BuiltModel
from graphsim.units import money_name

FILES_FORMAT = 1
"""Of the `summary.json` and `run.json` of every command."""
_TOTALS = (
    *("total_loss", *LOSS_PARTS, "extra_freight", "production_loss", "value_added_loss"),
    *("scarcity_premium", "stock_destroyed", "capital_rebuilt", "undelivered_tons"),
)
_INTERNAL_EDGE_COLUMNS = ["source", "target"]


def timeseries(history: History) -> pd.DataFrame:
    table = pd.DataFrame(history.ledger.series, columns=SERIES)
    table.insert(0, "step", np.arange(len(table)))
    return table.drop(columns="extra_ton_km") if history.setup.built.suppliers.valued else table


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
    figures = {name: float(series[name].sum()) for name in (*_TOTALS, "extra_ton_km") if name in series}
    return {
        "format": FILES_FORMAT,
        **figures,
        "loss_per_step": float(series["total_loss"].iloc[-1]),
        "highest_price": float(series["highest_price"].max()),
        "lowest_household_satisfaction": float(series["household_satisfaction"].min()),
        **(history.facilities.summary if history.facilities else {}),
        "money_unit": built.suppliers.money_unit,
        "unit": money_name(built.suppliers.money_unit),
        "valued": built.suppliers.valued,
        "step": history.setup.scenario.step,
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
    return tables.markets(products, np.arange(history.steps + 1), history.ledger.markets)


def firms(history: History) -> pd.DataFrame:
    layout, ledger = history.setup.layout, history.ledger
    count, agents = layout.firm_count, layout.suppliers.agents
    normal = ledger.production + ledger.production_loss
    columns = {
        **{name: agents[name].to_numpy() for name in ("lon", "lat", "attached_km")},
        "baseline_production": normal,
        "production": ledger.production,
        "production_loss": ledger.production_loss,
        "production_loss_share": ratio(ledger.production_loss, normal, 0.0),
        "lowest_output_share": ledger.lowest_output,
        "value_added_loss": ledger.production_loss * layout.value_added_share,
        "revenue": ledger.revenue,
        "cost": ledger.cost,
        "profit": ledger.revenue[:count] - ledger.cost,
        "profit_loss": ledger.profit_loss,
    }
    return tables.agents_of(layout, "firm", columns)


def countries(history: History) -> pd.DataFrame:
    layout, ledger = history.setup.layout, history.ledger
    imports, exports = tables.by_seller(layout, ledger.sold), tables.by_buyer(layout, ledger.sent)
    losses = {name: tables.by_buyer(layout, getattr(ledger, name)) for name in ("shortfall", "extra_spending")}
    return tables.agents_of(
        layout, "country", {"imports": imports, "exports": exports, "balance": exports - imports} | losses
    )


def _losses_by(history: History, of_need: Any, of_firm: Any, count: int) -> pd.DataFrame:
    """The losses of `count` groups, given the group of each final need and of each firm."""
    layout, ledger = history.setup.layout, history.ledger
    home = np.arange(len(of_need)) < layout.household_need_count
    shortfall = ledger.shortfall * layout.suppliers.valued
    values = [part * buyers for buyers in (home, ~home) for part in (shortfall, ledger.extra_spending)]
    table = pd.DataFrame({name: sum_by(of_need, part, count) for name, part in zip(LOSS_PARTS, values, strict=True)})
    table.insert(0, "total_loss", table.sum(axis=1))
    return table.assign(
        production_loss=sum_by(of_firm, ledger.production_loss, count),
        value_added_loss=sum_by(of_firm, ledger.production_loss * layout.value_added_share, count),
        undelivered_tons=sum_by(of_need, ledger.shortfall * layout.final_tons_per_unit, count),
    )


def places(history: History) -> gpd.GeoDataFrame:
    """A point for each place and each country. A country that is not on the map has no geometry."""
    layout, agents = history.setup.layout, history.setup.built.suppliers.nodes
    abroad = agents["kind"] == "country"
    place = agents.groupby([abroad, "place"]).ngroup().to_numpy()
    # A household speaks for its place where there is one, since a firm may have a name of its own.
    order = np.argsort(agents["kind"].to_numpy() != "household", kind="stable")
    first = agents.iloc[order[np.unique(place[order], return_index=True)[1]]].reset_index(drop=True)
    losses = _losses_by(history, place[layout.needs.buyer[layout.final_needs]], place[: layout.firm_count], len(first))
    labels = first[["place", "name", "region"]].assign(kind=np.where(first["kind"] == "country", "country", "place"))
    return gpd.GeoDataFrame(labels.rename(columns={"place": "id"}).join(losses), geometry=first.geometry)


def sectors(history: History) -> pd.DataFrame:
    """Final buyers' losses by the sector of the goods, and firms' by their own."""
    layout, products = history.setup.layout, history.setup.built.suppliers.products
    sector = products["sector"].factorize(sort=True)[0]
    labels = products.drop_duplicates("sector").sort_values("sector")[["sector", "name", "type"]].reset_index(drop=True)
    bought, made = layout.needs.product[layout.final_needs], layout.vendors.product[: layout.firm_count]
    return labels.join(_losses_by(history, sector[bought], sector[made], len(labels)))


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
