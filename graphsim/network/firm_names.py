"""What to call firms in front of a reader."""

import textwrap

import pandas as pd

_LONGEST_NAME = 50


def sector_name(name: str, sector: str) -> str:
    """Statistical offices list all that a sector holds, which drowns a sentence."""
    if len(name) <= _LONGEST_NAME:
        return name or sector
    return f"{textwrap.shorten(name.partition(';')[0], _LONGEST_NAME, placeholder='…')} [{sector}]"


def sector_names(products: pd.DataFrame) -> dict[str, str]:
    return {sector: sector_name(name, sector) for sector, name in products[["sector", "name"]].to_numpy().tolist()}


def firm_names(
    firms: pd.DataFrame, products: pd.DataFrame | None = None, pattern: str = "{sector} in {place}"
) -> list[str]:
    """A firm's own name. One that stands for an industry in a place has none, and is called after the two."""
    sectors = {} if products is None else sector_names(products)
    return [
        pattern.format(sector=sectors.get(sector, sector), place=place if name in ("", code) else name)
        if code == f"{place}:{sector}"
        else str(name or code)
        for code, name, place, sector in firms[["id", "name", "place", "sector"]].to_numpy().tolist()
    ]
