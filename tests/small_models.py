"""Models small enough to work out on paper, and seeded random ones. Both go through the users' own files."""

import json
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import graphsim as gs

REFERENCE = Path(__file__).parent / "fixtures" / "economy"
RULES_OFF = {"finished_days": 0, "shelf_days": 0, "patience_days": 0, "delay_cost": 0, "emergency_premium": None}
"""The behaviour of the first release, and of DisruptSC."""
_random_models = {}


def write_roads(path, points, roads):
    """`roads` maps an id to (from, to, other columns). Each bends a little, so that parallel roads stay distinct."""
    features = []
    for number, (name, (start, end, columns)) in enumerate(roads.items()):
        middle = (np.array(points[start]) + points[end]) / 2 + 0.002 * (number + 1)
        line = {"type": "LineString", "coordinates": [list(points[start]), middle.tolist(), list(points[end])]}
        properties = {"id": name, "km": 100.0, "capacity": None, "speed_kmh": 50.0, "oneway": "no"} | columns
        features.append({"type": "Feature", "geometry": line, "properties": properties})
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))


def _load(folder, economy, overrides, routing):
    layer = {"path": "roads.geojson", "columns": {"km": "km", "capacity": "capacity"}}
    transport = {"layers": [layer], "snap_m": 0, "cost_of_time": 0}
    settings = {"transport": transport, "economy": economy, "routing": routing | {"overloaded": "raise_capacity"}}
    (folder / "model.yaml").write_text(json.dumps(settings))
    return gs.load(folder, overrides)


def paper_model(roads, firms, sales, overrides=None):
    """Towns are letters. A road costs 0.05 USD a ton and km, and a ton of anything is worth 100 USD, the money unit.

    `roads` maps two letters (and a suffix) to columns; `firms` maps an id to (town, sector, output a week); `sales`
    lists (supplier, buyer, value a week). Households buy what is left of each firm's output, in its own town.
    The sector `S` is a service.
    """
    towns = sorted({town for name in roads for town in name[:2]})
    points = {town: (10 + 0.5 * number, 0.3 * (number % 2) + 0.01 * number**2) for number, town in enumerate(towns)}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_roads(folder / "roads.geojson", points, {name: (name[0], name[1], row) for name, row in roads.items()})
        rows = [(firm, sector, 52 * output, *points[town]) for firm, (town, sector, output) in firms.items()]
        pd.DataFrame(rows, columns=["id", "sector", "output", "lon", "lat"]).to_csv(folder / "firms.csv", index=False)
        rows = [(supplier, buyer, 52 * value) for supplier, buyer, value in sales]
        pd.DataFrame(rows, columns=["supplier", "buyer", "value"]).to_csv(folder / "sales.csv", index=False)
        sectors = sorted({sector for _, sector, _ in firms.values()})
        types = ["service" if sector == "S" else "manufacturing" for sector in sectors]
        pd.DataFrame({"sector": sectors, "type": types, "usd_per_ton": 100}).to_csv(folder / "sectors.csv", index=False)
        economy = {"money_unit": 100, "firms": "firms.csv", "transactions": "sales.csv", "sectors": "sectors.csv"}
        return _load(folder, economy, overrides, {"prefer": {"cost": 1}, "shippers": {"kinds": 1}})


def write_flow_model(folder):
    """One road, AB, with 520 tons a year that have no value."""
    write_roads(folder / "roads.geojson", {"A": (10, 0), "B": (11, 0)}, {"AB": ("A", "B", {})})
    (folder / "places.csv").write_text("id,lon,lat\nA,10,0\nB,11,0\n")
    (folder / "flows.csv").write_text("origin,destination,tons\nA,B,520\n")
    economy = {"flows": "flows.csv", "places": "places.csv"}
    settings = {"transport": {"layers": [{"path": "roads.geojson"}]}, "economy": economy}
    (folder / "model.yaml").write_text(json.dumps(settings))


def write_random_model(folder, seed, *, towns=6, junctions=5, loops=4, capacities=False, scale=1.0):
    """A tree of roads with some loops, three goods and a service, two regions' worth of imports and exports."""
    rng = np.random.default_rng(seed)
    count = towns + junctions
    points = dict(enumerate((rng.random((count, 2)) * 3 + [20, 5]).round(4).tolist()))
    order = rng.permutation(count).tolist()
    pairs = [(order[k], order[rng.integers(max(0, k - 3), k)], "no") for k in range(1, count)]
    pairs += [(*rng.choice(count, 2, replace=False).tolist(), rng.choice(["no", "no", "yes"])) for _ in range(loops)]
    roads = {}
    for number, (start, end, oneway) in enumerate(pairs):
        limit = float(rng.uniform(50, 2000)) if capacities and rng.random() < 0.4 else None
        columns = {"km": rng.uniform(20, 400), "speed_kmh": rng.choice([3.0, 30, 90]), "capacity": limit}
        roads[str(number)] = start, end, columns | {"oneway": str(oneway), "name": f"N{number % 3}"}
    write_roads(folder / "roads.geojson", points, roads)

    sectors = ["AGR", "MAN", "ORE", "SER"]
    places = pd.DataFrame([points[town] for town in range(towns)], columns=["lon", "lat"])
    places.insert(0, "id", [f"T{town}" for town in range(towns)])
    places["population"] = rng.integers(1, 100, towns) * (np.arange(towns) < towns - 2)
    places.loc[2 * places["population"] == places["population"].sum(), "population"] += 1  # Or it seems a total.
    for sector in sectors:
        places[sector] = rng.uniform(0.1, 1, towns) * ((rng.random(towns) < 0.5) | (np.arange(towns) == len(sector)))
    places.to_csv(folder / "places.csv", index=False)
    types = ["agriculture", "manufacturing", "mining", "service", "imports"]
    table = {"sector": [*sectors, "imports"], "type": types, "usd_per_ton": [300, 2000, 25, None, 1500]}
    pd.DataFrame(table).to_csv(folder / "sectors.csv", index=False)
    pd.DataFrame([("ROW", *points[count - 1])], columns=["country", "lon", "lat"]).to_csv(
        folder / "countries.csv", index=False
    )

    use = rng.uniform(0.002, 0.16, (5, 4)) * (rng.random((5, 4)) < 0.8)
    final = rng.uniform(5, 50, (5, 2)) * np.array([[1, 1], [1, 1], [0, 0.1], [1, 0], [1, 0.2]])
    output = np.linalg.solve(np.eye(4) - use[:4], final[:4].sum(axis=1))
    rows = pd.MultiIndex.from_tuples([*(("HOM", sector) for sector in sectors), ("ROW", "imports")])
    columns = pd.MultiIndex.from_tuples([*rows[:4], ("HOM", "final_demand"), ("ROW", "exports")])
    pd.DataFrame(np.c_[use * output, final] * scale, rows, columns).to_csv(folder / "table.csv")
    return {
        "money_unit": 1e6 / scale,
        "io_table": "table.csv",
        **{name: f"{name}.csv" for name in ("sectors", "places", "countries")},
    }


def random_model(seed, overrides=None, *, folder=None, **shape):
    """Odd seeds weigh three criteria, and even ones cost alone. Give a `folder` to keep the files."""
    prefer = {"cost": 0.4, "time": 0.4, "reliability": 0.2} if seed % 2 else {"cost": 1}
    key = repr((seed, overrides, shape))
    if folder:
        return _load(Path(folder), write_random_model(Path(folder), seed, **shape), overrides, {"prefer": prefer})
    if key not in _random_models:
        with tempfile.TemporaryDirectory() as name:
            _random_models[key] = random_model(seed, overrides, folder=name, **shape)._built
    return gs.Model(replace(_random_models[key]))
