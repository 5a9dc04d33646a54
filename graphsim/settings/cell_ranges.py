"""Where the parts of supply and use tables lie on the sheets of a workbook."""

import re
from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from graphsim.settings.base import Settings, as_list

_LAST_ROW = 1_048_576
_RANGE = re.compile(r"(?:(.+)!)?\$?([A-Z]{1,3})\$?(\d{1,7})?(?::\$?([A-Z]{1,3})\$?(\d{1,7})?)?", re.IGNORECASE)


@dataclass(frozen=True)
class CellRange:
    """Rows and columns count from 1. `rows` is empty for whole columns."""

    sheet: str | None
    columns: range
    rows: range


def column_letters(number: int) -> str:
    return column_letters((number - 1) // 26) + chr(ord("A") + (number - 1) % 26) if number else ""


def _column_number(letters: str) -> int:
    return _column_number(letters[:-1]) * 26 + ord(letters[-1].upper()) - ord("A") + 1 if letters else 0


def parse_range(text: str) -> CellRange:
    match = _RANGE.fullmatch(text.strip())
    if match and (not match[4] or bool(match[3]) == bool(match[5])):
        columns = range(_column_number(match[2]), _column_number(match[4] or match[2]) + 1)
        rows = range(int(match[3]), int(match[5] or match[3]) + 1) if match[3] else range(0)
        if columns and (not match[3] or (rows and rows[0] >= 1 and rows[-1] <= _LAST_ROW)):
            return CellRange(match[1] and match[1].strip("'"), columns, rows)
    raise ValueError(f"'{text}' is no range. Write it as a spreadsheet does: C6:BR133, D:H, or Sheet2!C.")


def _columns(text: str) -> str:
    parse_range(text)
    return text


def _block(text: str) -> str:
    if not parse_range(text).rows:
        raise ValueError(f"'{text}' has no rows. Give the first and the last cell, as in C6:BR133.")
    return text


Block = Annotated[str, AfterValidator(_block)]
Column = Annotated[str, AfterValidator(_columns)]
Columns = Annotated[tuple[Column, ...], BeforeValidator(as_list)]


class Ranges(Settings):
    """The figures of a workbook in an office's own layout. Each range has a row for every product, and may start with
    its sheet, as in `producao!C6:BR133`. Columns alone, such as `D:H`, take the sheet and rows of their table."""

    output: Block
    """In the supply table: what each industry makes, at basic prices."""
    industry_codes: int = Field(ge=1, le=_LAST_ROW)
    """The row of that sheet that holds the industries' codes."""
    industries: Annotated[tuple[str, ...], BeforeValidator(as_list)] = ("*",)
    """The codes of the columns that are industries, where `*` stands for any text, as in `AE*`."""
    product_codes: Column = "A"
    """The column of that sheet that holds the products' codes."""
    imports: Columns = ()
    """In the supply table: imports, and any adjustment to them."""
    margins: Columns = ()
    """In the supply table: trade and transport margins."""
    taxes: Columns = ()
    """In the supply table: taxes on products, or taxes less subsidies."""
    subsidies: Columns = ()
    """In the supply table: subsidies on products, with either sign."""
    intermediate: Block
    """In the use table: what each industry buys."""
    final_demand: Columns = Field(min_length=1)
    """In the use table: households, government, investment and changes in stocks."""
    exports: Columns = ()
    """In the use table: exports."""
