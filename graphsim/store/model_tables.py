"""A built model as Parquet tables, and back. `docs/store.md` describes them, and later releases must read them."""

import io
import json
import time
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
from pydantic import TypeAdapter, ValidationError

from graphsim.findings import Finding, portable
from graphsim.model.built import BuiltModel
from graphsim.network.suppliers import SupplierNetwork
from graphsim.network.transport import TransportNetwork
from graphsim.portable import file_name, way_to, with_files_named
from graphsim.routing.plan import RoutingPlan, plan_by_cargo
from graphsim.routing.routes import Forest, Routes, Trips
from graphsim.settings.base import as_stored
from graphsim.settings.model import ModelSettings
from graphsim.store.folder import Part, damaged
from graphsim.yardstick import yardstick_of

_TOTALS = ["cost", "hours", "risk", "km"]
_PLAN = "routing.json"
_NETWORK_TABLES = ("edges", "nodes", "repairs")


def write_table(table: pd.DataFrame, path: Path) -> None:
    table.to_parquet(path, index=False, compression="zstd")


def read_table(store: Path, part: Part, name: str) -> pd.DataFrame:
    read = gpd.read_parquet if name in _NETWORK_TABLES else pd.read_parquet
    return read(io.BytesIO(part.read(store, f"{name}.parquet")))


def _lane_tables(built: BuiltModel) -> dict[str, pd.DataFrame]:
    trips, forests = built.lanes.trips, built.lanes.forests
    product = np.zeros(len(built.lanes), np.int64)
    product[built.suppliers.links["lane"]] = built.suppliers.links["product"]
    ends = {"cargo": built.suppliers.products["cargo"].to_numpy()[product], **trips._asdict()}

    def stacked(**columns: str) -> pd.DataFrame:
        arrays = {name: [getattr(forest, field) for forest in forests] for name, field in columns.items()}
        numbers = np.repeat(np.arange(len(forests), dtype=np.int32), [*map(len, next(iter(arrays.values())))])
        values = {name: np.concatenate([np.zeros(0, np.int32), *parts]) for name, parts in arrays.items()}
        return pd.DataFrame({"forest": numbers, **values})

    return {
        "lanes": pd.DataFrame(ends).join(pd.DataFrame(built.lanes.totals, columns=_TOTALS)),
        "twigs": stacked(parent="parent", edge="edge"),
        "tips": stacked(lane="route", twig="tip"),
    }


def write_model(built: BuiltModel, folder: Path) -> None:
    transport, suppliers = built.transport, built.suppliers
    tables = {name: getattr(transport, name) for name in _NETWORK_TABLES}
    files = {file: file_name(file, built.folder) for file in suppliers.agents["file"].dropna().unique()}
    agents = suppliers.agents.assign(file=suppliers.agents["file"].replace(files))
    tables |= {"products": suppliers.products, "agents": agents, "links": suppliers.links}
    for name, table in (tables | _lane_tables(built)).items():
        write_table(table, folder / f"{name}.parquet")
    (folder / _PLAN).write_bytes(TypeAdapter(RoutingPlan).dump_json(built.plan))
    # Studies read the source files again, so the store keeps the way to them, and not where on the machine they are.
    store = folder.parent.resolve()
    named = partial(way_to, folder=built.folder or store)
    facts = {
        "model_folder": way_to((built.folder or store).resolve(), store),
        "money_unit": suppliers.money_unit,
        **suppliers.yardstick.key,
        "takes_figures": suppliers.takes_figures,
        "cost_of_time": transport.cost_of_time,
        "settings": with_files_named(built.settings, named),
        "settings_given": with_files_named(built.settings, named, exclude_unset=True),
        "input_hashes": built.sources,
        "findings": [asdict(finding) for finding in portable(built.findings)],
    }
    (folder / "model.json").write_text(json.dumps(facts, indent=2) + "\n", encoding="utf-8")


def _facts(store: Path, part: Part) -> dict[str, Any]:
    facts: dict[str, Any] = json.loads(part.read(store, "model.json"))
    facts["findings"] = tuple(Finding(**finding | {"rows": tuple(finding["rows"])}) for finding in facts["findings"])
    facts["findings"] = portable(facts["findings"])
    facts["folder"] = (store / way).resolve() if (way := facts.get("model_folder")) else None
    file = store / part.folder / "model.json"
    if (economy := facts["settings"].get("economy")) and economy.get("io_table"):
        economy.setdefault("pool_services", False)  # Format 1 had no pools.
    with as_stored():
        whole = ModelSettings.parse(facts["settings"], file=file, folder=facts["folder"])
        given = ModelSettings.parse(facts["settings_given"], file=file, folder=facts["folder"])
    # Variants of a model start from the keys that its user gave, unless a default has changed since.
    facts["settings"] = given if given == whole else whole
    return facts


def read_transport(store: Path, part: Part) -> tuple[TransportNetwork, ModelSettings, tuple[Finding, ...]]:
    facts = _facts(store, part)
    edges, nodes, repairs = (read_table(store, part, name) for name in _NETWORK_TABLES)
    _check_rows(store, "edges", edges[["source", "target"]], len(nodes))
    reach_km = facts["settings"].transport.max_access_km
    network = TransportNetwork(edges, nodes, repairs, facts["cost_of_time"], max_access_km=reach_km)
    return network, facts["settings"], facts["findings"]


def _check_rows(store: Path, table: str, rows: Any, count: Any, least: int = 0) -> None:
    """Compiled loops do not check their indices, so another program's tables must not get that far."""
    if not ((np.asarray(rows) >= least) & (np.asarray(rows) < count)).all():
        raise damaged(store, f"{table}.parquet refers to a row that does not exist")


def _read_plan(store: Path, part: Part, network: TransportNetwork, settings: ModelSettings, cargo: Any) -> RoutingPlan:
    if _PLAN not in part.files:
        return plan_by_cargo(cargo, settings.routing, set(network.edges["mode"]))
    try:
        plan = TypeAdapter(RoutingPlan).validate_json(part.read(store, _PLAN))
    except ValidationError:
        raise damaged(store, f"{_PLAN} cannot be read") from None
    nodes = [*plan.partners.values(), *(node for own in plan.gateways for node in (own.outer, own.inner))]
    _check_rows(store, "nodes", nodes, len(network.nodes), least=-1)
    _check_rows(store, "edges", [edge for profile in plan.profiles for edge in profile.barred], len(network.edges))
    _check_rows(store, "products", plan.profile_of_product, len(plan.profiles))
    return plan


def _read_lanes(store: Path, part: Part, network: TransportNetwork, plan: RoutingPlan, cargo: Any) -> Routes:
    lanes, twigs, tips = (read_table(store, part, name) for name in ("lanes", "twigs", "tips"))
    if "profile" not in lanes:
        lanes["profile"] = lanes["cargo"].map(dict(zip(cargo, plan.profile_of_product, strict=True)))
    trips = Trips(*(lanes[column].to_numpy(np.int32, copy=True) for column in Trips._fields))
    _check_rows(store, "lanes", trips.profile, len(plan.profiles))
    _check_rows(store, "lanes", trips[1:], len(network.nodes), least=-1)
    _check_rows(store, "twigs", twigs["edge"], len(network.edges))
    _check_rows(store, "tips", tips["lane"], len(lanes))
    forests, twigs_of = [], twigs.groupby("forest").indices
    for number, ends in tips.groupby("forest"):
        stems = twigs.iloc[twigs_of.get(number, [])]
        columns = stems["parent"], stems["edge"], ends["lane"], ends["twig"]
        forests.append(Forest(*(column.to_numpy(np.int32, copy=True) for column in columns)))
        _check_rows(store, "twigs", stems["parent"], np.arange(len(stems)), least=-1)
        _check_rows(store, "tips", ends["twig"], len(stems))
    return Routes(trips, tuple(forests), np.array(lanes[_TOTALS], np.float64, order="C"))


def read_model(store: Path, part: Part) -> BuiltModel:
    started, facts = time.perf_counter(), _facts(store, part)
    network, settings, findings = read_transport(store, part)
    products, agents, links = (read_table(store, part, name) for name in ("products", "agents", "links"))
    plan = _read_plan(store, part, network, settings, products["cargo"])
    lanes = _read_lanes(store, part, network, plan, products["cargo"])
    _check_rows(store, "agents", agents["node"], len(network.nodes), least=-1)
    counts = {"seller": len(agents), "buyer": len(agents), "product": len(products), "lane": len(lanes)}
    for column, count in counts.items():
        _check_rows(store, "links", links[column], count)
    takes_figures = facts.get("takes_figures", False)
    suppliers = SupplierNetwork(products, agents, links, facts["money_unit"], yardstick_of(facts), takes_figures)
    seconds = time.perf_counter() - started
    return BuiltModel(
        settings, network, suppliers, lanes, plan, findings, facts["input_hashes"], seconds, facts["folder"]
    )
