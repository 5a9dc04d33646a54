"""Links that a user lists one by one."""

from pathlib import Path

import numpy as np
import pandas as pd

from graphsim.findings import Findings
from graphsim.limits import check_limit


def add_up(rows: pd.DataFrame, pairs: pd.Series, amount: str, file: Path, findings: Findings) -> pd.DataFrame:
    """One row for each of the whole numbers in `pairs`, in their order."""
    order = np.argsort(pairs.to_numpy())
    first = np.diff(pairs.to_numpy()[order], prepend=-1) != 0
    totals = pd.DataFrame({name: column.array[order[first]] for name, column in rows.items()}, copy=False)
    check_limit("links", len(totals), file)
    if len(totals) < len(rows):
        repeated = ~(first & np.roll(first, -1))
        # The amounts are sorted, so that their sums do not depend on the file's order.
        parts = pd.Series(rows[amount].to_numpy()[order[repeated]], np.cumsum(first)[repeated] - 1).sort_values()
        totals.loc[parts.index.unique(), amount] = parts.groupby(level=0).sum()
        message = f"Rows for the same pair were added up: {len(rows):,} rows make {len(totals):,} links."
        findings.add("repair", message, file=file, rows=rows.index[np.sort(order[repeated])])
    return totals
