"""The settings under which a study is repeated: a grid, draws of the suppliers, and samples of the assumptions."""

import itertools
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from graphsim.analysis.studies.assumptions import SUPPLIER_DRAW, Assumption, assumptions_of
from graphsim.analysis.studies.batch import draw_seeds, is_random, with_shocks
from graphsim.analysis.studies.variants import ModelVariants, changed_scenario, is_drawn
from graphsim.analysis.studies.varied_words import Varied, either, setting_in_words
from graphsim.arrays import Floats, Ints
from graphsim.errors import InputError
from graphsim.findings import Findings
from graphsim.limits import check_limit
from graphsim.loaders.overrides import apply_overrides, split_overrides
from graphsim.model.built import BuiltModel
from graphsim.settings.base import Settings
from graphsim.settings.ensemble import Ensemble
from graphsim.settings.hazard import Hazard
from graphsim.settings.interventions import Comparison
from graphsim.settings.scenario import Scenario

SAMPLES = 50
_DESIGNS_TRIED = 30
_CLASSES = 4  # Into which a range is cut, to compare the runs of each part.
_TO_HOLD = {
    SUPPLIER_DRAW: "supplier_draws=1",
    "suppliers": "more_suppliers=false",
    "access": "access=false",
    "minor_roads": "minor_roads=false",
}
_WHOLE_NUMBERS = (
    *("duration", "start", "end", "until", "every", "recovery_steps", "steps", "years"),
    *("merge_to", "min_suppliers", "suppliers_per_input", "connectors"),
)


@dataclass(frozen=True)
class Sample:
    """One set of settings. `SamplePlan.model` gives its model."""

    labels: dict[str, Any]
    """Its columns in the table of runs: `case`, what was varied, `seed` and `shock_seed`."""
    variant: int
    seed: int
    scenario: Scenario
    hazard: Hazard | None = None
    comparison: Comparison | None = None
    overrides: dict[str, object] = field(default_factory=dict)
    """What `--set` takes to make it from the user's own settings."""


class Factor(NamedTuple):
    """Something that was varied."""

    words: Varied
    classes: Ints
    """For each sample: its value's number, or the part of the range in which that lies."""
    sampled: bool = False
    """Whether it is one of several that change together, and no axis of a grid."""


@dataclass(frozen=True)
class SamplePlan:
    models: ModelVariants
    cases: list[Sample]
    """The points of the grid, with all else as the user has it."""
    case_names: list[str]
    samples: list[Sample]
    """Those of the first case, then those of the second. Each case has the same draws."""
    factors: list[Factor]
    draw: Ints
    """For each sample, the number of its draw, which is the same in every case."""

    @property
    def extremes(self) -> list[Sample]:
        """Samples that between them show what was done to the disruptions."""
        keys = [one.words.name for one in self.factors if one.sampled and one.words.name.startswith("disruptions.")]
        own = self.samples[: len(self.samples) // len(self.cases)]
        ends = [pick(own, key=lambda sample, key=key: sample.labels[key]) for key in keys for pick in (min, max)]  # type: ignore[misc]
        return ends + self.cases[bool(ends) :]

    @property
    def in_words(self) -> list[Varied]:
        return [factor.words for factor in self.factors]

    def model(self, sample: Sample) -> BuiltModel:
        return self.models.get(sample.variant, sample.seed)


def _cell(value: Any) -> Any:
    return value if isinstance(value, str | int | float) else json.dumps(value, default=str)


def _changed_file(given: Settings | None, section: str, overrides: dict[str, object], label: str) -> Any:
    """Takes the keys of a hazard or a comparison out of `overrides`."""
    keys = [key for key in overrides if key.startswith(f"{section}.")]
    own = {key.removeprefix(f"{section}."): overrides.pop(key) for key in keys}
    if not own:
        return given
    if given is None:
        raise InputError(f"{keys[0]} cannot be varied here, since the study has no such file.")
    # The items that do not change stay the objects that they are, and so keep the folder of their paths.
    values = {name: getattr(given, name) for name in given.model_fields_set}
    values |= given.model_dump(exclude_unset=True, include={key.partition(".")[0] for key in own})
    return type(given).parse(apply_overrides(values, own), file=label)


def _sample(
    models: ModelVariants, usual: Sample, labels: dict[str, Any], overrides: Mapping[str, object], findings: Findings
) -> Sample:
    rest = dict(overrides)
    label = ", ".join(f"{key}={_cell(value)}" for key, value in rest.items())
    seed: Any = rest.pop("seed", models.seed)
    hazard = _changed_file(usual.hazard, "hazard", rest, label)
    comparison = _changed_file(usual.comparison, "compare", rest, label)
    of_model, of_scenario = split_overrides(rest)
    variant = models.variant(of_model, label, findings)
    scenario = changed_scenario(usual.scenario, of_scenario, label)
    return Sample(labels, variant, seed, scenario, hazard, comparison, dict(overrides))


def _design(count: int, width: int, seed: int) -> Floats:
    """A Latin hypercube of shares: of several, that whose columns go together least."""
    from SALib.sample import latin

    problem = {"num_vars": width, "names": list(map(str, range(width))), "bounds": [[0.0, 1.0]] * width}
    tried = _DESIGNS_TRIED if width > 1 and 2 < count < 1000 else 1
    designs = [
        latin.sample(problem, count, seed=int(one)) for one in np.random.SeedSequence(seed).generate_state(tried)
    ]
    if tried == 1:
        return np.asarray(designs[0])
    return np.asarray(min(designs, key=lambda shares: np.abs(np.corrcoef(shares.T) - np.eye(width)).max()))


class _Draw(NamedTuple):
    labels: dict[str, Any]
    overrides: dict[str, object]


def _sampled(assumptions: Sequence[Assumption], count: int, seed: int) -> tuple[list[_Draw], list[Factor]]:
    shares, draws = _design(count, len(assumptions), seed), []
    for row in shares.tolist():
        values = {one.name: one.value(share) for one, share in zip(assumptions, row, strict=True)}
        overrides = {key: value for one in assumptions for key, value in one.overrides(values[one.name]).items()}
        draws.append(_Draw(values, overrides))
    factors = [
        Factor(Varied(one.name, one.subject, one.span), (column * (one.levels or _CLASSES)).astype(np.int64), True)
        for one, column in zip(assumptions, shares.T, strict=True)
    ]
    return draws, factors


def _drawn(seeds: Sequence[int], of_suppliers: bool, of_shocks: bool) -> tuple[list[_Draw], list[Factor]]:
    subject = " and ".join(
        ["who buys from whom"] * of_suppliers + ["which disruptions strike"] * of_shocks
    ).capitalize()
    factor = Factor(Varied(SUPPLIER_DRAW, subject, f"{len(seeds)} random draws"), np.arange(len(seeds)))
    return [_Draw({"seed": seed}, {"seed": seed}) for seed in seeds], [factor] * (len(seeds) > 1)


def _grid(models: ModelVariants, usual: Sample, ensemble: Ensemble, findings: Findings) -> list[Sample]:
    check_limit("runs", math.prod(map(len, ensemble.vary.values())), "The grid")
    if "economy.money_unit" in ensemble.varied_keys:
        raise InputError("economy.money_unit cannot be varied: losses in different units have no quantiles.")
    points = (dict(zip(ensemble.vary, values, strict=True)) for values in itertools.product(*ensemble.vary.values()))
    return [
        _sample(models, usual, {"case": number} | {key: _cell(point[key]) for key in point}, point, findings)
        for number, point in enumerate(points)
    ]


def _grid_in_words(ensemble: Ensemble, scenario: Scenario, each: int) -> tuple[list[str], list[Factor]]:
    """The name of each case, and the axes. `each` is the number of samples of a case."""
    axes = {key: setting_in_words(key, values, scenario) for key, values in ensemble.vary.items()}
    named = ([f"{subject}: {text}" for text in texts] for subject, texts in axes.values())
    positions = np.array(list(itertools.product(*(range(len(values)) for values in ensemble.vary.values()))))
    factors = [
        Factor(Varied(key, subject, either(texts)), np.repeat(positions[:, axis], each))
        for axis, (key, (subject, texts)) in enumerate(axes.items())
    ]
    return ["; ".join(parts) or "All runs" for parts in itertools.product(*named)], factors


def _with_room(built: BuiltModel, overrides: dict[str, object]) -> dict[str, object]:
    """The model has shown that its capacities can hold, so no other assumption about it is refused for them."""
    if any(key.startswith("transport.") for key in overrides) and np.isfinite(built.transport.edges["capacity"]).any():
        return {"routing.overloaded": "raise_capacity"} | overrides
    return overrides


def _check_files(models: ModelVariants, assumptions: Sequence[Assumption]) -> None:
    if held := [f"assumptions.{_TO_HOLD[one.name]}" for one in assumptions if one.name in _TO_HOLD]:
        models.allow_draws(f"hold what needs them: --set {' --set '.join(held)}")


def plan_samples(
    built: BuiltModel,
    scenario: Scenario,
    ensemble: Ensemble,
    findings: Findings,
    *,
    hazard: Hazard | None = None,
    comparison: Comparison | None = None,
    usual_draws: int | None = None,
    strikes_at_random: bool = True,
) -> SamplePlan:
    """`usual_draws` is the study's own default. Without `strikes_at_random`, it leaves out the disruptions."""
    models = ModelVariants(built)
    usual = Sample({}, 0, models.seed, scenario, hazard, comparison)
    cases = _grid(models, usual, ensemble, findings)
    random = strikes_at_random and any(is_random(case.scenario) for case in cases)
    if ensemble.shocks > 1 and not random:
        raise InputError("shocks draws the disruptions that have a `probability`, and none of those strikes here.")
    asked = ensemble.draws if "draws" in ensemble.model_fields_set else None
    if ranges := ensemble.assumptions:
        count = asked or SAMPLES
        check_limit("runs", len(cases) * count * ensemble.shocks, "The ensemble")
        assumptions = assumptions_of(
            ranges,
            built,
            scenario,
            hazard,
            count,
            list(ensemble.vary),
            lambda key: key.split(".")[-1] in _WHOLE_NUMBERS,
        )
        if not assumptions:
            raise InputError("No assumption is left to sample in this model. Leave out `assumptions`.")
        _check_files(models, assumptions)
        draws, factors = _sampled(assumptions, count, models.seed)
    else:
        seeds = draw_seeds(models, asked, usual_draws or ensemble.draws, random, findings)
        check_limit("runs", len(cases) * len(seeds) * ensemble.shocks, "The ensemble")
        draws, factors = _drawn(seeds, is_drawn(built), random and (ensemble.shocks == 1 or not is_drawn(built)))
    samples = []
    for case, (position, draw) in itertools.product(cases, enumerate(draws)):
        labels = case.labels | ({"sample": position} if ranges else {}) | draw.labels
        if ranges:
            sample = _sample(models, usual, labels, _with_room(built, draw.overrides) | case.overrides, findings)
        else:
            sample = replace(case, seed=labels["seed"], overrides=case.overrides | draw.overrides)
        for shock in range(ensemble.shocks):
            struck = with_shocks(sample.scenario, models.seed, position * ensemble.shocks + shock)
            seeds_used = {"seed": sample.seed, "shock_seed": struck.seed}
            samples.append(replace(sample, labels=labels | seeds_used, scenario=struck))
    names, axes = _grid_in_words(ensemble, scenario, len(draws) * ensemble.shocks)
    draw_of = np.tile(np.repeat(np.arange(len(draws)), ensemble.shocks), len(cases))
    factors = [factor._replace(classes=factor.classes[draw_of]) for factor in factors]
    return SamplePlan(models, cases, names, samples, axes + factors, draw_of)
