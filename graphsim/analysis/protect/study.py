"""The choice of works for a budget, checked by whole runs, and its tables."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd

from graphsim.analysis.hazard import impacts
from graphsim.analysis.hazard.harm import Harm, harm_of
from graphsim.analysis.hazard.risk import PassengerLoss
from graphsim.analysis.protect.appraisal import NOTHING, Appraiser, Chosen
from graphsim.analysis.protect.corridors import Corridors
from graphsim.analysis.protect.search import Search, runs_allowed
from graphsim.analysis.protect.standards import terms_of
from graphsim.analysis.protect.works import Works, works_of
from graphsim.analysis.protect.worth import Worth
from graphsim.analysis.studies.batch import Parallelism, Run, check_scenario, run_all, summary_of
from graphsim.analysis.studies.comparison import rated_events
from graphsim.analysis.studies.kept_runs import KeptRuns
from graphsim.analysis.studies.tables import Basis, Repeatable
from graphsim.analysis.studies.variants import ModelVariants
from graphsim.arrays import ratio
from graphsim.errors import InputError, SimulationError
from graphsim.evaluate.evaluator import Evaluator
from graphsim.evaluate.workers import workers
from graphsim.findings import Findings
from graphsim.loaders.hashes import file_hashes
from graphsim.loaders.hazard_maps import map_files
from graphsim.loaders.scenario import scenario_hashes
from graphsim.model.built import BuiltModel
from graphsim.settings.hazard import Hazard
from graphsim.settings.protection import Protection
from graphsim.settings.scenario import Scenario
from graphsim.units import STEPS_PER_YEAR, figure, money_name

_CURVE = (0.1, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0)  # Of the budget.
_WRONG_UNIT = 1000  # So many times the cost of all works is a budget in USD for a model in millions.


@dataclass(frozen=True, repr=False, eq=False)
class ProtectionTables(Repeatable):
    """`summary` has `budget`, the figures of `curve` for the chosen set, `works`, `packages`, `curve`, `candidates`
    (their number), `expected_annual_cost` and its parts with no works, `tried_all`, `sets_simulated`,
    `years` and the rules in words. `runs` has the whole runs of each event without and with the works.
    """

    works: gpd.GeoDataFrame
    """The rows of `candidates` that are chosen."""
    candidates: gpd.GeoDataFrame
    """A row per work: `id`, `name`, `return_period`, `depth`, `km`, `wet_km`, `cost`, `chosen`, `avoided_alone` and
    `avoided_in_set` (a year), whether each of those is simulated, `package`, `first_budget`, `baseline_tons`, and
    under `assumptions` its `chosen_share`."""
    packages: pd.DataFrame
    """A row for each group of chosen works that avoid more together than apart."""
    curve: pd.DataFrame
    """The best set for each of several budgets: `budget`, `works`, `cost`, `loss_avoided`, `damage_avoided`,
    `passenger_loss_avoided` where traffic is counted, their sum `avoided` (a year), `benefit`, `net_benefit`,
    `benefit_cost_ratio` and `ids`."""


def harm_to_avoid(built: BuiltModel, hazard: Hazard, scenario: Scenario, findings: Findings) -> Harm:
    if not built.suppliers.yardstick.worth:
        raise InputError("The goods have no value, so no loss can be set against a cost. Give the flows a usd_per_ton.")
    if built.transport.edges.empty:
        raise InputError("Works are made on edges, and this model has no `transport`. Use `compare` for firms.")
    harm = harm_of(built, hazard, scenario, findings, events=rated_events(hazard, findings))
    check_scenario(built, harm.scenario)
    return harm


@contextmanager
def searching(
    built: BuiltModel, hazard: Hazard, harm: Harm, works: Works, effort: float, parallelism: Parallelism
) -> Iterator[Search]:
    """A search, with workers that last as long as the block."""
    terms, costs = terms_of(harm, works, hazard.no_loss_return_period), works.table["cost"].to_numpy()
    if not any(term.holds.nnz for term in terms):
        raise InputError(
            f"No work holds in any event that counts: the most frequent map is the {harm.events[0].name} one. "
            "Give a higher depth or return_period, or the hazard a no_loss_return_period."
        )
    kept = KeptRuns(parallelism.journal, ModelVariants(built))
    journal, seed = kept.part(), built.settings.seed
    journal.open({"events": [kept.name(0, seed, harm.scenario, strikes) for strikes in harm.all_strikes]})
    evaluator = Evaluator(built, harm.scenario)
    with workers(evaluator, parallelism.jobs, parallelism.scheduler) as crew:
        passengers = PassengerLoss(built, harm.scenario)
        appraiser = Appraiser(harm, terms, passengers, crew, runs_allowed(built, effort), journal, parallelism.progress)
        yield Search(appraiser, Corridors(evaluator.setup().economy, harm, appraiser, costs), costs)


def _check_budget(budget: float, works: pd.DataFrame, money_unit: float) -> None:
    costs, unit = works["cost"], money_name(money_unit)
    if budget < costs.min():
        raise InputError(
            f"A budget of {figure(budget)} {unit} pays for no work: the cheapest costs {figure(costs.min())}. "
            "Give the budget and the costs in the model's money."
        )
    if money_unit > 1 and budget > _WRONG_UNIT * costs.sum() > 0 and budget >= money_unit:
        raise InputError(
            f"A budget of {figure(budget)} {unit} is over {_WRONG_UNIT:,} times what all works cost "
            f"({figure(costs.sum())}). Give it in the model's money, such as {figure(budget / money_unit)}."
        )


def _whole_runs(
    built: BuiltModel, harm: Harm, appraiser: Appraiser, chosen: Chosen, parallelism: Parallelism, findings: Findings
) -> pd.DataFrame:
    """Their losses take the place of those found by shortcuts."""
    floods = list(dict.fromkeys([*appraiser.floods(NOTHING), *appraiser.floods(chosen)]))
    models = ModelVariants(built)
    planned = [
        Run(
            {"event": harm.events[flood.event].name, "edges_kept_dry": len(flood.spared), "seed": models.seed},
            0,
            models.seed,
            harm.scenario,
            appraiser.strikes(flood),
        )
        for flood in floods
    ]
    runs = run_all(models, planned, parallelism, findings).table.drop(columns="baseline_freight")
    if runs["error"].notna().any():
        raise SimulationError(f"A run that checks the chosen works failed: {runs['error'].dropna().iloc[0]}")
    appraiser.losses.update(zip(floods, runs["total_loss"].tolist(), strict=True))
    return runs


def _curve(best: dict[float, Chosen], search: Search, ids: pd.Series, annuity: float) -> pd.DataFrame:
    appraiser, sets = search.appraiser, list(best.values())
    parts = [appraiser.loss_avoided, appraiser.damage_avoided]
    parts += [appraiser.passenger_loss_avoided] * appraiser.passengers.counted
    cost, avoided = (np.array(list(map(figure_of, sets))) for figure_of in (search.cost, appraiser.avoided))
    benefit = avoided * annuity
    columns = {
        "budget": list(best),
        "works": list(map(len, sets)),
        "cost": cost,
        **{part.__name__: list(map(part, sets)) for part in parts},
        "avoided": avoided,
        "benefit": benefit,
        "net_benefit": benefit - cost,
        "benefit_cost_ratio": ratio(benefit, cost, np.nan),
        "ids": [" + ".join(ids.iloc[sorted(chosen)]) for chosen in sets],
    }
    return pd.DataFrame(columns)


def _candidates(
    built: BuiltModel, works: Works, worth: Worth, best: dict[float, Chosen], steps_a_year: int
) -> gpd.GeoDataFrame:
    rows = np.arange(len(works.table))
    work, edge = works.edges.pairs(rows)
    loads = built.lanes.loads(built.lane_tons / steps_a_year, len(built.transport.edges))
    table = works.table.join(worth.of_works()).assign(
        first_budget=[min((budget for budget in best if row in best[budget]), default=np.nan) for row in rows.tolist()],
        baseline_tons=pd.Series(loads[edge]).groupby(work).max(),
    )
    table = table.sort_values(["chosen", "avoided_in_set", "id"], ascending=[False, False, True], ignore_index=True)
    return table[[*table.columns.drop("geometry"), "geometry"]]


def study_protection(
    built: BuiltModel,
    hazard: Hazard,
    protection: Protection,
    scenario: Scenario,
    findings: Findings,
    parallelism: Parallelism,
) -> tuple[ProtectionTables, Works]:
    started, budget, annuity = time.perf_counter(), protection.budget, protection.annuity
    harm = harm_to_avoid(built, hazard, scenario, findings)
    works = works_of(built, harm, protection, findings)
    _check_budget(budget, works.table, built.suppliers.money_unit)
    with searching(built, hazard, harm, works, protection.effort, parallelism) as search:
        for_all = search.cost(search.useful)
        others = [lesser for share in _CURVE if 0 < (lesser := share * min(budget, for_all)) < for_all and share != 1]
        chosen = search.run(budget, others)
        worth = Worth(search, chosen)
        # What the last runs have shown may be better still.
        while (leader := search.leader(budget)) != chosen:
            chosen, worth = leader, Worth(search, leader)
    best = {one: search.leader(one) for one in sorted({*others, budget, for_all})}
    candidates = _candidates(built, works, worth, best, STEPS_PER_YEAR[scenario.step])
    packages = worth.of_packages(works.table, annuity)
    runs = _whole_runs(built, harm, search.appraiser, chosen, parallelism, findings)
    curve = _curve(best, search, works.table["id"], annuity)
    picked = candidates[candidates["chosen"]].drop(columns="chosen")
    risk = {
        "expected_annual_loss": search.appraiser.loss(NOTHING),
        "expected_annual_damage": harm.weights @ (harm.damage.sum(axis=1) + harm.firm_damage.sum(axis=1)),
    }
    if search.appraiser.passengers.counted:
        risk["expected_annual_passenger_loss"] = search.appraiser.passenger_loss(NOTHING)
    headline = {
        **curve.drop(columns=["works", "ids"]).iloc[list(best).index(budget)],
        **risk,
        "expected_annual_cost": sum(risk.values()),
        "candidates": len(candidates),
        "tried_all": search.tried_all,
        "sets_simulated": len(search.appraiser.tried) - 1,
        "years": protection.years,
        "valuation": f"The benefit is the expected annual cost avoided, {protection.in_words}.",
        "integration": impacts.integration_rule(harm.events, hazard),
        "works": picked,
        "packages": packages,
        "curve": curve,
    }
    met = (*built.findings, *findings.items)
    files = [*map_files(hazard), *([protection.candidates.path] if protection.candidates else [])]
    hashes = file_hashes(files) | scenario_hashes(scenario, *hazard.effects, *protection.works)
    basis = Basis(built.transport, built, harm.scenario, {"hazard": hazard, "protection": protection}, hashes)
    summary = summary_of(headline, built, scenario, runs, met, started)
    return ProtectionTables(basis, summary, runs, met, picked, candidates, packages, curve), works
