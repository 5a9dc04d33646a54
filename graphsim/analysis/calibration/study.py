"""A model beside its observations: fitted to them, or as it stands."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from graphsim.analysis.calibration import totals
from graphsim.analysis.calibration.baseline import BaselineFreight
from graphsim.analysis.calibration.benchmark import DECAYS, PopulationGravity
from graphsim.analysis.calibration.patterns import Pattern, match_counts, match_flows, regions_of
from graphsim.analysis.calibration.scores import best, misfit, scaled, score
from graphsim.analysis.calibration.totals import Changes, TotalsFit
from graphsim.analysis.studies.variants import ModelVariants
from graphsim.arrays import Floats
from graphsim.errors import InputError
from graphsim.findings import Finding, Findings, portable
from graphsim.jsonable import jsonable
from graphsim.loaders.geoparts import source_files
from graphsim.loaders.hashes import file_hashes
from graphsim.loaders.overrides import value_at
from graphsim.model.built import BuiltModel
from graphsim.model.links import with_hauls
from graphsim.portable import named_files
from graphsim.settings.observed import Observed

_DECAYS = (0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 4.0)
_LINE_SPREADS = (0.05, 0.2, 0.28)
_SHARE_MISSED = 0.02
_HAUL_MISSED = 0.1
ALL_REGIONS = "all"
Progress = Callable[[int, int], None]


@dataclass(frozen=True, repr=False, eq=False)
class CalibrationTables:
    """Columns called `before` are of the model as it was given, and `modelled` of the fitted one. Without a fit they
    are the same."""

    _built: BuiltModel
    _observed: Observed
    _hashes: dict[str, str]
    _changes: Changes
    summary: dict[str, Any]
    """The headline figures, as in `summary.json`."""
    parameters: pd.DataFrame
    """A row per fitted `setting`, with its value `before` and the `fitted` one."""
    scores: pd.DataFrame
    """A row per kind of `observation`, `region` and `model`: `before`, `modelled`, `held_out`, `gravity` and
    `gravity_held_out`."""
    counts: gpd.GeoDataFrame | None
    """A row per count: its `region`, what was `observed`, each model's figure in that unit, and `modelled_tons`."""
    flows: gpd.GeoDataFrame | None
    """The same for each `origin` and `destination`."""
    mode_shares: pd.DataFrame
    """A row per `cargo` and `mode`: `observed`, `before`, `modelled`, and the modelled `ton_km` a year."""
    hauls: pd.DataFrame
    """A row per `sector` or type: the km `observed`, `before` and `modelled`, and the modelled `tons` a year."""
    findings: tuple[Finding, ...]
    """The warnings and repairs of the model and of the observations."""


class _Builder:
    """Builds the model under other settings."""

    def __init__(self, start: BaselineFreight, progress: Progress | None) -> None:
        self._start, self._progress = start, progress
        self._variants = ModelVariants(start.built)
        self.count = self.expected = 0

    def __call__(self, changes: Changes) -> BaselineFreight:
        variant = self._variants.variant(changes, "the fit", Findings())
        self.count += 1
        if self._progress:
            self._progress(self.count, max(self.expected, self.count))
        return BaselineFreight(self._variants.get(variant, self._variants.seed)) if variant else self._start


def _candidates(start: BaselineFreight, observed: Observed, with_haul: list[str]) -> list[Changes]:
    """The settings that counts and flows choose among. The first changes nothing."""
    settings = start.built.settings
    assert settings.economy
    choices: dict[str, list[float | None]] = {}
    products = with_hauls(start.products, settings.economy.haul_km) if "haul_km" in start.products else None
    free = (start.products["tons"] > 0) & ~start.products["sector"].isin(with_haul)
    free &= True if products is None else products["haul_km"].isna()
    if settings.economy.io_table and free.any() and (observed.counts or observed.flows):
        others = [decay for decay in _DECAYS if decay != settings.economy.distance_decay]
        choices["economy.distance_decay"] = [None, *others]
    if observed.counts and settings.routing.shipper_kinds > 1:
        others = [spread for spread in _LINE_SPREADS if spread != settings.routing.shippers.line_spread]
        choices["routing.shippers.line_spread"] = [None, *others]
    rows = (dict(zip(choices, values, strict=True)) for values in product(*choices.values()))
    return [{key: value for key, value in row.items() if value is not None} for row in rows]


def _choose(patterns: dict[str, Pattern], figures: dict[str, Floats], used: dict[str, Any]) -> int:
    """The row of `figures` that best fits the `used` observations of all kinds together."""
    misfits = [misfit(figures[kind][:, used[kind]], patterns[kind].observed[used[kind]]) for kind in figures]
    return best(np.sum(misfits, axis=0))


def _held_out(
    patterns: dict[str, Pattern], figures: dict[str, Floats], regions: dict[str, pd.Series]
) -> dict[str, Floats]:
    """Each region's figures, by the candidate and at the scale that the other regions choose; NaN if there are none."""
    found = {kind: np.full(len(patterns[kind].table), np.nan) for kind in figures}
    for region in sorted({name for kind in figures for name in regions[kind]}):
        others = {kind: (regions[kind] != region).to_numpy() for kind in figures}
        chosen = _choose(patterns, figures, others)
        for kind, used in others.items():
            if used.any():
                found[kind][~used] = scaled(figures[kind][chosen], patterns[kind].observed, used)[~used]
    return found


def _scores(kind: str, table: pd.DataFrame) -> Iterator[dict[str, Any]]:
    models = [
        name for name in ("before", "modelled", "held_out", "gravity", "gravity_held_out") if table[name].notna().all()
    ]
    for region, rows in [(ALL_REGIONS, table), *table.groupby("region")]:
        # All models are held to the same rows, of which none may have a zero.
        in_logs = (rows[["observed", *models]] > 0).all(axis=1).to_numpy()
        for model in models:
            figures = score(rows[model].to_numpy(), rows["observed"].to_numpy(), in_logs)
            yield {"observation": kind, "region": region, "model": model, **figures}


def _parameters(changes: Changes, start: BaselineFreight) -> pd.DataFrame:
    given = start.built.settings.model_dump()
    rows = []
    for key, value in changes.items():
        before: Any = value_at(given, key)
        if isinstance(value, dict):
            usual = 1.0 if key.endswith("mode_factors") else None
            rows += [(f"{key}.{name}", (before or {}).get(name, usual), own) for name, own in value.items()]
        else:
            rows.append((key, before, value))
    table = pd.DataFrame(rows, columns=["setting", "before", "fitted"]).astype({"before": float, "fitted": float})
    return table[table["before"] != table["fitted"]].reset_index(drop=True)


def _beside(
    measure: Callable[[Observed, BaselineFreight], pd.DataFrame], observed: Observed, *models: BaselineFreight
) -> pd.DataFrame:
    before, table = (measure(observed, model) for model in models)
    table.insert(1, "before", before["modelled"])
    return table.reset_index()


def _warn_of_misses(shares: pd.DataFrame, hauls: pd.DataFrame, built: BuiltModel, findings: Findings) -> None:
    if len(missed := shares[(shares["modelled"] - shares["observed"]).abs() > _SHARE_MISSED]):
        named = "; ".join(
            f"{row.mode} ({row.cargo}) has {row.modelled:.0%} for {row.observed:.0%}" for row in missed.itertuples()
        )
        remedy = (
            "Check that terminals join the modes, and that cargo may use them. More kinds of shipper give finer shares."
        )
        findings.add("warning", f"No cost of the modes gives their shares: {named}.", remedy=remedy)
    if len(missed := hauls[(hauls["modelled"] / hauls["observed"] - 1).abs() > _HAUL_MISSED]):
        named = "; ".join(
            f"{row.sector} has {row.modelled:,.0f} km for {row.observed:,.0f}" for row in missed.itertuples()
        )
        drawn = built.settings.economy and built.settings.economy.io_table
        remedy = "Check where the sector and its buyers are." if drawn else "The model's links are given, and stay so."
        findings.add("warning", f"These hauls could not be met: {named}.", remedy=remedy)


def _match(built: BuiltModel, observed: Observed, gravity: PopulationGravity, findings: Findings) -> dict[str, Pattern]:
    """Everything is read and checked before the first model is built."""
    patterns = {}
    with findings.collecting():
        if observed.counts:
            patterns["counts"] = match_counts(observed.counts, built, gravity, findings)
    with findings.collecting():
        if observed.flows:
            patterns["flows"] = match_flows(observed.flows, built, gravity, findings)
    return patterns


def calibrate_freight(
    built: BuiltModel, observed: Observed, findings: Findings, *, fit: bool, progress: Progress | None = None
) -> CalibrationTables:
    """Totals are fitted first, then counts and flows choose among candidates, and then the totals are met again."""
    started, start = time.perf_counter(), BaselineFreight(built)
    if built.transport.edges.empty:
        raise InputError("This model has no transport network, so it has no freight to hold against observations.")
    gravity = PopulationGravity(built)
    patterns = _match(built, observed, gravity, findings)
    for measure in totals.mode_shares, totals.hauls:
        findings.attempt(measure, observed, start)
    findings.raise_errors()
    regions = regions_of(patterns, built, observed.regions) if patterns else {}

    changes: Changes = {}
    final, build = start, _Builder(start, progress)
    figures = {kind: pattern.modelled(start)[None] for kind, pattern in patterns.items()}
    if fit:
        changes, final, figures = _fit(start, observed, patterns, build)

    held_out = _held_out(patterns, figures, regions)
    tables, decays = {}, {}
    for kind, pattern in patterns.items():
        rival, tons = {kind: pattern.gravity}, pattern.modelled(final)
        chosen = _choose(patterns, rival, {kind: slice(None)})
        decays[kind] = DECAYS[chosen]
        table = pattern.table.drop(columns=["lon", "lat"]).assign(
            region=regions[kind],
            before=scaled(pattern.modelled(start), pattern.observed),
            modelled=scaled(tons, pattern.observed),
            held_out=held_out[kind],
            gravity=scaled(pattern.gravity[chosen], pattern.observed),
            gravity_held_out=_held_out(patterns, rival, regions)[kind],
            modelled_tons=tons,
        )
        first = [
            name for name in ("id", "name", "mode", "origin", "destination", "region", "observed") if name in table
        ]
        tables[kind] = table[[*first, *table.columns.drop([*first, "geometry"]), "geometry"]]
    scores = pd.DataFrame([row for kind, table in tables.items() for row in _scores(kind, table)])
    shares, hauls = (_beside(measure, observed, start, final) for measure in (totals.mode_shares, totals.hauls))
    parameters = _parameters(changes, start)
    if fit:
        _warn_of_misses(shares, hauls, built, findings)

    summary: dict[str, Any] = {"fitted": fit, "parameters": parameters.to_dict("records"), "builds": build.count}
    summary |= {"mode_shares": shares.to_dict("records"), "hauls": hauls.to_dict("records")}
    for kind in "counts", "flows":
        summary[kind] = _headline(tables[kind], scores[scores["observation"] == kind]) if kind in tables else None
        if kind in tables:
            summary[kind] |= {"gravity_decay": decays[kind], "gravity_by_population": gravity.by_population}
    summary["seconds"] = {"calibration": time.perf_counter() - started}
    read = [file for path in named_files(observed) for file in source_files(path)]
    return CalibrationTables(
        replace(final.built, findings=built.findings, sources=built.sources, folder=built.folder),
        observed,
        file_hashes(read),
        changes,
        jsonable(summary),
        parameters,
        scores,
        tables.get("counts"),
        tables.get("flows"),
        shares,
        hauls,
        portable([*built.findings, *findings.items], built.folder),
    )


def _fit(
    start: BaselineFreight, observed: Observed, patterns: dict[str, Pattern], build: _Builder
) -> tuple[Changes, BaselineFreight, dict[str, Floats]]:
    """The fitted settings, their model, and for each pattern a row of figures per candidate."""
    fit = TotalsFit(observed, start)
    candidates = _candidates(start, observed, [sector for own in fit.sectors.values() for sector in own])
    build.expected = len(candidates) + totals.MOST_ROUNDS * bool(fit.changes())
    changes, final = fit.run(build)
    rows = {kind: [pattern.modelled(final)] for kind, pattern in patterns.items()}
    for candidate in candidates[1:]:
        freight = build(changes | candidate)
        for kind, pattern in patterns.items():
            rows[kind].append(pattern.modelled(freight))
    figures = {kind: np.array(own) for kind, own in rows.items()}
    if patterns and (chosen := candidates[_choose(patterns, figures, dict.fromkeys(patterns, slice(None)))]):
        changes, final = fit.run(lambda changes: build(changes | chosen))
        changes |= chosen
    return changes, final, figures


def _headline(table: pd.DataFrame, scores: pd.DataFrame) -> dict[str, Any]:
    overall = scores[scores["region"] == ALL_REGIONS].drop_duplicates("model").set_index("model")
    return {
        "observations": len(table),
        "in_logs": int(overall["in_logs"].iloc[0]),
        "regions": table["region"].nunique(),
        "tons_per_unit": table["modelled_tons"].sum() / table["observed"].sum(),
        **overall[["rank_correlation", "log_correlation", "misplaced_share"]].to_dict("index"),
    }
