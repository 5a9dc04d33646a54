"""The values in the columns of a line layer: ids, numbers, speeds, directions and surfaces."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from graphsim.arrays import Flags, Floats
from graphsim.errors import listing
from graphsim.findings import Findings, Level

_BLANK = ("", "nan", "null", "none", "na", "n/a")
_YES = dict.fromkeys(("yes", "y", "true", "1"), 1.0)
_NO = dict.fromkeys(("no", "n", "false", "0"), 0.0)
_DIRECTIONS = _YES | _NO | {"f": 1.0, "ft": 1.0, "-1": -1.0, "t": -1.0, "tf": -1.0, "reverse": -1.0, "b": 0.0}
# OpenStreetMap's streets whose direction changes by the hour or by signal are open both ways in any one step.
_DIRECTIONS |= dict.fromkeys(("both", "reversible", "alternating"), 0.0)
_SPEED_UNITS = {"mph": 1.609344, "knots": 1.852, "knot": 1.852, "kn": 1.852, "kt": 1.852, "kts": 1.852}
_SPEED_UNITS |= dict.fromkeys(("", "km/h", "kmh", "kph", "km/hr", "kmph"), 1.0)
_UNPAVED = (
    *("unpaved", "unsealed", "gravel", "fine_gravel", "compacted", "pebblestone", "laterite", "murram"),
    *("dirt", "earth", "earthen", "ground", "clay", "grass", "mud", "sand", "rock"),
)
_PAVED = (
    *("paved", "sealed", "asphalt", "bitumen", "bituminous", "tarmac", "blacktop", "chipseal", "concrete"),
    *("concrete:plates", "concrete:lanes", "paving_stones", "sett", "cobblestone", "bricks", "metal", "wood"),
)


def _spelled(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, np.ndarray | list | dict):
        return json.dumps(value.tolist() if isinstance(value, np.ndarray) else value, ensure_ascii=False, default=str)
    return value.hex() if isinstance(value, bytes) else str(value)


def as_text(values: pd.Series) -> pd.Series:
    """Values as a person would type them, so that 12.0 is `12`. Missing ones stay missing."""
    if isinstance(values.dtype, pd.StringDtype):
        return values.astype("str")
    return values.astype(object).map(_spelled, na_action="ignore").astype("str")


def _words(values: pd.Series) -> pd.Series:
    words = as_text(values).fillna("").str.strip().str.lower()
    return words.mask(words.isin(_BLANK), "")


def _parse_numbers(words: pd.Series) -> Floats:
    # A comma before three digits could mark thousands, so it is left to be refused.
    pointed = words.str.replace(r"^(-?\d+),(\d{1,2}|\d{4,})$", r"\1.\2", regex=True)
    numbers: Floats = pd.to_numeric(pointed, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    return numbers


@dataclass(frozen=True)
class Column:
    """One column of a file, indexed by row. What is wrong with it is recorded, and reading goes on."""

    values: pd.Series
    file: Path
    findings: Findings

    def report(self, level: Level, where: Flags, message: str, remedy: str = "") -> None:
        """Record a finding if there is a row to name. `message` may have the fields {count} and {values}."""
        if where.any():
            found = self.values[where]
            values = listing(map(repr, as_text(found).fillna("").unique()), 5)
            text = f"Column '{self.values.name}' {message.format(count=f'{len(found):,}', values=values)}"
            self.findings.add(level, text, file=self.file, rows=found.index, remedy=remedy)

    def text(self) -> pd.Series:
        return as_text(self.values).fillna("").str.strip()

    def numbers(self, allowed: Callable[[Floats], Flags], expected: str) -> Floats:
        """NaN where it is empty."""
        if pd.api.types.is_numeric_dtype(self.values):
            numbers: Floats = self.values.to_numpy(np.float64, na_value=np.nan)
            given = ~np.isnan(numbers)
        else:
            words = _words(self.values)
            numbers, given = _parse_numbers(words), (words != "").to_numpy()
        wrong = given & ~allowed(numbers)
        self.report("error", wrong, "holds {values}.", f"Give {expected}, or leave it empty.")
        return np.where(wrong, np.nan, numbers)

    def amounts(self, unit: str) -> Floats:
        return self.numbers(lambda value: np.isfinite(value) & (value >= 0), f"{unit} as a number of 0 or more")

    def lengths(self) -> Floats:
        km = self.amounts("km")
        self.report("repair", ~(km > 0), "is 0 or empty, so lines were measured instead: {count}.")
        return np.where(km > 0, km, np.nan)

    def capacities(self) -> Floats:
        tons = self.numbers(lambda value: value >= 0, "tons a day as a number of 0 or more")
        self.report("warning", tons == 0, "gives lines a capacity of 0: {count}.", "Leave it empty for no limit.")
        return np.where(np.isnan(tons), np.inf, tons)

    def speeds(self) -> Floats:
        """In km/h; NaN where the mode's speed is to be used."""
        if pd.api.types.is_numeric_dtype(self.values):
            speeds = self.amounts("km/h")
        else:
            words = _words(self.values)
            parts = words.str.extract(r"^([\d.,]+)\s*(.*)$").fillna("")
            factor = parts[1].map(_SPEED_UNITS).to_numpy(np.float64)
            speeds = _parse_numbers(parts[0]) * factor
            wrong = (words != "").to_numpy() & np.isnan(speeds)
            self.report("error", wrong, "holds {values}.", "Give a speed such as 80, 50 mph or 12 knots.")
            self.report("repair", (factor != 1) & (speeds > 0), "has speeds that were converted to km/h: {count}.")
            speeds = np.where(wrong, 1.0, speeds)
        self.report("repair", ~(speeds > 0), "is 0 or empty, so lines were given their mode's speed: {count}.")
        return np.where(speeds > 0, speeds, np.nan)

    def _coded(self, codes: Mapping[str, float], remedy: str) -> Floats:
        values = _words(self.values).map({"": 0.0, **codes}).to_numpy(np.float64)
        self.report("error", np.isnan(values), "holds {values}.", remedy)
        result: Floats = np.nan_to_num(values)
        return result

    def directions(self) -> Floats:
        """1 as drawn, -1 against that, 0 both ways."""
        remedy = "Use yes/no, true/false, 1/0/-1, F/T/B or FT/TF, or ignore it with `columns: {oneway: false}`."
        directions = self._coded(_DIRECTIONS, remedy)
        if set(_words(self.values).unique()) - {""} == {"t", "f"}:
            message = "holds only T and F, which were read as directions: F as drawn, and T against that."
            self.report("warning", directions != 0, message, "If they mean true and false, write those words.")
        return directions

    def flags(self) -> Flags:
        return self._coded(_YES | _NO | {"t": 1.0, "f": 0.0}, "Use yes/no, true/false or 1/0.") > 0

    def marks(self) -> pd.Series:
        """The values, with an empty text for each way to say no."""
        words = _words(self.values)
        return words.mask(words.isin([*_NO, "f"]), "")

    def unpaved(self, stated: tuple[str, ...] | None) -> Flags:
        words = _words(self.values)
        if stated is not None:
            unpaved: Flags = words.isin([word.strip().lower() for word in stated]).to_numpy()
            if stated and not unpaved.any():
                self.report("warning", ~unpaved, "has none of the values under `unpaved`, but {values}.")
            return unpaved
        unknown = ~words.isin(["", *_PAVED, *_UNPAVED]).to_numpy()
        remedy = "List the values that mean unpaved under the layer's `unpaved`."
        self.report("warning", unknown, "holds {values}, and roads were taken as paved: {count}.", remedy)
        unpaved = words.isin(_UNPAVED).to_numpy()
        return unpaved
