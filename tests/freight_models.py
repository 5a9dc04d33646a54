"""Tiny models of observed freight, whose losses can be worked on paper."""

import pandas as pd
import yaml
from line_layers import write_lines

import graphsim as gs


def freight_model(folder, layers, places, flows, **transport):
    """`layers` gives each mode's lines, or its lines and their columns; `places` each name's lon, lat and people.

    Each flow is an origin and a destination, between which 1,000 t go each week at 1,000 USD a ton.
    """
    folder.mkdir(exist_ok=True)
    sources = []
    for mode, given in layers.items():
        lines, columns = given if isinstance(given, tuple) else (given, {})
        sources.append({"path": write_lines(folder / f"{mode}.geojson", lines, **columns).name, "mode": mode})
    table = pd.DataFrame.from_dict(places, "index", columns=["lon", "lat", "population"])
    table.to_csv(folder / "places.csv", index_label="name")
    pd.DataFrame(flows, columns=["origin", "destination"]).assign(tons=52_000).to_csv(folder / "flows.csv", index=False)
    economy = {"flows": {"path": "flows.csv", "usd_per_ton": 1000}, "places": "places.csv", "money_unit": 1}
    (folder / "model.yaml").write_text(
        yaml.safe_dump({"transport": {"layers": sources, **transport}, "economy": economy})
    )
    return gs.load(folder / "model.yaml")


def week(model, figure="undelivered_tons", **disruption):
    """What one week of a disruption of edges comes to."""
    return model.run({"disruptions": [{"type": "edges", "duration": 1, **disruption}]}).summary[figure]


def tons(model):
    """The baseline tons of each edge that carries any."""
    flows = model.run({"steps": 1}).flows(0)
    return flows.set_index("id")["tons"].loc[lambda values: values > 0].to_dict()
