"""Settings given by sector, as a value for each product or input."""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np
import pandas as pd

from graphsim.arrays import Floats, Ints
from graphsim.errors import InputError, listing, suggest
from graphsim.loaders.criticality import read_input_criticality
from graphsim.loaders.inputs import SAME_TYPE, SECTOR_TYPES
from graphsim.settings.scenario import Behaviour

_Value = TypeVar("_Value")


def by_product(products: pd.DataFrame, table: Mapping[str, _Value], setting: str) -> list[_Value | None]:
    """Each product's entry: that of its sector, else of its type, else `default`."""
    sectors = set(products["sector"])
    table = {key if key in sectors else SAME_TYPE.get(key, key): value for key, value in table.items()}
    # A table of settings is often shared between models, so it may name a usual type that this one lacks.
    known = {*sectors, *products["type"], *SECTOR_TYPES, "default"}
    for key in sorted(set(table) - known):
        raise InputError(f"{setting}: '{key}' is neither a sector nor a type of sector.{suggest(key, known)}")
    return [
        table.get(sector, table.get(kind, table.get("default")))
        for sector, kind in zip(products["sector"], products["type"], strict=True)
    ]


def days_of_goods(products: pd.DataFrame, behaviour: Behaviour, key: str) -> Floats:
    """A setting whose `default` holds for goods. Products that need no freight have 0 unless it names them."""
    given = getattr(behaviour, key)
    table = Behaviour.model_fields[key].default | given
    default = np.where(products["usd_per_ton"].notna(), table.pop("default"), 0.0)
    named = np.array(by_product(products, table, f"behaviour.{key}"), np.float64)
    return np.where(np.isnan(named), default, named)


def rated_by_table(products: pd.DataFrame, used: Ints, made: Ints, behaviour: Behaviour) -> Floats:
    """1, 0.5 or 0 for each input, from the product used and the one made with it; NaN where the table has no row."""
    if not behaviour.input_criticality:
        return np.full(len(used), np.nan)
    path = behaviour.input_criticality.path
    table = read_input_criticality(path)
    sector, sectors = pd.factorize(products["sector"])
    if unknown := sorted({*table["input"], *table["buyer"]} - set(sectors)):
        raise InputError(f"{path}: the model has no sector {listing(unknown)}.{suggest(unknown[0], sectors)}")
    rated = np.full((len(sectors), len(sectors)), np.nan, np.float32)
    rated[sectors.get_indexer(table["input"]), sectors.get_indexer(table["buyer"])] = table["criticality"]
    return np.asarray(rated[sector[used], sector[made]], np.float64)
