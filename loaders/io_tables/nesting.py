"""Codes of NACE, CPA or ISIC that stand beside their own parts, such as `C10-12` beside `C10`, `C11` and `C12`."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise
from string import ascii_uppercase

import numpy as np
import pandas as pd

_FIRST_DIVISIONS = (1, 5, 10, 35, 36, 41, 45, 49, 55, 58, 64, 68, 69, 77, 84, 85, 86, 90, 94, 97, 99, 100)
_SECTIONS = dict(zip(ascii_uppercase, pairwise(_FIRST_DIVISIONS), strict=False))
_TOLERANCE = 0.002


def span(code: str) -> range | None:
    """The classes that a code covers: `C10-12` is 1000 to 1299. None for any other kind of label."""
    code = code.upper().removeprefix("CPA_")
    if match := re.fullmatch(r"([A-U])(?:[-_]([A-U]))?", code):
        return range(_SECTIONS[match[1]][0] * 100, _SECTIONS[match[2] or match[1]][1] * 100)
    match = re.fullmatch(r"([A-U])(\d\d)(?:([AB])|[-_T][A-U]?(\d\d))?", code)
    if not match or int(match[2]) not in range(*_SECTIONS[match[1]]):
        return None
    first = int(match[2]) * 100
    if match[3]:
        return range(first, first + 50) if match[3] == "A" else range(first + 50, first + 100)
    return range(first, int(match[4] or match[2]) * 100 + 100)


def counted_twice(tables: Sequence[pd.DataFrame], *, surely_nested: bool) -> set[str]:
    """The labels to leave out, so that each flow is counted once and at the finest level that is complete.

    A code gives way to parts that add up to it. Otherwise the parts give way, if the codes are `surely_nested`.
    """
    labels = sorted({label for table in tables for label in [*table.index, *table.columns]})
    spans = {label: covered for label in labels if (covered := span(label))}
    # `L` and `L68` cover the same classes, and the shorter code is the parent.
    inside = {
        whole: {
            part
            for part, own in spans.items()
            if covered.start <= own.start and own.stop <= covered.stop and (own != covered or len(part) > len(whole))
        }
        for whole, covered in spans.items()
    }
    nested = {label for whole, parts in inside.items() if parts for label in (whole, *parts)}

    def outermost(codes: Collection[str]) -> set[str]:
        return set(codes).difference(*(inside[code] for code in codes))

    def sizes(codes: Iterable[str]) -> np.ndarray:
        """Their sales and purchases in each table, leaving aside those among nested codes."""
        chosen = list(codes)
        sides = [side for table in tables for side in (table, table.T)]
        return np.array([side.loc[side.index.isin(chosen), ~side.columns.isin(nested)].sum().sum() for side in sides])

    def kept(code: str) -> set[str]:
        if not inside[code]:
            return {code}
        parts = set().union(*map(kept, outermost(inside[code])))
        whole, summed = sizes([code]), sizes(parts)
        if np.allclose(summed, whole, rtol=_TOLERANCE) and whole.any():
            return parts
        if not surely_nested:
            return {code, *parts}
        return parts if np.abs(summed).sum() > np.abs(whole).sum() else {code}

    def flows_among(codes: Collection[str]) -> float:
        return float(sum(table.loc[table.index.isin(codes), table.columns.isin(codes)].sum().sum() for table in tables))

    coarsest = outermost(nested)
    finest = set().union(*map(kept, coarsest))
    complete = flows_among(finest) >= (1 - 5 * _TOLERANCE) * flows_among(coarsest)
    return nested - (finest if complete or not surely_nested else coarsest)
