"""Who bears a run's loss, as plain data for a page."""

import pandas as pd

from graphsim.engine.history import History
from graphsim.export.words import names_of

MOST_LISTED = 10
_BEARERS = {"household": "households", "country": "export buyers", "firm": "firms"}


def bearers(history: History) -> dict[str, float]:
    """The loss in money of households, of export buyers and of firms. They add up to the total."""
    borne = dict.fromkeys(_BEARERS.values(), 0.0)
    for loss, values in history.totals.by_row():
        borne[_BEARERS[loss.borne_by]] += float(values.sum())
    return borne


def hardest_hit(table: pd.DataFrame, column: str, key: str = "id") -> list[tuple[str, float]]:
    """Names and amounts, largest first, from `results.places` or `results.sectors`."""
    top = table.nlargest(MOST_LISTED, column)
    top = top[top[column] > max(1e-12, 1e-6 * top[column].max())]
    rows = zip(names_of(top, key), top.get("kind", [""] * len(top)), top[column], strict=True)
    return [(f"Export buyers in {name}" if kind == "country" else name, amount) for name, kind, amount in rows]
