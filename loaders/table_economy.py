"""An economy given as an input-output table and places."""

from pathlib import Path

import numpy as np
import pandas as pd

from graphsim.errors import listing
from graphsim.findings import Findings, refusal
from graphsim.limits import check_limit
from graphsim.loaders.agents import at_places, join_agents
from graphsim.loaders.countries import match_partners, read_countries, unplaced_countries
from graphsim.loaders.firms import read_firms
from graphsim.loaders.inputs import EconomyInputs, FlowTable
from graphsim.loaders.io_tables.accounts import Accounts
from graphsim.loaders.io_tables.final_buyers import with_final_shares
from graphsim.loaders.io_tables.reading import read_io_table
from graphsim.loaders.isic import isic_sector
from graphsim.loaders.places import Places, read_places, whole_regions
from graphsim.loaders.sectors import Sectors, describe_products, read_sectors, refuse_stray_rows
from graphsim.settings.economy import EconomySettings, InputOutputTable


def read_table_economy(
    settings: EconomySettings, source: InputOutputTable, findings: Findings, located: bool
) -> EconomyInputs:
    """Every file is read even if an earlier one is faulty, so that all problems show at once."""
    problems = Findings()
    attempt = problems.attempt
    sectors = attempt(read_sectors, settings.sectors)
    listed = sectors.made if sectors else set()
    read = attempt(read_io_table, source, listed, findings, unit_is_given="money_unit" in settings.model_fields_set)
    accounts = read.accounts if read else None
    isic = bool(read and read.isic)
    countries = attempt(read_countries, settings.country_table, findings, located) if settings.country_table else None
    if accounts and countries is not None:
        accounts, countries = attempt(match_partners, accounts, countries, findings) or (accounts, None)
    products = types = observed = None
    if accounts and sectors:
        products = attempt(
            describe_products, accounts.made, accounts.imported, sectors, findings, isic=isic, located=located
        )
        attempt(refuse_stray_rows, sectors, accounts, isic=isic)
        types = _sector_types(accounts, sectors, isic)
    places = settings.places and attempt(
        read_places, settings.places, findings, accounts, types, lived_in=not settings.households, located=located
    )
    homes = (
        attempt(read_places, settings.households, findings, accounts, lived_in=True, located=located)
        if settings.households
        else places
    )
    if settings.firms and accounts:
        observed = attempt(read_firms, settings.firms, findings, accounts, located)
    problems.raise_errors()
    assert read and accounts and products is not None
    homes = homes or whole_regions(accounts.regions, source.path)
    if countries is None:
        countries = unplaced_countries(accounts.partners)

    table = _flow_table(accounts, products)
    products = products.reset_index(drop=True)
    households = _households(homes, table)
    firms = [] if observed is None else [_observed_firms(observed, products, findings)]
    unplaced = products[~products["imported"]].drop(firms[0]["product"].unique() if firms else [])
    spots = _spread(unplaced, places or (None if settings.households else homes), homes, findings)
    _check_links(pd.concat([part["product"] for part in firms + spots]), households, table, source.path)
    firms += [
        _placed_firms(part, site.sites, products) for part, site in zip(spots, (places or homes, homes), strict=True)
    ]
    agents = join_agents([*firms, households, countries.assign(kind="country")])
    if not (settings.places or settings.households):
        agents = agents.drop(columns="population")
    products = with_final_shares(products, read.matrix, source.roles, accounts)
    return EconomyInputs(products, agents, table=table, money_unit=read.money_unit)


def _sector_types(accounts: Accounts, sectors: Sectors, isic: bool) -> dict[str, str]:
    regions = {sector: region for region, sector in accounts.made}
    return {
        sector: ((isic_sector(sector) if isic else {}) | sectors.find(regions.get(sector, ""), sector)).get("type", "")
        for sector in sorted(accounts.sectors)
    }


def _flow_table(accounts: Accounts, products: pd.DataFrame) -> FlowTable:
    order = products.index.to_numpy()
    sales, made = accounts.sales[order], order < len(accounts.made)
    check_limit("table_cells", len(order) ** 2, "The table of domestic and imported products")
    intermediate = np.zeros((len(order), len(order)))
    intermediate[:, made] = sales[:, order[made]]
    final_demand, exports = np.hsplit(sales[:, len(accounts.made) :], [len(accounts.regions)])
    return FlowTable(intermediate, tuple(accounts.regions), final_demand.copy(), exports.copy())


def _households(homes: Places, table: FlowTable) -> pd.DataFrame:
    buying = [region for region, demand in zip(table.regions, table.final_demand.T, strict=True) if demand.any()]
    sites = homes.sites[(homes.sites["population"] > 0) & homes.sites["region"].isin(buying)]
    if empty := sorted(set(buying) - set(sites["region"])):
        raise refusal(
            f"No place has any population in {listing(empty)}.",
            file=homes.file,
            remedy="Add places with that region and a population, or leave the region out of `io_table.home`.",
        )
    return at_places(sites, "household").assign(weight=sites["population"])


def _observed_firms(firms: pd.DataFrame, products: pd.DataFrame, findings: Findings) -> pd.DataFrame:
    keys = pd.MultiIndex.from_frame(products[["region", "sector"]])
    firms = firms.assign(product=keys.get_indexer(pd.MultiIndex.from_frame(firms[["region", "sector"]])))
    if len(firms) and firms["weight"].isna().all():
        message = "There is no column 'output', so the firms of a sector are all of one size."
        remedy = "Name any measure of their size as `columns: {output: ...}`."
        findings.add("warning", message, file=firms["file"].iloc[0], remedy=remedy)
        firms["weight"] = 1.0
    if len(idle := firms[(firms["product"] < 0) | (firms["weight"] == 0)]):
        message = f"Firms with no output, or in a sector with none, were left out: {listing(idle['id'])}."
        findings.add("repair", message, file=idle["file"].iloc[0], rows=sorted(idle.index))
    return firms.drop(idle.index)


def _spread(products: pd.DataFrame, places: Places | None, homes: Places, findings: Findings) -> list[pd.DataFrame]:
    """The `site`, `product` and `weight` of each firm: those at `places`, and those that fall back on `homes`."""
    found: list[list[tuple[np.ndarray, int, np.ndarray]]] = [[], []]
    weightless, nowhere = [], []
    for product, name, region, sector in products[["id", "region", "sector"]].itertuples():
        own = None if places is None else places.weights.get(sector, places.sites.get("population"))
        for choice, (source, weights) in enumerate([(places, own), (homes, homes.sites["population"])]):
            if source and weights is not None:
                sites = np.flatnonzero((weights > 0) & (source.sites["region"] == region))
                if len(sites):
                    found[choice].append((sites, product, weights.to_numpy()[sites]))
                    weightless += [name] * choice
                    break
        else:
            nowhere.append(name)
    file = (places or homes).file
    if nowhere:
        message = f"No place in their region has a weight or a population for these sectors: {listing(nowhere)}."
        raise refusal(message, file=file, remedy="Add such places, or leave the region out of `io_table.home`.")
    if weightless:
        message = f"Sectors with output but no weight at any place were spread by population: {listing(weightless)}."
        findings.add("warning", message, file=file, remedy="Give each a column of weights, or firms.")
    nothing = (np.zeros(0, np.int64), -1, np.zeros(0))
    return [
        pd.concat([pd.DataFrame({"site": s, "product": p, "weight": w}) for s, p, w in [nothing, *part]])
        for part in found
    ]


def _check_links(made: pd.Series, households: pd.DataFrame, table: FlowTable, file: Path) -> None:
    """Every buyer has a link for each product that it needs, so their number is known before any firm is made."""
    inputs = np.count_nonzero(table.intermediate, axis=0)[made.to_numpy()].sum()
    wants = dict(zip(table.regions, np.count_nonzero(table.final_demand, axis=0), strict=True))
    links = inputs + sum(wants[region] for region in households["region"])
    check_limit("links", links, f"{file} spread over these places (`places.merge_to` makes them fewer)")


def _placed_firms(spots: pd.DataFrame, sites: pd.DataFrame, products: pd.DataFrame) -> pd.DataFrame:
    firms = sites.iloc[spots["site"]].reset_index(drop=True)
    product = spots["product"].to_numpy()
    sector = products["sector"].iloc[product].reset_index(drop=True)
    ids = firms["place"] + ":" + sector
    return firms.assign(id=ids, kind="firm", sector=sector, product=product, weight=spots["weight"].to_numpy())
