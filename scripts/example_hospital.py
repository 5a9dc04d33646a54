"""An invented hospital in Bismarck, whose oxygen comes along Interstate 94 from Fargo, or else from Billings.

A blizzard closes the road for five days, from hour 48 to hour 168.
"""

import argparse
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

import graphsim as gs
from graphsim.facilities import plot_agent

EAST = {"lon": -99.7, "lat": 46.87, "km": 15}
WEST = {"lon": -102.0, "lat": 46.87, "km": 15}

# The hospital uses 20 kg an hour, so 1,200 kg last until hour 108, and the cylinders on the wards until hour 110: it
# fails in hour 111. The 120 hours of the blizzard take 2,400 kg.
CASES = {
    "One road closed": ([EAST], 1200),
    "Both roads closed": ([EAST, WEST], 1200),
    "Both closed, larger tank": ([EAST, WEST], 3000),
}


def facilities(tank_kg: float) -> dict[str, Any]:
    hospital = {
        "location": [-100.78, 46.81],
        "max_hours": 12,
        "capacity": {"oxygen": tank_kg},
        "storage": {"oxygen": tank_kg},
        "flows": {"in": {"oxygen": {"connections": ["Fargo", "Billings", "self"]}, "electricity": None}},
    }
    depots = {"Fargo": [-96.79, 46.88], "Billings": [-108.5, 45.78]}
    agents = {name: {"prototypes": ["oxygen_depot"], "location": place} for name, place in depots.items()}
    return {"agents": {"hospital": hospital, **agents}}


def scenario(case: str) -> gs.Scenario:
    closed, tank_kg = CASES[case]
    blizzard = [gs.EdgeDisruption(where={"mode": "road"}, near=place, start=3, duration=5) for place in closed]
    return gs.Scenario(step="day", steps=10, disruptions=blizzard, facilities=facilities(tank_kg))


def draw(records_by_case: dict[str, dict[str, Any]]) -> Figure:
    figure = Figure(figsize=(14, 8), layout="constrained")
    rows = figure.subplots(len(records_by_case), 3, sharex=True, sharey="col", width_ratios=[3, 3, 2], squeeze=False)
    for (case, records), row in zip(records_by_case.items(), rows, strict=True):
        for kind, ax in zip(["flows", "storage", "active"], row, strict=True):
            plot_agent(records, "hospital", kind, ax=ax).set_title(case if kind == "flows" else "", loc="left")
            ax.axvspan(48, 168, color="0.93", zorder=0)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="folder for hospital.png")
    out = parser.parse_args().out
    model, records = gs.load(gs.demo_folder() / "model.yaml"), {}
    for case in CASES:
        result = model.run(scenario(case))
        records[case] = result.facility_records
        failed = result.summary["facility_first_failed_hour"]
        print(f"{case}: the hospital {'survives' if failed is None else f'fails in hour {failed:g}'}.")
    out.mkdir(parents=True, exist_ok=True)
    draw(records).savefig(out / "hospital.png", dpi=110)
    print(f"The plots are in {out / 'hospital.png'}")


if __name__ == "__main__":
    main()
