"""What borders and changes of mode add to the lines of a DisruptSC folder."""

import pandas as pd

from graphsim.settings.transport import Crossing, Rates, TransportSettings

AT_BORDER = {"fee": 30.0, "delay_hours": 1.5}
_AT_TRANSFER = {"fee": 2.2, "delay_hours": 12.0}  # The default rates of every transfer.


def _pair(text: str) -> str:
    return "-".join(sorted(part.strip() for part in text.casefold().split("-")))


def add_border_charges(lines: pd.DataFrame, special: pd.Series, settings: TransportSettings) -> None:
    crossing = special.str.contains("custom|border")
    for key, default in AT_BORDER.items():
        given = {mode: getattr(border, key) for mode, border in settings.borders.items()}
        lines[key] += lines["mode"].map(given).astype(float).fillna(default) * crossing


def set_transfer_charges(lines: pd.DataFrame, multimodes: pd.Series, settings: TransportSettings) -> None:
    """A line's figures come on top of its mode's, and so they are the difference to those."""
    by_pair: dict[str, Crossing] = {_pair(name): crossing for name, crossing in settings.multimodes.items()}
    rates = settings.rates.get("transfer", Rates()).model_dump(exclude_none=True)
    for key, default in _AT_TRANSFER.items():
        given = multimodes.map(_pair).map({pair: getattr(crossing, key) for pair, crossing in by_pair.items()})
        lines[key] += (given.astype(float) - rates.get(key, default)).fillna(0)
