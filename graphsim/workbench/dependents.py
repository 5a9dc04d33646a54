"""Who depends on a thing in normal times, or what it depends on, by place."""

from typing import Any

import numpy as np
import pandas as pd

from graphsim.api.model import Model
from graphsim.export.report import shapes
from graphsim.workbench.questions import Depends
from graphsim.workbench.things import Things

_TIERS = 3
_MOST_NAMED = 15


def _named(agents: pd.DataFrame, things: Things) -> dict[str, Any]:
    top = agents.head(_MOST_NAMED)
    firms = top["id"].map(things.firms.set_index("id")["name"])
    others = things.places["name"].to_numpy(object)[top["place_row"]]
    others = np.where(top["kind"] == "household", "Households, " + others, others)
    return {
        "names": np.where(top["kind"] == "firm", firms, others).tolist(),
        "places": top["place_row"].tolist(),
        "amounts": shapes.numbers(top["amount"]),
        "shares": shapes.numbers(top["share"]),
        "sole": top["sole"].tolist(),
    }


def dependents(model: Model, things: Things, question: Depends) -> dict[str, Any]:
    """Amounts are a year's, in USD, or in tons if goods have no value."""
    where, suppliers = things.find(question.kind, question.id).where, things.built.suppliers
    subject: dict[str, Any] = {question.kind if question.kind in ("place", "firm") else "edge": where}
    table = model.depends(**subject, tiers=_TIERS, upstream=question.upstream)
    table = table.assign(amount=(table["value"] * suppliers.money_unit).fillna(table["tons"]))
    agents = table[table["kind"] != "edge"]
    place = agents["id"].map(suppliers.agents.set_index("id")["place"])
    agents = agents.assign(place_row=things.place_rows(place, agents["kind"] == "country"))
    direct = agents[agents["tier"] == 1]
    by_place = direct.groupby("place_row")["amount"].sum()
    edges = table[(table["kind"] == "edge") & (table["tier"] == 1)]
    tons = things.on_ways(things.built.transport.edges["id"].map(edges.set_index("id")["tons"]).fillna(0.0))
    return {
        "tiers": [
            {"tier": int(tier), "count": len(rows), "sole": int(rows["sole"].sum()), "amount": rows["amount"].sum()}
            for tier, rows in agents.groupby("tier")
        ],
        "direct": _named(direct, things),
        "places": {"rows": by_place.index.tolist(), "amounts": shapes.numbers(by_place)},
        "ways": {"rows": np.flatnonzero(tons).tolist(), "tons": shapes.numbers(tons[tons > 0])},
    }
