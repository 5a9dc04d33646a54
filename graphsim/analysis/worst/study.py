"""A search for the worst sets, checked by whole runs, and its tables."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from graphsim.analysis.studies.batch import Parallelism, Run, run_all, summary_of
from graphsim.analysis.studies.kept_runs import KeptRuns
from graphsim.analysis.studies.tables import FACILITY_HOURS, Basis, Study
from graphsim.analysis.studies.variants import ModelVariants
from graphsim.analysis.sweep.ranking import prepare
from graphsim.analysis.sweep.tasks import FIGURES
from graphsim.analysis.worst.costs import Failing, Members, SetCosts
from graphsim.analysis.worst.search import COSTED, Search
from graphsim.engine.measures import LOSS_PARTS
from graphsim.errors import InputError, listing, suggest
from graphsim.evaluate.evaluator import FIGURES as RUN_FIGURES
from graphsim.evaluate.workers import Failure, workers
from graphsim.findings import Findings
from graphsim.loaders.scenario import scenario_hashes
from graphsim.model.built import BuiltModel
from graphsim.network.firm_names import firm_names
from graphsim.routing.groups import Groups
from graphsim.settings.scenario import Scenario
from graphsim.settings.sweep import Sweep
from graphsim.settings.worst import WorstSearch

_RANKED = ("excess", *RUN_FIGURES, FACILITY_HOURS)
_NOTABLE = 0.01
"""The share of a set's loss from which its excess is more than the rounding of the shortcuts."""


@dataclass(frozen=True, repr=False, eq=False)
class WorstTables(Study):
    """`summary` has `worst` (the table), `size`, `of`, `duration`, `figure` (what is ranked), `by_excess`, `proved`,
    `elements`, `sets` (`possible`, `tried`, `costed` and `simulated`) and `dearest_alone`. `runs` has the whole run of
    each listed set and of each of its members.
    """

    worst: gpd.GeoDataFrame
    """A row per set: `rank`, `id`, `name`, `total_loss`, `sum_of_parts`, `excess`, `proved`, the other figures of a
    ranking, `cut_off_tons`, `error`, and for each member its `id_1`, `name_1` and `alone_1`, and so on."""
    interacting: gpd.GeoDataFrame
    """The same for the sets that exceed their parts most."""


def _labels(elements: pd.DataFrame) -> tuple[list[str], list[str]]:
    ids = elements["id"].astype("str")
    names = elements["name"].astype("str").fillna("") if "name" in elements else ids
    return ids.tolist(), names.where(names != "", ids).tolist()


def _table(
    sets: Sequence[Members], size: int, search: Search, costs: SetCosts, elements: gpd.GeoDataFrame
) -> gpd.GeoDataFrame:
    found = [costs.known[members] for members in sets]
    figures = pd.DataFrame([costed.figures for costed in found], columns=FIGURES, dtype="float64")
    shown = [*RUN_FIGURES[1:], *[FACILITY_HOURS] * (costs.failing.evaluator.scenario.facilities is not None)]
    ids, names = _labels(elements)
    columns: dict[str, Any] = {
        "rank": np.arange(1, len(sets) + 1),
        "id": [" + ".join(ids[element] for element in members) for members in sets],
        "name": [" + ".join(names[element] for element in members) for members in sets],
        "total_loss": figures[list(LOSS_PARTS)].sum(axis=1, skipna=False),
        "sum_of_parts": list(map(search.parts, sets)),
        "excess": list(map(search.excess, sets)),
        "proved": search.proved,
        **figures[shown],
        "cut_off_tons": [costed.cut_off_tons for costed in found],
        "error": pd.Series([costed.error for costed in found], dtype="str"),
    }
    for position in range(size):
        rows = [members[position] for members in sets]
        columns[f"id_{position + 1}"] = [ids[row] for row in rows]
        columns[f"name_{position + 1}"] = [names[row] for row in rows]
        columns[f"alone_{position + 1}"] = [search.loss((row,)) for row in rows]
    shapes = elements.geometry.to_numpy()
    collect = shapely.multilinestrings if costs.failing.sweep.of == "edges" else shapely.multipoints
    parts = [shapely.get_parts(shapes[list(members)]) for members in sets]
    return gpd.GeoDataFrame(columns, geometry=[collect(own) if len(own) else None for own in parts], crs=elements.crs)


def _whole_runs(
    sets: Sequence[Members],
    ids: Sequence[str],
    failing: Failing,
    models: ModelVariants,
    parallelism: Parallelism,
    findings: Findings,
) -> pd.DataFrame:
    runs = [
        Run(
            {"id": " + ".join(ids[element] for element in members), "seed": models.seed},
            0,
            models.seed,
            failing.evaluator.scenario,
            failing.strikes(members),
        )
        for members in sets
    ]
    return run_all(models, runs, parallelism, findings).table.drop(columns="baseline_freight")


def study_worst(
    built: BuiltModel,
    scenario: Scenario,
    sweep: Sweep,
    settings: WorstSearch,
    findings: Findings,
    parallelism: Parallelism,
) -> WorstTables:
    """Each loss is that of a run in which the members of the set fail from step 1."""
    started, models, size = time.perf_counter(), ModelVariants(built), settings.size
    if len(sweep.durations) > 1:
        raise InputError("Give one duration: the worst sets differ with it.")
    if settings.exhaustive and settings.effort != 1:
        raise InputError("Give effort or exhaustive, not both: trying every set takes what it takes.")
    if (by_excess := sweep.rank_by == "excess") and size == 1:
        raise InputError("rank_by: a set of one has no excess over its parts. Give a size of 2 or more.")
    if sweep.rank_by and sweep.rank_by not in _RANKED:
        raise InputError(
            f"rank_by: '{sweep.rank_by}' is not one of {listing(_RANKED, 20)}.{suggest(sweep.rank_by, _RANKED)}"
        )
    journal = KeptRuns(parallelism.journal, models).part()
    ranked = sweep.model_copy(update={"rank_by": None}) if by_excess else sweep
    scenario, sweep, evaluator, baseline, every = prepare(built, scenario, ranked, journal, findings, alone=False)
    by_id = every.table["id"].argsort().to_numpy()
    can_fail = by_id[np.diff(every.outages.first)[every.outage[by_id]] > 0]
    if len(can_fail) < size:
        raise InputError(f"A set of {size} needs as many {sweep.of}, but only {len(can_fail)} can fail. Select more.")
    elements = every.table.iloc[can_fail]
    if sweep.of == "firms" and not sweep.by:
        elements = elements.assign(name=firm_names(elements, built.suppliers.products))
    rows = Groups.of(*every.outages.pairs(every.outage[can_fail]), len(can_fail))
    failing = Failing(evaluator, sweep.model_copy(update={"of": sweep.fails}), rows)
    with workers(failing, parallelism.jobs, parallelism.scheduler) as crew:
        costs = SetCosts(failing, baseline, crew, journal, parallelism.progress)
        search = Search(costs, str(sweep.rank_by), settings)
        search.run()
    methods = Counter(costed.method for members, costed in costs.known.items() if len(members) == size)

    # A set whose quick run failed may be among the worst, so it gets a whole run too.
    leaders = [*search.leaders(size, by_excess, settings.top), *search.with_method(size, "failed")]
    singles = [(element,) for members in leaders for element in members]
    checked = sorted({*leaders, *singles, *search.with_method(1, "failed")})
    ids, names = _labels(elements)
    runs = _whole_runs(checked, ids, failing, models, parallelism, findings)
    figures = runs.reindex(columns=FIGURES, fill_value=0.0).to_numpy(np.float64)
    for members, own, error in zip(checked, figures, runs["error"], strict=True):
        search.settle(members, Failure(error) if isinstance(error, str) else own)

    worst = _table(search.in_order(leaders, by_excess)[: settings.top], size, search, costs, elements)
    beyond = search.leaders(size, True, settings.top)
    beyond = [members for members in beyond if search.excess(members) > _NOTABLE * abs(search.loss(members))]
    (dearest,) = search.in_order([(element,) for element in range(search.count)], False)[0]
    headline = {
        "size": size,
        "of": sweep.of,
        "duration": sweep.durations[0],
        "figure": sweep.rank_by,
        "by_excess": by_excess,
        "proved": search.proved,
        "elements": search.count,
        "sets": {
            "possible": search.possible,
            "tried": methods.total(),
            "costed": sum(methods[method] for method in COSTED),
            "simulated": methods["simulated"],
        },
        "dearest_alone": {"id": ids[dearest], "name": names[dearest], "loss": search.loss((dearest,))},
        "worst": worst,
    }
    met = (*built.findings, *findings.items)
    basis = Basis(
        built.transport, built, scenario, {"sweep": sweep, "search": settings}, scenario_hashes(scenario, sweep)
    )
    summary = summary_of(headline, built, scenario, runs, met, started)
    return WorstTables(basis, summary, runs, met, worst, _table(beyond, size, search, costs, elements))
