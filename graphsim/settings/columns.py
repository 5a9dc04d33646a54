"""Each table's columns, declared once: type, unit, range, default and meaning.

As settings, the fields hold a file's own names for the columns.
"""

import math
from dataclasses import dataclass
from typing import Annotated, ClassVar

from graphsim.settings.base import MAX_AMOUNT, MAX_DAYS, Settings


@dataclass(frozen=True, kw_only=True)
class Text:
    """A column of codes or names. Where it is empty or absent, it reads as ""."""

    required: bool = False
    """Whether the file must have it, with no cell empty."""
    aliases: tuple[str, ...] = ()
    """Other names under which it is found."""


@dataclass(frozen=True, kw_only=True)
class Number(Text):
    """A column of numbers."""

    unit: str
    low: float = 0.0
    high: float = MAX_AMOUNT
    least: float = 0.0
    """The smallest number above 0."""
    default: float = math.nan
    """What stands for an empty cell, and for an absent column."""
    per_cent: bool = False
    """Whether 0.8 may be written 80%."""


Name = str | None
MAX_HAUL_KM = 20_000.0
WEIGHT = Number(unit="any measure of size", default=0)
DAYS = Number(unit="days", high=MAX_DAYS)
USD_PER_TON = Number(unit="USD a ton", default=0, least=0.01, high=1e12)


class Columns(Settings):
    """The file's own names for these columns."""

    identity: ClassVar[tuple[str, ...]] = ()
    """Columns that tell which thing a row is about, in a table that has one row for each."""

    @classmethod
    def declared(cls, name: str) -> Text:
        return next(rule for rule in cls.model_fields[name].metadata if isinstance(rule, Text))


class SectorColumns(Columns):
    """The file's own names for these columns."""

    identity = ("sector",)

    sector: Annotated[Name, Text(required=True)] = None
    """The sector's code."""
    type: Annotated[Name, Text()] = None
    """Such as agriculture, mining, oil_and_gas, manufacturing, imports; or, off the network, service, trade,
    transport, utility, construction."""
    usd_per_ton: Annotated[Name, USD_PER_TON] = None
    """The value of a ton, for sectors that ship goods."""
    name: Annotated[Name, Text()] = None
    """What reports call it."""
    cargo: Annotated[Name, Text()] = None
    """Its class of cargo."""
    region: Annotated[Name, Text()] = None
    """The region that the row is for."""
    haul_km: Annotated[Name, Number(unit="km", least=0.1, high=MAX_HAUL_KM)] = None
    """The mean distance that a ton travels to a buyer at home. The sector's decay with distance is fitted to it."""
    off_network_share: Annotated[Name, Number(unit="a share of 1", high=1)] = None
    """The share of its tons that go by a mode that the model lacks, such as pipelines. No closure touches them."""


class ConcordanceColumns(Columns):
    """The file's own names for these columns."""

    sector: Annotated[Name, Text(required=True, aliases=("from", "code"))] = None
    """The sector's code in the table."""
    group: Annotated[Name, Text(required=True, aliases=("to", "into"))] = None
    """The sector that it becomes part of."""


class PointColumns(Columns):
    """The file's own names for the coordinates."""

    lon: Annotated[Name, Number(unit="degrees", low=-math.inf, aliases=("longitude", "long", "lng", "x"))] = None
    """Longitude, or x in the given `crs`."""
    lat: Annotated[Name, Number(unit="degrees", low=-math.inf, aliases=("latitude", "y"))] = None
    """Latitude, or y in the given `crs`."""
    name: Annotated[Name, Text()] = None
    """What reports call it."""


class SiteColumns(PointColumns):
    """The file's own names for the columns that places and firms share."""

    identity = ("id", "name")

    id: Annotated[Name, Text(aliases=("pid",))] = None
    """A unique id. Without one, it is made from the name or the coordinates."""
    region: Annotated[Name, Text()] = None
    """Its region in the input-output table; needed where several are at home."""


class PlaceColumns(SiteColumns):
    """The file's own names for these columns."""

    population: Annotated[Name, Number(unit="people", high=2e10, aliases=("pop",))] = None
    """The weight of households, and of sectors that have none of their own."""


class CountryColumns(PointColumns):
    """The file's own names for these columns."""

    identity = ("country",)

    country: Annotated[Name, Text(required=True, aliases=("region", "id"))] = None
    """Its code, as in the input-output table or the transactions."""
    import_share: Annotated[Name, WEIGHT] = None
    """Its share of the imports from the table's rest of the world; equal shares without the column."""
    export_share: Annotated[Name, WEIGHT] = None
    """Its share of the exports to the table's rest of the world; equal shares without the column."""


class GatewayColumns(PointColumns):
    """The file's own names for these columns."""

    name: Annotated[Name, Text(required=True, aliases=("port", "portname", "gateway"))] = None
    """What scenarios and reports call it."""
    import_share: Annotated[Name, WEIGHT] = None
    """Its share of the tons that are imported."""
    export_share: Annotated[Name, WEIGHT] = None
    """Its share of the tons that are exported."""
    country: Annotated[Name, Text(aliases=("countries", "partner"))] = None
    """The partners whose trade it handles, such as `CAN` or `EUR; ASI`; all if empty."""
    modes: Annotated[Name, Text(aliases=("mode",))] = None
    """The modes that it joins, such as `road; rail`; all that come near if empty."""
    types: Annotated[Name, Text()] = None
    """The types of sector that it handles, such as `mining; oil_and_gas`; all if empty."""
    capacity: Annotated[Name, Number(unit="tons a day", default=math.inf, high=1e12)] = None
    """Its imports and exports together; unlimited if empty."""


class BridgeColumns(PointColumns):
    """The file's own names for these columns."""

    id: Annotated[Name, Text()] = None
    """What it is called if it has no name; by default its row number."""
    length_m: Annotated[Name, Number(unit="metres", least=2, high=60_000, aliases=("length", "span_m"))] = None
    """Its length. Where it is 0 or empty, the file's `length_m` holds."""


class FirmColumns(SiteColumns):
    """The file's own names for these columns."""

    sector: Annotated[Name, Text()] = None
    """Its sector; needed with an input-output table."""
    output: Annotated[Name, Number(unit="money a year")] = None
    """Its output. With an input-output table, any measure of its size within its sector."""
    utilization: Annotated[
        Name, Number(unit="a share of capacity", low=0.001, high=1, per_cent=True, aliases=("utilisation",))
    ] = None
    """Its normal output over the most that it can make, in place of `behaviour.utilization`."""
    finished_days: Annotated[Name, DAYS] = None
    """The days of sales that it keeps ready, in place of `behaviour.finished_days`."""
    recovery_days: Annotated[Name, DAYS] = None
    """How long it would take to produce again after a failure, for `criticality --duration recovery`."""


class TransactionColumns(Columns):
    """The file's own names for these columns."""

    supplier: Annotated[Name, Text(required=True)] = None
    """The id of a firm or a country."""
    buyer: Annotated[Name, Text(required=True)] = None
    """The id of a firm or a country."""
    value: Annotated[Name, Number(unit="money a year", required=True, low=-MAX_AMOUNT)] = None
    """Sales. A negative row, such as a refund, is set against the pair's other rows."""
    product: Annotated[Name, Text(aliases=("part",))] = None
    """What is sold. A named product is an input of its own, and its suppliers back each other up."""
    lead_days: Annotated[Name, DAYS] = None
    """The days from dispatch to arrival, where they are more than the route takes."""
    stock_days: Annotated[Name, DAYS] = None
    """The days of use that the buyer holds of this input, in place of the scenario's."""
    critical: Annotated[Name, Text()] = None
    """Whether the buyer stops without it: yes or 1, no or 0, or 0.5 if its output halves. A named product is critical
    unless this says otherwise."""


class FlowColumns(Columns):
    """The file's own names for these columns."""

    origin: Annotated[Name, Text(required=True)] = None
    """The id of a place."""
    destination: Annotated[Name, Text(required=True)] = None
    """The id of a place."""
    tons: Annotated[Name, Number(unit="tons a year", high=1e11, required=True, aliases=("tonnes",))] = None
    """The freight."""
    sector: Annotated[Name, Text()] = None
    """The commodity."""
    usd_per_ton: Annotated[Name, USD_PER_TON] = None
    """The value of a ton."""
    mode: Annotated[Name, Text()] = None
    """The mode by which it travels; the cheapest if empty."""


class RatingColumns(Columns):
    """The columns of `behaviour.input_criticality`."""

    input: Annotated[Name, Text(required=True)] = None
    """The sector that sells."""
    buyer: Annotated[Name, Text(required=True)] = None
    """The sector that buys."""
    criticality: Annotated[Name, Number(unit="1, 0.5 or 0", required=True)] = None
    """How much the buyer depends on the input."""
