"""What an ensemble varies."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import Field, field_validator

from graphsim.settings.base import Settings


class Ensemble(Settings):
    """The options of `graphsim ensemble`. It makes a run for each point of the grid, draw and shock."""

    draws: int = Field(10, ge=1, le=10**9)
    """Draws of the supplier links, from the model's seed upwards."""
    shocks: int = Field(1, ge=1, le=10**9)
    """Draws of the random disruptions, for each draw of suppliers."""
    vary: dict[str, tuple[Any, ...]] = Field(default_factory=dict)
    """The grid: a list of values for each dotted key of the model or the scenario."""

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
