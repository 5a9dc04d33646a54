"""What an ensemble varies."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from graphsim.settings.assumptions import Assumptions
from graphsim.settings.base import Settings


class Ensemble(Settings):
    """The options of `graphsim ensemble`. It makes a run for each point of the grid, draw and shock."""

    draws: int = Field(10, ge=1, le=10**9)
    """Draws of the supplier links, from the model's seed upwards. With `assumptions` it counts the samples, and is
    50 by default."""
    shocks: int = Field(1, ge=1, le=10**9)
    """Draws of the random disruptions, for each draw of suppliers."""
    vary: dict[str, tuple[Any, ...]] = Field(default_factory=dict)
    """The grid: a list of values for each dotted key of the model or the scenario."""
    assumptions: Assumptions | None = None
    """Sample the assumptions: `true`, or the ranges that differ from the usual ones."""

    @property
    def varied_keys(self) -> list[str]:
        """The settings that are varied by their key."""
        return [*self.vary, *(self.assumptions.settings if self.assumptions else ())]

    @property
    def own_draws(self) -> int | None:
        """The draws of the suppliers that were asked for, if any."""
        return self.draws if "draws" in self.model_fields_set and not self.assumptions else None

    @field_validator("assumptions", mode="before")
    @classmethod
    def _flag_or_ranges(cls, given: Any) -> Any:
        return ({} if given else None) if isinstance(given, bool) else given

    @model_validator(mode="after")
    def _one_way_to_vary_each(self) -> Self:
        if self.assumptions and (twice := sorted(self.vary.keys() & self.assumptions.settings.keys())):
            raise ValueError(f"Give {twice[0]} a list of values or a range, not both.")
        return self

    @field_validator("vary", mode="before")
    @classmethod
    def _lists_of_plain_values(cls, vary: Any) -> Any:
        if not isinstance(vary, Mapping):
            return vary
        grid = {}
        for key, given in vary.items():
            if key == "seed":
                raise ValueError("The seed is varied by `draws`.")
            if isinstance(given, str | Mapping) or not isinstance(given, Iterable) or not (values := list(given)):
                raise ValueError(f"Give {key} a list of one or more values, not {given!r:.80}.")
            grid[key] = values = [value.tolist() if hasattr(value, "tolist") else value for value in values]
            if any(value in values[:position] for position, value in enumerate(values)):
                raise ValueError(f"{key} has a value twice, which would count twice in the quantiles.")
        return grid
