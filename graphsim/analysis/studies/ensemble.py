"""A scenario or a sweep over supplier draws, a grid of settings and random disruptions."""

import itertools
import json
import math
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from graphsim.analysis.studies.batch import (
    Batch,
    Parallelism,
    Run,
    check_scenario,
    draw_seeds,
    is_random,
    run_all,
    spread,
    summary_of,
    totals_of,
    with_shocks,
)
from graphsim.analysis.studies.sweep_ensemble import TOP, rank_all
from graphsim.analysis.studies.tables import SPREAD, Basis, EnsembleTables
from graphsim.analysis.studies.variants import ModelVariants, changed_scenario
from graphsim.errors import InputError
from graphsim.findings import Findings
from graphsim.limits import check_limit
from graphsim.loaders.overrides import split_overrides
from graphsim.loaders.scenario import scenario_hashes
from graphsim.loaders.shocks import with_shocks_read
from graphsim.model.built import BuiltModel
from graphsim.settings.base import Settings
from graphsim.settings.ensemble import Ensemble
from graphsim.settings.scenario import Scenario
from graphsim.settings.sweep import Sweep

_CHECKED_CASES = 20  # In a larger grid a mistyped selector shows as failed runs, since each check takes a step's time.


def _cell(value: Any) -> Any:
    return value if isinstance(value, str | int | float) else json.dumps(value, default=str)


def _cases(models: ModelVariants, scenario: Scenario, ensemble: Ensemble, findings: Findings) -> list[Run]:
    """A run for each point of the grid, on the model's own draw."""
    check_limit("runs", math.prod(map(len, ensemble.vary.values())), "The grid")
    if "economy.money_unit" in ensemble.vary:
        raise InputError("economy.money_unit cannot be varied: losses in different units have no quantiles.")
    cases = []
    for number, values in enumerate(itertools.product(*ensemble.vary.values())):
        point = dict(zip(ensemble.vary, values, strict=True))
        cells = {key: _cell(value) for key, value in point.items()}
        (of_model, of_scenario), label = split_overrides(point), ", ".join(f"{key}={cells[key]}" for key in cells)
        variant = models.variant(of_model, label, findings)
        cases.append(
            Run({"case": number} | cells, variant, models.seed, changed_scenario(scenario, of_scenario, label))
        )
    return cases


def _members(cases: Sequence[Run], seeds: Sequence[int], shocks: int) -> list[Run]:
    """Every case has the same draws, so that cases differ only by their settings."""
    check_limit("runs", len(cases) * len(seeds) * shocks, "The ensemble")
    members = []
    for case, (number, (seed, _)) in itertools.product(cases, enumerate(itertools.product(seeds, range(shocks)))):
        scenario = with_shocks(case.scenario, case.seed, number)
        labels = case.labels | {"seed": seed, "shock_seed": scenario.seed}
        members.append(replace(case, labels=labels, seed=seed, scenario=scenario))
    return members


def _statistics(cases: Sequence[Run], batch: Batch) -> tuple[pd.DataFrame, pd.DataFrame]:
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


def study_ensemble(
    built: BuiltModel,
    scenario: Scenario,
    ensemble: Ensemble,
    sweep: Sweep | None,
    findings: Findings,
    parallelism: Parallelism,
) -> EnsembleTables:
    started, models = time.perf_counter(), ModelVariants(built)
    cases = _cases(models, scenario, ensemble, findings)
    random = sweep is None and any(is_random(case.scenario) for case in cases)
    if ensemble.shocks > 1 and not random:
        raise InputError("shocks draws the disruptions that have a `probability`, and none of those strikes here.")
    if sweep and any(key.partition(".")[0] in ("disruptions", "shocks") for key in ensemble.vary):
        raise InputError("A sweep leaves out the scenario's disruptions, so they cannot be varied. Give durations.")
    if sweep is None:
        if not any(case.scenario.disrupts for case in cases):
            raise InputError("Nothing goes wrong. Give a scenario with disruptions, or a sweep such as `edges`.")
        for case in cases[:_CHECKED_CASES]:
            if case.variant == 0:
                check_scenario(built, case.scenario)
    draws = ensemble.draws if "draws" in ensemble.model_fields_set else None
    members = _members(cases, draw_seeds(models, draws, ensemble.draws, random, findings), ensemble.shocks)
    headline: dict[str, Any] = {"varied": list(ensemble.vary), "cases": len(cases)}
    if sweep:
        runs, ranking, rank_by = rank_all(models, members, sweep, parallelism, findings)
        quantiles, timeseries = (pd.DataFrame(columns=["case", key, *SPREAD]) for key in ("figure", "step"))
        headline |= {"of": sweep.of, "rank_by": rank_by, "top": ranking.groupby("duration").head(TOP)}
    else:
        batch, ranking = run_all(models, members, parallelism, findings), None
        runs, (quantiles, timeseries) = batch.table.drop(columns="baseline_freight"), _statistics(cases, batch)
        headline |= {name: spread(runs[[name]].to_numpy()).iloc[0] for name in ("total_loss", "value_added_loss")}
        headline["quantiles"] = quantiles[quantiles["figure"] == "total_loss"]
    met = (*built.findings, *findings.items)
    settings: dict[str, Settings] = {"ensemble": ensemble, **({"sweep": sweep} if sweep else {})}
    basis = Basis(
        built.transport, built, scenario, settings, models.hashes | scenario_hashes(scenario, *[sweep] if sweep else [])
    )
    summary = summary_of(headline, built, scenario, runs, met, started)
    return EnsembleTables(basis, summary, runs, met, quantiles, timeseries, ranking)
