"""Trading countries: where they meet the network, and which of a table's trade is theirs."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from graphsim.errors import listing, suggest
from graphsim.findings import Findings, refusal
from graphsim.loaders.io_tables.accounts import Accounts, Key, share_out
from graphsim.loaders.sites import read_located, with_own_columns
from graphsim.settings.economy import CountryTable

_ROUNDING = 0.05
SHARES = ("import_share", "export_share")


def read_countries(source: CountryTable, findings: Findings, located: bool = True) -> pd.DataFrame:
    """The countries as agents, sorted by id, with the `SHARES` that the file has."""
    records, sites = read_located(source, findings, located)
    sites["id"] = sites["place"] = sites["region"] = records.read("country")
    records.refuse_repeats(sites["id"].str.upper(), "country")
    for name in filter(records.column, SHARES):
        sites[name] = records.read(name)
    records.check()
    used = [records.column(name) for name in ("country", *SHARES)]
    return with_own_columns(sites, records, used).sort_values("id", ignore_index=True)


def unplaced_countries(names: Sequence[str]) -> pd.DataFrame:
    ids = pd.Series(names, dtype="str")
    return pd.DataFrame({"id": ids, "place": ids, "region": ids, "name": "", "lon": np.nan, "lat": np.nan, "file": ""})


def match_partners(accounts: Accounts, countries: pd.DataFrame, findings: Findings) -> tuple[Accounts, pd.DataFrame]:
    """The accounts with these countries as their partners, and the countries that trade."""
    file = countries["file"].iloc[0]
    listed = {name.casefold(): name for name in countries["id"]}
    found = {name: listed[name.casefold()] for name in accounts.partners if name.casefold() in listed}
    has_shares = any(name in countries for name in SHARES)
    rest = _rest_of_world(accounts.partners)
    heirs = countries[~countries["id"].isin([country for name, country in found.items() if name != rest])]
    if rest and len(heirs) and (rest not in found or has_shares):
        found.pop(rest, None)
    else:
        rest = None
    if missing := [name for name in accounts.partners if name not in found and name != rest]:
        remedy = "Add a row for each." + suggest(missing[0], heirs["id"])
        raise refusal(
            f"The table trades with countries that are not here: {listing(missing)}.", file=file, remedy=remedy
        )
    if rest and (clash := sorted(set(heirs["id"]) & set(accounts.regions))):
        raise refusal(f"{listing(clash)} is at home, so it is no trading country.", file=file, remedy="Remove its row.")

    shares: list[dict[Key, float]] = [dict.fromkeys(found.items(), 1.0) for _ in SHARES]
    if rest:
        for name, share in zip(SHARES, shares, strict=True):
            share.update({(rest, country): part for country, part in _shares(heirs, countries, name, findings).items()})
    elif has_shares:
        message = "import_share and export_share have no effect, since the table has no rest of the world to split."
        findings.add("warning", message, file=file, remedy="Remove those columns.")
    accounts = share_out(accounts, *shares)
    trading = countries["id"].isin(accounts.partners)
    if not trading.all():
        message = f"Countries with no trade in the table were left out: {listing(countries['id'][~trading])}."
        findings.add("warning", message, file=file, remedy="Check their codes.")
    return accounts, countries[trading].drop(columns=list(SHARES), errors="ignore")


def _rest_of_world(partners: Sequence[str]) -> str | None:
    if len(partners) == 1:
        return partners[0]
    return next((name for name in partners if re.fullmatch(r"(?i)row|rest.of.(the.)?world", name)), None)


def _shares(countries: pd.DataFrame, everyone: pd.DataFrame, name: str, findings: Findings) -> dict[str, float]:
    parts = countries[name].to_numpy() if name in countries else np.ones(len(countries))
    total, file = parts.sum(), countries["file"].iloc[0]
    if not total:
        raise refusal(f"Every {name} is 0.", file=file, remedy="Give shares that add up to 1, or remove the column.")
    if name in countries and parts.max() < 1 and min(abs(total - 1), abs(everyone[name].sum() - 1)) > _ROUNDING:
        raise refusal(f"The column {name} adds up to {total:.6g}.", file=file, remedy="Give shares that add up to 1.")
    if name in countries and not np.isclose(total, [1, 100], rtol=1e-6).any():
        findings.add("repair", f"The column {name} adds up to {total:.6g}, and was scaled to 1.", file=file)
    return dict(zip(countries["id"], parts / total, strict=True))
