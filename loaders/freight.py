"""An economy given as tons of freight between origins and destinations."""

import pandas as pd

from graphsim.errors import listing
from graphsim.findings import Findings, refusal
from graphsim.loaders.agents import at_places, join_agents
from graphsim.loaders.inputs import OFF_NETWORK_TYPES, EconomyInputs
from graphsim.loaders.lines.values import MODE_WORDS
from graphsim.loaders.links import add_up
from graphsim.loaders.places import Places, read_places
from graphsim.loaders.records import positions, read_records
from graphsim.loaders.sectors import Sectors, product_row, read_sectors
from graphsim.loaders.totals import drop_totals, refuse_second_copy
from graphsim.settings.economy import EconomySettings, FreightTable
from graphsim.settings.transport import MODES
from graphsim.yardstick import IN_MONEY, IN_TONS

_KEYS = ["sector", "usd_per_ton", "origin", "destination", "mode"]


def read_freight_economy(settings: EconomySettings, findings: Findings) -> EconomyInputs:
    """A source at each origin serves the fixed demand of households at each destination."""
    assert settings.places
    problems = Findings()
    places = problems.attempt(read_places, settings.places, findings)
    sectors = problems.attempt(read_sectors, settings.sectors)
    tables = [problems.attempt(_read_flows, source, places, sectors, findings) for source in settings.flow_tables]
    problems.raise_errors()
    assert places and sectors

    flows, keys = pd.concat(tables, ignore_index=True), _KEYS
    for source, table in zip(settings.flow_tables, tables, strict=True):
        if table is not None and flows["usd_per_ton"].any() and not table["usd_per_ton"].any():
            remedy = "Give them a `usd_per_ton` too."
            raise refusal(
                "These flows have no value, though those of another table do.", file=source.path, remedy=remedy
            )
    if len({(source.path, source.sheet, source.columns) for source in settings.flow_tables}) < len(tables):
        raise refusal("`economy.flows` lists one table twice.", remedy="List each once.")
    for end in "origin", "destination":
        flows[end] = flows[end].map(places.merged_into)
    flows = flows.groupby(keys, as_index=False)["tons"].sum()
    yardstick = IN_MONEY if flows["usd_per_ton"].any() else IN_TONS
    if yardstick is IN_TONS:
        flows["usd_per_ton"] = settings.money_unit
    sources, homes = at_places(places.sites, "source"), at_places(places.sites, "household")
    agents = join_agents([homes.iloc[flows["destination"].unique()], sources.iloc[flows["origin"].unique()]])
    links = pd.DataFrame(
        {
            "seller": positions(sources["id"], agents["id"])[flows["origin"]],
            "buyer": positions(homes["id"], agents["id"])[flows["destination"]],
            "product": flows.groupby(keys[:2]).ngroup(),
            "value": flows["tons"] * (flows["usd_per_ton"] / settings.money_unit),
        }
    )
    if (flows["mode"] != "").any():
        links["mode"] = flows["mode"]
    products = _products(flows[keys[:2]].drop_duplicates(), sectors)
    return EconomyInputs(products, agents, links=links, yardstick=yardstick)


def _read_flows(
    source: FreightTable, places: Places | None, sectors: Sectors | None, findings: Findings
) -> pd.DataFrame:
    """`usd_per_ton` is the row's, else its sector's, else the one for all flows; or 0 throughout."""
    records = read_records(source, source.columns)
    keys = [records.column(name) for name in ("sector", "origin", "destination", "mode")]
    drop_totals(records, "tons", [keys[0], keys[3], *records.others()], keys, findings)
    refuse_second_copy(records)
    flows = pd.DataFrame({name: records.read(name, filled=name == "sector") for name, _ in source.columns})
    flows["sector"] = flows["sector"].replace("", "freight")
    if places:
        for end in "origin", "destination":
            remedy = "Use an id from `places`, and name its column there as `columns: {id: ...}`."
            records.look_up(flows[end], places.merged_into.index, end, remedy)
    if sectors:
        facts = {sector: sectors.find("", sector) for sector in flows["sector"].unique()}
        if sectors.file:
            listed = [sector for sector, row in facts.items() if row]
            records.look_up(flows["sector"], listed, "sector", "List it in `economy.sectors`.")
        unshipped = [sector for sector, row in facts.items() if row.get("type") in OFF_NETWORK_TYPES]
        message = f"These sectors have a type that ships no tons: {listing(unshipped)}."
        records.refuse(flows["sector"].isin(unshipped), message, "Give them a type such as manufacturing.")
        usual = {sector: row.get("usd_per_ton", source.usd_per_ton or 0.0) for sector, row in facts.items()}
        flows["usd_per_ton"] = flows["usd_per_ton"].mask(flows["usd_per_ton"] == 0, flows["sector"].map(usual))
        if (flows["usd_per_ton"] > 0).any():
            remedy = "Give every flow a value, or one for the rest as `flows.usd_per_ton`."
            records.refuse(
                (flows["usd_per_ton"] == 0) & (flows["tons"] > 0), "These flows have no usd_per_ton.", remedy
            )
    words = flows["mode"].str.casefold().replace("", source.mode or "")
    flows["mode"] = words.map(MODE_WORDS).fillna(words)
    modes = [mode for mode in MODES if mode != "transfer"]
    records.look_up(flows["mode"], modes, "mode", f"Use one of {', '.join(modes)}, or leave it empty for the cheapest.")
    records.check()
    flows = flows[flows["tons"] > 0]
    if flows.empty:
        raise refusal("No flow has any tons.", file=source.path, remedy="Check the column of tons.")
    return add_up(flows, flows.groupby(_KEYS).ngroup(), "tons", source.path, findings)


def _products(kinds: pd.DataFrame, sectors: Sectors) -> pd.DataFrame:
    """A product has one value per ton, so a sector that is given several makes several products."""
    rows = []
    for (sector, value), several in zip(kinds.to_numpy(), kinds["sector"].duplicated(keep=False), strict=True):
        facts = {"type": "goods"} | sectors.find("", sector) | {"usd_per_ton": value}
        name = f"{sector}@{value!r}".removesuffix(".0") if several else sector
        rows.append({"id": name} | product_row("", sector, facts, imported=True))
    return pd.DataFrame(rows)
