"""An input-output table in any of its formats, as the accounts of the regions at home."""

from dataclasses import dataclass, replace

from graphsim.findings import Findings, refusal
from graphsim.loaders.formats.grids import Grid
from graphsim.loaders.io_tables.accounts import Accounts, table_accounts
from graphsim.loaders.io_tables.currency import stated_money_unit
from graphsim.loaders.io_tables.eurostat import published, read_observations, symmetric_matrix
from graphsim.loaders.io_tables.formats import Matrix, national_region, read_matrix
from graphsim.loaders.io_tables.merging import merge_regions, merge_sectors
from graphsim.loaders.io_tables.nesting import span
from graphsim.loaders.io_tables.supply_labels import Labelled, labelled_pair
from graphsim.loaders.io_tables.supply_sheets import labelled_sheet, ranged_pair
from graphsim.loaders.io_tables.supply_use import industry_table
from graphsim.loaders.io_tables.world import read_world_table
from graphsim.settings.economy import WORLD_FORMATS, InputOutputTable


@dataclass(frozen=True)
class ReadTable:
    matrix: Matrix
    accounts: Accounts
    isic: bool
    """Whether the bundled table of sectors applies."""
    money_unit: float | None
    """USD per unit, where the file states its unit and the settings do not."""


@dataclass(frozen=True)
class _Stated:
    """A matrix, with what its file says about it."""

    matrix: Matrix
    isic: bool = False
    unit: str = ""
    year: str = ""


def read_io_table(source: InputOutputTable, sectors: set[str], findings: Findings, *, unit_is_given: bool) -> ReadTable:
    """`sectors` are the codes that the sector table lists."""
    stated = _read(source, sectors, findings)
    matrix = merge_regions(stated.matrix, source, findings)
    money_unit = None
    if stated.unit and not unit_is_given:
        money_unit = stated_money_unit(stated.unit, stated.year, source.exchange_rate, source.path, findings)
    accounts = table_accounts(matrix, source.home, findings)
    if source.exchange_rate:
        accounts = replace(accounts, sales=accounts.sales / source.exchange_rate)
    if source.concordance:
        accounts = merge_sectors(accounts, source.concordance, findings)
    return ReadTable(matrix, accounts, stated.isic if source.isic is None else source.isic, money_unit)


def _read(source: InputOutputTable, sectors: set[str], findings: Findings) -> _Stated:
    if source.format == "supply_use":
        return _supply_and_use(source, findings)
    if source.format == "eurostat":
        observations = read_observations(source)
        if isinstance(observations, Grid):
            raise refusal(
                "It has no columns prd_ava, prd_use and OBS_VALUE, as Eurostat's SDMX-CSV has.",
                file=source.path,
                remedy="For a table laid out in rows and columns, give `format: table`.",
            )
        table = published(observations, source.path, source)
        matrix = symmetric_matrix(table, national_region(source, table.country), findings)
        return _Stated(matrix, True, table.unit, table.year)
    if source.format in WORLD_FORMATS:
        world = read_world_table(source)
        return _Stated(world.matrix, False, world.unit, world.year)
    return _Stated(read_matrix(source, sectors, findings), source.format in ("oecd", "wiod"))


def _supply_and_use(source: InputOutputTable, findings: Findings) -> _Stated:
    supply_file = source.supply or source
    if source.supply and source.supply.path.suffix == source.path.suffix:
        alike = {key: getattr(supply_file, key) or getattr(source, key) for key in ("encoding", "decimal")}
        supply_file = source.supply.model_copy(update=alike)
    files = source, supply_file
    read = [] if source.ranges else [read_observations(file) for file in files]
    tables = [
        labelled_sheet(table, file) if isinstance(table, Grid) else published(table, file.path, source)
        for table, file in zip(read, files, strict=False)
    ]
    stated = {(table.country, table.year, table.unit) for table in tables if not isinstance(table, Labelled)}
    if len(stated) > 1:
        message = f"The supply and use tables are no pair: {' against '.join(map(' '.join, sorted(stated)))}."
        raise refusal(message, file=source.path, remedy="Give tables of one country, year and unit.")
    country, year, unit = stated.pop() if stated else ("", "", "")
    if source.year and not year:
        raise refusal("These tables state no year.", file=source.path, remedy="Leave out `year`.")
    if source.ranges:
        pair = ranged_pair(source, supply_file, source.ranges)
    else:
        use, supply = (table if isinstance(table, Labelled) else table.of_all_origins() for table in tables)
        pair = labelled_pair(use, supply, source.roles, findings)
    matrix = industry_table(pair, national_region(source, country), findings)
    lettered = all(map(span, pair.industries)) and any(len(code) > 2 for code in pair.industries)
    return _Stated(matrix, lettered or bool(country), unit, year)
