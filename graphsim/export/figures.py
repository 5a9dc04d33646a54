"""Figures for papers and notebooks. They are made without pyplot, so they open no window and share no state."""

import io

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from graphsim.engine.history import History
from graphsim.export import palette
from graphsim.export.timeseries import Timeseries


class NotebookFigure(Figure):
    """A notebook shows plain figures only once pyplot has been imported."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png")
        return picture.getvalue()


def plot_timeseries(history: History) -> Figure:
    timeseries = Timeseries(history, next(history.replay()))
    panels, steps = timeseries.panels(), np.arange(timeseries.horizon + 1)
    figure = NotebookFigure(figsize=(7, 0.4 + 2.1 * len(panels)), layout="constrained")
    for ax, panel in zip(figure.subplots(len(panels), sharex=True), panels, strict=True):
        for first, last in timeseries.disrupted:
            ax.axvspan(first - 0.5, last + 0.5, color=palette.INK, alpha=0.06, linewidth=0)
        for (label, values), top, colour in zip(panel.series.items(), panel.tops, palette.SERIES, strict=False):
            if panel.stacked:
                ax.bar(steps, values, bottom=top - values, color=colour, label=label)
            else:
                ax.plot(steps, values, color=colour, label=label)
        ax.use_sticky_edges = False
        ax.axhline(0, color=palette.MUTED, linewidth=0.6)
        ax.set_title(panel.title, loc="left", fontsize="medium", fontweight="bold")
        ax.set_ylabel(panel.unit, fontsize="small")
        ax.spines[["top", "right"]].set_visible(False)
        if len(panel.series) > 1:
            ax.legend(frameon=False, fontsize="small")
    ax.set(xlabel=f"{timeseries.step_name}{' (shaded while disrupted)' * bool(timeseries.disrupted)}")
    ax.set_xlim(-0.5, timeseries.horizon + 0.5)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure
