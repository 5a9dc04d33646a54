"""How the final demand for each product divides between households, government and investment."""

import re

import numpy as np
import pandas as pd

from graphsim.arrays import ratio
from graphsim.loaders.io_tables.accounts import ALL_IMPORTS, Accounts
from graphsim.loaders.io_tables.formats import Matrix
from graphsim.loaders.io_tables.items import plain_name
from graphsim.loaders.io_tables.roles import Label
from graphsim.settings.economy import Roles

_NAMES = {
    "government": r"(\w+_)?government(_\w+)?|gov|ggfc|cons_g|p3_s13",
    "investment": r"capital|investment|gross_(fixed_)?capital_formation|(changes?_in_)?(inventories|stocks)"
    r"|stock_changes?|valuables|gfcf|invnt|inven|p5\w*",
    "households": r"(\w+_)?households?(_\w+)?|consumption|hfce|npish|dpabr|cons_(abr|nonres|h|np)|p3_s1[45]",
}


def _buyer(label: Label, roles: Roles) -> str:
    """Empty if the label does not say."""
    for buyer in "government", "investment":
        if {label.text.casefold(), label.code.casefold()} & {text.casefold() for text in getattr(roles, buyer)}:
            return buyer
    texts = [plain_name(text) for text in (label.code, label.text)]
    return next((buyer for buyer, names in _NAMES.items() for text in texts if re.fullmatch(names, text)), "")


def with_final_shares(products: pd.DataFrame, matrix: Matrix, roles: Roles, accounts: Accounts) -> pd.DataFrame:
    """With the columns `government_share` and `investment_share`, unless the table leaves final demand undivided.

    Where several regions are at home, each has its own, as in `government_share:AUT`. Households have the rest.
    """
    final = {at: label for at, label in enumerate(matrix.columns) if label.role == "final_demand"}
    buyers = np.array([_buyer(label, roles) for label in final.values()])
    if "" in buyers and not np.isin(buyers, ["government", "investment"]).any():
        return products
    rows, regions = _rows_of(products, matrix, accounts), accounts.regions
    shares = {}
    for region in regions:
        own = np.array([label.region in (region, "") for label in final.values()], np.bool_)
        parts = [
            matrix.values[:, np.array(list(final), np.int64)[own & np.isin(buyers, names)]].sum(axis=1)
            for names in (["government"], ["investment"], ["households", ""])
        ]
        # Stocks that were run down make investment negative, which is no demand that could fall.
        bought = np.array([np.array(parts)[:, of_product].sum(axis=1) for of_product in rows]).clip(0)
        for buyer, part in zip(("government", "investment"), bought.T, strict=False):
            shares[f"{buyer}_share{f':{region}' * (len(regions) > 1)}"] = ratio(part, bought.sum(axis=1), 0.0)
    return products.assign(**shares)


def _rows_of(products: pd.DataFrame, matrix: Matrix, accounts: Accounts) -> list[list[int]]:
    """The rows of the table behind each product. Imports without a row of their own go as their sector does."""
    by_key: dict[tuple[str, str], list[int]] = {}
    for at, label in enumerate(matrix.rows):
        if label.role in ("sector", "imports"):
            code = label.code if label.role == "sector" or label.by_sector else ALL_IMPORTS
            at_home = label.role == "sector" and label.region in accounts.regions
            for origin in label.region, "at home" if at_home else "abroad":
                by_key.setdefault((origin, accounts.groups.get(code, code)), []).append(at)
    return [
        next((by_key[origin, sector] for origin in (region, "abroad", "at home") if (origin, sector) in by_key), [])
        for region, sector in zip(products["region"], products["sector"], strict=True)
    ]
