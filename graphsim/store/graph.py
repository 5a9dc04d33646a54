"""A model and its saved results as one property graph: the schema of the database and of the exports."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from graphsim.arrays import sum_by
from graphsim.engine.measures import LOSS_PARTS
from graphsim.loaders.columns import apart_from
from graphsim.model.built import BuiltModel
from graphsim.store.saved_results import SavedResult

AGENT_LABELS = {"firm": "Firm", "household": "Household", "country": "Country", "source": "Source"}
_NUMBER, _WHOLE, _TEXT = pa.float64(), pa.int64(), pa.string()
_LOSSES = ("total_loss", *LOSS_PARTS, "extra_freight", "undelivered_tons")

_RUN = {
    **dict.fromkeys((*_LOSSES, "production_loss", "value_added_loss"), _NUMBER),
    "unit": _TEXT,
    "step": _TEXT,
    "steps": _WHOLE,
    "settled": pa.bool_(),
}
_RANKING = dict.fromkeys(("of", "grouped_by", "rank_by", "unit", "step"), _TEXT)
IN_RUN = {
    **dict.fromkeys(("production_loss", "production_loss_share", "lowest_output_share"), _NUMBER),
    **dict.fromkeys(("value_added_loss", "profit_loss", "total_loss", "shortfall", "extra_spending"), _NUMBER),
    **dict.fromkeys(("undelivered_tons", "baseline_tons", "tons", "change_tons"), _NUMBER),
    "status": _TEXT,
}
IN_RANKING = {
    "rank": _WHOLE,
    "duration": _WHOLE,
    "ranked_as": _TEXT,
    **dict.fromkeys((*_LOSSES, "facility_hours_lost", "baseline_tons", "cut_off_tons", "days_to_shortage"), _NUMBER),
    **dict.fromkeys(
        ("days_to_survive", "days_uncovered", "production_loss", "systemic_risk_share", "loss_to"), _NUMBER
    ),
    **dict.fromkeys(("passenger_loss", "trips_detoured", "trips_cut_off", "passenger_hours", "combined_loss"), _NUMBER),
}
_NOT_PROPERTIES = ("_id", "_label", "_src", "_dst", "_nodes", "_rels", "_length", "_direction", "_row_offset")


class Relationships(NamedTuple):
    """`table` starts with the ids of the two ends, `from` and `to`."""

    name: str
    start: str
    end: str
    table: pa.Table


@dataclass(frozen=True)
class PropertyGraph:
    nodes: dict[str, pa.Table]
    """By label. The first column is `id`."""
    relationships: list[Relationships]


def _column(values: pd.Series) -> pa.Array:
    """Text, a flag, a whole number or a number. What is not finite is missing."""
    if values.dtype.kind == "f":
        numbers = values.to_numpy(np.float64, na_value=np.nan)
        return pa.array(numbers, mask=~np.isfinite(numbers))
    if values.dtype.kind in "biu":
        return pa.array(values).cast(pa.bool_() if values.dtype.kind == "b" else _WHOLE)
    return pa.chunked_array(pa.array(values.astype("str"))).cast(_TEXT).combine_chunks()


def _properties(table: pd.DataFrame) -> pa.Table:
    """Property names ignore letter case, so a user's column that would repeat one becomes `source_<name>`."""
    legal = ["".join(c if c.isprintable() and c not in "`:" else "_" for c in str(name)) or "_" for name in table]
    return pa.table([_column(values) for _, values in table.items()], apart_from(_NOT_PROPERTIES, legal))


def _beside(ours: pd.DataFrame, theirs: pd.DataFrame) -> pa.Table:
    return _properties(pd.concat([ours.reset_index(drop=True), theirs.reset_index(drop=True)], axis=1))


def _lane_values(built: BuiltModel) -> np.typing.NDArray[np.float64]:
    links = built.suppliers.links
    return sum_by(links["lane"].to_numpy(), links["value"].to_numpy(), len(built.lanes))


def segments(built: BuiltModel) -> pa.Table:
    edges, lanes = pd.DataFrame(built.transport.edges), built.lanes
    value = built.suppliers.yardstick.value(lanes.loads(_lane_values(built), len(edges)))
    figures = {"number": np.arange(len(edges)), "tons": lanes.loads(built.lane_tons, len(edges)), "value": value}
    return _beside(
        edges[["id"]].assign(**figures), edges.drop(columns=["id", "aliases", "source", "target", "geometry"])
    )


def junctions(built: BuiltModel) -> pa.Table:
    return _properties(pd.DataFrame(built.transport.nodes).drop(columns="geometry"))


def agents(built: BuiltModel) -> pa.Table:
    return _properties(pd.DataFrame(built.suppliers.nodes).drop(columns="geometry"))


def supplies(built: BuiltModel) -> pa.Table:
    suppliers, links = built.suppliers, built.suppliers.links
    ids, products = _column(suppliers.agents["id"]), suppliers.products
    product, value, lane = (links[name].to_numpy() for name in ("product", "value", "lane"))
    names = suppliers.product_names
    table = pa.table(
        {
            "from": ids.take(links["seller"].to_numpy()),
            "to": ids.take(links["buyer"].to_numpy()),
            "product": _column(names.categories.to_series()).take(names.codes),
            "sector": _column(products["sector"]).take(product),
            "value": pa.array(suppliers.yardstick.value(value), from_pandas=True),
            "tons": suppliers.yardstick.tons(value, suppliers.tons),
            "share": suppliers.input_shares,
            "route": pa.array(lane.astype(np.int64), mask=lane == 0),
        }
    )
    further = _properties(suppliers.further_columns)
    return pa.table([*table.columns, *further.columns], [*table.column_names, *further.column_names])


def _routes(built: BuiltModel) -> pa.Table:
    lanes = built.lanes
    ids = np.append(built.transport.nodes["id"].to_numpy(), "")  # Lane 0 has the node -1, even with no network.
    offsets, edges = lanes.edge_lists(len(built.transport.edges))
    columns = {
        "id": np.arange(len(lanes)),
        "origin": ids[lanes.trips.origin],
        "destination": ids[lanes.trips.destination],
        "km": lanes.km,
        "hours": lanes.hours,
        "cost": lanes.cost,
        "reliability": np.exp(-lanes.totals[:, 2]),
        "tons": built.lane_tons,
        "value": built.suppliers.yardstick.value(_lane_values(built)),
    }
    passed = pa.ListArray.from_arrays(offsets.astype(np.int32), edges)
    table = _properties(pd.DataFrame(columns)).append_column("segments", passed)
    return table.take(np.arange(1, len(lanes)))  # Lane 0 stands for all that is off the network.


def _network_relationships(built: BuiltModel) -> Iterator[Relationships]:
    edges, ids = built.transport.edges, built.transport.nodes["id"].to_numpy()
    source, target = ids[edges["source"]], ids[edges["target"]]
    for name, end in ("STARTS_AT", source), ("ENDS_AT", target):
        yield Relationships(name, "Segment", "Junction", _properties(pd.DataFrame({"from": edges["id"], "to": end})))
    facts = pd.DataFrame(edges[["id", "mode", "km", "hours", "cost"]]).rename(columns={"id": "segment"})
    forth, back = (pd.DataFrame({"from": a, "to": b}).join(facts) for a, b in ((source, target), (target, source)))
    yield Relationships("LEADS_TO", "Junction", "Junction", _properties(pd.concat([forth, back[~edges["oneway"]]])))


def _economy_relationships(built: BuiltModel) -> Iterator[Relationships]:
    table, links, trade = built.suppliers.agents, built.suppliers.links, supplies(built)
    ids, of_kind = built.transport.nodes["id"].to_numpy(), {k: (table["kind"] == k).to_numpy() for k in AGENT_LABELS}
    for kind, label in AGENT_LABELS.items():
        placed = table[of_kind[kind] & (table["node"] >= 0)]
        ends = pd.DataFrame({"from": placed["id"], "to": ids[placed["node"]], "km": placed["attached_km"]})
        yield Relationships("LOCATED_AT", label, "Junction", _properties(ends))
    for seller, start in AGENT_LABELS.items():
        for buyer, end in AGENT_LABELS.items():
            rows = of_kind[seller][links["seller"]] & of_kind[buyer][links["buyer"]]
            # The usual pairs are always declared, so that a query means the same on every model.
            if rows.any() or (seller != "household" and buyer != "source"):
                yield Relationships("SUPPLIES", start, end, trade.filter(rows))


def _results(
    saved: Mapping[str, SavedResult], label: str, totals: dict[str, pa.DataType]
) -> tuple[pa.Table, list[Relationships]]:
    """The nodes of the runs or of the rankings, and what ties them to the model."""
    name, figures, starts = {
        "Run": ("IN_RUN", IN_RUN, ("Firm", "Household", "Country", "Segment")),
        "Ranking": ("IN_RANKING", IN_RANKING, ("Segment", "Junction", "Firm")),
    }[label]
    chosen = {key: result for key, result in sorted(saved.items()) if result.kind == label.lower()}
    rows = [result.summary | {"id": key, "grouped_by": result.summary.get("by")} for key, result in chosen.items()]
    schema = pa.schema({"from": _TEXT, "to": _TEXT, **figures})
    relationships = []
    for start in starts:
        parts = [schema.empty_table()]
        for key, result in chosen.items():
            own = result.outcomes[result.outcomes["label"] == start].rename(columns={"id": "from"}).assign(to=key)
            given = _properties(own)
            columns = [given[field.name] if field.name in own else pa.nulls(len(own)) for field in schema]
            parts.append(pa.table(columns, schema.names).cast(schema))
        relationships.append(Relationships(name, start, label, pa.concat_tables(parts)))
    return pa.Table.from_pylist(rows, pa.schema({"id": _TEXT, **totals})), relationships


def property_graph(built: BuiltModel, saved: Mapping[str, SavedResult]) -> PropertyGraph:
    nodes = {"Junction": junctions(built), "Segment": segments(built), "Route": _routes(built)}
    everyone, kinds = agents(built).drop_columns(["kind", "attached_km"]), built.suppliers.agents["kind"].to_numpy()
    for kind, label in AGENT_LABELS.items():
        nodes[label] = everyone.filter(kinds == kind).drop_columns(
            [] if kind == "firm" else ["sector", "product", "type"]
        )
    relationships = [*_network_relationships(built), *_economy_relationships(built)]
    for label, totals in ("Run", _RUN), ("Ranking", _RANKING):
        nodes[label], ties = _results(saved, label, totals)
        relationships += ties
    return PropertyGraph(nodes, relationships)
