"""Merging thousands of villages into fewer places."""

import numpy as np
import pandas as pd
import pyproj

from graphsim.arrays import Floats, Ints
from graphsim.findings import refusal
from graphsim.settings.economy import PlaceTable
from graphsim.units import EARTH_RADIUS_KM

_SMALLEST_KM, _WHOLE_GLOBE_KM = 1e-3, 5e4


def merge_targets(sites: pd.DataFrame, size: Floats, source: PlaceTable) -> tuple[Ints, Floats]:
    """For each site, the largest one of its region in its square, and the km to it. Of equals, the first wins."""
    regions = pd.factorize(sites["region"])[0]
    lon, lat = sites["lon"].to_numpy(), sites["lat"].to_numpy()
    east, north = (np.radians(degrees - degrees.min()) * EARTH_RADIUS_KM for degrees in (lon, lat))

    def squares(km: float) -> Ints:
        band = np.floor(north / km)
        # Each band of latitude has its own width in degrees, so that squares are square on the ground.
        middle = np.minimum(np.radians(lat.min()) + (band + 0.5) * km / EARTH_RADIUS_KM, np.radians(lat.max()))
        cells = pd.DataFrame({"region": regions, "band": band, "column": np.floor(east * np.cos(middle) / km)})
        groups: Ints = cells.groupby(list(cells)).ngroup().to_numpy()
        return groups

    side = source.merge_km or _WHOLE_GLOBE_KM
    if source.merge_to:
        if source.merge_to <= regions.max():
            message = f"Places in {regions.max() + 1} regions cannot merge into {source.merge_to}."
            raise refusal(message, file=source.path, remedy="Raise `merge_to`.")
        if len(sites) <= source.merge_to:
            return np.arange(len(sites)), np.zeros(len(sites))
        too_small = _SMALLEST_KM
        while side > too_small * 1.001:
            trial = (too_small * side) ** 0.5
            too_small, side = (too_small, trial) if squares(trial).max() < source.merge_to else (trial, side)
    groups = squares(side)
    targets: Ints = pd.Series(size).groupby(groups).idxmax().to_numpy()[groups]
    metres = pyproj.Geod(ellps="WGS84").inv(*(part.tolist() for part in (lon, lat, lon[targets], lat[targets])))[2]
    return targets, np.array(metres) / 1000
