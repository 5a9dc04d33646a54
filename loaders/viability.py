"""Whether producers can pay for their inputs, and whether their work ever reaches a final buyer."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from graphsim.arrays import Floats
from graphsim.errors import listing
from graphsim.findings import Findings, refusal


def check_viability(
    sales: sparse.csr_array,
    *,
    final_sales: Floats,
    inputs: Floats,
    names: Sequence[str],
    file: Path,
    findings: Findings,
) -> None:
    """`sales` is sellers x buyers, among the producers called `names`."""
    # Output is the sum of sales, so the coefficients have a spectral radius of at most 1. It is exactly 1, and the
    # economy not productive, if and only if some producers have no chain of sales that ends at a final buyer.
    tiers = csgraph.dijkstra(sales.T, indices=np.flatnonzero(final_sales > 0), unweighted=True, min_only=True)
    if len(closed := np.flatnonzero(np.isinf(tiers))):
        makers = listing(names[at] for at in closed.tolist())
        raise refusal(
            f"The economy is not productive: nothing made by {makers} ever reaches final demand or exports.",
            file=file,
            remedy="Add their sales to final buyers, or remove them.",
        )
    output = sales.sum(axis=1) + final_sales
    if len(losing := np.flatnonzero(inputs > output * (1 + 1e-9))):
        shown = listing(f"{names[at]} ({inputs[at]:,.6g} against {output[at]:,.6g})" for at in losing.tolist())
        message = f"Inputs are worth more than output, so value added is negative: {shown}."
        findings.add("warning", message, file=file, remedy="Check that all of their sales are listed.")
