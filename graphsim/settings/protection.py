"""The works that could be made against a hazard, and the budget for them."""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from graphsim.settings.base import MAX_AMOUNT, Settings, as_list
from graphsim.settings.columns import Columns, Name, Number, Text
from graphsim.settings.damage import DEEPEST_M
from graphsim.settings.disruptions import Selector
from graphsim.settings.economy import TableFile
from graphsim.settings.interventions import Discounting

USD_PER_KM = 1_000_000.0
USD_PER_BRIDGE_M = 20_000.0


class Design(Settings):
    """What a work withstands, and what it costs for its length."""

    return_period: float | None = Field(None, ge=1, le=1e9)
    """It withstands events up to this many years, and is no help in rarer ones. By default that of the rarest map, or
    twice that of an only map."""
    depth: float | None = Field(None, gt=0, le=DEEPEST_M)
    """In place of a return period: it withstands water up to so many metres, and is no help in deeper."""
    cost_per_km: float | None = Field(None, gt=0, le=MAX_AMOUNT)
    """For each km that is wet, in the model's money. By default a million USD, which is only a placeholder."""
    cost_per_bridge_m: float | None = Field(None, gt=0, le=MAX_AMOUNT)
    """For each metre of a bridge that is reached, in the model's money. The placeholder is 20,000 USD."""

    @model_validator(mode="after")
    def _one_standard(self) -> Self:
        if self.depth and self.return_period:
            raise ValueError("Give the standard as a depth or as a return_period, not both.")
        return self


class Work(Selector, Design):
    """A work on the edges that it selects. What it leaves out of its design comes from the file's own keys."""

    name: str | None = Field(None, min_length=1)
    """What results call it. Without a name, each exposed section that it selects is a work of its own."""
    cost: float | None = Field(None, ge=0, le=MAX_AMOUNT)
    """Its whole cost, in the model's money, in place of one by length."""

    @model_validator(mode="after")
    def _one_cost(self) -> Self:
        if self.cost is not None and (self.cost_per_km or self.cost_per_bridge_m):
            raise ValueError("Give its cost, or costs by length, not both.")
        return self


class CandidateColumns(Columns):
    """The file's own names for these columns."""

    id: Annotated[Name, Text(required=True, aliases=("section", "road", "edge", "line"))] = None
    """The id of a section, a line or an edge, such as `roads:12`."""
    work: Annotated[Name, Text(aliases=("project",))] = None
    """The name of the work. Rows that share one are made together, and their costs add up."""
    cost: Annotated[Name, Number(unit="the model's money")] = None
    """The row's whole cost."""
    cost_per_km: Annotated[Name, Number(unit="the model's money a km")] = None
    """Its cost for each km that is wet."""
    return_period: Annotated[Name, Number(unit="years", low=1, high=1e9)] = None
    """The rarest event that it withstands."""
    depth: Annotated[Name, Number(unit="metres", high=DEEPEST_M, aliases=("depth_m",))] = None
    """The deepest water that it withstands."""


class CandidateTable(TableFile):
    """A table of works, with a row for each road."""

    columns: CandidateColumns = CandidateColumns()
    """Names of columns, where they differ from ours."""


class Protection(Discounting, Design):
    """What a file of works holds. With neither `works` nor `candidates`, every exposed section is a candidate."""

    budget: float = Field(gt=0, le=MAX_AMOUNT)
    """The most that the works may cost together, in the model's money."""
    works: Annotated[tuple[Work, ...], BeforeValidator(as_list)] = ()
    """The works to choose from."""
    candidates: CandidateTable | None = None
    """A table of more of them."""
    effort: float = Field(1.0, ge=0.001, le=1000)
    """A factor on the number of simulations of the search, which otherwise follows from the model's size."""
