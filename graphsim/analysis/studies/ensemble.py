"""A scenario or a sweep over supplier draws, a grid of settings, random disruptions and sampled assumptions."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from graphsim.analysis.studies.batch import (
    Batch,
    Parallelism,
    Run,
    check_scenario,
    run_all,
    spread,
    summary_of,
    totals_of,
)
from graphsim.analysis.studies.drivers import drivers_of
from graphsim.analysis.studies.samples import Sample, SamplePlan, plan_samples
from graphsim.analysis.studies.sweep_ensemble import TOP, rank_all
from graphsim.analysis.studies.tables import SPREAD, Basis, EnsembleTables
from graphsim.analysis.studies.uncertainty import about_samples, refuse_varied_disruptions
from graphsim.errors import InputError
from graphsim.findings import Findings
from graphsim.loaders.scenario import scenario_hashes
from graphsim.loaders.shocks import with_shocks_read
from graphsim.model.built import BuiltModel
from graphsim.settings.base import Settings
from graphsim.settings.ensemble import Ensemble
from graphsim.settings.scenario import Scenario
from graphsim.settings.sweep import Sweep

_CHECKED_CASES = 20  # In a larger grid a mistyped selector shows as failed runs, since each check takes a step's time.


def _statistics(cases: Sequence[Sample], batch: Batch) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The spread of each total, and that of the loss in each step."""
    totals, by_step = [], []
    for case, (_, runs) in zip(cases, batch.table.groupby("case"), strict=True):
        counts = {"runs": len(runs), "failed_runs": int(runs["error"].notna().sum())}
        labels = pd.DataFrame([case.labels | {"figure": figure} | counts for figure in totals_of(runs)])
        totals.append(labels.join(spread(runs[totals_of(runs)].to_numpy())))
        series = [np.array([np.nan]) if (losses := batch.losses[run]) is None else losses for run in runs.index]
        steps = max(map(len, series))
        # A run that stopped sooner had settled, so its last step stands for the later ones.
        padded = np.array([np.pad(losses, (0, steps - len(losses)), mode="edge") for losses in series])
        clock = pd.DataFrame([case.labels | {"step": step} for step in range(steps)])
        if calendar := with_shocks_read(case.scenario)[0].calendar():
            clock["date"] = pd.array(calendar.first_days(clock["step"]), "date32[pyarrow]")
        by_step.append(clock.join(spread(padded)))
    return pd.concat(totals, ignore_index=True), pd.concat(by_step, ignore_index=True)


def _simulated(plan: SamplePlan, parallelism: Parallelism, findings: Findings) -> Batch:
    if not any(case.scenario.disrupts for case in plan.cases):
        raise InputError("Nothing goes wrong. Give a scenario with disruptions, or a sweep such as `edges`.")
    for case in plan.cases[:_CHECKED_CASES]:
        if case.variant == 0:
            check_scenario(plan.models.base, case.scenario)
    runs = [Run(sample.labels, sample.variant, sample.seed, sample.scenario) for sample in plan.samples]
    return run_all(plan.models, runs, parallelism, findings)


def study_ensemble(
    built: BuiltModel,
    scenario: Scenario,
    ensemble: Ensemble,
    sweep: Sweep | None,
    findings: Findings,
    parallelism: Parallelism,
) -> EnsembleTables:
    started = time.perf_counter()
    if sweep:
        refuse_varied_disruptions(ensemble, "A sweep", "Give durations.")
    plan = plan_samples(built, scenario, ensemble, findings, strikes_at_random=sweep is None)
    headline: dict[str, Any] = {"varied": list(ensemble.vary), "cases": len(plan.cases)}
    if sweep:
        runs, ranking, sweep, drivers = rank_all(plan, sweep, parallelism, findings)
        ranking.attrs = {"money_unit": built.suppliers.money_unit, "step": scenario.step, "rank_by": sweep.rank_by}
        quantiles, timeseries = (pd.DataFrame(columns=["case", key, *SPREAD]) for key in ("figure", "step"))
        headline |= {"of": sweep.of, "rank_by": sweep.rank_by, "top": ranking.groupby("duration").head(TOP)}
    else:
        batch, ranking = _simulated(plan, parallelism, findings), None
        runs, (quantiles, timeseries) = batch.table.drop(columns="baseline_freight"), _statistics(plan.cases, batch)
        headline |= {name: spread(runs[[name]].to_numpy()).iloc[0] for name in ("total_loss", "value_added_loss")}
        headline["quantiles"] = quantiles[quantiles["figure"] == "total_loss"]
        figure = built.suppliers.yardstick.headline
        drivers = drivers_of(plan, figure, runs[figure].to_numpy())
    headline["uncertainty"] = about_samples(plan, drivers)
    met = (*built.findings, *findings.items)
    settings: dict[str, Settings] = {"ensemble": ensemble, **({"sweep": sweep} if sweep else {})}
    hashes = plan.models.hashes | scenario_hashes(scenario, *[sweep] if sweep else [])
    basis = Basis(built.transport, built, scenario, settings, hashes, [sample.scenario for sample in plan.extremes])
    summary = summary_of(headline, built, scenario, runs, met, started)
    return EnsembleTables(basis, summary, runs, met, quantiles, timeseries, ranking, drivers)
