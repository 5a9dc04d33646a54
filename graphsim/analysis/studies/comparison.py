"""The loss that each intervention avoids, on the same draws, and its benefit over its cost."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import geopandas as gpd
import igraph
import numpy as np
import pandas as pd

from graphsim.analysis.studies import impacts
from graphsim.analysis.studies.batch import (
    Parallelism,
    Run,
    Strike,
    check_scenario,
    draw_seeds,
    is_random,
    run_all,
    summary_of,
    totals_of,
    with_shocks,
)
from graphsim.analysis.studies.exposure import read_events
from graphsim.analysis.studies.hazard import check_maps_reach, report_gaps
from graphsim.analysis.studies.tables import FACILITY_HOURS, Basis, ComparisonTables
from graphsim.analysis.studies.variants import ModelVariants, changed_scenario
from graphsim.arrays import Flags, Floats, ratio
from graphsim.disruptions.selectors import select
from graphsim.errors import InputError, listing
from graphsim.findings import Findings
from graphsim.loaders.hashes import file_hashes
from graphsim.loaders.hazard_maps import Event, map_files
from graphsim.loaders.overrides import split_overrides
from graphsim.loaders.scenario import scenario_hashes
from graphsim.model.built import BuiltModel
from graphsim.network.transport import TransportNetwork
from graphsim.settings.base import Settings
from graphsim.settings.disruptions import Selector
from graphsim.settings.hazard import Hazard
from graphsim.settings.interventions import BASELINE, Comparison, Intervention
from graphsim.settings.scenario import Scenario
from graphsim.yardstick import Yardstick

_EDGE_COLUMNS = ["id", "name", "mode", "km", "geometry"]


@dataclass(frozen=True)
class _Option:
    """The baseline, or the same with one intervention."""

    name: str
    variant: int
    built: BuiltModel
    scenario: Scenario


def _option(intervention: Intervention, models: ModelVariants, scenario: Scenario, findings: Findings) -> _Option:
    label, folder = f"'{intervention.name}'", intervention._folder
    of_model, of_scenario = split_overrides(intervention.set)
    first = len(models.base.settings.transport.layers)
    own: dict[str, object] = {f"transport.layers.{row}": layer for row, layer in enumerate(intervention.add, first)}
    if intervention.suppliers_per_input:
        # A buyer that has many suppliers already keeps them.
        economy = models.base.settings.economy
        in_lots = economy and economy.io_table and economy.suppliers_per_input == "auto"
        own["economy.min_suppliers" if in_lots else "economy.suppliers_per_input"] = intervention.suppliers_per_input
    if twice := [key for key in of_model if any(f"{name}.".startswith(f"{key}.") for name in own)]:
        raise InputError(f"{label}: {twice[0]} under `set` would undo `add` or `suppliers_per_input`. Give only one.")
    variant = models.variant(own | of_model, label, findings, folder)
    changed = changed_scenario(scenario, of_scenario, label, folder)
    if extra := intervention.extra_stock_days:
        changed = changed_scenario(
            changed, {"behaviour.extra_stock_days": changed.behaviour.extra_stock_days + extra}, label
        )
    changed = changed.model_copy(update={"protected": (*changed.protected, *intervention.protect)})
    if variant == 0 and changed.model_dump() == scenario.model_dump():
        findings.add("warning", f"{label} sets only what the baseline has already, so it avoids nothing.")
    try:
        option = _Option(intervention.name, variant, models.keep(variant), changed)
        _check_same_pieces(models.base.transport, option.built.transport, scenario.disruptions)
        check_scenario(option.built, changed)
    except InputError as error:
        raise InputError(f"{label}: {error}") from None
    return option


def _check_same_pieces(before: TransportNetwork, after: TransportNetwork, selectors: Sequence[Selector]) -> None:
    """A new road splits the lines that it meets, and their pieces are then numbered anew."""
    if before is after:
        return
    given = [value for selector in selectors for key, value in selector.where.items() if key.casefold() == "id"]
    named = {str(name) for value in given for name in (value if isinstance(value, list) else [value])}
    old, new = (network.edges.set_index("id").geometry for network in (before, after))
    pieces = sorted(name for name in named if "#" in name and name in old.index)
    if moved := [name for name in pieces if name not in new.index or not old[name].equals_exact(new[name], 1e-3)]:
        raise InputError(
            f"the changed network splits lines elsewhere, so {listing(moved)} would no longer be the same stretch. "
            "Select it by its whole line, or with `near` or `within`."
        )


def _check_joined(intervention: Intervention, edges: pd.DataFrame, added: Flags) -> None:
    """New lines carry nothing unless they lead from one place on the network to another."""
    ends = edges[["source", "target"]].to_numpy()
    piece = np.array(igraph.Graph(n=int(ends.max()) + 1, edges=ends[added]).connected_components().membership)
    meetings = np.bincount(piece[np.intersect1d(ends[added], ends[~added])], minlength=len(piece))
    loose = edges["line"][added & (meetings[piece[ends[:, 0]]] < 2)].unique()
    if len(loose):
        raise InputError(
            f"The lines that '{intervention.name}' adds meet the network in fewer than two places: {listing(loose)}. "
            "Draw their ends within snap_m of a line, or give it `set: {transport.snap_m: ...}` to close a wider gap."
        )


def _changed_edges(intervention: Intervention, network: TransportNetwork, findings: Findings) -> gpd.GeoDataFrame:
    edges = network.edges
    added = edges["layer"].isin([layer.label for layer in intervention.add]).to_numpy()
    if intervention.add:
        _check_joined(intervention, edges, added)
    protected = np.zeros(len(edges), np.bool_)
    for selector in intervention.protect:
        protected[select(edges, edges.geometry, selector, f"'{intervention.name}', protect", findings)] = True
    table = edges[_EDGE_COLUMNS].copy()
    table.insert(0, "change", np.where(added, "added", "protected"))
    table.insert(0, "intervention", intervention.name)
    return table[added | protected]


def _strikes(
    options: Sequence[_Option], events: Sequence[Event], hazard: Hazard, findings: Findings
) -> dict[int, list[tuple[Strike, ...]]]:
    """For each variant, what each event does. A new road is exposed like any other."""
    strikes = {}
    for variant, built in {option.variant: option.built for option in options}.items():
        _check_same_pieces(options[0].built.transport, built.transport, hazard.edges)
        on_edges = impacts.edge_impacts(built.transport, events, hazard, findings)
        on_firms = impacts.firm_impacts(built.suppliers.firms, events, hazard, findings)
        if built.transport is not options[0].built.transport or variant == 0:
            check_maps_reach(built.transport, events, on_edges)
            report_gaps(built.transport, events, on_edges, on_firms, findings)
        strikes[variant] = [edges.strikes + firms.strikes for edges, firms in zip(on_edges, on_firms, strict=True)]
    return strikes


def _valuation(comparison: Comparison, hazard: Hazard | None) -> tuple[float, float, str]:
    """The present value of one unit of loss avoided, that of one unit of cost a year, and the rule in words."""
    if hazard and comparison.return_period:
        raise InputError("Leave out return_period: the hazard's maps have their own.")
    if not hazard and not comparison.return_period:
        unused = sorted({"years", "discount_rate"} & comparison.model_fields_set)
        if unused := unused + ["yearly_cost"] * any(item.yearly_cost for item in comparison.interventions):
            raise InputError(
                f"To use {listing(unused)}, say how often the loss comes: give return_period, or a hazard."
            )
        return 1.0, 0.0, "The benefit is the loss avoided if the scenario happens once, with no discounting."
    annuity = float(((1 + comparison.discount_rate) ** -np.arange(1.0, comparison.years + 1)).sum())
    yearly = "expected annual loss avoided" if hazard else f"loss avoided once in {comparison.return_period:g} years"
    return (
        annuity / (comparison.return_period or 1),
        annuity,
        f"The benefit is the {yearly}, over {comparison.years} years, discounted at {comparison.discount_rate:.4g} a "
        "year from the end of the first. So are yearly costs.",
    )


def _avoided(by_draw: dict[str, Floats], yardstick: Yardstick, findings: Findings) -> Floats:
    """The money saved in each draw. It is not known where more or fewer tons arrive, and tons have no value."""
    loss, tons = by_draw["total_loss"], by_draw["undelivered_tons"]
    unknown = ("undelivered_tons" in yardstick.beside_loss) & (
        np.abs(tons - tons[0]) > 1e-9 * np.abs(tons[0]) + 1e-9
    ).any(axis=1)
    if unknown.any():
        message = "The goods have no value, so interventions that change what arrives are compared in tons alone."
        findings.add("warning", message, remedy="For their benefit in money, give the flows a usd_per_ton.")
    return np.where(unknown[:, None], np.nan, loss[0] - loss)


def _appraisal(
    comparison: Comparison, by_draw: dict[str, Floats], avoided: Floats, worth: float, annuity: float
) -> dict[str, Any]:
    """The columns of the table of interventions, from arrays of options x draws."""
    loss = by_draw["total_loss"]
    saved = {name: (values[0] - values).mean(axis=1) for name, values in by_draw.items()}
    saved["total_loss"] = avoided.mean(axis=1)
    costs = [
        np.nan if item.cost is item.yearly_cost is None else (item.cost or 0) + (item.yearly_cost or 0) * annuity
        for item in comparison.interventions
    ]
    cost, benefit = np.array([np.nan, *costs]), saved["total_loss"] * worth
    better = (avoided > 1e-9 * np.abs(loss[0])).sum(axis=1)
    return {
        "loss": loss.mean(axis=1),
        "loss_avoided": saved["total_loss"],
        "avoided_share": ratio(saved["total_loss"], np.full(len(loss), loss[0].mean()), np.nan),
        "avoided_min": avoided.min(axis=1),
        "avoided_median": np.median(avoided, axis=1),
        "avoided_max": avoided.max(axis=1),
        "draws_better": pd.array(np.where(np.isnan(benefit), np.nan, better), dtype="Int64"),
        "value_added_avoided": saved["value_added_loss"],
        "undelivered_tons_avoided": saved["undelivered_tons"],
        **({"facility_hours_avoided": saved[FACILITY_HOURS]} if FACILITY_HOURS in saved else {}),
        "baseline_freight_saved": saved["baseline_freight"],
        "benefit": benefit,
        "cost": cost,
        "net_benefit": benefit - cost,
        "benefit_cost_ratio": ratio(benefit, cost, np.nan),
    }


def _rated_events(hazard: Hazard, findings: Findings) -> list[Event]:
    if not hazard.effects:
        raise InputError("The hazard does no harm. Give it duration_days, or a table of `edges` or `firms`.")
    events = read_events(hazard, findings)
    if unrated := [event.name for event in events if not event.return_period]:
        raise InputError(f"To compare expected annual losses, give a return_period for {listing(unrated)}.")
    return events


def study_comparison(
    built: BuiltModel,
    comparison: Comparison,
    scenario: Scenario,
    findings: Findings,
    hazard: Hazard | None,
    draws: int | None,
    parallelism: Parallelism,
) -> ComparisonTables:
    started, models = time.perf_counter(), ModelVariants(built)
    worth, annuity, valuation = _valuation(comparison, hazard)
    events = _rated_events(hazard, findings) if hazard else []
    weights = impacts.event_weights(events, hazard)[0] if hazard else np.ones(1)
    scenario = impacts.calm(scenario, findings) if hazard else scenario
    if not hazard and not scenario.disrupts:
        raise InputError(
            "Nothing goes wrong, so there is no loss to avoid. Give a scenario with disruptions, or a hazard."
        )
    check_scenario(built, scenario)
    options = [_Option(BASELINE, 0, built, scenario)]
    options += [_option(intervention, models, scenario, findings) for intervention in comparison.interventions]
    pairs = zip(comparison.interventions, options[1:], strict=True)
    edges = pd.concat(
        [_changed_edges(item, option.built.transport, findings) for item, option in pairs], ignore_index=True
    )
    strikes = _strikes(options, events, hazard, findings) if hazard else {}
    seeds = draw_seeds(models, draws, 5, any(is_random(option.scenario) for option in options), findings)
    planned = [
        Run(
            {"intervention": option.name, **label, "seed": seed},
            option.variant,
            seed,
            with_shocks(option.scenario, models.seed, seed - models.seed),
            strikes[option.variant][number] if hazard else (),
        )
        for option in options
        for number, label in enumerate([{"event": event.name} for event in events] or [{}])
        for seed in seeds
    ]
    runs = run_all(models, planned, parallelism, findings).table
    shape, names = (len(options), len(weights), len(seeds)), [option.name for option in options]
    by_draw = {
        name: (runs[name].to_numpy().reshape(shape) * weights[:, None]).sum(axis=1) for name in totals_of(runs)
    } | {"baseline_freight": runs["baseline_freight"].to_numpy().reshape(shape)[:, 0]}
    failed = runs["error"].notna().to_numpy().reshape(len(options), -1).sum(axis=1)
    avoided = _avoided(by_draw, built.suppliers.yardstick, findings)
    table = pd.DataFrame(
        {"intervention": names, **_appraisal(comparison, by_draw, avoided, worth, annuity), "failed_runs": failed}
    )
    loss = by_draw["total_loss"]
    each_draw = pd.MultiIndex.from_product([names, seeds], names=["intervention", "seed"]).to_frame(index=False)
    each_draw = each_draw.assign(loss=loss.ravel(), loss_avoided=avoided.ravel())
    headline = {
        "measure": "expected_annual_loss" if hazard else "total_loss",
        "baseline_loss": loss[0].mean(),
        "interventions": table,
        "valuation": valuation,
        "integration": impacts.integration_rule(events, hazard) if hazard else None,
    }
    met = (*built.findings, *findings.items)
    settings: dict[str, Settings] = {"comparison": comparison, **({"hazard": hazard} if hazard else {})}
    hashes = models.hashes | (file_hashes(map_files(hazard)) if hazard else {})
    hashes |= scenario_hashes(scenario, *(area for option in comparison.interventions for area in option.protect))
    summary = summary_of(headline, built, scenario, runs, met, started)
    return ComparisonTables(
        Basis(built.transport, built, scenario, settings, hashes), summary, runs, met, table, each_draw, edges
    )
