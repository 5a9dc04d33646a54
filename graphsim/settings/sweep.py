"""What a criticality sweep fails, and for how long."""

from typing import Annotated, Literal

from pydantic import Field

from graphsim.settings.base import MAX_STEP
from graphsim.settings.disruptions import Selector


class Sweep(Selector):
    """The selector picks what to rank; without one, everything is ranked."""

    of: Literal["sections", "edges", "gateways", "nodes", "firms"] = "sections"
    """What fails. A section is all the edges from one junction or place to the next."""
    durations: tuple[Annotated[int, Field(ge=1, le=MAX_STEP)], ...] = Field(default=(1,), min_length=1)
    """How many steps each failure lasts. Each duration gets its own ranking."""
    by: str | None = None
    """Fail together all that share a value in this column, such as a road's `name`. What has none fails alone."""
    rank_by: str | None = None
    """The column of losses to rank by: `total_loss` by default, and `undelivered_tons` for flows without values."""

    @property
    def fails(self) -> Literal["edges", "nodes", "firms"]:
        """The type of disruption that a failure is."""
        return "edges" if self.of == "sections" or self.of == "gateways" else self.of
