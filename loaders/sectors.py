"""Each product's type, value per ton, class of cargo and haul."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphsim.errors import listing, suggest
from graphsim.findings import Findings
from graphsim.loaders.inputs import OFF_NETWORK_TYPES, SAME_TYPE, SECTOR_TYPES
from graphsim.loaders.io_tables.accounts import ALL_IMPORTS, Accounts, Key
from graphsim.loaders.isic import isic_sector
from graphsim.loaders.records import read_records
from graphsim.settings.economy import SectorTable

DEFAULT_IMPORT_USD_PER_TON = 2000.0
_CARGO = {"agriculture": "dry_bulk", "mining": "dry_bulk", "oil_and_gas": "liquid_bulk"}
Facts = dict[str, Any]


@dataclass(frozen=True)
class Sectors:
    """A user's sector table: the filled cells of each row, by sector and then region, both in lower case."""

    facts: dict[str, dict[str, Facts]]
    file: Path | str = ""

    @property
    def made(self) -> set[str]:
        """The codes, in lower case, that it lists with a type other than imports."""
        return {code for code, rows in self.facts.items() if {r.get("type") for r in rows.values()} - {None, "imports"}}

    def find(self, region: str, sector: str) -> Facts:
        """The row of this region, else the one with no region, else what the rows of all regions agree on."""
        by_region = self.facts.get(sector.casefold(), {})
        if not by_region and sector == ALL_IMPORTS:
            rows = sorted((name, code) for code, rows in self.facts.items() for name in rows)
            by_region = {r: self.facts[c][r] for r, c in rows if self.facts[c][r].get("type") == "imports"}
        if own := by_region.get(region.casefold()) or by_region.get(""):
            return own
        rows_of_others = list(by_region.values()) or [{}]
        first = rows_of_others[0]
        return {key: value for key, value in first.items() if all(row.get(key) == value for row in rows_of_others)}


def read_sectors(source: SectorTable | None) -> Sectors:
    if source is None:
        return Sectors({})
    records = read_records(source, source.columns)
    table = pd.DataFrame({name: records.read(name) for name, _ in source.columns})
    table["type"] = [SAME_TYPE.get(kind, kind) for kind in (re.sub(r"[ -]+", "_", t.lower()) for t in table["type"])]
    records.refuse_repeats((table["region"] + " " + table["sector"]).str.strip().str.upper(), "sector")
    records.look_up(table["type"], sorted(SECTOR_TYPES), "type", f"The types are: {', '.join(sorted(SECTOR_TYPES))}.")
    unshipped = table["type"].isin(OFF_NETWORK_TYPES) & (table["haul_km"] > 0)
    records.refuse(unshipped, "A sector of this type ships nothing, so it has no haul_km.", "Leave the cell empty.")
    records.check()
    facts: dict[str, dict[str, Facts]] = {}
    for row, cells in table.to_dict("index").items():
        filled = {key: value for key, value in cells.items() if _is_filled(key, value)} | {"row": row}
        facts.setdefault(cells["sector"].casefold(), {})[cells["region"].casefold()] = filled
    return Sectors(facts, source.path)


def _is_filled(column: str, value: Any) -> bool:
    """A share of 0 is a figure, and stands for its region in place of the share of another row."""
    return not pd.isna(value) and (bool(value) or column == "off_network_share")


def refuse_stray_rows(sectors: Sectors, accounts: Accounts, *, isic: bool) -> None:
    """A row that matches nothing is harmless, unless a default then stands in for what it was meant to say."""
    problems = Findings()
    codes = {*accounts.sectors, *(sector for _, sector in accounts.imported)}
    regions = {region.casefold(): region for region in [*accounts.regions, *accounts.partners, *accounts.abroad]}
    by_default = [code for code in sorted(codes) if isic and code.casefold() not in sectors.facts]
    folded = {code.casefold() for code in codes}
    for code, rows in sectors.facts.items():
        for region, row in rows.items():
            if by_default and code not in folded and row.get("type") != "imports":
                problem = f"sector '{row['sector']}'.{suggest(code, by_default)}"
            elif (
                region not in {"", *regions}
                and "" in rows
                and (near := suggest(region, map(regions.get, regions.keys() - rows)))
            ):
                problem = f"region '{row['region']}'.{near}"
            else:
                continue
            message = f"The input-output table has no {problem}"
            problems.add(
                "error", message, file=sectors.file, rows=[row["row"]], remedy="Correct it, or remove the row."
            )
    problems.raise_errors()


def product_row(region: str, sector: str, facts: Facts, *, imported: bool) -> Facts:
    """A row of `EconomyInputs.products`, but for its id."""
    kind = facts.get("type", "")
    shipped = {} if kind in OFF_NETWORK_TYPES else facts
    drawn = {} if imported else shipped
    return {
        "region": region,
        "sector": sector,
        "name": facts.get("name", sector),
        "type": kind,
        "usd_per_ton": shipped.get("usd_per_ton", np.nan),
        "cargo": facts.get("cargo", _CARGO.get(kind, "container")),
        "imported": imported,
        "haul_km": drawn.get("haul_km", np.nan),
        "usual_decay": drawn.get("usual_decay", np.nan),
        "off_network_share": shipped.get("off_network_share", np.nan),
    }


def describe_products(
    made: Sequence[Key],
    imported: Sequence[Key],
    sectors: Sectors,
    findings: Findings,
    *,
    isic: bool = False,
    located: bool = True,
) -> pd.DataFrame:
    """The table of products, indexed by their position in `made` and then `imported`."""
    rows, untyped, unvalued, guessed = [], set(), {}, False
    one_region = len({region for region, _ in made}) == 1
    for at, (region, sector) in enumerate([*made, *imported]):
        own = sectors.find(region, sector)
        facts = (isic_sector(sector) if isic else {}) | own
        if "type" in own and "cargo" not in own and own["type"] != isic_sector(sector).get("type"):
            facts.pop("cargo", None)
        if not located:
            usual = (
                {"name": "Imports", "type": "imports"}
                if sector == ALL_IMPORTS
                else {}
                if sectors.file
                else {"type": "goods"}
            )
            facts = (
                usual | {"usd_per_ton": np.inf} | facts
            )  # Goods that weigh nothing, but can be stocked and destroyed.
        elif sector == ALL_IMPORTS and at >= len(made):
            guessed |= "usd_per_ton" not in facts and facts.get("type") not in OFF_NETWORK_TYPES
            facts = {"name": "Imports", "type": "imports", "usd_per_ton": DEFAULT_IMPORT_USD_PER_TON} | facts
        if "type" not in facts:
            untyped.add(sector)
        elif located and facts["type"] not in OFF_NETWORK_TYPES and "usd_per_ton" not in facts:
            unvalued[sector] = facts.get("row")
        name = sector if one_region and at < len(made) else f"{region}:{sector}"
        rows.append({"id": name} | product_row(region, sector, facts, imported=at >= len(made)))

    problems = Findings()
    if untyped:
        remedy = "List each in the table `economy.sectors`, with the columns sector, type and usd_per_ton."
        spare = {row["sector"] for code in sectors.facts.values() for row in code.values()} - {
            r["sector"] for r in rows
        }
        message = f"These sectors have no type: {listing(sorted(untyped))}."
        problems.add("error", message, file=sectors.file, remedy=remedy + suggest(min(untyped), spare))
    if unvalued:
        problems.add(
            "error",
            f"These sectors ship goods but have no usd_per_ton: {listing(sorted(unvalued))}.",
            file=sectors.file,
            rows=sorted(filter(None, unvalued.values())),
            remedy="Give a value above 0, or a type that moves off the network, such as service. Where values differ "
            "by region, a row with no region serves the imports.",
        )
    problems.raise_errors()
    if guessed:
        message = f"Imports have no usd_per_ton, and were given {DEFAULT_IMPORT_USD_PER_TON:,.0f}."
        findings.add("warning", message, file=sectors.file, remedy="Add a row of type imports to `economy.sectors`.")
    return pd.DataFrame(rows).sort_values(["sector", "region"])
