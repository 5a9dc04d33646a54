"""How sure a hazard study or a comparison is: the same study again under each sample of its settings."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from graphsim.analysis.results import findings_as_data
from graphsim.analysis.studies.batch import Parallelism, spread
from graphsim.analysis.studies.comparison import study_comparison
from graphsim.analysis.studies.drivers import drivers_in_words, drivers_of, main_driver
from graphsim.analysis.studies.hazard import study_hazard
from graphsim.analysis.studies.repeats import Answer, repeat, stacked, table_of_samples
from graphsim.analysis.studies.samples import Sample, SamplePlan, plan_samples
from graphsim.analysis.studies.tables import ComparisonTables, HazardTables, Repeatable
from graphsim.arrays import Floats
from graphsim.errors import InputError
from graphsim.evaluate.workers import Failure
from graphsim.findings import Findings
from graphsim.jsonable import jsonable
from graphsim.model.built import BuiltModel
from graphsim.network.transport import TransportNetwork
from graphsim.settings.ensemble import Ensemble
from graphsim.settings.hazard import Hazard
from graphsim.settings.interventions import Comparison
from graphsim.settings.scenario import Scenario

RUNS_FOR_TAILS = 20
"""With fewer, not one run is expected beyond the 5th or the 95th percentile."""
_APPRAISAL = ["loss", "loss_avoided", "undelivered_tons_avoided", "benefit", "net_benefit", "benefit_cost_ratio"]
_LABELS = {
    "loss": "Loss with no intervention",
    "total_loss": "Loss",
    "expected_annual_cost": "Expected annual cost in all",
    "benefit": "Benefit of the chosen works",
    "benefit_of_its_own_best": "Benefit of the works that each repeat would choose",
    "undelivered_tons": "Tons not delivered",
    "expected_annual_undelivered_tons": "Tons not delivered in an average year",
    "expected_annual_value_added_loss": "Value added lost in an average year",
}
_OTHER_COSTS = ("expected_annual_damage", "expected_annual_passenger_loss")
_TIE = 1e-9
_Study = TypeVar("_Study", bound=Repeatable)


def refuse_varied_disruptions(ensemble: Ensemble, study: str, remedy: str) -> None:
    if any(key.partition(".")[0] in ("disruptions", "shocks") for key in ensemble.varied_keys):
        raise InputError(f"{study} leaves out the scenario's disruptions, so they cannot be varied. {remedy}")


def about_samples(plan: SamplePlan, drivers: pd.DataFrame) -> dict[str, Any]:
    """What every summary says of its repeats. `drivers` are those of its headline."""
    each = len(plan.samples) // len(plan.cases)
    return {
        "samples": len(plan.samples),
        "cases": plan.case_names,
        "varied": [factor.words._asdict() | {"sampled": factor.sampled} for factor in plan.factors],
        # The cases of a grid repeat the same draws, and so add nothing to what is known of the tails.
        "percentiles": each >= RUNS_FOR_TAILS,
        "drivers": drivers,
        "verdict": drivers_in_words(drivers),
    }


def _by_case(plan: SamplePlan, names: Sequence[str], figures: Floats, **labels: str) -> pd.DataFrame:
    """`figures` is samples x names."""
    parts = [
        pd.DataFrame([case.labels | labels | {"figure": name, "runs": len(own)} for name in names]).join(spread(own))
        for case, own in zip(plan.cases, np.split(figures, len(plan.cases)), strict=True)
    ]
    return pd.concat(parts, ignore_index=True)


def _label(figure: str) -> str:
    name, _, event = figure.partition(", ")
    words = _LABELS.get(name, name.replace("_", " ").capitalize())
    return f"{words} in the {event} event" if event else words


def _with_repeats(
    study: _Study,
    plan: SamplePlan,
    ensemble: Ensemble,
    about: dict[str, Any],
    findings: Findings,
    started: float,
    **tables: pd.DataFrame,
) -> _Study:
    basis = study._basis
    basis = replace(
        basis,
        settings=basis.settings | {"ensemble": ensemble},
        hashes=plan.models.hashes | basis.hashes,
        varied_scenarios=[] if "hazard" in basis.settings else [sample.scenario for sample in plan.extremes],
    )
    met = (*study.findings, *(finding for finding in findings.items if finding not in study.findings))
    failed = tables["samples"].dropna(subset="error").drop_duplicates(list(plan.samples[0].labels))
    about["figures"]["label"] = about["figures"]["figure"].map(_label) + " in an average year" * about.get(
        "yearly", False
    )
    quantiles = tables["quantiles"]
    medians = quantiles.loc[quantiles["figure"] == about["figures"]["figure"][0], "median"]
    by_case = [{"label": name, "median": median} for name, median in zip(plan.case_names, medians, strict=False)]
    summary = study.summary | {
        "uncertainty": about | {"failed_samples": len(failed), "by_case": by_case * (len(by_case) > 1)},
        "seconds": study.summary["seconds"] | {"study": time.perf_counter() - started},
        "findings": findings_as_data(met),
    }
    return replace(study, _basis=basis, summary=jsonable(summary), findings=met, **tables)


def repeated(plan: SamplePlan, study: Repeatable, work: Any, parallelism: Parallelism) -> Any:
    basis = study._basis
    about = [{name: given.model_dump(mode="json") for name, given in basis.settings.items()}, basis.hashes]
    return repeat(plan, work, about, parallelism)


def with_spreads(
    study: _Study,
    plan: SamplePlan,
    ensemble: Ensemble,
    answers: Sequence[Answer | Failure],
    given: dict[str, float],
    figures: Floats,
    findings: Findings,
    started: float,
) -> _Study:
    """`given` holds the study's own answers, the headline first. `figures` holds the same for each sample."""
    names = list(given)
    samples = table_of_samples(plan, answers, pd.DataFrame(figures, columns=names), findings, study.findings)
    drivers = [drivers_of(plan, name, values) for name, values in zip(names, figures.T, strict=True)]
    spreads = spread(figures).assign(figure=names, given=given.values(), driver=list(map(main_driver, drivers)))
    about = about_samples(plan, drivers[0]) | {"figures": spreads}
    tables = {
        "samples": samples,
        "quantiles": _by_case(plan, names, figures),
        "drivers": pd.concat(drivers, ignore_index=True),
    }
    return _with_repeats(study, plan, ensemble, about, findings, started, **tables)


def _yearly(study: HazardTables, by_event: bool = True) -> dict[str, float]:
    """A hazard's answers, the headline first. Without `by_event`, only events with no return period have theirs."""
    summary, built = study.summary, study._basis.built
    assert built
    headline = built.suppliers.yardstick.headline
    expected = summary.get("expected_annual") or {}
    figures = {"expected_annual_undelivered_tons": expected.get(headline)} if headline != "total_loss" else {}
    figures["expected_annual_loss"] = summary["expected_annual_loss"]
    if other_costs := [name for name in _OTHER_COSTS if summary[name] is not None]:
        figures |= {name: summary[name] for name in (*other_costs, "expected_annual_cost")}
    figures["expected_annual_value_added_loss"] = expected.get("value_added_loss")
    for event in (event for event in summary["events"] if not event["return_period"] or by_event):
        figures |= {f"{name}, {event['event']}": event[name] for name in (headline, "damage") if name in event}
    return {name: value for name, value in figures.items() if value is not None}


def _hazard_again(names: Sequence[str], built: BuiltModel, sample: Sample, parallelism: Parallelism) -> Answer:
    findings = Findings()
    assert sample.hazard
    study = study_hazard(built, sample.hazard, sample.scenario, findings, False, None, parallelism, traced=False)
    found = _yearly(study)
    if not study.summary["failed_runs"] and (lacking := [name for name in names if name not in found]):
        raise InputError(f"The repeats have different events, so they have no common '{_label(lacking[0])}'.")
    return Answer({}, np.array([found.get(name, np.nan) for name in names]), tuple(findings.items))


def repeated_hazard(
    subject: BuiltModel | TransportNetwork,
    hazard: Hazard,
    scenario: Scenario,
    ensemble: Ensemble,
    findings: Findings,
    exposure_only: bool,
    parallelism: Parallelism,
) -> HazardTables:
    """The study as it is given, with the spread of its answers."""
    started = time.perf_counter()
    no_loss = InputError(
        "assumptions and vary go with losses, which need a model with an economy and a hazard's effects."
    )
    if exposure_only or not isinstance(subject, BuiltModel):
        raise no_loss
    refuse_varied_disruptions(ensemble, "A hazard", "Vary its own keys, such as hazard.duration_days.")
    plan = plan_samples(subject, scenario, ensemble, findings, hazard=hazard, usual_draws=1, strikes_at_random=False)
    study = study_hazard(subject, hazard, scenario, findings, False, ensemble.own_draws, parallelism)
    if study.summary["failed_runs"]:
        return study
    # An event is named after its return period, so other maps may give other names.
    given = _yearly(study, by_event=not any(key.startswith("hazard.maps") for key in ensemble.varied_keys))
    if not (names := list(given)):
        raise no_loss
    answers = repeated(plan, study, partial(_hazard_again, names), parallelism)
    figures = stacked(answers, (len(names),))
    return with_spreads(study, plan, ensemble, answers, given, figures, findings, started)


def _comparison_again(built: BuiltModel, sample: Sample, parallelism: Parallelism) -> Answer:
    findings = Findings()
    assert sample.comparison
    alone = sample.comparison.model_copy(update={"together": "none"})
    study = study_comparison(built, alone, sample.scenario, findings, sample.hazard, 1, parallelism)
    return Answer({}, study.interventions[_APPRAISAL].to_numpy(np.float64), tuple(findings.items))


def _share(flags: Any, values: Floats) -> Floats:
    return np.asarray(np.where(np.isnan(values), np.nan, flags).mean(axis=0))


def _choices(names: Sequence[str], figures: Floats, gain: str) -> pd.DataFrame:
    """`figures` is samples x options x `_APPRAISAL`. The baseline is the best choice where nothing pays."""
    column = dict(zip(_APPRAISAL, np.moveaxis(figures, -1, 0), strict=True))
    net = column["net_benefit"]
    best_by = "net_benefit" if not np.isnan(net[:, 1:]).all(axis=0).any() else gain
    merit = np.column_stack([np.zeros(len(figures)), column[best_by][:, 1:]])
    highest = merit.max(axis=1, keepdims=True)
    ties = merit >= highest - _TIE * np.abs(highest)
    ties[ties[:, 0], 1:] = False
    return spread(column[gain]).assign(
        intervention=names,
        figure=gain,
        pays_share=_share(net > 0, net),
        best_share=_share(ties, np.broadcast_to(highest, merit.shape)),
        best_by=best_by,
    )


def repeated_comparison(
    built: BuiltModel,
    comparison: Comparison,
    scenario: Scenario,
    hazard: Hazard | None,
    ensemble: Ensemble,
    findings: Findings,
    parallelism: Parallelism,
) -> ComparisonTables:
    """The comparison as it is given, with how often each intervention pays, and is the best."""
    started = time.perf_counter()
    if hazard:
        refuse_varied_disruptions(ensemble, "A hazard", "Vary its own keys, such as hazard.duration_days.")
    files = {"hazard": hazard, "comparison": comparison}
    plan = plan_samples(built, scenario, ensemble, findings, usual_draws=5, strikes_at_random=not hazard, **files)  # type: ignore[arg-type]
    study = study_comparison(built, comparison, scenario, findings, hazard, ensemble.own_draws, parallelism)
    if study.summary["failed_runs"]:
        return study
    names = study.interventions["intervention"].tolist()
    answers = repeated(plan, study, _comparison_again, parallelism)
    figures = stacked(answers, (len(names), len(_APPRAISAL)))
    runs = table_of_samples(plan, answers, pd.DataFrame(index=range(len(answers))), findings, study.findings)
    samples = runs.loc[runs.index.repeat(len(names))].reset_index(drop=True)
    outcomes = pd.DataFrame(figures.reshape(-1, len(_APPRAISAL)), columns=_APPRAISAL)
    outcomes.insert(0, "intervention", names * len(answers))
    samples = pd.concat([samples.iloc[:, :-2], outcomes, samples.iloc[:, -2:]], axis=1)
    gain = "undelivered_tons_avoided" if study.interventions["loss_avoided"].isna().any() else "loss_avoided"
    drivers = [drivers_of(plan, "loss", figures[:, 0, 0])]
    drivers += [drivers_of(plan, gain, values) for values in figures[:, 1:, _APPRAISAL.index(gain)].T]
    about = about_samples(plan, drivers[0]) | {
        "figures": spread(figures[:, 0, :1]).assign(
            figure="loss", given=study.summary["baseline_loss"], driver=main_driver(drivers[0])
        ),
        "yearly": bool(hazard),
        "interventions": _choices(names, figures, gain).assign(driver=["", *map(main_driver, drivers[1:])]),
    }
    quantiles = [_by_case(plan, _APPRAISAL, figures[:, row], intervention=name) for row, name in enumerate(names)]
    tables = {
        "samples": samples,
        "quantiles": pd.concat(quantiles, ignore_index=True),
        "drivers": pd.concat(drivers, keys=names, names=["intervention"]).reset_index(level=0).reset_index(drop=True),
    }
    return _with_repeats(study, plan, ensemble, about, findings, started, **tables)
