"""Observed series, tied to the model's products and to the run's steps."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from graphsim.analysis.calibration.activity import at_baseline
from graphsim.arrays import Flags, Floats, Ints, ratio
from graphsim.engine.setup import Setup
from graphsim.errors import listing, suggest
from graphsim.findings import Findings, refusal
from graphsim.loaders.columns import code_key
from graphsim.loaders.observed_output import TOTAL, read_groups, read_observed_output
from graphsim.settings.observed_output import ObservedOutput

_ALL = (TOTAL, "all", "gdp")
_SECTIONS = re.compile(r"([A-U])(?:[-_]([A-U])$|\d|$)")


@dataclass(frozen=True)
class Observations:
    table: pd.DataFrame
    """A row for each: its `sector`, `date` or `step`, `weight`, and the `observed` change in percent."""
    members: Flags
    """Series by products."""
    series: Ints
    begins: Floats
    ends: Floats
    """On the scale on which step k lasts from k to k + 1."""

    @property
    def steps(self) -> int:
        return int(np.ceil(self.ends.max() - 1e-9)) - 1

    def changes(self, amounts: Floats, undisrupted: Floats) -> Floats:
        """For each observation, in percent, from money by step and product."""
        return np.round(100 * (ratio(self._sums(amounts), self._sums(undisrupted), 1.0) - 1), 10) + 0.0

    def _sums(self, amounts: Floats) -> Floats:
        by_series = amounts @ self.members.T
        before_step = np.cumsum(by_series, axis=0) - by_series

        def until(moments: Floats) -> Floats:
            # Step 0 stands for all the time before the run.
            step = np.clip(np.floor(moments), 0, len(amounts) - 1).astype(np.int64)
            return np.asarray(before_step[step, self.series] + (moments - step) * by_series[step, self.series])

        return until(self.ends) - until(self.begins)


def _sections(sectors: pd.Series) -> dict[str, set[str]]:
    """The sectors of each ISIC section, if all codes begin with theirs, as `C20` and `R_S` do."""
    sections: dict[str, set[str]] = {}
    for sector in sectors.unique():
        if not (found := _SECTIONS.match(sector)):
            return {}
        for letter in range(ord(found[1]), ord(found[2] or found[1]) + 1):
            sections.setdefault(chr(letter), set()).add(sector)
    # In older tables of the OECD every code begins with D, for division.
    return sections if len(sections) > 1 else {}


def _members(names: pd.Index, products: pd.DataFrame, source: ObservedOutput) -> Flags:
    at_home = products[~products["imported"]]
    known = {name: set(products["sector"]) for name in _ALL} | _sections(at_home["sector"])
    for column in "type", "name", "sector":
        known |= {str(name): set(own) for name, own in products["sector"].groupby(products[column]) if name}
    by_key = {code_key(name): sectors for name, sectors in known.items()}
    groups: Mapping[str, tuple[str, ...]] = {code_key(name): own for name, own in read_groups(source).items()}
    problems, members = Findings(), np.zeros((len(names), len(products)), np.bool_)
    for row, name in enumerate(names):
        grouped = code_key(name) in groups
        for cell in groups.get(code_key(name), (name,)):
            several = grouped and code_key(cell) not in by_key
            for part in re.split(r"\s*;\s*" if ";" in cell else r"\s+", cell) if several else [cell]:
                sectors = known.get(part) or by_key.get(code_key(part), set())
                members[row] |= products["sector"].isin(sectors).to_numpy()
                if not sectors:
                    where = f", which `groups` gives for '{name}'" * grouped
                    remedy = "" if grouped else "Give its sectors under `groups`, or `ignore` it."
                    message = f"The model has no sector '{part}'{where}.{suggest(part, known)}"
                    problems.add("error", message, file=source.path, remedy=remedy)
    problems.raise_errors()
    return members


def _weights(members: Flags, sizes: Floats) -> Floats:
    """Series that name one sector share its size. A total counts only where there is nothing else."""
    parts = members & ~members[:, sizes > 0].all(axis=1, keepdims=True)
    counted = parts if (parts @ sizes).any() else members
    return np.asarray(counted @ (sizes / np.maximum(1, counted.sum(axis=0))))


def _positions(rows: pd.DataFrame, setup: Setup, source: ObservedOutput) -> pd.DataFrame:
    """With the `date` or `step` at which each period begins, and with its bounds in steps."""
    if rows["begins"].dtype.kind != "M":
        return rows.assign(step=rows["begins"].astype(np.int64))
    if not (calendar := setup.scenario.calendar()):
        remedy = "Give the scenario a `start_date`, or the table a column `step`."
        raise refusal("The observations have dates, and the scenario has none.", file=source.path, remedy=remedy)
    days = {name: rows[name].to_numpy("datetime64[D]") for name in ("begins", "ends")}
    dates = pd.array(days["begins"], "date32[pyarrow]")
    return rows.assign(date=dates, **{name: calendar.position(own) for name, own in days.items()})


def match_observations(source: ObservedOutput, setup: Setup, findings: Findings) -> Observations:
    rows, last_step = _positions(read_observed_output(source), setup, source), setup.scenario.last_step
    rows = rows[rows["ends"] > 1]
    late = rows["ends"] > last_step + 1
    if late.all():
        remedy = "Check its dates or steps against the scenario's `start_date` and `steps`."
        raise refusal(f"No period falls within the {last_step:,} steps of the run.", file=source.path, remedy=remedy)
    if late.any():
        message = f"{late.sum():,} observations end after the last step, {last_step:,}, and are not scored."
        findings.add("repair", message, file=source.path, remedy="Raise `steps`, or give the table an `end`.")
    rows = rows[~late]
    series, names = pd.factorize(rows["sector"])
    members = _members(names, setup.built.suppliers.products, source)
    sizes = at_baseline(setup.economy, source.measure)
    present = members @ sizes > 0
    what = source.measure.replace("_", " ")
    if not present.any():
        raise refusal(f"The model has no {what} of {listing(names)}.", file=source.path)
    if len(idle := names[~present & members.any(axis=1)]):
        findings.add("repair", f"The model has no {what} of {listing(idle)}, so that is not scored.", file=source.path)
    rows = rows.assign(series=series, weight=_weights(members, sizes)[series], observed=100 * (rows["share"] - 1))
    rows = rows[present[series]].sort_values(["series", "begins"], ignore_index=True)
    rows["weight"] *= rows["ends"] - rows["begins"]
    table = rows[["sector", "date" if "date" in rows else "step", "weight", "observed"]].round({"observed": 10})
    table = table.assign(weight=table["weight"] / table["weight"].sum())
    return Observations(table, members, *(rows[name].to_numpy() for name in ("series", "begins", "ends")))
