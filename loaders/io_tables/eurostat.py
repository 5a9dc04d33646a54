"""Eurostat's supply, use and symmetric tables, as SDMX-CSV or JSON-stat."""

import json
import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphsim.errors import LimitError, listing, suggest
from graphsim.findings import Findings, refusal
from graphsim.limits import check_limit
from graphsim.loaders.formats.grids import HEAD_ROWS, Grid
from graphsim.loaders.formats.tables import read_grid
from graphsim.loaders.io_tables.formats import REST_OF_WORLD, Matrix
from graphsim.loaders.io_tables.items import item_role, plain_name, repeated_items
from graphsim.loaders.io_tables.nesting import counted_twice, span
from graphsim.loaders.io_tables.roles import Label
from graphsim.loaders.io_tables.subtotals import report_repeats
from graphsim.loaders.io_tables.supply_labels import Labelled
from graphsim.loaders.paths import require_file
from graphsim.loaders.tables import column_numbers
from graphsim.settings.economy import InputOutputTable, TableFile

# Our name for each of Eurostat's dimensions, present and former.
_DIMENSIONS = {
    **dict.fromkeys(["prd_ava", "prd_amo", "ind_ava", "prod_na"], "row"),
    **dict.fromkeys(["ind_use", "ind_impv", "prd_use", "induse"], "column"),
    **dict.fromkeys(["time_period", "time"], "year"),
    **dict.fromkeys(["obs_value", "value", "values"], "value"),
    "geo": "country",
    "unit": "unit",
    "stk_flow": "origin",
}
_REMEDY = "Download the table as SDMX-CSV or JSON-stat, with codes."


@dataclass(frozen=True)
class Published:
    """One country's table for one year. The last three are empty where the file does not state them."""

    by_origin: dict[str, pd.DataFrame]
    """Rows by columns, under `TOTAL`, `DOM` (made at home) or `IMP` (imported)."""
    file: Path
    country: str
    year: str
    unit: str

    def of_all_origins(self) -> Labelled:
        """Only the rows that are products."""
        cells = self.by_origin.get("TOTAL")
        if cells is None and {"DOM", "IMP"} <= self.by_origin.keys():
            cells = self.by_origin["DOM"] + self.by_origin["IMP"]
        if cells is None:
            message = f"The table has only the flows {listing(self.by_origin)}."
            raise refusal(message, file=self.file, remedy="Download it with `stk_flow` TOTAL.")
        return Labelled(cells.loc[[bool(span(code)) for code in cells.index]], self.file, {}, nested=True)


def read_observations(source: TableFile) -> pd.DataFrame | Grid:
    """A row for each figure, under our names for the dimensions; or the grid of a file that is not laid out so."""
    if source.path.suffix.lower() == ".json":
        return _json_stat(source)
    grid = read_grid(source)
    for at, cells in enumerate(grid.cells(slice(HEAD_ROWS))):
        names = [_DIMENSIONS.get(plain_name(text.partition(":")[0])) for text in cells]
        if {"row", "column", "value"} <= set(names):
            body = slice(at + 1, None)
            # With labels, each column of codes is followed by one of names, which may be headed alike.
            table = pd.DataFrame({name: grid.block(body, names.index(name)) for name in filter(None, names)})
            table = table.set_axis(grid.rows[body])
            table = table[(table["row"] != "") | (table["value"] != "")]
            if (blank := (table.drop(columns="value") == "").any(axis=1)).any():
                remedy = "Give each figure all its codes, or remove the row."
                raise refusal("A code is missing.", file=source.path, rows=table.index[blank], remedy=remedy)
            table.attrs = {"decimal": source.decimal, "semicolons": grid.separator == ";"}
            table["value"] = table["value"].replace(":", "")
            table["value"] = column_numbers(table, "value", file=source.path, empty=0.0)
            return table
    return grid


def _json_stat(source: TableFile) -> pd.DataFrame:
    require_file(source.path)
    check_limit("unzipped_mb", source.path.stat().st_size / 1e5, f"{source.path}, in memory")
    try:
        data = json.loads(source.path.read_text(encoding=source.encoding or "utf-8-sig"))
        values = data["value"] if isinstance(data["value"], dict) else dict(enumerate(data["value"]))
        check_limit("table_cells", len(values), source.path)
        values = {int(at): float(value) for at, value in values.items() if value is not None}
        if not all(map(math.isfinite, values.values())):
            raise ValueError("a value is not finite")
        positions = np.unravel_index(np.array(list(values), np.int64), data["size"])
        table = pd.DataFrame({"value": list(values.values())})
        for name, at in zip(data["id"], positions, strict=True):
            if ours := _DIMENSIONS.get(name.casefold()):
                table[ours] = pd.Series(_categories(data["dimension"][name]["category"])[at], dtype="str")
        return table[["row", "column", *table.columns.difference(["row", "column"])]]
    except LimitError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        message = f"This is no supply, use or input-output table in JSON-stat 2.0 ({type(error).__name__}: {error})."
        raise refusal(message, file=source.path, remedy=_REMEDY) from None


def _categories(category: dict[str, Any]) -> np.ndarray:
    index = category.get("index", list(category.get("label", ())))
    return np.array(sorted(index, key=index.__getitem__) if isinstance(index, dict) else index, object)


def published(observations: pd.DataFrame, file: Path, source: InputOutputTable) -> Published:
    """The country and the year that `source` asks for, or the only ones."""
    table = observations.reindex(columns=sorted(set(_DIMENSIONS.values())), fill_value="")
    for name in table.columns.drop("value"):
        texts = table[name].unique()
        codes = {text: text.partition(":")[0].strip().upper().removeprefix("CPA_") for text in texts}
        table[name] = table[name].map(codes)
    table["year"] = table["year"].str.replace(r"\.0$|[\s,.]", "", regex=True)
    ignored = (
        {code.upper().removeprefix("CPA_") for code in source.roles.ignore} if source.format == "eurostat" else set()
    )
    if unknown := sorted(ignored.difference(table["row"], table["column"])):
        raise refusal(f"The table has no row or column '{unknown[0]}'.", file=file, remedy="Correct it under `roles`.")
    table = table[~table["row"].isin(ignored) & ~table["column"].isin(ignored)]
    if not any(map(span, table["row"].unique())):
        raise refusal("No row has a code of NACE Rev. 2 or CPA, such as CPA_A01.", file=file, remedy=_REMEDY)
    countries, units = table["country"].unique(), table["unit"].unique()
    home = source.home[0].upper() if source.home and len(countries) > 1 else None
    table = _only(table, "country", home, "home", file)
    table = _only(table, "year", source.year and str(source.year), "year", file)
    unit = next((unit for unit in ("MIO_EUR", "MIO_NAC") if unit in units), None)
    table = _only(table, "unit", unit, "", file)
    table["origin"] = table["origin"].replace("", "TOTAL")
    if (twice := table.duplicated(["origin", "row", "column"], keep=False)).any():
        first = table[twice].iloc[0]
        raise refusal(
            f"Cells are given more than once, such as {first['row']} under {first['column']}.",
            file=file,
            rows=table.index[twice] if file.suffix.lower() != ".json" else [],
            remedy="Keep one table in the file.",
        )
    check_limit("table_cells", math.prod(table[name].nunique() for name in ("origin", "row", "column")), file)
    cells = table.pivot(index="row", columns=["origin", "column"], values="value")
    columns = sorted(table["column"].unique())
    by_origin = {origin: cells[origin].reindex(columns=columns).fillna(0) for origin in table["origin"].unique()}
    return Published(by_origin, file, *table.iloc[0][["country", "year", "unit"]])


def _only(table: pd.DataFrame, name: str, wanted: str | int | None, key: str, file: Path) -> pd.DataFrame:
    present = sorted(table[name].unique())
    if wanted in present or (not wanted and len(present) == 1) or present == [""]:
        return table[table[name] == wanted] if wanted in present else table
    problem = f"no {name} {wanted}" if wanted else f"more than one {name}"
    remedy = f"Give `{key}` one of" if key else "Keep one of"
    raise refusal(
        f"The table has {problem}.", file=file, remedy=f"{remedy}: {listing(present, 40)}.{suggest(wanted, present)}"
    )


def symmetric_matrix(table: Published, region: str, findings: Findings) -> Matrix:
    """Imports are taken from their own table if it is there, and else from the row that states them."""
    origins = ["DOM", "IMP"] if {"DOM", "IMP"} <= table.by_origin.keys() else ["TOTAL"]
    origins = origins if origins[0] in table.by_origin else ["DOM"]
    if origins[0] not in table.by_origin:
        raise refusal("The table has only imports.", file=table.file, remedy="Download it with `stk_flow` TOTAL.")
    cells = table.by_origin[origins[0]]
    codes = [code for code in sorted({*cells.index, *cells.columns}) if span(code)]
    items = [code for code in cells.columns if item_role(code) in ("final_demand", "exports")]
    if not items or not cells.index.isin(["P1", "P7", "IMP", "TS_BP"]).any() or "D21X31" in cells.columns:
        message = "This is no whole symmetric table: it lacks final uses, or output and imports."
        raise refusal(message, file=table.file, remedy="For supply and use tables, give `format: supply_use`.")
    twice = counted_twice([cells.reindex(codes, columns=codes + items, fill_value=0.0)], surely_nested=True)
    codes = [code for code in codes if code not in twice]
    finals = cells.reindex(codes, columns=items, fill_value=0.0)
    twice |= {items[at] for at in repeated_items(items, finals.to_numpy().T)}
    items = [code for code in items if code not in twice]
    report_repeats(twice, table.file, findings)

    rows = [Label(code, region, code, -1, "sector", by_sector=True) for code in codes]
    columns = rows + [Label(code, region, code, -1, item_role(code), declared=True) for code in items]
    flows = cells.reindex(columns=codes + items, fill_value=0.0)
    values = flows.reindex(codes, fill_value=0.0).to_numpy()
    stated = [code for code in cells.index if item_role(code) == "imports" or code == "IMP"]
    repeated = repeated_items(stated, flows.loc[stated].to_numpy())
    imports = flows.loc[[code for at, code in enumerate(stated) if at not in repeated]].sum().to_numpy()
    if "IMP" in origins:
        bought = table.by_origin["IMP"].reindex(codes, columns=codes + items, fill_value=0.0)
        values = np.vstack([values, bought])
        rows = rows + [replace(label, region=REST_OF_WORLD, role="imports") for label in rows]
    elif origins == ["DOM"]:
        values = np.vstack([values, flows.loc["IMP"] if "IMP" in stated else imports])
        rows = [*rows, Label("imports", region, "imports", -1, "imports")]
    else:
        _refuse_use_table(values, imports, flows, codes, table.file)
        values = np.column_stack([values, imports[: len(codes)]])
        columns = [*columns, Label("imports", region, "imports", -1, "imports")]
    if "P1" in flows.index:
        output = np.zeros(len(columns))
        output[: len(codes)] = flows.loc["P1", codes]
        values = np.vstack([values, output])
        rows = [*rows, Label("P1", region, "P1", -1, "output")]
    return Matrix(values, rows, columns, table.file)


def _refuse_use_table(
    values: np.ndarray, imports: np.ndarray, flows: pd.DataFrame, codes: list[str], file: Path
) -> None:
    """In a symmetric table, each row adds up to the output and the imports of its column."""
    if "P1" in flows.index:
        supply = flows.loc["P1", codes].to_numpy() + imports[: len(codes)]
        if np.abs(values.sum(axis=1) - supply).sum() > 0.02 * supply.sum():
            raise refusal(
                f"Uses of {values.sum():,.6g} do not match the output and imports of {supply.sum():,.6g}, by product.",
                file=file,
                remedy="If this is a use table, give `format: supply_use` and its `supply`. If not, get all its rows.",
            )
