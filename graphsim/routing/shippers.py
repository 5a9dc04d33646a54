"""Kinds of shipper. Each has its own factor on the cost of each mode, and on that of lines from place to place.

The latter is 1 plus a few long waves over the map, averaged along each edge. So it does not depend on where lines are
cut, and unlike a factor for each edge it does not average out along a corridor.
"""

from dataclasses import replace
from statistics import NormalDist
from typing import Any

import numpy as np
import shapely

from graphsim.antimeridian import wrap
from graphsim.arrays import Floats, Ints, random_stream, ratio, sum_by
from graphsim.network.geodesy import crow_km
from graphsim.routing.profiles import Profile
from graphsim.settings.routing import ShipperSettings

# Crests in 360 degrees of longitude and of latitude: from 900 down to 30 km apart, in six directions.
_CRESTS = np.array([[44, 9], [-40, 80], [-140, -105], [50, -345], [560, 420], [-1270, 430]])


def wave_means(lines: Any) -> Floats:
    """A row per line: the mean along it of each wave's cosine, and then of each wave's sine."""
    xy, line = shapely.get_coordinates(lines, return_index=True)
    starts = np.flatnonzero(line[1:] == line[:-1])
    step = wrap(xy[starts + 1] - xy[starts])
    middle = xy[starts] + step / 2
    km = crow_km(*xy[starts].T, *xy[starts + 1].T)
    share = ratio(km, sum_by(line[starts], km, len(lines))[line[starts]], 0.0)
    means = np.empty((len(lines), 2, len(_CRESTS)))
    for wave, crests in enumerate(_CRESTS):
        phase, part = np.radians(middle @ crests), share * np.sinc(step @ crests / 360)
        means[:, 0, wave] = sum_by(line[starts], part * np.cos(phase), len(lines))
        means[:, 1, wave] = sum_by(line[starts], part * np.sin(phase), len(lines))
    return means.reshape(len(lines), -1)


def kinds_of(plain: Profile, count: int, settings: ShipperSettings, seed: int, band: int) -> list[Profile]:
    """The plain kind, and others whose factors lie evenly around its own."""
    others = count - 1
    if not others:
        return [plain]
    deviations = np.array([NormalDist().inv_cdf((rank + 0.5) / others) for rank in range(others)])
    deviations *= settings.mode_spread / (np.sqrt((deviations**2).sum() / count) or 1.0)
    factors = {
        mode: np.exp(random_stream(seed, f"shippers:{band}:{mode}").permutation(deviations))
        for mode in plain.modes
        if mode != "road"
    }
    stream = random_stream(seed, f"shippers:{band}")
    phases = 2 * np.pi * np.array([stream.random() + stream.permutation(others) / others for _ in _CRESTS])
    waves = settings.line_spread * np.sqrt(2 / len(_CRESTS)) * np.r_[np.cos(phases), np.sin(phases)]
    # Rounded, so that machines whose last bits differ agree.
    return [plain] + [
        replace(
            plain.times({mode: round(float(values[kind]), 6) for mode, values in factors.items()}),
            waves=tuple(waves[:, kind].round(6).tolist()) if settings.line_spread else (),
        )
        for kind in range(others)
    ]


def deal_kinds(group: Ints, tons: Floats, count: int) -> Ints:
    """A kind for each link. Those of a group are dealt to and fro from the heaviest, so that the kinds weigh alike."""
    weight = (tons / (tons.max(initial=0.0) or 1.0)).astype(np.float32)
    # Positive floats sort as their bits do, and one key sorts much faster than two.
    order = np.argsort((group.astype(np.int64) << 32) - weight.view(np.int32), kind="stable")
    sizes = np.bincount(group)
    turn = (np.arange(len(order)) - np.repeat(sizes.cumsum() - sizes, sizes)) % (2 * count)
    kind = np.empty(len(order), np.int32)
    kind[order] = np.minimum(turn, 2 * count - 1 - turn)
    return kind
