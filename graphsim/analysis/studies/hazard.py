"""A hazard study: what each map exposes, what each event costs, and the expected annual loss."""

import time
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from graphsim.analysis.hazard import impacts
from graphsim.analysis.hazard.coverage import check_maps_reach, report_gaps
from graphsim.analysis.hazard.exposure import read_events
from graphsim.analysis.hazard.impacts import Impact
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
from graphsim.disruptions.selectors import select
from graphsim.errors import InputError
from graphsim.findings import Findings
from graphsim.loaders.hashes import file_hashes
from graphsim.loaders.hazard_maps import Event, map_files
from graphsim.loaders.scenario import scenario_hashes
from graphsim.model.built import BuiltModel
from graphsim.network.transport import TransportNetwork
from graphsim.settings.hazard import Hazard
from graphsim.settings.scenario import Scenario
from graphsim.units import STEPS_PER_YEAR

_FIRM_COLUMNS = ["id", "name", "sector", "output"]
_YEARLY = (
    "expected_annual_loss",
    "expected_annual_loss_at_least",
    "expected_annual_loss_over_draws",
    "expected_annual",
)


def _listed(table: gpd.GeoDataFrame, events: Sequence[Event], found: Sequence[Impact]) -> gpd.GeoDataFrame:
    """The rows of `table` that each event exposes or does not cover."""
    parts = []
    for event, impact in zip(events, found, strict=True):
        intensity, exposed, not_covered = impact.exposure
        wet = intensity > -np.inf
        part = table.iloc[impact.rows].assign(
            status=np.where(wet, "exposed", np.where(not_covered == 1, "not_covered", "partly_covered")),
            intensity=np.where(np.isfinite(intensity), intensity, np.nan),
        )
        if "km" in part:
            part = part.assign(exposed_km=exposed * part["km"], not_covered_km=not_covered * part["km"])
        part["effect"] = np.array([*map(impacts.in_words, impact.effects), ""])[impact.effect]
        part.insert(0, "return_period", event.return_period or np.nan)
        part.insert(0, "event", event.name)
        parts.append(part[wet | (not_covered > 0)])
    listed = pd.concat(parts, ignore_index=True)
    return listed[[*listed.columns.drop("geometry"), "geometry"]]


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
        "not_covered_firms": len(firms) - len(wet_firms),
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


def _protect(network: TransportNetwork, found: Sequence[Impact], scenario: Scenario, findings: Findings) -> None:
    for number, selector in enumerate(scenario.protected):
        rows = select(network.edges, network.edges.geometry, selector, f"protected.{number}", findings)
        for impact in found:
            impact.effect[np.isin(impact.rows, rows)] = -1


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


def study_hazard(
    subject: BuiltModel | TransportNetwork,
    hazard: Hazard,
    scenario: Scenario,
    findings: Findings,
    exposure_only: bool,
    draws: int | None,
    parallelism: Parallelism,
) -> HazardTables:
    """Exposure, and the losses too where there is a model and the hazard has effects."""
    started = time.perf_counter()
    built, network = (subject, subject.transport) if isinstance(subject, BuiltModel) else (None, subject)
    if built and network.edges.empty and built.suppliers.agents["lon"].isna().all():
        raise InputError("A hazard map touches nothing: the model has no `transport` and no coordinates.")
    simulate = bool(built and hazard.effects and not exposure_only)
    if not simulate and draws not in (None, 1):
        raise InputError(
            "draws has no effect on exposure. Losses need a model with an economy, and a hazard's effects."
        )
    if hazard.effects and not built and not exposure_only:
        findings.add("warning", "There is no economy, so this gives exposure and effects, but no losses.")
    if built and not hazard.effects and not exposure_only:
        remedy = "For losses, give it duration_days, or a table of `edges` or `firms`."
        findings.add("warning", "The hazard has no effects, so this gives exposure alone.", remedy=remedy)
    events = read_events(hazard, findings)
    impacts.event_weights(events, hazard)  # Refuses a wrong no_loss_return_period before the slow work.
    firms = built.suppliers.firms if built else gpd.GeoDataFrame(columns=_FIRM_COLUMNS, geometry=[], crs="EPSG:4326")
    on_edges = impacts.edge_impacts(network, events, hazard, findings)
    on_firms = impacts.firm_impacts(
        firms, events, hazard if built else hazard.model_copy(update={"firms": ()}), findings
    )
    _protect(network, on_edges, scenario, findings)
    report_gaps(network, events, on_edges, on_firms, findings)
    edges = network.edges[["id", "line", "name", "mode", "km", "geometry"]]
    if built:
        edges = edges.assign(
            baseline_tons=built.lanes.loads(built.lane_tons / STEPS_PER_YEAR[scenario.step], len(edges))
        )
    real = [impact.of_real_edges(network) for impact in on_edges]
    edges, firms = _listed(edges, events, real), _listed(firms[[*_FIRM_COLUMNS, "geometry"]], events, on_firms)
    table = pd.DataFrame([_exposed(event, network, edges, firms) for event in events])
    runs = pd.DataFrame(columns=["event", "seed", *FIGURES, "warnings", "error"])
    yearly: dict[str, Any] = {}
    if built and simulate:
        check_maps_reach(network, events, on_edges)
        scenario, models = impacts.calm(scenario, findings), ModelVariants(built)
        check_scenario(built, scenario)
        seeds = draw_seeds(models, draws, 1, False, findings)
        planned = [
            Run({"event": event.name, "seed": seed}, 0, seed, scenario, roads.strikes + plants.strikes)
            for event, roads, plants in zip(events, on_edges, on_firms, strict=True)
            for seed in seeds
        ]
        runs = run_all(models, planned, parallelism, findings).table.drop(columns="baseline_freight")
        for name, found in ("edges", real), ("firms", on_firms):
            table[f"disrupted_{name}"] = [int((impact.effect >= 0).sum()) for impact in found]
        table, yearly = _with_losses(table, runs, events, hazard)
    _report_inversions(table, findings)
    rule = impacts.integration_rule(events, hazard) if simulate else None
    headline = dict.fromkeys(_YEARLY) | yearly | {"integration": rule, "simulated": simulate, "events": table}
    met = (*subject.findings, *findings.items)
    basis = Basis(
        network,
        built,
        scenario,
        {"hazard": hazard},
        file_hashes(map_files(hazard)) | scenario_hashes(scenario, *hazard.effects),
    )
    return HazardTables(
        basis, summary_of(headline, built, scenario, runs, met, started), runs, met, table, edges, firms
    )
