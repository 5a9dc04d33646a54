"""Regions and sectors of a table, added up into fewer."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from graphsim.arrays import Floats
from graphsim.errors import listing, suggest
from graphsim.findings import Findings, refusal
from graphsim.loaders.columns import code_key
from graphsim.loaders.io_tables.accounts import Accounts, Key, summed
from graphsim.loaders.io_tables.formats import Matrix
from graphsim.loaders.io_tables.roles import Label
from graphsim.loaders.records import read_records
from graphsim.settings.economy import Concordance, InputOutputTable

# The OECD sets apart the firms of these countries that work for export. Final demand stays with the country.
_SPLIT = {"MEX": r"MX\d", "CHN": r"CN\d"}


def merge_regions(matrix: Matrix, source: InputOutputTable, findings: Findings) -> Matrix:
    """As the settings ask, and the parts of a split economy unless those name one."""
    present = {label.region.casefold(): label.region for label in matrix.rows + matrix.columns if label.region}
    into = {}
    for whole, parts in source.regions.items():
        for part in parts:
            if part.casefold() not in present:
                remedy = "Correct it under `regions`." + suggest(part, present.values())
                raise refusal(f"The table has no region '{part}'.", file=matrix.file, remedy=remedy)
            into[present[part.casefold()]] = present.get(whole.casefold(), whole)
    named = {region.upper() for region in (*source.home, *into)}
    for country, pattern in _SPLIT.items():
        split = sorted(region for region in present.values() if re.fullmatch(pattern, region.upper()))
        if split and country.casefold() in present and not named & set(map(str.upper, split)):
            whole = present[country.casefold()]
            into |= dict.fromkeys(split, into.get(whole, whole))
            findings.add("repair", f"{listing(split)} were added to {whole}, whose parts they are.", file=matrix.file)
    if not into:
        return matrix

    def merged(labels: Sequence[Label], lines: Floats) -> tuple[list[Label], Floats]:
        moved = [replace(label, region=into.get(label.region, label.region)) for label in labels]
        keys = [(*label.key, label.role) for label in moved]
        distinct = dict(sorted(dict(zip(keys, moved, strict=True)).items()))
        return list(distinct.values()), summed(lines, keys, list(distinct))

    rows, values = merged(matrix.rows, matrix.values)
    columns, values = merged(matrix.columns, values.T)
    return replace(matrix, values=values.T, rows=rows, columns=columns)


def merge_sectors(accounts: Accounts, source: Concordance, findings: Findings) -> Accounts:
    """A concordance may leave sectors out, or list more than the table has. Both at once betray a slip."""
    records = read_records(source, source.columns)
    pairs = pd.DataFrame({"sector": records.read("sector"), "group": records.read("group")})
    pairs["group"] = pairs["group"].groupby(pairs["group"].str.rstrip(".").map(code_key)).transform("min")
    codes = sorted(accounts.sectors | {code for _, code in accounts.imported})
    spelled = {code_key(code): code for code in codes}
    pairs["code"] = [
        text if text in codes else spelled.get(code_key(text.removeprefix("CPA_")), "") for text in pairs["sector"]
    ]
    listed = pairs[pairs["code"] != ""]
    several = listed.groupby("code")["group"].transform("nunique").reindex(pairs.index) > 1
    message = f"These sectors are in several groups: {listing(pairs['sector'][several].unique())}."
    records.refuse(several, message, "A sector cannot be split: choose one group for each.")
    left_out = sorted({code for _, code in accounts.made} - set(listed["code"]))
    if left_out and len(unknown := pairs["sector"][pairs["code"] == ""]):
        records.refuse(
            pairs["code"] == "",
            f"The table has no sector {listing(unknown)}, and its {listing(left_out)} are in no group.",
            "Correct the codes, or give every sector of the table a group." + suggest(unknown.iloc[0], left_out),
        )
    records.check()
    group = dict(zip(listed["code"], listed["group"], strict=True))

    def grouped(keys: Sequence[Key]) -> list[Key]:
        return [(region, group.get(code, code)) for region, code in keys]

    made, imported = sorted(set(grouped(accounts.made))), sorted(set(grouped(accounts.imported)))
    sales = summed(accounts.sales, grouped(accounts.made + accounts.imported), made + imported)
    count = len(accounts.made)
    sales = np.hstack([summed(sales[:, :count].T, grouped(accounts.made), made).T, sales[:, count:]])
    sectors = frozenset(group.get(code, code) for code in accounts.sectors)
    findings.add("repair", f"{len(accounts.sectors):,} sectors were merged into {len(sectors):,}.", file=source.path)
    return replace(accounts, made=made, imported=imported, sales=sales, sectors=sectors, groups=group)
