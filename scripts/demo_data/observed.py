"""The US federal figures as observations for `calibrate`."""

import pandas as pd

from demo_data.federal import Federal

FAF_MODES = {"road": "truck", "rail": "rail", "sea": "water"}
# The freeways are drawn coarsely.
POINTS_WITHIN_KM = 5


def ton_km(freight: pd.DataFrame) -> pd.Series:
    """Billions a year, by the demo's modes. `sea` is all freight by water."""
    by_mode = freight.groupby("mode").mtkm.sum() / 1000
    return pd.Series({mode: by_mode.get(name, 0.0) for mode, name in FAF_MODES.items()})


def fitted_shares(federal: Federal, sectors: pd.DataFrame) -> dict[str, object]:
    """What the demo's factors on modes are fitted to. They leave ships alone, which also serve trade."""
    freight = federal.freight
    cargo = freight.sector.map(sectors.set_index("sector").cargo)
    all_goods, containers = (ton_km(part).drop("sea") for part in (freight, freight[cargo == "container"]))
    return {
        "mode_shares": (all_goods / all_goods.sum()).to_dict(),
        "cargo_mode_shares": {"container": (containers / containers.sum()).to_dict()},
    }


def patterns(federal: Federal) -> dict[str, object]:
    """Trucks on the interstates, and tons between states by every mode but pipelines and air."""
    trucks = federal.read("faf5_interstate_trucks/points")
    freight = federal.freight[~federal.freight["mode"].isin(["pipeline", "air"])]
    flows = (1000 * freight.groupby(["origin", "destination"]).kt.sum()).rename("tons").reset_index()
    return {
        "counts": {"path": trucks, "column": "truck_trips_per_day", "within_km": POINTS_WITHIN_KM},
        "flows": {"path": flows, "by": "state"},
    }
