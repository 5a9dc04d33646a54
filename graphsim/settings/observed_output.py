"""The table of observed output that `graphsim calibrate` holds a scenario against."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from graphsim.settings.base import as_list
from graphsim.settings.columns import Columns, Name, Text
from graphsim.settings.disruptions import StepOrDate, check_order
from graphsim.settings.economy import TableFile
from graphsim.settings.shocks import DatedTable
from graphsim.units import StepName

OutputMeasure = Literal["output", "value_added", "sales", "deliveries"]


class GroupColumns(Columns):
    """The file's own names for these columns."""

    group: Annotated[Name, Text(required=True, aliases=("series", "industry"))] = None
    """The name of an observed series."""
    sector: Annotated[Name, Text(aliases=("sectors",))] = None
    """One of the model's sectors, or several with spaces or `;` between them. A series with none is not scored."""


class GroupTable(TableFile):
    """The model's sectors behind each observed series."""

    columns: GroupColumns = GroupColumns()
    """Names of columns, where they differ from ours."""


def _names_or_file(value: Any) -> str:
    return "[names]" if isinstance(value, dict) and "path" not in value else "[file]"


def _one_or_two(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


_Groups = Annotated[
    Annotated[dict[str, Annotated[tuple[str, ...], BeforeValidator(as_list)]], Tag("[names]")]
    | Annotated[GroupTable, Tag("[file]")],
    Discriminator(_names_or_file),
]


class ObservedOutput(DatedTable):
    """Output by period and sector: a row for each pair, a column for each sector, or a column for each date."""

    measure: OutputMeasure = "output"
    """What was observed: what firms make, their value added, what they send to buyers, or what buyers at home are
    sent, with imports."""
    against: Annotated[tuple[StepOrDate, ...], BeforeValidator(_one_or_two), Field(max_length=2)] = ()
    """In place of `baseline`: the date whose value is each series' own baseline, or the first and last of several."""
    period: StepName | None = None
    """How long the period of each date is; by default the shortest gap between the dates."""
    start: StepOrDate | None = None
    """The first of the table's dates or steps to score; by default the first that reaches into the run."""
    end: StepOrDate | None = None
    """The last of them to score."""
    groups: _Groups = Field(default_factory=dict)
    """The sectors behind each series that is not named after a sector, a type of sector or an ISIC section."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.against and (self.change or self.baseline != 1):
            raise ValueError("against takes the baseline from the table. Leave out baseline and change.")
        if unknown := set(self.columns) - {"date", "step", "sector", "value"}:
            raise ValueError(f"columns takes date, step, sector and value, not {', '.join(sorted(unknown))}.")
        check_order(self.start, self.end)
        return self
