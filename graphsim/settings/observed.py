"""The file of observations that `graphsim calibrate` holds a model against."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from graphsim.settings.base import InputPath, Settings
from graphsim.settings.columns import MAX_HAUL_KM, Columns, Name, Number, PointColumns, Text
from graphsim.settings.economy import LocatedFile, TableFile
from graphsim.settings.transport import Mode

ALL_GOODS = "all"
SHARES_ROUNDING = 0.02
_OF_POINTS = ("where", "sheet", "decimal", "encoding", "crs", "year", "columns", "within_km")


class CountColumns(PointColumns):
    """The file's own names for these columns."""

    count: Annotated[Name, Number(unit="vehicles or tons, in any one period", aliases=("counts", "aadt", "trucks"))] = (
        None
    )
    """The traffic in both directions together."""


class Counts(LocatedFile):
    """Traffic on lines: a `column` of the model's layers, or a file of points. Any unit will do."""

    path: InputPath | None = None  # type: ignore[assignment]
    """A file of counting points."""
    column: str | None = None
    """The column that holds the counts: of the points, or without a `path` of the model's layers."""
    layer: str | None = None
    """The layer of the file of points; or without a `path` the model's layer, by default all that have the column."""
    columns: CountColumns = CountColumns()
    """Names of the points' columns, where they differ from ours."""
    mode: Mode | None = None
    """What was counted. By default roads, or the one mode of the counted lines."""
    within_km: float = Field(default=1.0, gt=0, le=100)
    """A point counts for the nearest line of the mode that comes this near."""

    @model_validator(mode="after")
    def _points_or_lines(self) -> Self:
        if self.path is None and self.column is None:
            raise ValueError("Give the `column` of a layer, or the `path` of a file of points.")
        if self.path is None and (unused := [key for key in _OF_POINTS if key in self.model_fields_set]):
            raise ValueError(f"{', '.join(unused)} would have no effect without a `path`.")
        if self.column and self.columns.count:
            raise ValueError("Give `column` or `columns.count`, not both.")
        return self


class PairColumns(Columns):
    """The file's own names for these columns."""

    origin: Annotated[Name, Text(required=True)] = None
    """A place's id, or its value in the column `by`."""
    destination: Annotated[Name, Text(required=True)] = None
    """Likewise."""
    tons: Annotated[Name, Number(unit="tons a year", required=True, aliases=("tonnes",))] = None
    """The freight. The rows of one pair are added up."""


class ObservedFlows(TableFile):
    """Freight between places or zones at home. A pair that is not listed is unknown, and not 0."""

    columns: PairColumns = PairColumns()
    """Names of columns, where they differ from ours."""
    by: str | None = None
    """The column of the model's places that names their zones, such as `state`. By default their id."""


def _without_percent_signs(shares: Any) -> Any:
    if isinstance(shares, Mapping) and shares and all(str(share).endswith("%") for share in shares.values()):
        return {mode: float(str(share)[:-1]) / 100 for mode, share in shares.items()}
    return shares


def _as_shares_of_one(shares: dict[Mode, float]) -> dict[Mode, float]:
    total = sum(shares.values())
    whole = 100 if max(shares.values(), default=0) > 1 else 1
    if "transfer" in shares:
        raise ValueError("Transfers have no share of the ton-km.")
    if shares and not 0 < total <= whole * (1 + SHARES_ROUNDING):
        raise ValueError(f"They add up to {total:g}. Give shares of 1, or percentages.")
    return {mode: share / whole for mode, share in shares.items()}


ModeShares = Annotated[
    dict[Mode, Annotated[float, Field(ge=0, le=100)]],
    BeforeValidator(_without_percent_signs),
    AfterValidator(_as_shares_of_one),
]


class Observed(Settings):
    """What is known of the freight in a normal year. Give at least one of counts, mode_shares, hauls and flows."""

    counts: Counts | None = None
    """Traffic counts."""
    mode_shares: ModeShares = Field(default_factory=dict)
    """Shares of the ton-km at home, of 1 or in percent. If they make a whole they are shares among the modes that are
    listed, and otherwise the other modes have the rest."""
    cargo_mode_shares: dict[str, ModeShares] = Field(default_factory=dict)
    """The same for classes of cargo, such as `container`."""
    with_trade: bool = False
    """Whether the shares of modes also count imports and exports on their way inland."""
    hauls: dict[str, Annotated[float, Field(gt=0, le=MAX_HAUL_KM)]] = Field(default_factory=dict)
    """The mean km of a ton between a seller and a buyer at home, by sector, by type, or for `all`."""
    flows: ObservedFlows | None = None
    """Freight between origins and destinations."""
    regions: str | None = None
    """The column of the model's places whose values are held out in turn. By default four quarters of the map."""

    @property
    def shares_by_cargo(self) -> dict[str, dict[Mode, float]]:
        """Those of all goods come first."""
        return ({ALL_GOODS: self.mode_shares} if self.mode_shares else {}) | self.cargo_mode_shares

    @model_validator(mode="after")
    def _observes_something(self) -> Self:
        if not (self.counts or any(self.shares_by_cargo.values()) or self.hauls or self.flows):
            raise ValueError("Give at least one of counts, mode_shares, hauls and flows.")
        if self.with_trade and not self.shares_by_cargo:
            raise ValueError("with_trade would have no effect without mode_shares.")
        if self.regions and not (self.counts or self.flows):
            raise ValueError("regions would have no effect without counts or flows.")
        return self
