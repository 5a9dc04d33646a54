"""Straight roads of stated length on the equator, for cases that are worked on paper."""

import json

import pandas as pd

import graphsim as gs

PLAIN = {"prefer": {"cost": 1}, "shippers": {"kinds": 1}}


def write_lines(path, *lines):
    """Each line is (id, points, km, other columns)."""
    features = [
        {
            "type": "Feature",
            "geometry": {"type": "LineString", "coordinates": points},
            "properties": {"id": name, "km": km} | (columns[0] if columns else {}),
        }
        for name, points, km, *columns in lines
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return {"path": path.name, "columns": {"km": "km"}}


def load(folder, layers, economy, routing=None, transport=None, **tables):
    """A road costs 0.05 USD a ton and km, and time is free. Money is in USD."""
    for name, text in tables.items():
        (folder / f"{name}.csv").write_text(text, encoding="utf-8")
    settings = {
        "transport": {"layers": layers, "cost_of_time": 0} | (transport or {}),
        "economy": {"money_unit": 1} | economy,
        "routing": PLAIN | (routing or {}),
    }
    (folder / "model.yaml").write_text(json.dumps(settings))
    return gs.load(folder)


def load_flows(folder, layers, flows="origin,destination,tons\nA,B,52000\n", places="A,10,0\nB,11,0\n", **options):
    """By default 1,000 t a week, worth 1,000 USD each, go from A to B."""
    economy = {"flows": {"path": "flows.csv", "usd_per_ton": 1000}, "places": "places.csv"}
    return load(folder, layers, economy, flows=flows, places="name,lon,lat\n" + places, **options)


def week(model, *disruptions, **scenario):
    return model.run({"disruptions": [{"type": "edges", "duration": 1} | one for one in disruptions]} | scenario)


def tons_by(result, column, step):
    """On the most loaded edge with each value of a column."""
    flows = pd.DataFrame(result.flows(step))
    return flows[flows["tons"] > 1e-6].groupby(column)["tons"].max().to_dict()
