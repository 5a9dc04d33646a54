"""The words in which layers say yes and no, a direction or a surface."""

import pandas as pd

from graphsim.text import column_text

_BLANK = ("", "nan", "null", "none", "na", "n/a")
YES = dict.fromkeys(("yes", "y", "true", "1"), 1.0)
NO = dict.fromkeys(("no", "n", "false", "0"), 0.0)
DIRECTIONS = YES | NO | {"f": 1.0, "ft": 1.0, "-1": -1.0, "t": -1.0, "tf": -1.0, "reverse": -1.0, "b": 0.0}
# OpenStreetMap's streets whose direction changes by the hour or by signal are open both ways in any one step.
DIRECTIONS |= dict.fromkeys(("both", "reversible", "alternating"), 0.0)
UNPAVED = (
    *("unpaved", "unsealed", "gravel", "fine_gravel", "compacted", "pebblestone", "laterite", "murram"),
    *("dirt", "earth", "earthen", "ground", "clay", "grass", "mud", "sand", "rock"),
    *("soil", "gravel_road", "shells", "salt", "ice", "snow", "woodchips", "grass_paver", "stepping_stones"),
)
PAVED = (
    *("paved", "sealed", "asphalt", "bitumen", "bituminous", "tarmac", "blacktop", "chipseal", "concrete"),
    *("concrete:plates", "concrete:lanes", "paving_stones", "sett", "cobblestone", "bricks", "metal", "wood"),
    *("unhewn_cobblestone", "brick", "cement", "stone", "metal_grid", "tar", "pavement"),
)


def words_of(values: pd.Series) -> pd.Series:
    """In lower case, with an empty text for each way to leave a cell blank."""
    words = column_text(values).str.lower()
    return words.mask(words.isin(_BLANK), "")
