"""A table of shocks: what holds from which date or step."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from graphsim.settings.base import MAX_AMOUNT, as_list
from graphsim.settings.disruptions import Selector, StepOrDate, check_order
from graphsim.settings.economy import TableFile

ShockType = Literal["edges", "nodes", "firms", "links", "demand"]


class ShockTable(Selector, TableFile):
    """A table with a `date` or `step`, the columns of a selector, and values. Its own selector narrows every row."""

    type: ShockType | None = None
    """What is selected, where neither a column `type` nor the name of the column of values says it."""
    columns: dict[str, str] = Field(default_factory=dict)
    """Our name for a column, and the file's, as in `{date: week_ending, sector: industry, output: supply}`."""
    ignore: Annotated[tuple[str, ...], BeforeValidator(as_list)] = ()
    """Columns that are neither times, values nor part of the selector."""
    baseline: float = Field(default=1.0, gt=0, le=MAX_AMOUNT)
    """The value that stands for the whole baseline, such as 100 for percentages or an index."""
    change: bool = False
    """Whether the values are changes against the baseline, so that -0.3 leaves 0.7."""
    dated: Literal["start", "end"] = "start"
    """Whether a row's date is the first day of its period or, as with a week ending, the last."""
    start: StepOrDate | None = None
    """For a table without dates or steps: the step or day from which all its rows hold."""
    end: StepOrDate | None = None
    """The last step or day in which the last row of each selector holds."""

    @model_validator(mode="after")
    def _ends_after_it_starts(self) -> Self:
        if self.year:
            raise ValueError("year has no effect on shocks. Give the scenario a start_date.")
        check_order(self.start, self.end)
        return self
