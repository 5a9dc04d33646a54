"""Ratings of how much each sector depends on each of its inputs."""

from pathlib import Path

import numpy as np
import pandas as pd

from graphsim.loaders.records import read_records
from graphsim.settings.columns import RatingColumns
from graphsim.settings.economy import TableFile


def read_input_criticality(path: Path | str) -> pd.DataFrame:
    """The columns `input`, `buyer` (sectors) and `criticality` (1, 0.5 or 0), sorted, with each pair once."""
    records = read_records(TableFile.parse({"path": path}), RatingColumns())
    ratings = pd.DataFrame({name: records.read(name) for name in RatingColumns.model_fields})
    records.refuse(
        ~np.isin(ratings["criticality"], (0, 0.5, 1)),
        "The criticality is not 1, 0.5 or 0.",
        "Use 1 for a critical input, 0.5 for an important one and 0 for the rest.",
    )
    records.refuse(ratings.duplicated(["input", "buyer"], keep=False), "A pair is rated twice.", "Keep one row.")
    records.check()
    return ratings.sort_values(["input", "buyer"], ignore_index=True)
