"""What firms and transactions state for themselves, in place of the scenario's settings."""

from pathlib import Path

import numpy as np
import pandas as pd

from graphsim.arrays import Flags, Floats, Ints, ratio, sum_by
from graphsim.errors import InputError
from graphsim.loaders.inputs import FROM_ITSELF
from graphsim.loaders.where import rows_where
from graphsim.network.suppliers import SupplierNetwork
from graphsim.settings.scenario import Behaviour, ExtraStock


def or_else(stated: Floats, usual: Floats | float) -> Floats:
    return np.where(np.isnan(stated), usual, stated)


def stocked_links(suppliers: SupplierNetwork, extra: ExtraStock, label: Path) -> Ints:
    """The links of the chosen inputs. A firm keeps one stock of an input, whichever of its suppliers is named."""
    holders = rows_where(suppliers.firms, extra.at, label).index
    rows = rows_where(suppliers.trade, extra.of, label).index.to_numpy()
    if not len(rows := rows[np.isin(suppliers.links["buyer"].to_numpy()[rows], holders)]):
        raise InputError(f"{label}: no firm under `at` buys an input under `of`.")
    return np.flatnonzero(np.isin(suppliers.input_of_link, suppliers.input_of_link[rows]))


class InputTerms:
    """By input of a firm. `need` has the input of each link to a firm, and those links come first."""

    def __init__(self, suppliers: SupplierNetwork, need: Ints) -> None:
        self._suppliers, self._need = suppliers, need
        self._links = suppliers.links.iloc[: len(need)]
        self._count = int(need.max(initial=-1)) + 1

    def _any(self, marked: pd.Series | Flags) -> Flags:
        return np.bincount(self._need[np.asarray(marked)], minlength=self._count) > 0

    def stated(self, term: str) -> Floats:
        """The mean by value of the rows that state it; NaN where none does."""
        if term not in self._links:
            return np.full(self._count, np.nan)
        values = self._links[term].to_numpy()
        weight = self._links["value"].to_numpy() * ~np.isnan(values)
        total = sum_by(self._need, np.nan_to_num(values) * weight, self._count)
        return ratio(total, sum_by(self._need, weight, self._count), np.nan)

    def named(self) -> Flags:
        return self._any(self._links["part"] != "") if "part" in self._links else np.zeros(self._count, np.bool_)

    def particular(self) -> Flags:
        """Whether only its own suppliers can provide it."""
        return self._any(self._suppliers.input_numbers[: len(self._need)] > FROM_ITSELF)

    def from_itself(self) -> Flags:
        return ~self._any(self._links["seller"] != self._links["buyer"])

    def extra_days(self, behaviour: Behaviour) -> Floats:
        """Those of `extra_stocks`."""
        days, suppliers = np.zeros(self._count), self._suppliers
        for number, extra in enumerate(behaviour.extra_stocks):
            rows = stocked_links(suppliers, extra, Path(f"behaviour.extra_stocks.{number}"))
            days[np.unique(self._need[rows])] += extra.days
        return days
