"""The `state` of a saved model: what a configuration cannot say."""

import random
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from graphsim.findings import refusal
from graphsim.settings.base import Settings
from graphsim.settings.facilities import Direction, Scalar

FORMAT = 1

_Count = Annotated[int, Field(ge=0, le=10**15)]


def _lists(level: Any) -> list[list[Any]]:
    return [level] if isinstance(level, list) else [values for inner in level.values() for values in _lists(inner)]


class _Records(Settings):
    active: list[_Count]
    cause_of_death: list[str | None]
    storage: dict[str, list[float]]
    attributes: dict[str, list[Scalar]]
    flows: dict[Direction, dict[str, dict[str, list[float]]]]
    shortfall: dict[str, list[float]]
    discarded: dict[str, list[float]]


class SavedAgent(Settings):
    active: _Count
    cause_of_death: str | None
    records: _Records


class SavedState(Settings):
    hours: list[float] = Field(min_length=1)
    """Since the start, at each step."""
    random: tuple[int, tuple[int, ...], float | None]
    agents: dict[str, SavedAgent]

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        for name, agent in self.agents.items():
            if any(len(values) != len(self.hours) for values in _lists(dict(agent.records))):
                raise ValueError(f"The records of '{name}' do not have one entry for each step. Save the model again.")
        try:
            random.Random().setstate(self.random)
        except (ValueError, OverflowError):
            raise ValueError("The random state is damaged. Save the model again.") from None
        return self


class _Saved(Settings):
    state: SavedState


def split_state(config: Mapping[str, Any], file: str) -> tuple[dict[str, Any], SavedState | None]:
    """A configuration without the keys that only a saved model has, and that model's state."""
    rest = {key: value for key, value in config.items() if key not in ("format", "state")}
    if len(rest) == len(config):
        return rest, None
    if config.get("format") != FORMAT:
        raise refusal(
            f"This saved model has format {config.get('format')!r}, and this graphsim reads format {FORMAT}.",
            file=file,
            remedy="Open it with the version that saved it.",
        )
    return rest, _Saved.parse({key: config[key] for key in config if key == "state"}, file=file).state
