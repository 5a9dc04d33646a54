"""A hazard study: what each map exposes, what each event costs, and the expected annual loss."""

import time
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from graphsim.analysis.hazard import impacts, risk
from graphsim.analysis.hazard.extent import extents
from graphsim.analysis.hazard.harm import FIRM_COLUMNS, Harm, harm_of
from graphsim.analysis.hazard.impacts import Impact
from graphsim.analysis.hazard.shares import SHARING_RULE, Tracer, rows_struck
from graphsim.analysis.studies.batch import (
    Parallelism,
    Run,
    check_scenario,
    draw_seeds,
    run_all,
    spread,
    summary_of,
    totals_of,
)
from graphsim.analysis.studies.tables import FIGURES, Basis, HazardTables
from graphsim.analysis.studies.variants import ModelVariants
from graphsim.arrays import Floats
from graphsim.errors import InputError
from graphsim.findings import Findings
from graphsim.loaders.hashes import file_hashes
from graphsim.loaders.hazard_maps import Event, Polygons, map_files
from graphsim.loaders.scenario import scenario_hashes
from graphsim.model.built import BuiltModel
from graphsim.network.sections import is_ranked
from graphsim.network.transport import TransportNetwork
from graphsim.settings.hazard import Hazard
from graphsim.settings.scenario import Scenario
from graphsim.units import STEPS_PER_YEAR

_YEARLY = (
    *("expected_annual_loss", "expected_annual_damage", "expected_annual_passenger_loss", "expected_annual_cost"),
    *("expected_annual_loss_at_least", "expected_annual_loss_over_draws", "expected_annual", "beyond_the_maps"),
)


def _listed(
    table: gpd.GeoDataFrame, events: Sequence[Event], found: Sequence[Impact], figures: Mapping[str, Any]
) -> gpd.GeoDataFrame:
    """The rows of `table` that each event exposes, damages or does not cover. `figures` are events x rows."""
    parts = []
    for number, (event, impact) in enumerate(zip(events, found, strict=True)):
        intensity, exposed, not_covered = impact.exposure
        wet = intensity > -np.inf
        part = table.iloc[impact.rows].assign(
            status=np.where(wet, "exposed", np.where(not_covered == 1, "not_covered", "partly_covered")),
            intensity=np.where(np.isfinite(intensity), intensity, np.nan),
        )
        if "km" in part:
            part = part.assign(exposed_km=exposed * part["km"], not_covered_km=not_covered * part["km"])
        part = part.assign(**{name: values[number][impact.rows] for name, values in figures.items()})
        damaged = figures["damage"][number] > 0 if "damage" in figures else np.zeros(len(part), np.bool_)
        part.loc[damaged & ~wet, "status"] = "below_threshold"
        part.insert(0, "return_period", event.return_period or np.nan)
        part.insert(0, "event", event.name)
        parts.append(part[wet | damaged | (not_covered > 0)])
    listed = pd.concat(parts, ignore_index=True)
    return listed[[*listed.columns.drop("geometry"), "geometry"]]


def _effects(harm: Harm, kind: str) -> dict[str, Any]:
    return {"effect": [harm.effects(event, kind) for event in range(len(harm.events))]}


def _exposed(event: Event, network: TransportNetwork, edges: pd.DataFrame, firms: pd.DataFrame) -> dict[str, Any]:
    edges, firms = (table[table["event"] == event.name] for table in (edges, firms))
    wet_edges, wet_firms = (table[table["status"] == "exposed"] for table in (edges, firms))
    sources = network.edges[network.edges["id"].isin(wet_edges["id"])]
    copies = sources["aliases"].explode().dropna().astype("str").str.replace(r"#[\d.]+$", "", regex=True)
    return {
        "event": event.name,
        "return_period": event.return_period or np.nan,
        "exposed_edges": len(wet_edges),
        "exposed_lines": len({*sources["line"], *copies}),
        "exposed_km": edges["exposed_km"].sum(),
        "not_covered_km": edges["not_covered_km"].sum(),
        "exposed_firms": len(wet_firms),
        "exposed_output": float(wet_firms["output"].sum()),
        "not_covered_firms": int(firms["status"].str.endswith("covered").sum()),
    }


def _report_inversions(events: pd.DataFrame, findings: Findings) -> None:
    rated = events[events["return_period"].notna()].to_dict("records")
    for frequent, rare in pairwise(rated if "total_loss" in events else ()):
        if rare["total_loss"] < frequent["total_loss"] * (1 - 1e-6):
            message = (
                f"The {rare['event']} event costs less than the more frequent {frequent['event']} one "
                f"({rare['total_loss']:,.6g} against {frequent['total_loss']:,.6g})."
            )
            findings.add("warning", message, remedy="See whether the effects grow with `at_least`.")


def _with_losses(
    table: pd.DataFrame, runs: pd.DataFrame, events: Sequence[Event], hazard: Hazard
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The events with their losses, and the yearly figures."""
    names = totals_of(runs)
    totals = runs[names].to_numpy().reshape(len(events), -1, len(names))
    weight, least = impacts.event_weights(events, hazard)
    table = table.join(pd.DataFrame(totals.mean(axis=1), columns=names))
    table = table.assign(weight=weight, annual_loss=weight * table["total_loss"])
    if not (rated := ~np.isnan(weight)).any():
        return table, {}
    yearly, at_least = ((totals * factor[:, None, None])[rated].sum(axis=0) for factor in (weight, least))
    return table, {
        "expected_annual_loss": yearly[:, 0].mean(),
        "expected_annual_loss_at_least": at_least[:, 0].mean(),
        "expected_annual_loss_over_draws": spread(yearly[:, :1]).iloc[0],
        "expected_annual": dict(zip(names, yearly.mean(axis=0), strict=True)),
    }


def _damage_figures(harm: Harm, hazard: Hazard) -> dict[str, Floats]:
    is_bridge, damage = (harm.sections["kind"] == "bridge").to_numpy(), hazard.damage
    parts = {
        "edge_damage": harm.damage[:, ~is_bridge].sum(axis=1),
        "bridge_damage": harm.damage[:, is_bridge].sum(axis=1),
        "firm_damage": harm.firm_damage.sum(axis=1),
    }
    asked = damage.edges, damage.bridges or is_bridge.any(), damage.firms and len(harm.firms)
    own = {name: values for (name, values), given in zip(parts.items(), asked, strict=True) if given}
    return {"damage": np.sum(list(parts.values()), axis=0), **own} if damage.rows else {}


def _with_costs(
    table: pd.DataFrame, figures: Mapping[str, Floats], harm: Harm, hazard: Hazard, yearly: dict[str, Any]
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The events and the yearly figures, with what needs no simulation, and with the sum of all costs."""
    table = table.assign(**figures)
    if not (costs := [name for name in risk.COSTS if name in table]):
        return table, yearly
    table = table.assign(total_cost=table[costs].sum(axis=1, skipna=False), weight=harm.weights)
    if np.isnan(harm.weights).all():
        return table, yearly
    names = [*figures, "total_cost"]
    own = dict(zip(names, risk.yearly(table[names].to_numpy(np.float64), harm.weights), strict=True))
    return table, yearly | {
        **{risk.yearly_name(name): own[name] for name in ("damage", "passenger_loss", "total_cost") if name in own},
        "expected_annual": yearly.get("expected_annual", {}) | own,
        "beyond_the_maps": impacts.beyond_the_maps(harm.events, hazard, table["total_cost"].to_numpy()),
    }


def _check_request(built: BuiltModel | None, hazard: Hazard, exposure_only: bool, findings: Findings) -> None:
    if built and built.transport.edges.empty and built.suppliers.agents["lon"].isna().all():
        raise InputError("A hazard map touches nothing: the model has no `transport` and no coordinates.")
    if hazard.disrupts and not built and not exposure_only:
        findings.add("warning", "There is no economy, so this gives exposure and effects, but no losses.")
    if built and not hazard.disrupts and not exposure_only:
        remedy = "For losses, give it duration_days, or a table of `edges` or `firms`."
        what = "exposure and damage" if hazard.damage.rows else "exposure"
        findings.add("warning", f"The hazard has no effects, so this gives {what} alone.", remedy=remedy)


def _depth_unit(events: Sequence[Event], hazard: Hazard) -> str | None:
    """None where the maps only tell wet from dry."""
    if all(isinstance(event.layer, Polygons) and not event.source.column for event in events):
        return None
    return "class" if hazard.classes and not hazard.damage.rows else "m"


def _spots(network: TransportNetwork, harm: Harm) -> Floats:
    return np.asarray(shapely.get_coordinates(np.r_[network.edges.geometry.to_numpy(), harm.firms.geometry.to_numpy()]))


def _simulated(
    built: BuiltModel,
    harm: Harm,
    tracer: Tracer | None,
    draws: int | None,
    parallelism: Parallelism,
    findings: Findings,
) -> tuple[pd.DataFrame, list[list[risk.Trace]]]:
    """The table of runs, and the traces of each event's draws."""
    models = ModelVariants(built)
    check_scenario(built, harm.scenario)
    seeds = draw_seeds(models, draws, 1, False, findings)
    planned = [
        Run({"event": event.name, "seed": seed}, 0, seed, harm.scenario, strikes, tracer)
        for event, strikes in zip(harm.events, harm.all_strikes, strict=True)
        for seed in seeds
    ]
    batch = run_all(models, planned, parallelism, findings)
    traces: list[list[risk.Trace]] = [
        [*batch.traces[at : at + len(seeds)]] for at in range(0, len(planned), len(seeds))
    ]
    return batch.table.drop(columns="baseline_freight"), traces


def study_hazard(
    subject: BuiltModel | TransportNetwork,
    hazard: Hazard,
    scenario: Scenario,
    findings: Findings,
    exposure_only: bool,
    draws: int | None,
    parallelism: Parallelism,
    *,
    traced: bool = True,
    events: Sequence[Event] | None = None,
) -> HazardTables:
    """Exposure and damage, and the losses too where there is a model and the hazard has effects.

    Unless it is `traced`, the loss is not shared out, which saves time. Pass `events` to save reading the maps again.
    """
    started = time.perf_counter()
    built, network = (subject, subject.transport) if isinstance(subject, BuiltModel) else (None, subject)
    simulate = bool(built and hazard.disrupts and not exposure_only)
    if not simulate and draws not in (None, 1):
        raise InputError(
            "draws has no effect on exposure. Losses need a model with an economy, and a hazard's effects."
        )
    _check_request(built, hazard, exposure_only, findings)
    harm = harm_of(subject, hazard, scenario, findings, events=events, for_losses=simulate)
    events, scenario, count = harm.events, harm.scenario, len(harm.sections)
    people = risk.people_in(subject, harm) if hazard.disrupts else risk.People({}, None, gpd.GeoDataFrame())
    of_sections = {"damage": harm.damage} if hazard.damage.rows else {}
    of_firms = {"damage": harm.firm_damage} if hazard.damage.firms else {}

    runs = pd.DataFrame(columns=["event", "seed", *FIGURES, "warnings", "error"])
    bearers = risk.Bearers(pd.DataFrame(), gpd.GeoDataFrame(), pd.DataFrame(), pd.DataFrame())
    explanations = {}
    if built and simulate:
        tracer = Tracer(harm.section_of_edge, count) if traced else None
        runs, traces = _simulated(built, harm, tracer, draws, parallelism, findings)
        if traced:
            for name in dict.fromkeys(["total_loss", built.suppliers.yardstick.headline]):
                shares = risk.mean_of_draws(traces, "shares", name, shape=(count + len(harm.firms),))
                of_sections[name], of_firms[name] = np.split(shares, [count], axis=1)
            bearers = risk.bearers(built, harm, traces)
            explanations = {one.name: own[0]["explanation"] for one, own in zip(events, traces, strict=True) if own[0]}
    if people.by_section is not None:
        of_sections["passenger_loss"] = people.by_section

    edges = network.edges[["id", "line", "name", "mode", "km", "geometry"]]
    tons = built.lanes.loads(built.lane_tons / STEPS_PER_YEAR[scenario.step], len(edges)) if built else None
    if built:
        edges = edges.assign(baseline_tons=tons)
    real = [impact.of_real_edges(network) for impact in harm.on_edges]
    edges = _listed(edges, events, real, _effects(harm, "edges"))
    firms = _listed(harm.firms[[*FIRM_COLUMNS, "geometry"]], events, harm.on_firms, _effects(harm, "firms") | of_firms)
    table = pd.DataFrame([_exposed(event, network, edges, firms) for event in events])
    yearly: dict[str, Any] = {}
    if simulate:
        for name, counted in ("edges", is_ranked(network)), ("firms", np.ones(len(harm.firms), np.bool_)):
            table[f"disrupted_{name}"] = [counted[rows_struck(strikes, name)].sum() for strikes in harm.all_strikes]
        table, yearly = _with_losses(table, runs, events, hazard)
    table, yearly = _with_costs(table, _damage_figures(harm, hazard) | people.figures, harm, hazard, yearly)
    _report_inversions(table, findings)

    rules = {
        "integration": impacts.integration_rule(events, hazard) if "total_cost" in table else None,
        "sharing": SHARING_RULE if simulate and traced else None,
        "depth_unit": _depth_unit(events, hazard),
    }
    headline = dict.fromkeys(_YEARLY) | yearly | rules | {"simulated": simulate, "events": table}
    met = (*subject.findings, *findings.items)
    hashes = file_hashes(map_files(hazard)) | scenario_hashes(scenario, *hazard.effects, *hazard.damage.rows)
    return HazardTables(
        Basis(network, built, scenario, {"hazard": hazard}, hashes),
        summary_of(headline, built, scenario, runs, met, started),
        runs,
        met,
        events=table,
        edges=edges,
        firms=firms,
        sections=risk.sections_by_event(network, harm, of_sections, tons),
        risk=risk.risk_table(harm, of_sections, of_firms, built),
        **bearers._asdict(),
        cut_off=people.cut_off,
        explanations=explanations,
        _extents=extents(events, hazard, _spots(network, harm)) if traced else [],
    )
