"""All that a request can say. It is no scenario, because a scenario can name files."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, model_validator

MOST_HITS = 200
MOST_CORNERS = 2_000
MOST_STEPS = 1_000

Text = Annotated[str, Field(max_length=1_000)]
Longitude = Annotated[float, Field(ge=-540, le=540)]
Latitude = Annotated[float, Field(ge=-90, le=90)]
Ring = Annotated[list[tuple[Longitude, Latitude]], Field(min_length=3, max_length=MOST_CORNERS)]
Steps = Annotated[int, Field(ge=1, le=MOST_STEPS)]
Kind = Literal["section", "port", "place", "firm"]


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)


class Hit(_Strict):
    """Something that goes wrong."""

    kind: Kind | Literal["area", "given"]
    """`given` is a disruption or a table of shocks in the scenario that the workbench was started with."""
    id: Text = ""
    ring: Ring | None = None
    strikes: Literal["all", "network", "firms"] = "all"
    """What fails in an area."""
    effect: Literal["closed", "capacity", "speed", "cost"] = "closed"
    percent: float = Field(default=50, ge=0, le=100_000)
    """The capacity or speed that is left, or the rise in freight cost."""
    start: Steps = 1
    duration: Steps = 1
    recovery: int = Field(default=0, ge=0, le=MOST_STEPS)

    @property
    def on_firms(self) -> bool:
        return self.kind in ("place", "firm") or (self.kind == "area" and self.strikes != "network")

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.kind == "area") != (self.ring is not None):
            raise ValueError("An area, and nothing else, has a ring of corners.")
        if self.effect in ("capacity", "speed") and self.percent > 100:
            raise ValueError("No more than 100% can be left.")
        if self.on_firms and self.effect in ("speed", "cost"):
            raise ValueError("Firms have no speed or freight cost.")
        return self


class Case(_Strict):
    hits: list[Hit] = Field(default=[], max_length=MOST_HITS)
    assumptions: dict[Text, float] = {}


class Loss(_Strict):
    """What a case costs, whom it hits, and the detours."""

    ask: Literal["loss"]
    case: Case


class Why(_Strict):
    """The causes of that loss, and the flows of its later steps."""

    ask: Literal["why"]
    case: Case


class Save(_Strict):
    ask: Literal["save"]
    case: Case


class Rank(_Strict):
    ask: Literal["rank"]
    of: Literal["sections", "ports", "places"]
    mode: Text | None = None
    ring: Ring | None = None
    duration: Steps = 1
    assumptions: dict[Text, float] = {}


class Depends(_Strict):
    ask: Literal["depends"]
    kind: Kind
    id: Text
    upstream: bool = False


Question = Loss | Why | Save | Rank | Depends
QUESTIONS: TypeAdapter[Question] = TypeAdapter(Annotated[Question, Field(discriminator="ask")])
