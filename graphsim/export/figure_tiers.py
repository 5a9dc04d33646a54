"""Figures of a chain by tier."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, PathPatch, Rectangle
from matplotlib.path import Path

from graphsim.analysis.tiers import Tiers, Wave
from graphsim.engine.history import History
from graphsim.errors import InputError
from graphsim.export import palette
from graphsim.export import tier_layout as layout
from graphsim.export.figures import NotebookFigure
from graphsim.export.lettering import lettered
from graphsim.network.suppliers import SupplierNetwork
from graphsim.units import percent

_UNITS_AN_INCH = 100
_TITLE: dict[str, Any] = {"fontsize": "medium", "fontweight": "bold"}


def _draw_chain(ax: Axes, chain: layout.Diagram) -> None:
    for line in chain.lines:
        curve = Path(line.points, [Path.MOVETO, *[Path.CURVE4] * 3])
        colour = palette.SERIES[2] if line.marked else palette.MUTED
        ax.add_patch(PathPatch(curve, fill=False, edgecolor=colour, linewidth=0.7 * line.width, alpha=0.35))
    for box in chain.boxes:
        for shift in (3, 0) if box.firms > 1 else (0,):
            corner = box.x + shift, box.y + shift
            ax.add_patch(Rectangle(corner, *box.size, facecolor=box.shade.fill, edgecolor="white", zorder=2))
        label, style = lettered(box.label)
        ax.text(
            box.x + 7,
            box.y + (15 if box.note else 22),
            label,
            fontsize=8,
            fontweight="bold",
            color=box.shade.ink,
            **style,
        )
        ax.text(box.x + 7, box.y + 29, box.note, fontsize=7, color=box.shade.ink)
    for x, tier, firms in chain.headings:
        ax.text(x, 18, tier, fontsize=9, fontweight="bold")
        ax.text(x, 33, firms, fontsize=8, color=palette.MUTED)
    key = [Patch(color=shade.fill, label=shade.label) for shade in chain.shades]
    ax.legend(handles=key, loc="upper left", bbox_to_anchor=(0, 0), ncols=3, frameon=False, fontsize=8)
    ax.set(xlim=(0, max(chain.width, 600)), ylim=(chain.height, 0))
    ax.set_title(chain.title, loc="left", **_TITLE)
    ax.set_axis_off()


def _draw_shared(ax: Axes, shared: layout.Shared) -> None:
    row, column = np.nonzero(shared.behind)
    ax.scatter(column, row, color=palette.SERIES[2], zorder=2)
    rows = [
        f"{layout.shortened(one.label)}{one.and_others} ({one.suppliers:,}; {percent(one.share)})"
        for one in shared.rows
    ]
    columns = list(map(layout.shortened, shared.columns))
    for axis, names, rotation in (ax.yaxis, rows, 0), (ax.xaxis, columns, 90):
        text, style = lettered("\n".join(name.replace("\n", " ") for name in names))
        axis.set_ticks(range(len(names)), text.split("\n"), fontsize=8, rotation=rotation, **style)
    ax.set(xlim=(-0.5, len(columns) - 0.5), ylim=(len(rows) - 0.5, -0.5))
    ax.set_title("Shared suppliers (direct suppliers that they feed; share of purchases)", loc="right", **_TITLE)
    ax.grid(color=palette.NETWORK, linewidth=0.4)
    ax.spines[:].set_visible(False)


def _figure(chain: layout.Diagram, lower_inches: float) -> tuple[Figure, Axes | None]:
    """With the axes of a second panel, if that has any height."""
    heights = [chain.height / _UNITS_AN_INCH + 1, *[lower_inches] * bool(lower_inches)]
    figure = NotebookFigure(figsize=(max(chain.width, 700) / _UNITS_AN_INCH + 0.2, sum(heights)), layout="constrained")
    panels = [part.subplots() for part in figure.subfigures(len(heights), height_ratios=heights, squeeze=False).flat]
    _draw_chain(panels[0], chain)
    return figure, panels[1] if lower_inches else None


def plot_chain(
    suppliers: SupplierNetwork, ranking: pd.DataFrame | None, ours: Mapping[str, Any] | None, anonymous: bool
) -> Figure:
    tiers = Tiers(suppliers, ours)
    if ranking is None:
        colouring = layout.by_sharing(tiers)
    elif "days_to_survive" in ranking and ranking["id"].isin(tiers.firms["id"]).all():
        colouring = layout.by_survival(tiers, ranking.drop_duplicates("id"))
    else:
        raise InputError("plot_tiers takes a ranking of this model's single firms, from criticality(of='firms').")
    labels = layout.labels_of(tiers, anonymous)
    shared = layout.shared_suppliers(tiers, labels)
    figure, ax = _figure(layout.diagram(tiers, colouring, labels), shared.found and 1.5 + 0.22 * len(shared.rows))
    if ax:
        _draw_shared(ax, shared)
    return figure


def plot_wave(history: History, ours: Mapping[str, Any] | None, anonymous: bool) -> Figure:
    tiers, step = Tiers(history.setup.built.suppliers, ours), history.setup.scenario.step
    wave = Wave(tiers)
    for engine in history.replay():
        wave.observe(engine)
    figure, ax = _figure(
        layout.diagram(tiers, layout.by_wave(tiers, wave, step), layout.labels_of(tiers, anonymous)), 2.4
    )
    assert ax
    for (label, made), colour in zip(layout.made_by_tier(wave).items(), palette.SERIES, strict=False):
        ax.plot(made, color=colour, label=label)
    ax.set(xlabel=step, ylabel="% against normal")
    ax.set_title("Production by tier", loc="left", **_TITLE)
    ax.legend(frameon=False, fontsize=8, loc="center left", bbox_to_anchor=(1, 0.5))
    ax.spines[["top", "right"]].set_visible(False)
    return figure
