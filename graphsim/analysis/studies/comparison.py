"""The loss that each intervention avoids, on the same draws, and its benefit over its cost."""

import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from graphsim.analysis.hazard import impacts
from graphsim.analysis.hazard.exposure import read_events
from graphsim.analysis.hazard.harm import Harm, harm_of
from graphsim.analysis.hazard.risk import PassengerLoss
from graphsim.analysis.people.passengers import has_traffic
from graphsim.analysis.studies import interactions
from graphsim.analysis.studies.batch import (
    Parallelism,
    Run,
    check_scenario,
    draw_seeds,
    is_random,
    run_all,
    summary_of,
    totals_of,
    with_shocks,
)
from graphsim.analysis.studies.options import Option, changed_edges, check_same_pieces, option_of
from graphsim.analysis.studies.remedies import stock_costs
from graphsim.analysis.studies.tables import FACILITY_HOURS, Basis, ComparisonTables
from graphsim.analysis.studies.variants import ModelVariants
from graphsim.arrays import Floats, ratio
from graphsim.errors import InputError, listing
from graphsim.findings import Findings
from graphsim.loaders.hashes import file_hashes
from graphsim.loaders.hazard_maps import Event, map_files
from graphsim.loaders.scenario import scenario_hashes
from graphsim.model.built import BuiltModel
from graphsim.settings.base import Settings
from graphsim.settings.hazard import Hazard
from graphsim.settings.interventions import BASELINE, Comparison, Intervention
from graphsim.settings.scenario import Scenario
from graphsim.yardstick import Yardstick


def _harms(options: Sequence[Option], events: Sequence[Event], hazard: Hazard, findings: Findings) -> list[Harm]:
    """What the events do under each option. A new road is exposed like any other."""
    harms = []
    for option in options:
        check_same_pieces(options[0].built.transport, option.built.transport, hazard.edges)
        harms.append(harm_of(option.built, hazard, option.scenario, findings, events=events))
    return harms


def _besides(options: Sequence[Option], harms: Sequence[Harm], hazard: Hazard) -> dict[str, Floats]:
    """What a hazard costs a year under each option besides the loss: its damage, and the passengers' loss."""
    costs: dict[str, list[float]] = {}
    for option, harm in zip(options, harms, strict=True):
        by_event = {"damage": harm.damage.sum(axis=1) + harm.firm_damage.sum(axis=1)} if hazard.damage.rows else {}
        if has_traffic(options[0].built.transport):
            passengers = PassengerLoss(option.built, harm.scenario)
            by_event["passenger_loss"] = np.array([passengers.by_edge(one).sum() for one in harm.all_strikes])
        for name, values in by_event.items():
            costs.setdefault(name, []).append(harm.weights @ values)
    return {name: np.array(values) for name, values in costs.items()}


def rated_events(hazard: Hazard, findings: Findings) -> list[Event]:
    """Those of a hazard whose yearly loss is to be lowered."""
    if not (hazard.disrupts or hazard.damage.rows):
        raise InputError("The hazard does no harm. Give it duration_days, or a table of `edges` or `firms`.")
    events = read_events(hazard, findings)
    if unrated := [event.name for event in events if not event.return_period]:
        raise InputError(f"To compare expected annual losses, give a return_period for {listing(unrated)}.")
    return events


class _Valuation(NamedTuple):
    worth: float
    """The present value of one unit of loss avoided."""
    annuity: float
    """That of one unit a year."""
    rule: str


def _changes_network(intervention: Intervention) -> bool:
    return bool(intervention.add) or any(key.partition(".")[0] == "transport" for key in intervention.set)


def _valuation(comparison: Comparison, scenario: Scenario, hazard: Hazard | None) -> _Valuation:
    if hazard and comparison.return_period:
        raise InputError("Leave out return_period: the hazard's maps have their own.")
    everyday = any(map(_changes_network, comparison.interventions))
    if not (hazard or scenario.disrupts or everyday):
        raise InputError(
            "Nothing goes wrong, so there is no loss to avoid. Give a scenario with disruptions, or a hazard."
        )
    annuity, period = comparison.annuity, comparison.in_words
    if not hazard and not scenario.disrupts:
        return _Valuation(0.0, annuity, f"The benefit is the everyday freight saved, {period}. So are yearly costs.")
    if hazard or comparison.return_period:
        loss = f"expected annual loss{' and damage' * bool(hazard.damage.rows)} avoided" if hazard else ""
        loss = loss or f"loss avoided once in {comparison.return_period:g} years"
        rule = f"The benefit is the {loss}{' and the everyday freight saved' * everyday}, {period}."
        return _Valuation(annuity / (comparison.return_period or 1), annuity, f"{rule} So are yearly costs.")
    rule = "The benefit is the loss avoided if the scenario happens once, with no discounting"
    if everyday:
        return _Valuation(1.0, annuity, f"{rule}, and the everyday freight saved, {period}. So are yearly costs.")
    unused = sorted({"years", "discount_rate"} & comparison.model_fields_set)
    if unused := unused + ["yearly_cost"] * any(item.yearly_cost for item in comparison.interventions):
        raise InputError(f"To use {listing(unused)}, say how often the loss comes: give return_period, or a hazard.")
    held = any(item.stock for item in comparison.interventions)
    return _Valuation(1.0, 0.0, f"{rule}." + " Stock is charged for one year." * held)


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
    mixes: Sequence[Sequence[Intervention]],
    by_draw: dict[str, Floats],
    avoided: Floats,
    besides: dict[str, Floats],
    valuation: _Valuation,
    stocks: pd.DataFrame,
) -> pd.DataFrame:
    """A row for each option, from the interventions that it has and from arrays of options x draws."""
    loss = by_draw["total_loss"]
    saved = {name: (values[0] - values).mean(axis=1) for name, values in by_draw.items()}
    saved["total_loss"] = avoided.mean(axis=1)
    # Other suppliers change the freight too, but also the prices paid for goods, which the model does not know.
    everyday = np.where([any(map(_changes_network, mix)) for mix in mixes], saved["baseline_freight"], 0.0)
    cost = np.array([sum(item.present_cost(valuation.annuity) for item in mix) if mix else np.nan for mix in mixes])
    cost += stocks["holding_cost"].fillna(0.0).to_numpy() * (valuation.annuity or 1.0)
    spared = {f"{name}_avoided": values[0] - values for name, values in besides.items()}
    benefit = sum(spared.values(), saved["total_loss"]) * valuation.worth + everyday * valuation.annuity
    better = (avoided > 1e-9 * np.abs(loss[0])).sum(axis=1)
    columns = {
        "loss": loss.mean(axis=1),
        "loss_avoided": saved["total_loss"],
        "avoided_share": ratio(saved["total_loss"], np.full(len(loss), loss[0].mean()), np.nan),
        "avoided_min": avoided.min(axis=1),
        "avoided_median": np.median(avoided, axis=1),
        "avoided_max": avoided.max(axis=1),
        "draws_better": pd.array(np.where(np.isnan(benefit), np.nan, better), dtype="Int64"),
        **besides,
        **spared,
        "value_added_avoided": saved["value_added_loss"],
        "undelivered_tons_avoided": saved["undelivered_tons"],
        **({"facility_hours_avoided": saved[FACILITY_HOURS]} if FACILITY_HOURS in saved else {}),
        "baseline_freight_saved": saved["baseline_freight"],
        "everyday_benefit": everyday * valuation.annuity,
        "benefit": benefit,
        **stocks.dropna(axis=1, how="all"),
        "cost": cost,
        "net_benefit": benefit - cost,
        "benefit_cost_ratio": ratio(benefit, cost, np.nan),
    }
    return pd.DataFrame(columns)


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
    valuation = _valuation(comparison, scenario, hazard)
    events = rated_events(hazard, findings) if hazard else []
    weights = impacts.event_weights(events, hazard)[0] if hazard else np.ones(1)
    scenario = impacts.calm(scenario, findings) if hazard else scenario
    check_scenario(built, scenario)
    items = comparison.interventions
    options = [Option(BASELINE, 0, built, scenario), *(option_of([item], models, scenario, findings) for item in items)]
    alone = len(options)
    pairs = zip(items, options[1:], strict=True)
    edges = pd.concat(
        [changed_edges(item, option.built.transport, findings) for item, option in pairs], ignore_index=True
    )
    together = interactions.combined(comparison, models, scenario, findings)
    options += together.values()
    mixes = [(), *((number,) for number in range(len(items))), *together]
    harms = _harms(options, events, hazard, findings) if hazard else []
    scenarios = [harm.scenario for harm in harms] or [option.scenario for option in options]
    seeds = draw_seeds(models, draws, 5, any(is_random(option.scenario) for option in options), findings)
    planned = [
        Run(
            {"intervention": option.name, **label, "seed": seed},
            option.variant,
            seed,
            with_shocks(scenarios[row], models.seed, seed - models.seed),
            harms[row].strikes(number) if hazard else (),
        )
        for row, option in enumerate(options)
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
    chosen = [[items[number] for number in mix] for mix in mixes]
    stocks = stock_costs(chosen, [option.built for option in options])
    table = _appraisal(chosen, by_draw, avoided, _besides(options, harms, hazard) if hazard else {}, valuation, stocks)
    table.insert(0, "intervention", names)
    table["failed_runs"] = failed
    table, joint = interactions.apart(table, mixes)
    loss = by_draw["total_loss"][:alone]
    each_draw = pd.MultiIndex.from_product([names[:alone], seeds], names=["intervention", "seed"]).to_frame(index=False)
    each_draw = each_draw.assign(loss=loss.ravel(), loss_avoided=avoided[:alone].ravel())
    headline = {
        "measure": "expected_annual_loss" if hazard else "total_loss",
        "baseline_loss": loss[0].mean(),
        "interventions": table,
        "interactions": joint,
        "valuation": valuation.rule,
        "years": comparison.years if valuation.annuity else None,
        "return_period": comparison.return_period,
        "integration": impacts.integration_rule(events, hazard) if hazard else None,
    }
    met = (*built.findings, *findings.items)
    settings: dict[str, Settings] = {"comparison": comparison, **({"hazard": hazard} if hazard else {})}
    hashes = models.hashes | (file_hashes(map_files(hazard)) if hazard else {})
    hashes |= scenario_hashes(
        scenario, *(area for option in comparison.interventions for area in (*option.protect, *option.protect_firms))
    )
    summary = summary_of(headline, built, scenario, runs, met, started)
    return ComparisonTables(
        Basis(built.transport, built, scenario, settings, hashes), summary, runs, met, table, each_draw, edges, joint
    )
