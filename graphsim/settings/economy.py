"""The `economy` section of a model file."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, ValidationError, WrapValidator, model_validator

from graphsim.settings.base import InputFile, Settings, as_list, error_unless_stored
from graphsim.settings.cell_ranges import Ranges
from graphsim.settings.columns import (
    MAX_HAUL_KM,
    USD_PER_TON,
    ConcordanceColumns,
    CountryColumns,
    FirmColumns,
    FlowColumns,
    GatewayColumns,
    PlaceColumns,
    SectorColumns,
    TransactionColumns,
)
from graphsim.settings.disruptions import Where
from graphsim.settings.second_sources import SecondSource

Labels = Annotated[tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str | int) else value)]


class TableFile(InputFile):
    """A CSV, TSV, Excel, dBase or Parquet table. A bare path will do."""

    sheet: str | None = None
    """The sheet of an Excel workbook; by default the one that holds the table."""
    encoding: str | None = None
    """The encoding of its text, such as `cp1252`, where that is not UTF-8."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, where the numbers do not show it."""
    year: int | None = Field(default=None, ge=1, le=9999)
    """The year to take from a table that has a column of years. An input-output table gives its latest by default."""


class LocatedFile(TableFile):
    """Points or polygons in a geographic file, or a table with longitudes and latitudes."""

    layer: str | None = None
    """The layer, where a geographic file has several."""
    crs: str | None = None
    """The coordinate system, in place of any that the file states."""
    where: Where = Field(default_factory=dict)
    """A value or a list of values per column, to take only some of the rows."""


class Roles(Settings):
    """What the rows and columns of an input-output table are, where their labels do not say it."""

    final_demand: Labels = ()
    """Columns of households, government, investment and stock changes."""
    government: Labels = ()
    """Columns of final demand that are the government's."""
    investment: Labels = ()
    """Columns of final demand that are investment or stock changes."""
    exports: Labels = ()
    """Columns of exports."""
    imports: Labels = ()
    """Rows of imported inputs; or columns of imports that are mixed into the flows, with either sign."""
    margins: Labels = ()
    """Columns of trade and transport margins, in a supply table."""
    taxes: Labels = ()
    """Columns of taxes less subsidies on products, in a supply table."""
    ignore: Labels = ()
    """Rows and columns that are no flows of goods and services: totals, taxes, value added, descriptions."""
    sectors: Labels = ()
    """Sectors whose code would be taken for something else, such as `OUT`."""

    @property
    def by_label(self) -> dict[str, str]:
        """The role of each label, in which government and investment are final demand."""
        return {
            text: "final_demand" if role in ("government", "investment") else role
            for role, texts in self
            for text in texts
        }

    @model_validator(mode="after")
    def _one_role_each(self) -> Self:
        labels = [label.casefold() for role in type(self).model_fields for label in set(getattr(self, role))]
        if twice := sorted({label for label in labels if labels.count(label) > 1}):
            raise ValueError(f"Give each label one role: {', '.join(twice)}.")
        return self


class Concordance(TableFile):
    """Which sectors to merge."""

    columns: ConcordanceColumns = ConcordanceColumns()
    """Names of columns, where they differ from ours."""


WORLD_FORMATS = ("exiobase", "eora", "wiod_world")


class InputOutputTable(TableFile):
    """Yearly sales between sectors, to final demand and abroad."""

    format: Literal["mrio", "oecd", "wiod", "table", "supply_use", "eurostat", "exiobase", "eora", "wiod_world"] = (
        "mrio"
    )
    """`mrio` has two header rows and two label columns (region, sector), and `table` one of each. `oecd` (national or
    inter-country) and `wiod` (national) are read as published, as are the symmetric tables of `eurostat` and the
    world tables `exiobase`, `eora` and `wiod_world`. With `supply_use`, `path` is the use table."""
    supply: TableFile | None = None
    """With `supply_use`: the supply table, or a make table. With `ranges` it may be left out, if `path` holds both."""
    ranges: Ranges | None = None
    """With `supply_use`: where the figures are, in a layout whose labels do not show it."""
    exchange_rate: float | None = Field(default=None, ge=1e-3, le=1e9)
    """How much of the table's currency buys one USD. The figures are divided by it."""
    concordance: Concordance | None = None
    """A table that merges sectors into groups. The other files then name the groups."""
    regions: dict[str, Labels] = Field(default_factory=dict)
    """Regions to add up, under the name that they take, such as `{BENELUX: [BEL, NLD, LUX]}`."""
    home: Labels = ()
    """The regions to simulate; all by default. The others become trading countries. Names a national table's region."""
    roles: Roles = Roles()
    """Roles of the labels that are neither sectors nor well-known names."""
    isic: bool | None = None
    """Whether the codes are ISIC Rev. 4, so that the bundled sector table applies. True for `oecd`, `wiod` and
    Eurostat's codes."""

    @model_validator(mode="after")
    def _keys_fit_the_format(self) -> Self:
        paired, world = self.format == "supply_use", self.format in WORLD_FORMATS
        if paired and not (self.supply or self.ranges):
            raise ValueError("supply_use needs `supply`, the file of the supply table.")
        of_pairs = {"supply": self.supply, "ranges": self.ranges}
        of_pairs_roles = {"roles.margins": self.roles.margins, "roles.taxes": self.roles.taxes}
        unused = {
            **({} if paired else of_pairs | of_pairs_roles),
            **{key: getattr(self, key) for key in ("sheet", "encoding", "decimal") if world},
            "roles": (world or self.ranges) and any(dict(self.roles).values()),
            **{f"roles.{role}": codes for role, codes in self.roles if self.format == "eurostat" and role != "ignore"},
            "supply.year": self.supply and self.supply.year not in (None, self.year),
        }
        if keys := [key for key, given in unused.items() if given]:
            raise ValueError(
                f"{', '.join(keys)} would have no effect with {'ranges' if paired and self.ranges else self.format}."
            )
        parts = [part.casefold() for group in self.regions.values() for part in group]
        if len(set(parts)) < len(parts):
            raise ValueError("Put each region in one group under regions.")
        return self


class SectorTable(TableFile):
    """What each sector makes."""

    columns: SectorColumns = SectorColumns()
    """Names of columns, where they differ from ours."""


class PlaceTable(LocatedFile):
    """Towns, districts or zones. A GeoNames dump or a raster of people will do too."""

    columns: PlaceColumns = PlaceColumns()
    """Names of columns, where they differ from ours."""
    weights: dict[str, str] = Field(default_factory=dict)
    """The column that spreads output, by sector, sector type or `default`. A column named after a sector is found by
    itself; population serves the rest."""
    population: float | None = Field(default=None, gt=0, le=1e10)
    """The population of every place, for a file that has no such column."""
    merge_km: float | None = Field(default=None, ge=0.001, le=50_000)
    """Merge the places in each square of this side into the most populous one. Totals are kept."""
    merge_to: int | None = Field(default=None, ge=1, le=1_000_000_000)
    """Merge likewise, in squares just large enough to leave at most this many places; 200 for a raster."""
    band: int | None = Field(default=None, ge=1, le=65_535)
    """The band of a raster, from 1, where it has several."""
    variable: str | None = None
    """The variable of a NetCDF or HDF5 file, where it has several."""
    no_data: float | None = None
    """A value of a raster that stands for no people, besides its own and the usual fillers."""

    @model_validator(mode="after")
    def _one_way_to_merge(self) -> Self:
        if self.merge_km and self.merge_to:
            raise ValueError("Give merge_km or merge_to, not both.")
        return self


class CountryTable(LocatedFile):
    """Where trade with other countries enters and leaves the network."""

    columns: CountryColumns = CountryColumns()
    """Names of columns, where they differ from ours."""


class GatewayTable(LocatedFile):
    """Ports and border posts."""

    columns: GatewayColumns = GatewayColumns()
    """Names of columns, where they differ from ours."""
    within_km: float = Field(default=50.0, gt=0, le=2000)
    """How far from a gateway the lines that it joins may lie."""


class FirmTable(LocatedFile):
    """One row per firm."""

    columns: FirmColumns = FirmColumns()
    """Names of columns, where they differ from ours."""


class TransactionTable(TableFile):
    """Who sells how much to whom."""

    columns: TransactionColumns = TransactionColumns()
    """Names of columns, where they differ from ours."""


class FreightTable(TableFile):
    """Freight between origins and destinations."""

    columns: FlowColumns = FlowColumns()
    """Names of columns, where they differ from ours."""
    usd_per_ton: float | None = Field(default=None, ge=USD_PER_TON.least, le=USD_PER_TON.high)
    """One value per ton for all flows. Without any values per ton, results are in tons."""
    mode: Literal["road", "rail", "waterway", "sea", "pipeline", "air"] | None = None
    """The mode of all its flows that state none."""


# Messages leave out the parts of a key that are in brackets.
_Countries = Annotated[
    Annotated[CountryTable, Tag("[table]")] | Annotated[Literal["off_network"], Tag("[word]")],
    Discriminator(lambda value: "[word]" if isinstance(value, str) and value == "off_network" else "[table]"),
]
_Flows = Annotated[
    Annotated[FreightTable, Tag("[one]")] | Annotated[tuple[FreightTable, ...], Tag("[several]")],
    Discriminator(lambda value: "[several]" if isinstance(value, list | tuple) else "[one]"),
]


_WAYS: Mapping[str, tuple[str, ...]] = {
    "io_table": ("places", "households", "firms", "sectors", "countries", "gateways"),
    "transactions": ("firms", "sectors", "countries", "gateways"),
    "flows": ("places", "sectors"),
}


_MOST_PARTS = 1_000
_PLAIN_DRAW = (None, "auto", 1)


def _auto_or_count(value: Any, validate: Callable[[Any], Any]) -> Any:
    """One message, where pydantic would give one for each member of the union. A stored number stays."""
    if error_unless_stored() == "warning":
        return value
    with suppress(ValidationError):
        if not isinstance(value, bool):
            return validate(value)
    raise ValueError(f"Give auto, or a whole number from 1 to {_MOST_PARTS:,}, not {value!r:.80}.")


_Parts = Annotated[Annotated[int, Field(ge=1, le=_MOST_PARTS)] | Literal["auto"], WrapValidator(_auto_or_count)]


class EconomySettings(Settings):
    """Who makes and buys what, and where: `io_table` and `places`, `firms` and `transactions`, or `flows` and
    `places`."""

    money_unit: float = Field(default=1e6, ge=1e-9, le=1e12)
    """USD per unit of money in the inputs. Results use the same unit."""
    distance_decay: float | None = Field(default=None, ge=0, le=20)
    """How strongly buyers prefer near sellers: the chance of a seller falls with (10 + km) to this power. By default 1,
    or the bundled table's for ISIC goods. A sector with a `haul_km` has its own, which is fitted to that."""
    haul_km: dict[str, Annotated[float, Field(gt=0, le=MAX_HAUL_KM)]] = Field(default_factory=dict)
    """The mean haul at home by sector or by type, in place of that of the sector table."""
    suppliers_per_input: _Parts = "auto"
    """`auto` draws goods in lots, so that a big buyer has many suppliers. With a number, each need is served
    in that many equal parts, from different sellers where there are any. 1 in a DisruptSC folder."""
    lot_tons: float = Field(default=20_000.0, ge=1e-3, le=1e12)
    """Under `auto`, the most tons a year in a lot. Several lots may come from one seller."""
    min_suppliers: int = Field(default=1, ge=1, le=_MOST_PARTS)
    """Under `auto`, every need has at least this many suppliers where there are that many."""
    off_network: Literal["evenly", "longest_hauls"] = "evenly"
    """Which tons at home make up a sector's `off_network_share`: a part of every link, or those that go furthest."""
    pool_services: bool = True
    """Firms buy services from all their sellers in the table's region, and not from those that were drawn."""
    io_table: InputOutputTable | None = None
    """The input-output table."""
    sectors: SectorTable | None = None
    """Each sector's type and value per ton. For ISIC codes it need list only what differs from the bundled table."""
    places: PlaceTable | None = None
    """Where firms and households are, or the origins and destinations of `flows`."""
    households: PlaceTable | None = None
    """Where households are, if not at `places`."""
    countries: _Countries | None = None
    """Where trading countries are. With `off_network`, their trade needs no transport."""
    gateways: GatewayTable | None = None
    """The ports and border posts that trade passes."""
    firms: FirmTable | None = None
    """Observed firms. With `io_table`, they make all the output of their sectors."""
    transactions: TransactionTable | None = None
    """Sales between the observed firms."""
    second_sources: Annotated[tuple[SecondSource, ...], BeforeValidator(as_list)] = ()
    """Other suppliers for some of the transactions."""
    flows: _Flows | None = None
    """Origin-destination flows, in one table or several."""

    @property
    def country_table(self) -> CountryTable | None:
        return self.countries if isinstance(self.countries, CountryTable) else None

    @property
    def flow_tables(self) -> tuple[FreightTable, ...]:
        return (self.flows,) if isinstance(self.flows, FreightTable) else self.flows or ()

    @property
    def tables(self) -> list[TableFile]:
        return [*(table for name, table in self if isinstance(table, TableFile) and name != "flows"), *self.flow_tables]

    @model_validator(mode="after")
    def _describes_one_economy(self) -> Self:
        ways = [way for way in _WAYS if getattr(self, way)]
        if len(ways) != 1:
            raise ValueError("Give one of: io_table and places; firms and transactions; flows and places.")
        way = ways[0]
        needed = "firms" if way == "transactions" else "places"
        if not getattr(self, needed) and not self.io_table:
            raise ValueError(f"{way} needs {needed}.")
        unused = [key for key in _WAYS["io_table"] if getattr(self, key) and key not in _WAYS[way]]
        lots = [
            key for key in ("lot_tons", "min_suppliers") if getattr(self, key) != type(self).model_fields[key].default
        ]
        if way != "io_table":
            unused += [
                key for key in ("distance_decay", "suppliers_per_input") if getattr(self, key) not in _PLAIN_DRAW
            ]
            unused += lots + ["haul_km"] * bool(self.haul_km)
        elif lots and self.suppliers_per_input != "auto":
            raise ValueError(f"{', '.join(lots)} would have no effect without `suppliers_per_input: auto`.")
        if self.second_sources and way != "transactions":
            unused.append("second_sources")
        if self.flows and self.places and self.places.weights:
            unused.append("places.weights")
        if self.households and self.households.weights:
            unused.append("households.weights")
        if self.countries == "off_network" and (self.gateways or self.transactions):
            other = "gateways" if self.gateways else "transactions, whose countries need a table"
            raise ValueError(f"`countries: off_network` does not go with {other}.")
        if unused:
            raise ValueError(f"{', '.join(unused)} would have no effect with {way}.")
        return self
