"""The time of `protect` and `worst` on two jobs, and how `protect` compares with simpler ways to pick works.

Give `protect` or `worst` for one of the two. `worst --check` also searches with four times the effort.
"""

import logging
import sys
from typing import Any

import numpy as np
import pandas as pd
from measure import SHARED_DATA, in_new_process, show, warm_up

import graphsim as gs
from graphsim.analysis.protect.study import harm_to_avoid, searching
from graphsim.analysis.protect.works import works_of
from graphsim.analysis.studies.batch import Parallelism
from graphsim.api.decisions import as_protection
from graphsim.api.studies import as_hazard
from graphsim.findings import Findings

DOMINICAN = SHARED_DATA / "dominican"
FLOODS = {
    "maps": [
        {"path": DOMINICAN / f"Inundacion_Fluvial_tr{years}.tif", "return_period": years, "no_data_is_dry": True}
        for years in (10, 100)
    ],
    "classes": {0: 0, 1: 0.5, 2: 1.5, 3: 2.5, 4: 3.5, 5: 4.5},
    "duration_days": 14,
    "damage": {"edges": {"curve": "jrc_roads_europe", "cost_per_km": "secondary"}},
}
BUDGET, COST_PER_KM = 50, 1
logging.getLogger("graphsim").setLevel(logging.ERROR)


def protect() -> dict[str, Any]:
    return gs.load(DOMINICAN / "economy").protect(FLOODS, BUDGET, cost_per_km=COST_PER_KM, jobs=2).summary


def simpler_picks(budgets: list[float]) -> dict[str, list[float]]:
    """What is avoided by going down a list, and taking each work that still fits."""
    model, hazard = gs.load(DOMINICAN / "economy"), as_hazard(FLOODS)
    built, protection = model._built, as_protection(None, {"budget": BUDGET, "cost_per_km": COST_PER_KM})
    harm = harm_to_avoid(built, hazard, gs.Scenario(), Findings())
    works = works_of(built, harm, protection, Findings())
    ids, costs = works.table["id"], works.table["cost"].to_numpy()
    ranks = model.criticality(where={"id": ids.tolist()}, duration=2, jobs=2).set_index("id")["rank"]
    with searching(built, hazard, harm, works, 1.0, Parallelism(2)) as search:
        alone = [frozenset([work]) for work in range(len(ids))]
        search.appraiser.simulate(alone)
        own_ratio = np.array(list(map(search.appraiser.avoided, alone))) / costs

        def avoided(order: Any, budget: float) -> float:
            chosen: frozenset[int] = frozenset()
            for work in np.argsort(order, kind="stable").tolist():
                chosen |= {work} if search.affordable(chosen | {work}, budget) else set()
            search.appraiser.simulate([chosen])
            return search.appraiser.avoided(chosen)

        orders = {"rank": ids.map(ranks).to_numpy(float), "own benefit over cost": -own_ratio}
        return {name: [avoided(order, budget) for budget in budgets] for name, order in orders.items()}


def worst(effort: float) -> pd.DataFrame:
    return gs.load(gs.demo_folder()).worst(where={"mode": "road"}, effort=effort, jobs=2)


def ranking() -> None:
    gs.load(gs.demo_folder()).criticality(where={"mode": "road"}, jobs=2)


def of_protect() -> None:
    summary, seconds, memory = in_new_process(protect)
    show(f"protect, Dominican floods, {summary['candidates']} candidates", seconds, "s", at_most=120)
    show("  peak memory", memory, "MB")
    curve = {row["budget"]: row["avoided"] for row in summary["curve"]}
    budgets = [BUDGET / 10, BUDGET]
    picks, picking, _ = in_new_process(simpler_picks, budgets)
    show("  its time over that of the simpler picks", seconds / picking, "times")
    for position, budget in enumerate(budgets):
        show(f"  avoided a year for {budget:g} million USD", curve[budget], "million USD")
        for name, avoided in picks.items():
            show(f"    over picking by {name}", curve[budget] / avoided[position], "times", at_least=1)


def of_worst() -> None:
    table, seconds, memory = in_new_process(worst, 1.0)
    show("worst, the ten worst pairs of the demo's road sections", seconds, "s", at_most=180)
    show("  peak memory", memory, "MB")
    show("  its time over that of ranking them singly", seconds / in_new_process(ranking)[1], "times")
    if "--check" in sys.argv:
        further = in_new_process(worst, 4.0)[0]
        show("  of the ten that four times the effort finds", further["id"].isin(table["id"]).sum(), "are found")


if __name__ == "__main__":
    warm_up()
    for name, measure in {"protect": of_protect, "worst": of_worst}.items():
        if name in sys.argv or len(sys.argv) == 1:
            measure()
