"""Ratings of how much each sector depends on each of its inputs."""

from pathlib import Path

import numpy as np
import pandas as pd

from graphsim.loaders.records import Records
from graphsim.loaders.tables import read_table


def read_input_criticality(path: Path | str) -> pd.DataFrame:
    """The columns `input`, `buyer` (sectors) and `criticality` (1, 0.5 or 0), sorted, with each pair once."""
    names = ("input", "buyer", "criticality")
    records = Records(read_table(path, expect=names), Path(path))
    records.require(*names)
    ratings = pd.DataFrame({"input": records.text("input"), "buyer": records.text("buyer")})
    ratings["criticality"] = records.numbers("criticality")
    records.refuse(
        ~np.isin(ratings["criticality"], (0, 0.5, 1)),
        "The criticality is not 1, 0.5 or 0.",
        "Use 1 for a critical input, 0.5 for an important one and 0 for the rest.",
    )
    records.refuse(ratings.duplicated(["input", "buyer"], keep=False), "A pair is rated twice.", "Keep one row.")
    records.check()
    return ratings.sort_values(["input", "buyer"], ignore_index=True)
