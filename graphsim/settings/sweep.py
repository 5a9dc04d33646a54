"""What a criticality sweep fails, and for how long."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from graphsim.settings.base import MAX_STEP
from graphsim.settings.disruptions import Selector, Where

RECOVERY: Literal["recovery"] = "recovery"
Duration = int | Literal["recovery"]


def _steps_or_recovery(value: Any) -> Any:
    text = str(value).strip().casefold()
    if text == RECOVERY:
        return RECOVERY
    if not text.removesuffix(".0").isdecimal() or not 1 <= float(text) <= MAX_STEP:
        raise ValueError(f"Give `recovery`, or whole steps: greater than or equal to 1, and at most {MAX_STEP:,}.")
    return int(float(text))


class Sweep(Selector):
    """The selector picks what to rank; without one, everything is ranked."""

    of: Literal["sections", "edges", "gateways", "nodes", "firms"] = "sections"
    """What fails. A section is all the edges from one junction or place to the next."""
    durations: tuple[Annotated[Duration, BeforeValidator(_steps_or_recovery)], ...] = Field(default=(1,), min_length=1)
    """How many steps each failure lasts. Each duration gets its own ranking. With `recovery`, each firm fails for its
    own `recovery_days`."""
    by: str | None = None
    """Fail together all that share a value in this column, such as a road's `name`. What has none fails alone."""
    rank_by: str | None = None
    """The column of losses to rank by: `total_loss` by default, and `undelivered_tons` for flows without values."""
    loss_to: Where = Field(default_factory=dict)
    """Rank by the production that these firms lose, such as `{owner: us}`. It is the column `loss_to`."""

    @model_validator(mode="after")
    def _recovery_stands_alone(self) -> Self:
        if self.until_recovery and len(set(self.durations)) > 1:
            raise ValueError("Rank for the duration `recovery` in a ranking of its own, with no other duration.")
        if self.until_recovery and self.of not in ("firms", "sections"):
            raise ValueError(f"Only firms have recovery_days. Rank firms, or give the {self.of} a duration in steps.")
        return self

    @property
    def until_recovery(self) -> bool:
        return RECOVERY in self.durations

    @property
    def steps(self) -> tuple[int, ...]:
        """The durations that are the same for all."""
        return tuple(duration for duration in self.durations if isinstance(duration, int))

    @property
    def counts_production(self) -> bool:
        return bool(self.loss_to) or self.rank_by in ("production_loss", "systemic_risk_share")

    @property
    def fails(self) -> Literal["edges", "nodes", "firms"]:
        """The type of disruption that a failure is."""
        return "edges" if self.of == "sections" or self.of == "gateways" else self.of
