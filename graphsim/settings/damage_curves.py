"""Published depth-damage curves, each with the costs of which its damage is a share.

- Huizinga, de Moel and Szewczyk 2017, JRC report EUR 28552 EN, doi:10.2760/16510: the curves `jrc_*`.
- van Ginkel, Dottori, Alfieri, Feyen and Koks 2021, Nat. Hazards Earth Syst. Sci. 21, 1011-1027: the curves
  `van_ginkel_*`, and the costs of roads by class for those and for the JRC's.
- Kok et al. 2005, Vanneuville et al. 2006 and Kellermann et al. 2015: the railways, as in the database of Nirandjan
  et al. 2024, doi:10.5281/zenodo.10203846 (CC BY 4.0).
"""

from collections.abc import Mapping
from typing import NamedTuple


class PublishedCurve(NamedTuple):
    of: str
    """The mode that it is for, or `firms`."""
    credit: str
    metres: tuple[float, ...]
    shares: tuple[float, ...]
    thousand_eur_per_km: Mapping[str, tuple[float, ...]] = {}
    """By class, for one lane, two lanes and so on. The last figure holds for any more."""


_JRC = "Huizinga et al. 2017"
_VAN_GINKEL = "van Ginkel et al. 2021"
_JRC_METRES = (0, 0.5, 1, 1.5, 2, 3, 4, 5, 6)
# The greatest damage, in prices of 2015.
_JRC_ROADS = {
    "motorway": (175, 350, 450, 550, 650, 750),
    "trunk": (175, 300, 400, 475, 575, 650),
    "primary": (125, 250, 325, 425, 500, 575),
    "secondary": (125, 225, 300, 400, 475, 550),
    "tertiary": (100, 175, 250, 350, 425, 500),
    "track": (75, 150, 225, 300, 375, 450),
    "other": (75, 150, 225, 300, 375, 450),
}
# The middle of each published range of the cost of construction, in prices of 2015.
_BUILDING = {
    "motorway": (7218.75, 9625, 12031.25, 14437.5, 16843.75, 19250),
    "trunk": (1875, 2500, 3125, 3750, 4375, 5000),
    "primary": (1500, 2000, 2500, 3000, 3500, 4000),
    "secondary": (750, 1000, 1250, 1500, 1750, 2000),
    "tertiary": (300, 400, 600, 700, 800, 900),
    "other": (200, 250, 300, 350, 400, 450),
    "track": (35, 43.75, 52.5, 61.25, 70, 78.75),
}
_MOTORWAYS = {name: _BUILDING[name] for name in ("motorway", "trunk")}
_OTHER_ROADS = {name: costs for name, costs in _BUILDING.items() if name not in _MOTORWAYS}
# In prices of 2020.
_BELGIAN_RAIL = {
    "single": (491.205,),
    "single_electrified": (614.006,),
    "multiple": (5894.462,),
    "multiple_electrified": (7368.077,),
    "high_speed": (24560.258,),
}

CURVES = {
    "jrc_roads_europe": PublishedCurve(
        "road", f"{_JRC}; costs by {_VAN_GINKEL}", _JRC_METRES, (0, 0.25, 0.42, 0.55, 0.65, 0.8, 0.9, 1, 1), _JRC_ROADS
    ),
    "van_ginkel_c1": PublishedCurve(
        "road", _VAN_GINKEL, (0, 0.5, 1, 1.5, 2, 6), (0, 0.01, 0.03, 0.075, 0.1, 0.2), _MOTORWAYS
    ),
    "van_ginkel_c2": PublishedCurve(
        "road", _VAN_GINKEL, (0, 0.5, 1, 1.5, 2, 6), (0, 0.02, 0.06, 0.1, 0.12, 0.22), _MOTORWAYS
    ),
    "van_ginkel_c3": PublishedCurve(
        "road", _VAN_GINKEL, (0, 0.5, 1, 1.5, 2, 6), (0, 0.002, 0.004, 0.025, 0.03, 0.04), _MOTORWAYS
    ),
    "van_ginkel_c4": PublishedCurve(
        "road", _VAN_GINKEL, (0, 0.5, 1, 1.5, 2, 6), (0, 0.015, 0.04, 0.2, 0.25, 0.35), _MOTORWAYS
    ),
    "van_ginkel_c5": PublishedCurve(
        "road", _VAN_GINKEL, (0, 0.5, 1, 2, 6), (0, 0.015, 0.025, 0.035, 0.05), _OTHER_ROADS
    ),
    "van_ginkel_c6": PublishedCurve("road", _VAN_GINKEL, (0, 0.5, 1, 2, 6), (0, 0.12, 0.2, 0.28, 0.35), _OTHER_ROADS),
    "kok_rail": PublishedCurve(
        "rail", "Kok et al. 2005; costs by Vanneuville et al. 2006", (0, 1, 5, 6), (0, 0.28, 1, 1), _BELGIAN_RAIL
    ),
    "kellermann_rail": PublishedCurve(
        "rail",
        "Kellermann et al. 2015",
        (0, 0.05, 0.15, 0.2, 1.35, 1.4, 6),
        (0, 0.0167, 0.0167, 0.193, 0.193, 1, 1),
        {"double": (6897.226,)},
    ),
}
_BUILDINGS = {
    "commerce_asia": (0, 0.377, 0.538, 0.659, 0.763, 0.883, 0.942, 0.981, 1),
    "commerce_central_south_america": (0, 0.611, 0.84, 0.924, 0.992, 1, 1, 1, 1),
    "commerce_europe": (0, 0.15, 0.3, 0.45, 0.55, 0.75, 0.9, 1, 1),
    "commerce_global": (0, 0.323, 0.507, 0.635, 0.744, 0.864, 0.933, 0.978, 1),
    "commerce_north_america": (0.018, 0.239, 0.374, 0.466, 0.552, 0.687, 0.822, 0.908, 1),
    "commerce_oceania": (0, 0.239, 0.481, 0.674, 0.865, 1, 1, 1, 1),
    "industry_africa": (0, 0.063, 0.247, 0.403, 0.494, 0.685, 0.919, 1, 1),
    "industry_asia": (0, 0.283, 0.482, 0.629, 0.717, 0.857, 0.909, 0.955, 1),
    "industry_central_south_america": (0, 0.667, 0.889, 0.947, 1, 1, 1, 1, 1),
    "industry_europe": (0, 0.15, 0.27, 0.4, 0.52, 0.7, 0.85, 1, 1),
    "industry_global": (0, 0.297, 0.48, 0.603, 0.694, 0.82, 0.923, 0.987, 1),
    "industry_north_america": (0.026, 0.323, 0.511, 0.637, 0.74, 0.86, 0.937, 0.98, 1),
}
CURVES |= {f"jrc_{name}": PublishedCurve("firms", _JRC, _JRC_METRES, shares) for name, shares in _BUILDINGS.items()}
