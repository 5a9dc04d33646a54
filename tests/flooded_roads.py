"""Roads drawn in km on the equator, with towns at their ends, and floods over them."""

import geopandas as gpd
import pandas as pd
import shapely
from line_layers import at

import graphsim as gs


def spot(east, north=0.0):
    return at(1000 * east, 1000 * north, origin=(10.0, 0.0))


def roads(points, **columns):
    """`points` maps each id to its corners in km."""
    lines = [shapely.LineString([spot(*corner) for corner in corners]) for corners in points.values()]
    return gpd.GeoDataFrame({"id": list(points), **columns}, geometry=lines, crs="EPSG:4326")


def pond(east, north=0.0, km=1.0):
    """A square, so many km wide."""
    return shapely.box(*spot(east - km / 2, north - km / 2), *spot(east + km / 2, north + km / 2))


def flood(ponds, depth=1.0, return_period=10):
    frame = gpd.GeoDataFrame({"depth": depth}, index=range(len(ponds)), geometry=ponds, crs="EPSG:4326")
    return {"path": frame, "column": "depth", "return_period": return_period}


def transport(lines, columns=None, **settings):
    layer = {"path": lines, "name": "r", "columns": columns or {}}
    return {"layers": [layer], "cost_of_time": 0, "rates": {"road": {"speed_kmh": 50}}, **settings}


def network(lines, columns=None, **settings):
    keys = {"layers.0.name": "r", "rates.road.speed_kmh": 50, **settings}
    return gs.read_network(lines, columns=columns, overrides={f"transport.{key}": keys[key] for key in keys})


def trading(lines, towns, sales, columns=None, **settings):
    """Each town's firm makes 100 t a week, and `sales` are weekly. A ton is 100 USD, the money unit."""
    lon, lat = zip(*(spot(*corner) for corner in towns.values()), strict=True)
    firms = pd.DataFrame({"id": list(towns), "sector": [f"S{town}" for town in towns], "lon": lon, "lat": lat})
    economy = {
        "money_unit": 100,
        "firms": firms.assign(output=5200),
        "transactions": pd.DataFrame([(a, b, 52 * v) for a, b, v in sales], columns=["supplier", "buyer", "value"]),
        "sectors": firms[["sector"]].assign(type="manufacturing", usd_per_ton=100),
    }
    routing = {"prefer": {"cost": 1}, "shippers": {"kinds": 1}}
    return gs.load({"transport": transport(lines, columns, **settings), "economy": economy, "routing": routing})
