"""A run beside the output that was observed, and beside its direct shock alone."""

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from typing import Any

import pandas as pd

from graphsim.analysis.calibration.activity import follow
from graphsim.analysis.calibration.fitting import Fit, Range, most_runs
from graphsim.analysis.calibration.misses import error_as_good, errors_by, score_of, weighted_misses
from graphsim.analysis.calibration.series import Observations, match_observations
from graphsim.analysis.studies.batch import Progress, check_scenario, new_findings
from graphsim.analysis.studies.variants import ModelVariants, changed_scenario
from graphsim.engine.setup import Setup
from graphsim.errors import InputError, LimitError
from graphsim.findings import Finding, Findings, portable
from graphsim.jsonable import jsonable
from graphsim.loaders.hashes import file_hashes
from graphsim.loaders.overrides import split_overrides, value_at
from graphsim.loaders.scenario import scenario_hashes
from graphsim.model.built import BuiltModel
from graphsim.portable import named_files
from graphsim.settings.observed_output import ObservedOutput
from graphsim.settings.scenario import Scenario

MOST_FITTED = 6
_LABEL = "--fit"
_NOT_TO_FIT = ("seed", "steps", "start_date")
_PARAMETERS = ("setting", "low", "high", "before", "fitted", "as_good_from", "as_good_to", "pinned", "verdict")
Bounds = Mapping[str, tuple[float, float]]


@dataclass(frozen=True, repr=False, eq=False)
class OutputTables:
    """Changes are in percent of the baseline, and errors in points. `before` is the run without the fit, `modelled`
    the one with it, and `direct` the direct shock of that one alone."""

    _built: BuiltModel
    _scenario: Scenario
    _observed: ObservedOutput
    _hashes: dict[str, str]
    _changes: Mapping[str, object]
    summary: dict[str, Any]
    """The headline figures, as in `summary.json`."""
    output: pd.DataFrame
    """A row per `sector` and `date` or `step`: its `weight`, and the change `observed`, `before`, `modelled` and
    `direct`."""
    periods: pd.DataFrame
    """The weighted means of those by `date` or `step`, with `modelled_error` and `direct_error`."""
    sectors: pd.DataFrame
    """The same by `sector`."""
    scores: pd.DataFrame
    """A row per `model`, also for `no_change`: its `error`, `mean_absolute_error`, `bias` and `correlation`."""
    parameters: pd.DataFrame
    """A row per fitted `setting`: its range, its value `before` and `fitted`, the values that fit as well
    (`as_good_from`, `as_good_to`), whether it is `pinned`, and the `verdict` in words."""
    trials: pd.DataFrame
    """A row per run of the fit: its settings, its `error`, and whether that is `as_good` as the best."""
    findings: tuple[Finding, ...]
    """The warnings and repairs of the model, the run and the observations."""


class _Cases:
    """The model and the scenario under other settings."""

    def __init__(self, built: BuiltModel, scenario: Scenario) -> None:
        self.built, self.scenario = built, scenario
        self._variants = ModelVariants(built)
        self.as_given = Setup(built, scenario)

    def _settings(self, changes: Mapping[str, object]) -> tuple[int, Scenario]:
        of_model, of_scenario = split_overrides(changes)
        scenario = changed_scenario(self.scenario, of_scenario, _LABEL) if of_scenario else self.scenario
        return self._variants.variant(of_model, _LABEL, Findings(), Path.cwd()), scenario

    def under(self, changes: Mapping[str, object]) -> tuple[BuiltModel, Scenario]:
        variant, scenario = self._settings(changes)
        return self._variants.get(variant, self._variants.seed), scenario

    def setup(self, changes: Mapping[str, object]) -> Setup:
        """It lasts as long as the one that was given. Tables of shocks are read again only if they may differ."""
        built, scenario = self.under(changes)
        given = self.as_given.scenario
        clock = {"steps": given.last_step, "start_date": given.start_date}
        if built is not self.built or any(key.startswith("shocks") for key in changes):
            return Setup(built, scenario.model_copy(update=clock))
        setup = Setup(built, scenario.model_copy(update=clock | {"shocks": ()}))
        setup.shocks = self.as_given.shocks
        setup.findings += [finding for finding in self.as_given.findings if finding.file]
        return setup

    def range_of(self, key: str, bounds: object) -> Range:
        ends = list(bounds) if isinstance(bounds, list | tuple) else []
        numbers = all(isinstance(end, Real) and not isinstance(end, bool) and math.isfinite(end) for end in ends)
        if len(ends) != 2 or not numbers or ends[0] >= ends[1]:
            raise InputError(f"{_LABEL} {key}: give a low number and a higher one, not {bounds!r}.")
        if key in _NOT_TO_FIT:
            raise InputError(f"{_LABEL} {key}: this says nothing of the economy, so a fit of it would be chance.")
        low, high = map(float, ends)
        try:
            for end in low, high:
                self._settings({key: int(end) if end.is_integer() else end})
        except InputError as error:
            raise InputError(str(error).replace("--set", _LABEL)) from None
        whole = Findings().attempt(self._settings, {key: low + min(0.5, (high - low) / 2)}) is None
        of_model, _ = split_overrides({key: low})
        given = value_at((self.built.settings if of_model else self.scenario).model_dump(), key)
        given = given["default"] if isinstance(given, dict) and list(given) == ["default"] else given
        return Range(key, low, high, whole, given if isinstance(given, int | float) else None)


def _fit(
    cases: _Cases, ranges: list[Range], observations: Observations, source: ObservedOutput, progress: Progress | None
) -> Fit:
    done, expected = 0, most_runs(len(ranges))

    def misses(changes: Mapping[str, float]) -> Any:
        nonlocal done
        run = follow(cases.setup(changes), observations.steps, source.measure, with_direct=False)
        done += 1
        if progress:
            progress(done, max(done, expected))
        return weighted_misses(observations.table, observations.changes(run.modelled, run.undisrupted))

    return Fit(ranges, misses, lambda best: error_as_good(observations.table, best, len(ranges)))


def calibrate_output(
    built: BuiltModel,
    scenario: Scenario,
    source: ObservedOutput,
    bounds: Bounds,
    findings: Findings,
    progress: Progress | None = None,
) -> OutputTables:
    started = time.perf_counter()
    if not built.suppliers.count("firm"):
        raise InputError("This model has flows and no firms, so it has no output to hold against observations.")
    if len(bounds) > MOST_FITTED:
        raise LimitError(f"At most {MOST_FITTED} settings can be fitted at once, not {len(bounds)}. Fix some of them.")
    if scenario.checkpoint_every or scenario.on_error != "stop":
        check_scenario(built, scenario)
    cases = _Cases(built, scenario)
    ranges = [cases.range_of(key, own) for key, own in bounds.items()]
    observations = match_observations(source, cases.as_given, findings)
    run = follow(cases.as_given, observations.steps, source.measure, with_direct=True)
    table = observations.table.assign(before=observations.changes(run.modelled, run.undisrupted))
    fit = _fit(cases, ranges, observations, source, progress) if ranges else None
    changes = fit.changes if fit else {}
    final, fitted = cases.under(changes)
    if changes:
        run = follow(cases.setup(changes), observations.steps, source.measure, with_direct=True)
    assert run.direct is not None
    table["modelled"] = observations.changes(run.modelled, run.undisrupted)
    table["direct"] = observations.changes(run.direct, run.undisrupted)
    findings.items += [*new_findings(final, built), *run.findings]

    time_column = table.columns[1]
    periods = errors_by(table[table["weight"] > 0], time_column).sort_values(time_column, ignore_index=True)
    models = [*["before"] * bool(fit), "modelled", "direct", "no_change"]
    scores = pd.DataFrame(score_of(table, model) for model in models)
    parameters = fit.parameters() if fit else pd.DataFrame(columns=list(_PARAMETERS))
    trials = fit.trials() if fit else pd.DataFrame(columns=["error", "as_good"])
    summary = {
        "measure": source.measure,
        "observations": len(table),
        "sectors": table["sector"].nunique(),
        "periods": len(periods),
        "scores": scores.set_index("model").to_dict("index"),
        "worst_period": periods.drop(columns="weight").loc[periods["observed"].abs().idxmax()],
        "fitted": bool(fit),
        "parameters": parameters,
        "not_pinned_down": [row.setting for row in parameters.itertuples() if not row.pinned],
        "error_as_good": fit and fit.limit,
        "runs": 1 + len(trials) + bool(changes),
        "seconds": {"calibration": time.perf_counter() - started},
    }
    return OutputTables(
        replace(final, findings=built.findings, sources=built.sources, folder=built.folder),
        fitted,
        source,
        scenario_hashes(scenario) | file_hashes(named_files(source)),
        changes,
        jsonable(summary),
        table,
        periods,
        errors_by(table, "sector"),
        scores,
        parameters,
        trials,
        portable([*built.findings, *findings.items], built.folder),
    )
