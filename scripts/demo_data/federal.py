"""The US federal files on freight and industry, cut to the contiguous states. data/demo/NOTICE.md names each."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

FOLDER = Path(__file__).resolve().parents[3] / "shared" / "data" / "us_freight"
OUTLYING = ["AK", "HI"]
# The copy of 2022 has imports and exports the wrong way round: Corpus Christi would import 119 Mt.
PORT_YEAR = 2020
BORDER_YEAR = 2021
OTHER_FUELS = 19
"""The commodity that holds natural gas, which is what of it goes by pipeline."""
_CODES = dict.fromkeys(["fips", "sector", "naics", "naics3"], str)


@dataclass(frozen=True)
class Federal:
    folder: Path = FOLDER

    def read(self, name: str) -> pd.DataFrame:
        return pd.read_csv(self.folder / f"{name}.csv", dtype=_CODES)

    @cached_property
    def freight(self) -> pd.DataFrame:
        """Domestic freight between states by mode and commodity, with the `sector` that makes most of it."""
        freight = self.read("faf4_2015/state_od_mode_commodity")
        freight = freight[~freight.origin.isin(OUTLYING) & ~freight.destination.isin(OUTLYING)]
        makers = self.read("cfs/sctg_to_bea").query("primary").set_index("sctg").sector
        gas = (freight.sctg == OTHER_FUELS) & (freight["mode"] == "pipeline")
        return freight.assign(sector=freight.sctg.map(makers).mask(gas, "211"))

    @cached_property
    def shipments(self) -> pd.DataFrame:
        """What each industry ships, by its NAICS code."""
        return self.read("cfs/2012_industry").set_index("naics")[["musd", "kt", "mtkm"]]

    @cached_property
    def counties(self) -> pd.DataFrame:
        counties = self.read("us_industry_location/counties").set_index("fips")
        return counties.loc[~counties.state.isin(OUTLYING), ["state", "lon", "lat", "population"]]

    @cached_property
    def ports(self) -> pd.DataFrame:
        """The sea ports, with their foreign tons."""
        ports = self.read("us_ports/principal_ports")
        contiguous = ports.lon.between(-125, -66) & ports.lat.between(24, 49.5)
        return ports[(ports.year == PORT_YEAR) & (ports.type == "C") & contiguous]

    @cached_property
    def crossings(self) -> pd.DataFrame:
        """The land ports, with the `loads` that enter by truck and train."""
        crossings = self.read("us_border_crossings/crossings")
        crossings = crossings[(crossings.year == BORDER_YEAR) & (crossings.state != "Alaska")]
        return crossings.assign(loads=crossings[["truck_containers_loaded", "rail_containers_loaded"]].sum(axis=1))


def value_and_haul(totals: pd.Series) -> dict[str, float]:
    """From million USD, thousand tons and million ton-km."""
    return {"usd_per_ton": 1000 * totals.musd / totals.kt, "haul_km": 1000 * totals.mtkm / totals.kt}


def three_digits(value: float) -> float:
    return float(f"{value:.3g}")
