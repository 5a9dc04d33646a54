"""Rows and columns that are the sum of others, whatever they are called."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from graphsim.arrays import Floats
from graphsim.errors import listing
from graphsim.findings import Findings, refusal
from graphsim.loaders.io_tables.items import is_part, item_role, repeated_items
from graphsim.loaders.io_tables.nesting import counted_twice
from graphsim.loaders.io_tables.roles import Label

_ROUNDING = 0.002


def report_repeats(labels: Iterable[str], file: Path, findings: Findings) -> None:
    if names := sorted(labels):
        message = f"Totals stand beside their parts. To count each flow once, these were left out: {listing(names)}."
        findings.add("repair", message, file=file)


def each_flow_once(
    values: Floats, rows: list[Label], columns: list[Label], file: Path, findings: Findings
) -> tuple[Floats, list[Label], list[Label]]:
    """Without the totals whose names or codes show that their parts stand beside them."""
    twice = {*_repeated(columns, values.T, rows), *_repeated(rows, values, columns)}
    if len({label.region for label in columns if label.role == "sector"}) == 1:
        codes = [[label.code for label in side] for side in (rows, columns)]
        nested = counted_twice([pd.DataFrame(values, *codes)], surely_nested=False)
        nested -= {label.code for label in rows + columns if label.declared}
        twice |= {label for label in rows + columns if label.code in nested}
    if not twice:
        return values, rows, columns
    report_repeats({label.text for label in twice}, file, findings)
    row_at, column_at = ([at for at, label in enumerate(side) if label not in twice] for side in (rows, columns))
    return values[np.ix_(row_at, column_at)], [rows[at] for at in row_at], [columns[at] for at in column_at]


def _repeated(labels: list[Label], lines: Floats, across: list[Label]) -> list[Label]:
    flows = [label.role != "output" for label in across]
    by_region: dict[str, list[int]] = {}
    for at, label in enumerate(labels):
        if label.role in ("final_demand", "exports", "imports") and not label.by_sector:
            by_region.setdefault(label.region, []).append(at)
    repeated = []
    for group in by_region.values():
        items = [labels[at] for at in group]
        declared = [at for at, item in enumerate(items) if item.declared]
        repeated += [
            items[at] for at in repeated_items([item.code for item in items], lines[group][:, flows], declared)
        ]
        # The parts of a total that is known by name may have names that are not.
        rest = [at for at in group if labels[at].role == "final_demand" and labels[at] not in repeated]
        totals = [labels[at] for at in rest if item_role(labels[at].code) and not is_part(labels[at].code)]
        if totals := [label for label in totals if not label.declared]:
            repeated += sums_of_neighbours(lines[rest][:, flows], [labels[at] for at in rest], totals)
    return repeated


def sums_of_neighbours(lines: Floats, labels: Sequence[Label], suspects: Sequence[Label]) -> list[Label]:
    """The suspects whose line equals the sum of two or more that stand just before it in the file, or just after."""
    order = np.argsort([label.position for label in labels])
    place = {labels[at].position: rank for rank, at in enumerate(order)}
    totals = lines.sum(axis=1)

    def is_sum(rank: int) -> bool:
        line, total = lines[order[rank]], totals[order[rank]]
        for side in order[:rank][::-1], order[rank + 1 :]:
            for last in np.flatnonzero(np.abs(np.cumsum(totals[side]) - total) < _ROUNDING * abs(total))[:3]:
                parts = lines[side[: last + 1]]
                if parts.any(axis=1).sum() > 1 and np.abs(parts.sum(axis=0) - line).sum() < _ROUNDING * abs(total):
                    return True
        return False

    return [label for label in suspects if is_sum(place[label.position])]


def refuse_subtotals(values: Floats, rows: list[Label], columns: list[Label], file: Path) -> None:
    """`manufacturing` beside its industries, or `final_demand` beside its parts, would count them twice."""
    busy = np.count_nonzero(values, axis=1) > 1
    sectors = [
        row for row, sells in zip(rows, busy, strict=True) if sells and row.role == "sector" and not row.declared
    ]
    keys = {row.key for row in sums_of_neighbours(values, rows, sectors)}
    for label in sums_of_neighbours(values.T, columns, [column for column in columns if column.key in keys]):
        raise refusal(
            f"The row and the column '{label.text}' equal the sum of those beside them.",
            file=file,
            remedy="Declare it under `io_table.roles`: as `ignore` if it is a subtotal, else under `sectors`.",
        )
    flows = values[[label.role != "output" for label in rows]]
    groups: dict[tuple[str, str], list[int]] = {}
    for at, label in enumerate(columns):
        if label.role == "final_demand":
            groups.setdefault((label.region, label.role), []).append(at)
    for group in groups.values():
        parts = flows[:, group]
        if parts.any(axis=0).sum() < 3:
            continue
        for at in group:
            label = columns[at]
            # In a single row, any other column may equal the sum of the rest by chance.
            suspect = (parts.any(axis=1).sum() > 1 or "final" in label.text.casefold()) and not is_part(label.code)
            if suspect and not label.declared and np.allclose(2 * flows[:, at], parts.sum(axis=1), rtol=1e-4):
                raise refusal(
                    f"The column '{label.text}' equals the sum of the other columns of final demand.",
                    file=file,
                    remedy="Declare it under `io_table.roles`: as `ignore` if it is a total, else as `final_demand`.",
                )
