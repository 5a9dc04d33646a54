"""Links that a user lists one by one."""

from pathlib import Path

import numpy as np
import pandas as pd

from graphsim.findings import Findings
from graphsim.limits import check_limit


def add_up(rows: pd.DataFrame, keys: list[str], amount: str, file: Path, findings: Findings) -> pd.DataFrame:
    """One row per key, sorted. The amounts are sorted too, so that their sums do not depend on the file's order."""
    totals = rows.sort_values([*keys, amount]).groupby(keys, as_index=False)[amount].sum()
    check_limit("links", len(totals), file)
    if len(totals) < len(rows):
        repeats = rows.index[rows.duplicated(keys, keep=False)]
        message = f"Rows for the same pair were added up: {len(rows):,} rows make {len(totals):,} links."
        findings.add("repair", message, file=file, rows=repeats)
    return totals


def index_links(links: pd.DataFrame, agents: pd.DataFrame) -> pd.DataFrame:
    """Links between ids as `EconomyInputs.links`."""
    ids = pd.Index(agents["id"])
    indexed = pd.DataFrame({side: ids.get_indexer(links[side]) for side in ("seller", "buyer")})
    indexed["product"] = links["product"].to_numpy(np.int64)
    indexed["value"] = links["value"].to_numpy(np.float64)
    return indexed.sort_values(["seller", "buyer", "product"], ignore_index=True)
