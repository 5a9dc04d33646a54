"""The checked tables of an economy, the same whichever way a user described it."""

from dataclasses import dataclass

import pandas as pd

from graphsim.arrays import Floats
from graphsim.yardstick import IN_MONEY, Yardstick

AGENT_KINDS = ("firm", "household", "country", "source")
OFF_NETWORK_TYPES = frozenset({"service", "trade", "transport", "utility", "construction"})
SECTOR_TYPES = OFF_NETWORK_TYPES | {"agriculture", "mining", "oil_and_gas", "manufacturing", "imports", "goods"}
SAME_TYPE = {"services": "service", "utilities": "utility", "transportation": "transport", "import": "imports"}
UNCLASSIFIED = "unclassified"
"""The sector of the firms that state none."""
FIRM_FIGURES = ("utilization", "finished_days", "recovery_days")
TERMS = ("lead_days", "stock_days", "critical")
LINK_COLUMNS = ("seller", "buyer", "product", "value", "lane", "mode", "off_network", "input", "part", *TERMS)
"""All that links may have, beside the user's own."""
POOLED, FROM_ITSELF = 0, 1
"""Values of their `input`."""


@dataclass(frozen=True)
class FlowTable:
    """An input-output table, yearly and with no negative cell. Rows follow `EconomyInputs.products`."""

    intermediate: Floats
    """Products x products: what the makers of each domestic product buy. Columns of imports are 0."""
    regions: tuple[str, ...]
    """The regions at home, sorted."""
    final_demand: Floats
    """Products x `regions`."""
    exports: Floats
    """Products x the agents of kind `country`, in their order. An imported product here is transit trade."""


@dataclass(frozen=True)
class EconomyInputs:
    """Who makes and buys what. Order and numbers do not depend on the order of rows in the user's files.

    `products` is sorted by sector, then region, with a range index:

    | column | |
    |---|---|
    | `id` | unique text |
    | `region`, `sector`, `name` | text; for imports the region is the id of the country that sells them |
    | `type` | lower case, with `services` written `service` |
    | `usd_per_ton` | positive; infinite if unknown with no network; NaN if the type is in `OFF_NETWORK_TYPES` |
    | `cargo` | a cargo class: the user's, else `dry_bulk`, `liquid_bulk` or `container` by type |
    | `imported` | whether it is sold without limit, by a country or a source, rather than made by firms |

    `agents` is sorted by kind (as in `AGENT_KINDS`), then id, with a range index. A source is the origin of
    origin-destination flows. The user's own columns follow these:

    | column | |
    |---|---|
    | `id` | text, unique among all agents |
    | `kind` | one of `AGENT_KINDS` |
    | `place`, `name`, `region` | text; agents at one place share its id and coordinates |
    | `sector`, `product` | a firm's sector and its row in `products`; "" and -1 for other agents |
    | `weight` | with a `table`, a firm's positive weight within its product, or a household's within its region |
    | `lon`, `lat` | WGS84; NaN for a country whose trade moves off the network, and perhaps with no network |
    | `file` | the file that placed it, for messages |
    | `FIRM_FIGURES` | only those that the firms' file has; NaN where a firm states none |

    Exactly one of `table` and `links` is given. Every domestic product has output and firms, and every firm sells.
    """

    products: pd.DataFrame
    agents: pd.DataFrame
    table: FlowTable | None = None
    links: pd.DataFrame | None = None
    """Given links: `seller` and `buyer` (rows of `agents`), `product`, and a positive yearly `value`; none twice,
    unless a column `mode` or `part` tells them apart.

    Transactions also have `input`: a firm's links with one positive number are one input, and those with 0 are pooled
    by product. If the file has them, they have `part` (its `product`), the `TERMS` and the user's own columns."""
    gateways: pd.DataFrame | None = None
    """By `name`, and indexed by row: `lon`, `lat`, `file`, `within_km`, `import_share`, `export_share`, `capacity`, and
    tuples of `countries`, `modes` and `types`."""
    yardstick: Yardstick = IN_MONEY
    """In tons for flows without values per ton: `value` then holds tons, and `usd_per_ton` equals the money unit."""
    money_unit: float | None = None
    """USD per unit, where the files state or show it and the settings do not say it."""
