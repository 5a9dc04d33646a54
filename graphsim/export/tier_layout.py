"""Where the boxes and lines of a chain stand, for the report and for figures alike.

A tier with many firms shows those that matter most, and one box for all the others of each colour.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from graphsim.analysis.tiers import OUTSIDE, Tiers, Wave
from graphsim.arrays import Flags, Floats, Ints
from graphsim.export import palette
from graphsim.export.words import counted, names_of

BOX_WIDTH, BOX_HEIGHT, COLUMN, ROW, TOP = 150, 36, 236, 44, 44
_MOST_BOXES, _MOST_TIERS, _LETTERS = 14, 7, 20
_SHARED_ROWS, _SHARED_COLUMNS = 12, 24


class Shade(NamedTuple):
    label: str
    fill: str
    ink: str = "#1c2530"


_PLAIN = "#e9ecef"
_SCALE = (("#8c2981", "#ffffff"), ("#c2410c", "#ffffff"), ("#f2a23c",), ("#f6dfa4",))


@dataclass(frozen=True)
class Colouring:
    """By firm, but for the title and the shades."""

    title: str
    shades: Sequence[Shade]
    """The gravest first. The last is that of the firms with nothing to show."""
    shade: Ints
    notes: Sequence[str]
    order: Ints
    """The firms, from the one that matters most."""


class Box(NamedTuple):
    x: float
    y: float
    label: str
    full_label: str
    note: str
    shade: Shade
    firms: int
    size: tuple[int, int] = BOX_WIDTH, BOX_HEIGHT


class Line(NamedTuple):
    points: list[tuple[float, float]]
    """Of a cubic curve from the seller to the buyer."""
    width: float
    marked: bool


class Diagram(NamedTuple):
    title: str
    boxes: list[Box]
    lines: list[Line]
    headings: list[tuple[float, str, str]]
    shades: list[Shade]
    width: float
    height: float
    left_out: int


class SharedRow(NamedTuple):
    label: str
    others: int
    """The firms of its tier that stand behind the very same direct suppliers."""
    tier: int
    suppliers: int
    share: float

    @property
    def and_others(self) -> str:
        return f" and {self.others:,} more" * bool(self.others)


class Shared(NamedTuple):
    """The suppliers behind several of our direct ones."""

    rows: list[SharedRow]
    columns: list[str]
    behind: Flags
    found: int
    followed: int
    direct: int


def labels_of(tiers: Tiers, anonymous: bool) -> list[str]:
    return tiers.aliases if anonymous else names_of(tiers.firms)


def shortened(label: str) -> str:
    """Both ends stay, since names often differ only at the end."""
    return label if len(label) <= _LETTERS else f"{label[: _LETTERS - 7]}…{label[-6:]}"


def _in_classes(values: Floats, unit: str) -> tuple[list[Shade], Ints]:
    """Up to four ranges of about as many distinct values, the lowest first. What is not finite comes after them."""
    distinct = np.unique(values[np.isfinite(values)])
    parts = np.array_split(distinct, min(len(distinct), len(_SCALE))) if len(distinct) else []
    spans = (f"{part[0]:g}" + f" to {part[-1]:g}" * (len(part) > 1) for part in parts)
    shades = [Shade(unit.format(span), *colours) for span, colours in zip(spans, _SCALE, strict=False)]
    return shades, np.searchsorted([part[-1] for part in parts], np.nan_to_num(values, nan=np.inf))


def by_sharing(tiers: Tiers) -> Colouring:
    count = tiers.sharing.served
    shades = [Shade("behind several direct suppliers", *_SCALE[2]), Shade("others", _PLAIN)]
    notes = [f"behind {number:,} direct suppliers" if number > 1 else "" for number in count]
    order = np.lexsort((-tiers.output, -tiers.sharing.share))
    return Colouring("The chain by tier", shades, (count < 2).astype(np.int64), notes, order)


def by_survival(tiers: Tiers, ranking: pd.DataFrame) -> Colouring:
    """`ranking` has one row for each of some firms."""
    rows = ranking.set_index("id").reindex(tiers.firms["id"])
    days, rank = (rows[name].to_numpy(np.float64, na_value=np.nan) for name in ("days_to_survive", "rank"))
    notes = [
        "" if np.isnan(n) else "any outage is covered" if np.isnan(d) else f"{d:g} days"
        for d, n in zip(days, rank, strict=True)
    ]
    if "days_uncovered" in rows:
        late = (rows["days_uncovered"] > 0).to_numpy()
        notes = [
            f"{note}, back in {back:g}" if d >= 0 else note
            for note, d, back in zip(notes, days, rows["recovery_days"], strict=True)
        ]
        shades, shade = (
            [Shade("recovers too late", *_SCALE[1]), Shade("recovers in time", "#cfe5f4")],
            1 - late + np.isnan(rank),
        )
    else:
        shades, shade = _in_classes(days, "{} days")
    order = np.lexsort((-tiers.output, days, -rows[ranking.attrs.get("rank_by", "total_loss")].round(9)))
    others = " or ".join(
        ["never a shortfall"] * bool((np.isnan(days) & (rank > 0)).any()) + ["not ranked"] * bool(np.isnan(rank).any())
    )
    return Colouring("How long each firm may be out", [*shades, Shade(others, _PLAIN)], shade, notes, order)


def by_wave(tiers: Tiers, wave: Wave, step: str) -> Colouring:
    shades, when = _in_classes(np.where(np.isfinite(wave.struck), np.inf, wave.short), f"runs short in {step} {{}}")
    cases = [np.isfinite(first) for first in (wave.struck, wave.short, wave.slowed)]
    shade = np.select(cases, [0, 1 + when, len(shades) + 1], len(shades) + 2)
    first = np.select(cases, [wave.struck, wave.short, wave.slowed], np.inf)
    notes = [f"from {step} {number:.0f}" if number < np.inf else "" for number in first]
    shades = [
        Shade("disrupted", "#1c2530", "#ffffff"),
        *shades,
        Shade("gets fewer orders", "#cfe5f4"),
        Shade("not affected", _PLAIN),
    ]
    return Colouring("How the shortage travels", shades, shade, notes, np.lexsort((-tiers.output, first, shade)))


def _members(column: Ints, colouring: Colouring) -> list[Ints]:
    """The firms of each box."""
    boxes: list[Ints] = []
    for number in range(column.max() + 1):
        firms = colouring.order[column[colouring.order] == number]
        named = len(firms) if len(firms) <= _MOST_BOXES else _MOST_BOXES - len(np.unique(colouring.shade[firms])) - 3
        rest = firms[named:]
        boxes += [
            *firms[:named, None],
            *(rest[colouring.shade[rest] == one] for one in np.unique(colouring.shade[rest])),
        ]
    return boxes


def _heights(column: Ints, several: Flags, trade: Floats) -> Floats:
    """In rows. A firm stands near the middle of its customers, and the boxes of several come last."""
    rows, most = np.zeros(len(column)), np.bincount(column).max()
    for number in range(column.max() + 1):
        own, placed = np.flatnonzero(column == number), column < number
        customers = trade[np.ix_(own, placed & ~several)] > 0
        middle = customers @ rows[placed & ~several] / np.maximum(1, customers.sum(axis=1))
        order = np.lexsort((np.where(customers.any(axis=1), middle, most) * ~several[own], several[own]))
        rows[own[order]] = np.arange(len(own)) + (most - len(own)) / 2
    return rows


def _curve(seller: Box, buyer: Box) -> list[tuple[float, float]]:
    """A sale within a tier, or back to a deeper one, ends at the buyer's right side."""
    start, bend = seller.x + BOX_WIDTH, (COLUMN - BOX_WIDTH) / 2
    end, side = (buyer.x, -1) if buyer.x > seller.x else (buyer.x + BOX_WIDTH, 1)
    high, low = seller.y + BOX_HEIGHT / 2, buyer.y + BOX_HEIGHT / 2
    return [(start, high), (start + bend, high), (end + side * bend, low), (end, low)]


def diagram(tiers: Tiers, colouring: Colouring, labels: Sequence[str]) -> Diagram:
    column = np.minimum(tiers.tier, _MOST_TIERS - 1)
    members, last = _members(column, colouring), column.max()
    sizes, first = np.array([len(firms) for firms in members]), np.array([firms[0] for firms in members])
    where = np.concatenate(members), np.repeat(np.arange(len(members)), sizes)
    inside = sparse.csr_array((np.ones(sizes.sum()), where), (len(column), len(members)))
    trade = (inside.T @ tiers.sales @ inside).toarray()
    np.fill_diagonal(trade, 0.0)
    rows, boxes = _heights(column[first], sizes > 1, trade), []
    for firm, size, row in zip(first, sizes.tolist(), rows, strict=True):
        shade = colouring.shades[colouring.shade[firm]]
        label, note = (labels[firm], colouring.notes[firm]) if size == 1 else (f"{size:,} others", "")
        boxes.append(Box(COLUMN * (last - column[firm]), TOP + ROW * row, shortened(label), label, note, shade, size))
    # The colours of grave firms are dark, and a line between two of them is a way that the trouble takes.
    grave = [box.shade.fill not in (_PLAIN, "#cfe5f4") for box in boxes]
    telling = not all(grave)
    lines = [
        Line(
            _curve(boxes[a], boxes[b]), 0.6 + 4 * np.sqrt(trade[a, b] / trade.max()), telling and grave[a] and grave[b]
        )
        for a, b in np.argwhere(trade)
    ]
    headings = [
        (
            COLUMN * (last - number),
            f"Tier {number}" + " and beyond" * bool(number == last < tiers.tier.max()),
            counted(count, "firm"),
        )
        for number, count in enumerate(np.bincount(column[column != OUTSIDE]).tolist())
    ]
    return Diagram(
        title=colouring.title,
        boxes=boxes,
        lines=sorted(lines, key=lambda line: line.marked),
        headings=headings,
        shades=[shade for shade in colouring.shades if any(box.shade is shade for box in boxes)],
        width=max(x for x, _ in [(COLUMN * last + BOX_WIDTH, 0), *(p for line in lines for p in line.points)]) + 4,
        height=TOP + ROW * (rows.max() + 1),
        left_out=int((column == OUTSIDE).sum()),
    )


def shared_suppliers(tiers: Tiers, labels: Sequence[str]) -> Shared:
    sharing = tiers.sharing
    found = np.flatnonzero(sharing.served > 1)
    found = found[np.lexsort((-tiers.output[found], tiers.tier[found], -sharing.share[found].round(9)))]
    alike = np.c_[sharing.bits[:, found].T, tiers.tier[found].astype(np.uint64)]
    _, first, sizes = np.unique(alike, axis=0, return_index=True, return_counts=True)
    shown = np.argsort(first)[:_SHARED_ROWS]
    firms = found[first[shown]]
    behind = sharing.behind(firms)
    columns = np.flatnonzero(behind.any(axis=0))[:_SHARED_COLUMNS]
    rows = [
        SharedRow(labels[firm], int(size) - 1, int(tiers.tier[firm]), int(sharing.served[firm]), sharing.share[firm])
        for firm, size in zip(firms, sizes[shown], strict=True)
    ]
    names = [labels[firm] for firm in sharing.direct[columns]]
    return Shared(rows, names, behind[:, columns], len(found), len(sharing.direct), int((tiers.tier == 1).sum()))


def made_by_tier(wave: Wave) -> dict[str, Floats]:
    """In per cent against normal, for the nearest tiers, until little is left to see."""
    made = 100 * (np.array(wave.made)[:, : len(palette.SERIES)] - 1)
    moved = np.abs(made).max(axis=1)
    last = np.flatnonzero(moved >= 0.02 * moved.max())[-1]
    return {f"Tier {number}": values for number, values in enumerate(made[: last + 3].T)}
