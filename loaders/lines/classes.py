"""Speeds, costs and capacities by the values of a column."""

import numpy as np
import pandas as pd

from graphsim.errors import listing, suggest
from graphsim.loaders.lines.values import Column
from graphsim.settings.transport import LineClasses


def apply_classes(lines: pd.DataFrame, column: Column, classes: LineClasses) -> None:
    """Give each line its class's figures, where it states none of its own."""
    texts = column.text()
    for value, figures in classes.values.items():
        rows = (texts.str.casefold() == value.strip().casefold()).to_numpy()
        if not rows.any():
            known = sorted(set(texts) - {""})
            message = f"classes: no line has the {column.values.name} '{value}'."
            remedy = suggest(value, known).strip() or f"Its values: {listing(known)}."
            column.findings.add("error", message, file=column.file, remedy=remedy)
        for name, figure in figures.model_dump(exclude_none=True).items():
            unstated = ~lines[name] if name == "detour_only" else ~np.isfinite(lines[name])
            lines.loc[rows & unstated, name] = figure
