"""Totals of final use and trade that stand beside their own parts, known by their names or codes."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from graphsim.arrays import Floats

_GOODS = "(_of_goods_and_services)?"
_CONSUMPTION = "final_consumption(_expenditures?)?"
_VALUABLES = "acquisitions?_less_disposals?_of_valuables"


def _trade(role: str, code: str, to: str) -> dict[str, str]:
    named = f"{role[:-1]}s?{_GOODS}"
    return {
        role: rf"{code}|{named}(_[cf][io][fb])?",
        f"{role}/union/part": rf"{code}_(u2|u3|s211\d)|{named}_(?={to}_)\w*(euro_area|emu)\w*",
        f"{role}/part": rf"{code}_(d0|s22)|{code}[12]|{role}_of_(goods|services)|{named}_({to}_(non|third)|extra)_\w+",
        f"{role}/union": rf"{code}_(b0|s21)|{named}_(intra_eu|{to}_(the_)?(eu|european_union))\w*",
    }


# Each item is a part of those that its path starts with.
_ITEMS = {
    "final_demand/consumption": rf"p3|({_CONSUMPTION}|consumption)",
    "final_demand/consumption/households": rf"p3_s14|({_CONSUMPTION}_(by|of)_)?households?|hfce|cons_h"
    rf"|households?_({_CONSUMPTION}|consumption)",
    "final_demand/consumption/part": rf"p3_s1[35]|{_CONSUMPTION}_(by|of)_\w+|npish|ggfc|cons_g|cons_np"
    rf"|government(_{_CONSUMPTION}|_consumption)?",
    "final_demand/capital": "p5|gross_capital_formation|capital|investment",
    "final_demand/capital/part": "p51g?|gross_fixed_capital_formation|gfcf",
    "final_demand/capital/stocks": rf"p5m|p52_p53|changes?_in_inventories_and_({_VALUABLES}|valuables)",
    "final_demand/capital/stocks/part": rf"p5[23]|{_VALUABLES}|invnt|inven"
    "|(changes?_in_)?(inventories|stocks|valuables)",
    **_trade("exports", "p6", "to"),
    **_trade("imports", "p7", "from"),
}
# These may as well mean one of the parts: what households consume, or fixed capital.
_VAGUE = ("consumption", "capital", "investment")


@dataclass(frozen=True)
class _Item:
    name: str
    path: str
    position: int


def plain_name(text: str) -> str:
    """`Value added` is `value_added`, and `P.51g` is `p51g`."""
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"^([pdb])\.(?=\d)", r"\1", text.casefold())))


def _path(name: str) -> str:
    return next((path for path, pattern in _ITEMS.items() if re.fullmatch(pattern, name)), "")


def item_role(text: str) -> str:
    """`final_demand`, `exports` or `imports` for an item of national accounts, else nothing."""
    return _path(plain_name(text)).partition("/")[0]


def is_part(text: str) -> bool:
    """Whether it is an item that can be no total of final demand, such as households."""
    return _path(plain_name(text)).endswith(("households", "part"))


def repeated_items(names: Sequence[str], lines: Floats, declared: Collection[int] = ()) -> list[int]:
    """The positions to leave out: a total whose parts add up to it, or else the parts, which are then not all there.

    `lines` has a row of figures for each of `names`. Those at the `declared` positions are never left out.
    """
    items = [_Item(name, _path(name), at) for at, name in enumerate(map(plain_name, names))]
    items = [item for item in items if item.path and lines[item.position].any()]
    repeated: list[int] = []
    for total in sorted(items, key=lambda item: -item.path.count("/")):
        parts = [item for item in items if item.path.startswith(f"{total.path}/") and item.position not in repeated]
        if not parts:
            continue
        positions = [part.position for part in parts]
        whole = lines[total.position]
        adds_up = np.abs(whole - lines[positions].sum(axis=0)).sum() <= 0.005 * np.abs(whole).sum()
        by_households = any(part.path.endswith("households") for part in parts)
        vague = total.name in _VAGUE or ("consumption" in total.name and not by_households)
        if adds_up and total.position not in declared:
            repeated.append(total.position)
        elif adds_up or not vague:
            repeated += [at for at in positions if at not in declared]
    return sorted(repeated)
