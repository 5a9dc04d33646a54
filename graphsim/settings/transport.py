"""The `transport` section of a model file."""

from collections.abc import Mapping
from typing import Any, Literal, Self, get_args

from pydantic import Field, model_validator

from graphsim.in_memory import was_in_memory
from graphsim.settings.base import InputPath, Settings
from graphsim.settings.columns import BridgeColumns
from graphsim.settings.disruptions import Where
from graphsim.settings.economy import LocatedFile

Mode = Literal["road", "rail", "waterway", "sea", "pipeline", "air", "transfer"]
MODES: tuple[Mode, ...] = get_args(Mode)


class LineColumns(Settings):
    """Which column of a line layer holds what. Letter case is ignored.

    `id`, `name`, `mode`, `oneway`, `surface`, `speed_kmh` and `detour_only` are found without being named; `false`
    ignores one.
    """

    id: str | Literal[False] | None = None
    """A different value for each line. Without one, lines are known by their row number, from 0."""
    name: str | Literal[False] | None = None
    """The name to show and to select by."""
    mode: str | Literal[False] | None = None
    """Each line's mode, in a file that holds several. Where it is empty, the layer's is used."""
    oneway: str | Literal[False] | None = None
    """yes, true, 1, F or FT: as drawn. -1, T or TF: against that. no, false, 0, B or empty: both ways."""
    surface: str | Literal[False] | None = None
    """A road's surface, which decides between the rates of `road` and `unpaved`."""
    speed_kmh: str | Literal[False] | None = None
    """Speed in km/h, or with a unit (`50 mph`, `12 knots`). Where it is 0 or empty, the mode's speed is used."""
    km: str | None = None
    """Length in km or metres. Without it, and where it is 0 or empty, the line is measured."""
    capacity: str | None = None
    """Tons a day, both directions together. Empty means unlimited."""
    reliability: str | None = None
    """The chance of getting through, above 0 and at most 1. Where it is empty, the mode's risk is used."""
    fee: str | None = None
    """Tolls and charges in USD per ton for the whole line, on top of the mode's."""
    delay_hours: str | None = None
    """Handling or border hours for the whole line, on top of the mode's."""
    detour_only: str | Literal[False] | None = None
    """Yes for a line that is used only by freight whose usual route is closed or degraded."""
    bridge: str | None = None
    """Yes for a line that is a bridge, which makes it a section of its own."""
    traffic: str | None = None
    """Vehicles a day, both directions together, from which passengers' losses follow. Empty means not counted."""


class LineClass(Settings):
    """What the lines of one class have, unless a column gives a line its own."""

    speed_kmh: float | None = Field(default=None, ge=0.1, le=2000)
    """Their speed."""
    usd_per_ton_km: float | None = Field(default=None, ge=0, le=1000)
    """Their freight rate."""
    capacity: float | None = Field(default=None, ge=0, le=1e12)
    """Tons a day on each, both directions together."""
    detour_only: bool | None = None
    """Whether they are used only by freight whose usual route is closed or degraded."""


class LineClasses(Settings):
    """Figures that go by the values of a column."""

    column: str
    """The column that holds each line's class."""
    values: dict[str, LineClass] = Field(min_length=1)
    """The figures of each class. Lines of other classes keep those of their mode."""


class MinorRoads(Settings):
    """For a file of main roads alone: a slow way round any one closed road, but not round an area, hazard or ferry."""

    extra_km: float = Field(gt=0, le=10_000)
    """How much longer it is. These km cost what unpaved roads do."""
    speed_kmh: float | None = Field(default=None, ge=0.1, le=250)
    """The speed on them; by default that of unpaved roads."""


class _Source(Settings):
    path: InputPath
    """A geographic file, such as a shapefile, a GeoPackage or, for lines, an OpenStreetMap extract."""
    name: str | None = Field(default=None, min_length=1)
    """What its edges' ids start with. By default `layer`, or else the file's name up to its suffix. For a
    GeoDataFrame it is the mode."""
    layer: str | None = None
    """The layer to read, where the file has several of this geometry."""
    crs: str | None = None
    """The coordinate system, such as EPSG:32648, in place of any that the file states."""
    encoding: str | None = None
    """The encoding of its text, such as cp1252, in place of any that the file states."""
    where: Where = Field(default_factory=dict)
    """A value or a list of values per column, to take only some of the rows."""

    @property
    def label(self) -> str:
        """What the ids of its edges start with."""
        stem = getattr(self, "mode", "terminals") if was_in_memory(self.path) else self.path.stem
        return self.name or self.layer or (stem[:-4] if stem.lower().endswith((".shp", ".osm", ".gdb")) else stem)


class LayerSettings(_Source):
    """A file of lines."""

    mode: Mode = "road"
    """What travels on it. The lines of a `transfer` layer join the other modes at their two ends."""
    columns: LineColumns = LineColumns()
    """Our name for a column, and the file's."""
    unpaved: tuple[str, ...] | None = None
    """The values of the surface column that mean unpaved. By default: unpaved, gravel, dirt, earth and the like."""
    classes: LineClasses | None = None
    """Speed, cost and capacity by the values of a column."""
    detour_only: bool = False
    """Whether all its lines are used only by freight whose usual route is closed or degraded."""
    osm: bool = True
    """Follow OpenStreetMap's tags where it has them. If false, its lines are taken whatever their class or access."""
    arctic: bool = False
    """Open the Northeast and Northwest Passages, which its column `pass`, `passage` or `name` marks."""


class TerminalColumns(Settings):
    """Which column of the terminals holds what. `id` and `name` are found without being named."""

    id: str | Literal[False] | None = None
    """A different value for each terminal. Without one, terminals are known by their row number, from 0."""
    name: str | Literal[False] | None = None
    """The name to show and to select by."""
    capacity: str | None = None
    """Tons a day to and from each mode. Empty means unlimited."""
    fee: str | None = None
    """USD per ton for a change of mode, on top of that of `transfer`."""
    delay_hours: str | None = None
    """Hours for a change of mode, on top of those of `transfer`."""


class TerminalSettings(_Source):
    """Points or polygons at which goods may change mode."""

    within_km: float = Field(default=5.0, gt=0, le=500)
    """A terminal joins the nearest line of each mode that comes this near."""
    serves: dict[Mode, bool | str] = Field(default_factory=dict)
    """For a mode, `false` if no terminal serves it, or a yes/no column that says which do. By default all do."""
    columns: TerminalColumns = TerminalColumns()
    """Our name for a column, and the file's."""


class BridgeTable(LocatedFile):
    """A point for each bridge. That much of the nearest line becomes a section of its own."""

    columns: BridgeColumns = BridgeColumns()
    """Names of columns, where they differ from ours."""
    mode: Mode = "road"
    """The mode that they carry."""
    length_m: float | None = Field(default=None, ge=2, le=60_000)
    """The length of those that state none."""
    within_m: float = Field(default=200.0, gt=0, le=50_000)
    """One that is further from every line is left out, since it is on a road that the network lacks."""


class Passengers(Settings):
    """What the vehicles of a layer's `traffic` carry, and what a longer trip costs them."""

    share: float = Field(default=1.0, gt=0, le=1)
    """The part of the counted vehicles that carry people. Lower it where the counts include trucks."""
    per_vehicle: float = Field(default=1.5, ge=0.1, le=2000)
    """People in each."""
    usd_per_hour: float = Field(default=5.0, ge=0.01, le=1000)
    """The worth of an hour to each person."""
    usd_per_km: float = Field(default=0.15, ge=0, le=1000)
    """The cost of running each vehicle."""
    usd_per_lost_trip: float = Field(default=25.0, ge=0.01, le=100_000)
    """What each person loses whose trip is cut off. A way round that would cost more is not taken."""


class Rates(Settings):
    """What travel by one mode takes. A key that is left out keeps its default."""

    usd_per_ton_km: float | None = Field(default=None, ge=0, le=1000)
    """Freight rate."""
    speed_kmh: float | None = Field(default=None, ge=0.1, le=2000)
    """Speed of the lines that state none."""
    risk_per_1000_km: float | None = Field(default=None, ge=0, le=10)
    """Reliability is exp(-risk x km / 1,000) on the lines that state none."""
    fee: float | None = Field(default=None, ge=0, le=1_000_000)
    """USD per ton for each line, whatever its length."""
    delay_hours: float | None = Field(default=None, ge=0, le=8760)
    """Hours for each line, whatever its length."""
    risk_per_line: float | None = Field(default=None, ge=0, le=10)
    """Risk for each line, whatever its length."""


class Crossing(Settings):
    """What passing a border or changing mode takes. A key that is left out keeps its default."""

    fee: float | None = Field(default=None, ge=0, le=1_000_000)
    """USD per ton."""
    delay_hours: float | None = Field(default=None, ge=0, le=8760)
    """Hours."""


class TransportSettings(Settings):
    """The line layers, how they join, and what travel on them costs."""

    layers: tuple[LayerSettings, ...] = ()
    """The files of lines. Layers of one mode join each other."""
    terminals: TerminalSettings | None = None
    """Where modes meet, besides the layers of mode `transfer`."""
    bridges: BridgeTable | None = None
    """Bridges, besides those that a layer's column `bridge` marks."""
    passengers: Passengers = Passengers()
    """The people in the vehicles that a layer's column `traffic` counts."""
    minor_roads: MinorRoads | None = None
    """The roads that the files leave out."""
    snap_m: float = Field(default=10.0, ge=0, le=50_000)
    """A gap of at most this many metres between a line's end and another line is closed."""
    near_miss_m: float = Field(default=250.0, ge=0, le=50_000)
    """Wider gaps are listed as near misses, up to this many metres or 4 x `snap_m`, whichever is more."""
    max_access_km: float | None = Field(default=None, gt=0, le=20_000)
    """A place or firm joins the main network from this far, even from a detached part. By default one is refused if it
    is over 100 km away, or lies on a detached part and over 5 km further from the main one."""
    connectors: int = Field(default=3, ge=1, le=3)
    """The most ways by which a place reaches the roads. With fewer it keeps the nearest, and the sections stay."""
    split_crossings: bool = False
    """Make a junction wherever two lines cross at one level, as the columns `bridge`, `tunnel` and `layer` tell."""
    repair: bool = True
    """If false, lines join at their ends only, and repairs are listed but not made. It is false under `conventions:
    disruptsc`, unless `snap_m` or `split_crossings` is given."""
    conventions: Literal["graphsim", "disruptsc"] = "graphsim"
    """`disruptsc` takes DisruptSC's rates, and joins ends that agree to five decimals whatever their mode."""
    rates: dict[Mode | Literal["unpaved"], Rates] = Field(default_factory=dict)
    """Changes to the default rates of a mode, or of `unpaved` roads."""
    borders: dict[Mode, Crossing] = Field(default_factory=dict)
    """Under `conventions: disruptsc`, by mode: what a line adds whose `special` contains `custom` or `border`. By
    default 30 USD per ton and 1.5 hours."""
    multimodes: dict[str, Crossing] = Field(default_factory=dict)
    """Under `conventions: disruptsc`, by a transfer's `multimodes`, such as `roads-maritime`: its figures, in place of
    those under `rates`."""
    cost_of_time: float | None = Field(default=None, ge=0, le=10_000)
    """USD per ton and hour. By default 0.05, and 0.49 under `conventions: disruptsc`."""

    @model_validator(mode="before")
    @classmethod
    def _repair_a_graph_only_if_asked(cls, values: Any) -> Any:
        if isinstance(values, Mapping) and values.get("conventions") == "disruptsc":
            return {"repair": "snap_m" in values or bool(values.get("split_crossings")), **values}
        return values

    @model_validator(mode="after")
    def _needs_distinct_names_and_a_mode(self) -> Self:
        labels = [source.label for source in (*self.layers, self.terminals) if source]
        if repeated := sorted({label for label in labels if labels.count(label) > 1}):
            raise ValueError(f"Several layers are called '{repeated[0]}'. Give each a `name` of its own.")
        if self.layers and all(layer.detour_only for layer in self.layers):
            raise ValueError("Every layer is detour_only, so freight would have no usual route.")
        if self.passengers != Passengers() and not any(layer.columns.traffic for layer in self.layers):
            raise ValueError(
                "passengers needs traffic counts. Name their column with a layer's `columns: {traffic: }`."
            )
        if self.minor_roads and "minor_roads" in labels:
            raise ValueError("With minor_roads, no layer may be called 'minor_roads'. Give that one another `name`.")
        if (self.borders or self.multimodes) and self.conventions != "disruptsc":
            raise ValueError("borders and multimodes need conventions: disruptsc. Give columns of fees and hours.")
        if self.connectors < 3 and self.conventions == "disruptsc":
            raise ValueError("connectors has no effect under conventions: disruptsc, where places stand on nodes.")
        if all(layer.mode == "transfer" for layer in self.layers) and self.model_dump(exclude_defaults=True):
            raise ValueError("Give at least one layer of a mode other than transfer.")
        return self
