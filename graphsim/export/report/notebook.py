"""The map of a report on its own, for a notebook."""

import html
from dataclasses import dataclass, field

from graphsim.analysis import results
from graphsim.analysis.sweep.ranking import Ranking
from graphsim.engine.history import History
from graphsim.errors import InputError
from graphsim.export.report.frames import Frames
from graphsim.export.report.page import page_html
from graphsim.export.report.ranking import ranking_explorer
from graphsim.export.report.run import map_data


@dataclass(frozen=True)
class NotebookMap:
    """A notebook shows it in a frame. It needs no internet and no running Python."""

    title: str
    html: str = field(repr=False)
    """The whole page, which any browser opens."""
    height: int

    def _repr_html_(self) -> str:
        style = f"width:100%;height:{self.height}px;border:0"
        return f'<iframe title="{html.escape(self.title)}" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'


def run_map(history: History) -> NotebookMap:
    if not history.setup.built.settings.located:
        raise InputError("There is no map to draw: the model has no `transport`. See result.plot() and result.firms.")
    frames = Frames(history)
    for engine in history.replay():
        frames.observe(engine)
        if engine.step >= frames.timeseries.horizon and frames.items[-1].step >= (history.first_disrupted_step or 0):
            break
    data, title = map_data(history, frames, results.places(history)), "Where freight goes, and who loses"
    context = {
        "summary": results.summary(history),
        "frames": data["frames"],
        "disruptions": frames.timeseries.disruptions,
        "modes": sorted(set(data["edges"]["mode"])),
    }
    return NotebookMap(title, page_html("notebook.html", "flows.js", data, title=title, **context), 660)


def ranking_map(ranking: Ranking) -> NotebookMap:
    data, context = ranking_explorer(ranking)
    title = "What matters most"
    return NotebookMap(title, page_html("notebook.html", "explorer.js", data, title=title, explorer=context), 820)
