"""The ranges within which `--assumptions` samples what is assumed."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from graphsim.settings.base import MAX_AMOUNT, Settings


def _two_ends(value: Any) -> Any:
    if isinstance(value, str) and ".." in value:
        return value.split("..", 1)
    if value is True or isinstance(value, str | int | float):
        raise ValueError(f"Give two numbers, as in [0.5, 2] or 0.5..2, not {value!r:.80}.")
    return value


def _rising(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] >= ends[1]:
        raise ValueError(f"Give the lower end first, and a higher one after it, not {ends[0]:g} and {ends[1]:g}.")
    return ends


def _false_is_none(value: Any) -> Any:
    return None if value is False else value


_Size = Annotated[float, Field(ge=0.001, le=1000)]
_Number = Annotated[float, Field(ge=-MAX_AMOUNT, le=MAX_AMOUNT)]
Ends = Annotated[tuple[_Number, _Number], BeforeValidator(_two_ends), AfterValidator(_rising)]
_Sizes = Annotated[tuple[_Size, _Size], BeforeValidator(_two_ends), AfterValidator(_rising)]
_Range = Annotated[_Sizes | None, BeforeValidator(_false_is_none)]


class Assumptions(Settings):
    """What `--assumptions` samples. A range is two numbers, and `false` holds an assumption at your own value."""

    stocks: _Range = (0.5, 2.0)
    """Factors on the stocks of all inputs."""
    finished_goods: _Range = (0.5, 2.0)
    """Factors on `finished_days`."""
    critical_inputs: _Range = (0.1, 5.0)
    """Factors on `critical_share`."""
    patience: _Range = (0.5, 2.0)
    """Factors on `shelf_days` and `patience_days` together."""
    delay_cost: _Range = (0.25, 4.0)
    """Factors on `delay_cost`."""
    supplier_draws: int = Field(5, ge=1, le=10**6)
    """The samples are shared among this many draws of the suppliers."""
    more_suppliers: bool = True
    """Whether buyers have one more supplier of each input in half of the samples."""
    access: bool = True
    """Whether places have only their nearest way to the roads in half of the samples."""
    minor_roads: _Range = (15.0, 60.0)
    """The extra km of a way round by minor roads, which half of the samples have. A model that has `minor_roads` has
    them in all, at half to twice its own km unless this is given."""
    hazard_duration: _Range = (0.5, 2.0)
    """Factors on how long a hazard's effects last."""
    hazard_threshold: bool = True
    """Whether a hazard's threshold goes from half to twice its own, or to 0.3 more if that is higher. For a map of
    classes, half of the samples spare the lowest class."""
    harmless_return_period: bool = True
    """Whether `no_loss_return_period` goes from half to twice its own; without one, from 2 years to the first map."""
    damage_costs: _Range = (0.5, 2.0)
    """Factors on a hazard's direct damage."""
    settings: dict[str, Ends] = Field(default_factory=dict)
    """Other numbers to sample evenly between two ends, by their dotted key."""

    @model_validator(mode="after")
    def _seed_is_no_range(self) -> Self:
        if "seed" in self.settings:
            raise ValueError("The seed is varied by supplier_draws.")
        return self
