"""The values in the columns of a line layer: ids, numbers, speeds, directions and surfaces."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyproj

from graphsim.antimeridian import Geometries
from graphsim.arrays import Flags, Floats
from graphsim.errors import listing, suggest
from graphsim.findings import Findings, Level
from graphsim.loaders.numbers import parse_column
from graphsim.loaders.osm.tags import by_value, is_speed_limit, limit_kmh
from graphsim.loaders.words import DIRECTIONS, NO, PAVED, UNPAVED, YES, words_of
from graphsim.settings.transport import MODES
from graphsim.text import column_text

_SPEED_UNITS = {"mph": 1.609344, "knots": 1.852, "knot": 1.852, "kn": 1.852, "kt": 1.852, "kts": 1.852}
_SPEED_UNITS |= dict.fromkeys(("", "km/h", "kmh", "kph", "km/hr", "kmph"), 1.0)
MODE_WORDS = {str(mode): str(mode) for mode in MODES} | {"roads": "road", "highway": "road", "truck": "road"}
MODE_WORDS |= dict.fromkeys(("railway", "railways", "railroad", "train"), "rail")
MODE_WORDS |= dict.fromkeys(("waterways", "river", "canal", "iww", "barge"), "waterway")
MODE_WORDS |= {"maritime": "sea", "pipelines": "pipeline", "airways": "air", "multimodal": "transfer"}
_SLOWEST_KMH = 0.1
_FASTEST_KMH = {"road": 250.0, "rail": 600.0, "waterway": 120.0, "sea": 120.0}
_FASTEST_OF_ANY_KMH = 2000.0
_LONGEST_KM = 50_000.0
_MOST_TONS_A_DAY = 1e12
# Stated length over drawn length, where the column is in another unit. A way is longer than a straight line for it.
_AS_METRES = (900.0, 2000.0)
_AS_DEGREES = (0.0089, 0.018)
_AS_MILES = (0.6, 0.7)
_MOST_WINDING = 30.0
_SCHEMATIC = 3.0
_LINES_TO_MEASURE = 1000
# What OpenStreetMap writes in place of yes.
_BRIDGES = (
    *("bridge", "viaduct", "aqueduct", "boardwalk", "cantilever", "covered", "movable", "trestle", "suspension"),
    *("low_water_crossing", "swing", "pontoon"),
)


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
            values = listing(map(repr, column_text(found).unique()), 5)
            text = f"Column '{self.values.name}' {message.format(count=f'{len(found):,}', values=values)}"
            self.findings.add(level, text, file=self.file, rows=found.index, remedy=remedy)

    def text(self) -> pd.Series:
        return column_text(self.values)

    def _parsed(self, values: pd.Series) -> tuple[Floats, Flags]:
        """The numbers, and where there is something else."""
        parsed = parse_column(values if values.dtype.kind in "iuf" else words_of(values))
        message = "holds {values}, where the mark could be for decimals or thousands."
        self.report("error", parsed.ambiguous, message, "Remove the thousands marks, or use a decimal point.")
        return parsed.values, parsed.wrong

    def amounts(self, unit: str, most: float, least: float = 0.0) -> Floats:
        """NaN where it is empty."""
        numbers, wrong = self._parsed(self.values)
        wrong = wrong | (numbers < least) | (numbers > most)
        self.report("error", wrong, "holds {values}.", f"Give {unit} from {least:g} to {most:,.0f}, or leave it empty.")
        return np.where(wrong, np.nan, numbers)

    def chances(self) -> Floats:
        numbers, wrong = self._parsed(self.values)
        wrong = wrong | (numbers <= 0) | (numbers > 1)
        self.report("error", wrong, "holds {values}.", "Give a chance above 0, at most 1, or leave it empty.")
        return np.where(wrong, np.nan, numbers)

    def lengths(self, shapes: Geometries | None) -> Floats:
        """In km; NaN where the line is to be measured. They are held against the `shapes`, if those are to scale."""
        stated = self.amounts("km", 1000 * _LONGEST_KM)
        self.report("repair", ~(stated > 0), "is 0 or empty, so lines were measured instead: {count}.")
        km = np.where(stated > 0, stated, np.nan)
        ratios = np.ones(1) if shapes is None else _ratios(km, shapes)
        misfit = float(np.median(ratios))
        message = f"is typically {misfit:,.3g} times the km of the line"
        if _AS_METRES[0] < misfit < _AS_METRES[1]:
            self.report("repair", km > 0, "is in metres, and was converted to km.")
            km /= 1000
        elif misfit > _MOST_WINDING or any(
            np.mean((ratios > low) & (ratios < high)) > 0.75 for low, high in (_AS_DEGREES, _AS_MILES)
        ):
            remedy = "Convert it to km, or leave it unmapped to have the lines measured."
            self.report("error", km > 0, f"{message}, so it is in another unit.", remedy)
        elif not 1 / _SCHEMATIC < misfit < _SCHEMATIC:
            self.report("warning", km > 0, f"{message}, as on a schematic map. The stated km are used.")
        self.report("error", km > _LONGEST_KM, "holds {values}.", f"Give km up to {_LONGEST_KM:,.0f}.")
        return km

    def capacities(self) -> Floats:
        unlimited = words_of(self.values).isin(("inf", "infinity"))
        tons = replace(self, values=self.values.mask(unlimited)).amounts("tons a day", _MOST_TONS_A_DAY)
        remedy = "Leave it empty for no limit. Delete a line that carries nothing, or close it in a scenario."
        self.report("error", tons == 0, "is 0, which could mean closed or not known.", remedy)
        return np.where(np.isnan(tons), np.inf, tons)

    def speeds(self, modes: pd.Series) -> Floats:
        """In km/h; NaN where the mode's speed is to be used."""
        factor = np.ones(len(self.values))
        if self.values.dtype.kind in "iuf":
            speeds, wrong = self._parsed(self.values)
        else:
            parts = words_of(self.values).str.extract(r"^([\d.,]*)\s*(.*)$").fillna("")
            factor = parts[1].map(_SPEED_UNITS).to_numpy(np.float64)
            speeds, wrong = self._parsed(parts[0])
            speeds, wrong = speeds * factor, wrong | np.isnan(factor)
            tagged = wrong & by_value(words_of(self.values), is_speed_limit)
            speeds = np.where(tagged, by_value(words_of(self.values), limit_kmh), speeds)
            factor, wrong = np.where(tagged, 1.0, factor), wrong & ~tagged
        self.report("error", wrong, "holds {values}.", "Give a speed such as 80, 50 mph or 12 knots.")
        fastest = modes.map(_FASTEST_KMH).fillna(_FASTEST_OF_ANY_KMH).to_numpy(np.float64)
        impossible = (speeds > fastest) | ((speeds < _SLOWEST_KMH) & (speeds != 0))
        remedy = f"Give {_SLOWEST_KMH} to {fastest[impossible].min(initial=np.inf):,.0f} km/h, or leave it empty."
        self.report("error", impossible, "holds {values}, which is no possible speed.", remedy)
        self.report("repair", (factor != 1) & (speeds > 0), "has speeds that were converted to km/h: {count}.")
        unstated = ~(speeds > 0) & ~wrong & ~impossible
        self.report("repair", unstated, "is 0 or empty, so lines were given their mode's speed: {count}.")
        return np.where(speeds > 0, speeds, np.nan)

    def modes(self, *, strict: bool) -> pd.Series:
        """The mode that each row names; missing where it names none."""
        words = words_of(self.values)
        modes = words.map(MODE_WORDS)
        if strict or modes.notna().any():
            remedy = f"Use one of {listing(MODES)}, or ignore it with `columns: {{mode: false}}`."
            self.report("error", (modes.isna() & (words != "")).to_numpy(), "holds {values}.", remedy)
        return modes

    def _coded(self, codes: Mapping[str, float], remedy: str) -> Floats:
        values = words_of(self.values).map({"": 0.0, **codes}).to_numpy(np.float64)
        self.report("error", np.isnan(values), "holds {values}.", remedy)
        result: Floats = np.nan_to_num(values)
        return result

    def directions(self) -> Floats:
        """1 as drawn, -1 against that, 0 both ways."""
        remedy = "Use yes/no, true/false, 1/0/-1, F/T/B or FT/TF, or ignore it with `columns: {oneway: false}`."
        directions = self._coded(DIRECTIONS, remedy)
        if set(words_of(self.values).unique()) <= {"", "t", "f"}:
            message = "holds only {values}, which could be true and false, or the directions to and from."
            remedy = "For oneway, write yes and no, or FT (as drawn) and TF (against that)."
            self.report("error", directions != 0, message, remedy)
        return directions

    def flags(self) -> Flags:
        return self._coded(YES | NO | {"t": 1.0, "f": 0.0}, "Use yes/no, true/false or 1/0.") > 0

    def bridges(self) -> Flags:
        kinds = dict.fromkeys(_BRIDGES, 1.0)
        return self._coded(YES | NO | kinds | {"t": 1.0, "f": 0.0}, "Use yes/no, true/false or 1/0.") > 0

    def marks(self) -> pd.Series:
        """The values, with an empty text for each way to say no."""
        words = words_of(self.values)
        return words.mask(words.isin([*NO, "f"]), "")

    def unpaved(self, stated: tuple[str, ...] | None) -> Flags:
        words = words_of(self.values)
        if stated is not None:
            listed = [word.strip().lower() for word in stated]
            for word in sorted(set(listed) - set(words)):
                hint = suggest(word, words.unique()).strip() or f"Its values are: {listing(words.unique())}."
                message = f"Column '{self.values.name}' never holds '{word}', which is listed under `unpaved`."
                self.findings.add("error", message, file=self.file, remedy=hint)
            return np.asarray(words.isin(listed))
        # OpenStreetMap writes a road of two surfaces as `asphalt;gravel`. The worse one sets the pace.
        kinds = {word: {part.strip().replace(" ", "_") for part in re.split("[;/]", word)} for word in words.unique()}
        unknown = [word for word, parts in kinds.items() if not parts <= {"", "unknown", *PAVED, *UNPAVED}]
        remedy = "List the values that mean unpaved under the layer's `unpaved`, or use `columns: {surface: false}`."
        self.report("error", words.isin(unknown).to_numpy(), "holds {values}, which may be paved or not.", remedy)
        return np.asarray(words.isin([word for word, parts in kinds.items() if parts.intersection(UNPAVED)]))


def _ratios(km: Floats, shapes: Geometries) -> Floats:
    rows = np.flatnonzero(km > 0)
    rows = rows[:: len(rows) // _LINES_TO_MEASURE + 1]
    ellipsoid = pyproj.Geod(ellps="WGS84")
    drawn = np.array([ellipsoid.geometry_length(shape) / 1000 for shape in shapes[rows]])
    return np.asarray(km[rows][drawn > 0] / drawn[drawn > 0]) if drawn.any() else np.ones(1)
