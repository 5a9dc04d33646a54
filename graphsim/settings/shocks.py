"""Tables of values by date or step, and among them those of shocks."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from graphsim.settings.base import MAX_AMOUNT, as_list
from graphsim.settings.disruptions import Selector, StepOrDate, check_order
from graphsim.settings.economy import TableFile

ShockType = Literal["edges", "gateways", "nodes", "firms", "links", "demand"]


class DatedTable(TableFile):
    """A table of values against a baseline, by date or step."""

    columns: dict[str, str] = Field(default_factory=dict)
    """Our name for a column, and the file's, as in `{date: week_ending, sector: industry}`."""
    ignore: Annotated[tuple[str, ...], BeforeValidator(as_list)] = ()
    """Columns, or observed series, to leave out."""
    baseline: float = Field(default=1.0, gt=0, le=MAX_AMOUNT)
    """The value that stands for the whole baseline, such as 100 for percentages or an index."""
    change: bool = False
    """Whether the values are changes against the baseline, so that -0.3 leaves 0.7."""
    dated: Literal["start", "end"] | None = None
    """Whether a date is the first day of its period or the last. By default the first, unless the column's name says
    "ending" or all dates are the last days of months."""

    @model_validator(mode="after")
    def _has_no_year(self) -> Self:
        if self.year:
            raise ValueError("year has no effect on a table of dates or steps.")
        return self


class ShockTable(Selector, DatedTable):
    """A table with a `date` or `step`, the columns of a selector, and values. Its own selector narrows every row."""

    type: ShockType | None = None
    """What is selected, where neither a column `type` nor the name of the column of values says it."""
    start: StepOrDate | None = None
    """For a table without dates or steps: the step or day from which all its rows hold."""
    end: StepOrDate | None = None
    """The last step or day in which the last row of each selector holds."""

    @model_validator(mode="after")
    def _ends_after_it_starts(self) -> Self:
        check_order(self.start, self.end)
        return self
