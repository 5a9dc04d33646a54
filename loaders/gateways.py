"""Ports and border posts."""

import re
from collections.abc import Iterable

import pandas as pd

from graphsim.findings import Findings
from graphsim.loaders.inputs import SAME_TYPE, SECTOR_TYPES, EconomyInputs
from graphsim.loaders.lines.values import MODE_WORDS
from graphsim.loaders.records import Records
from graphsim.loaders.sites import read_located
from graphsim.settings.economy import GatewayTable
from graphsim.settings.transport import MODES

_SHARES = ("import_share", "export_share")
_MODE_WORDS = {word: mode for word, mode in MODE_WORDS.items() if mode != "transfer"}
_ROUNDING = 0.02


def _lists(records: Records, name: str, known: Iterable[str], remedy: str, same: dict[str, str]) -> pd.Series:
    """The names in each cell, in their known spelling. A cell that is one name as a whole is not split."""
    spelling = same | {word.casefold(): word for word in known}

    def names(cell: str) -> list[str]:
        words = (
            [cell] if cell.casefold() in spelling else re.split(r"[;,|/+]" if name == "country" else r"[;,|/+\s]", cell)
        )
        return [spelling.get(word.casefold(), word) for word in map(str.strip, words) if word]

    lists = records.read(name).map(names).astype(object)
    for position in range(lists.map(len).max()):
        words = pd.Series([own[position] if position < len(own) else "" for own in lists], lists.index, dtype="str")
        records.look_up(words, sorted(set(spelling.values())), name.removesuffix("s"), remedy)
    return lists.map(lambda words: tuple(sorted(set(words))))


def read_gateways(source: GatewayTable, economy: EconomyInputs, findings: Findings) -> pd.DataFrame:
    """As `EconomyInputs.gateways`."""
    records, table = read_located(source, findings)
    records.refuse_repeats(table["name"].str.casefold(), "name")
    for name in (*_SHARES, "capacity"):
        table[name] = records.read(name)
    countries = economy.agents["id"][economy.agents["kind"] == "country"]
    remedy = (
        "Use the code of a country that trades, or leave it empty. `economy.countries` splits the rest of the world."
    )
    table["countries"] = _lists(records, "country", countries, remedy, {})
    modes = [mode for mode in MODES if mode != "transfer"]
    table["modes"] = _lists(records, "modes", modes, f"Use any of: {', '.join(modes)}.", _MODE_WORDS)
    types = {*SECTOR_TYPES, *economy.products["type"]}
    table["types"] = _lists(records, "types", types, "Use the types of the sector table.", SAME_TYPE)
    for name in _SHARES:
        total, is_fraction = table[name].sum(), 0 < table[name].max() < 1
        if is_fraction and abs(total - 1) > _ROUNDING and not table["countries"].map(len).any():
            message = f"The column {name} adds up to {total:.6g}."
            records.problems.add("error", message, file=records.file, remedy="Give shares that add up to 1.")
    if countries.empty:
        message = "No country trades with this economy, so gateways would have no effect."
        records.problems.add("error", message, file=records.file, remedy="Leave out `economy.gateways`.")
    records.check()
    return table.assign(within_km=source.within_km).sort_values("name")
