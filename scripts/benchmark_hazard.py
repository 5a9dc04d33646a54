"""Damage on the roads of Miami Beach, and what a map of risk adds to the runs of the Dominican floods."""

import logging
import time

from measure import SHARED_DATA, show, warm_up

import graphsim as gs
from graphsim.analysis.studies.batch import Parallelism
from graphsim.analysis.studies.hazard import study_hazard
from graphsim.api.studies import as_hazard
from graphsim.findings import Findings

MIAMI = {1: 1_235_633, 20: 5_594_433, 100: 7_395_650}
"""Euros, by exact cutting."""


def rasters(pattern: str, periods: tuple[int, ...]) -> list[dict[str, object]]:
    paths = {years: SHARED_DATA / pattern.format(years) for years in periods}
    return [{"path": path, "return_period": years, "no_data_is_dry": True} for years, path in paths.items()]


def miami_beach() -> None:
    roads = gs.read_network(SHARED_DATA / "flood_damage/miami_beach/roads.gpkg")
    maps = rasters("flood_damage/miami_beach/depth_rp{}.tif", tuple(MIAMI))
    events = gs.exposure(
        roads, {"maps": maps, "damage": {"edges": {"curve": "jrc_roads_europe"}, "usd_per_eur": 1}}
    ).events
    for damage, (years, exact) in zip(events["damage"], MIAMI.items(), strict=True):
        show(f"Miami Beach, {years}-year: {damage:,.0f} EUR, off by", 100 * abs(damage / exact - 1), "%", at_most=1)


def dominican_floods() -> None:
    maps = rasters("dominican/Inundacion_Fluvial_tr{}.tif", (10, 100))
    hazard, seconds = as_hazard({"maps": maps, "duration_days": 14}), {}
    for traced in False, True:
        model = gs.load(SHARED_DATA / "dominican/economy/model.yaml", {"transport.layers.0.columns.traffic": "T1"})
        started = time.process_time()
        study = study_hazard(
            model._built, hazard, gs.Scenario(), Findings(), False, None, Parallelism(1), traced=traced
        )
        seconds[traced] = time.process_time() - started
    show("Dominican floods with the map of risk", seconds[True], "s of CPU")
    show("  over the same study without it", seconds[True] / seconds[False], "x")
    print(
        study.risk[["id", "name", "expected_annual_loss"]].nlargest(10, "expected_annual_loss").to_string(index=False)
    )
    print(f"Expected annual loss: {study.summary['expected_annual_loss']:,.1f} {study.summary['unit']}")


if __name__ == "__main__":
    logging.getLogger("graphsim").setLevel(logging.ERROR)
    warm_up()
    miami_beach()
    dominican_floods()
