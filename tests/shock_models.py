"""An economy in one town, in which a week's figures are round."""

import json

import pandas as pd
from small_models import write_roads

import graphsim as gs

TABLE = (
    "sector,farms,food,households,government,investment,exports\nfarms,0,520,260,0,0,260\nfood,0,0,1040,520,260,260\n"
)
SECTORS = "sector,type,usd_per_ton\nfarms,agriculture,400\nfood,manufacturing,1200\n"


def town(folder, table=TABLE, sectors=SECTORS, places="name,lon,lat,population\nA,10,0,1\n", **io_table):
    """Farms make 20 a week and the food industry 40. Of food, households buy 20, government 10, the others 5 each."""
    write_roads(folder / "roads.geojson", {"A": (10, 0), "B": (11, 0)}, {"AB": ("A", "B", {})})
    for name, text in ("table", table), ("sectors", sectors), ("places", places):
        (folder / f"{name}.csv").write_text(text)
    economy = {"io_table": {"path": "table.csv", "format": "table"} | io_table, "sectors": "sectors.csv"}
    economy |= {"countries": "off_network"} if "exports" in table.partition("\n")[0] else {}
    settings = {"transport": {"layers": [{"path": "roads.geojson"}]}, "economy": economy | {"places": "places.csv"}}
    (folder / "model.yaml").write_text(json.dumps(settings))
    return gs.load(folder)


def by_step(model, scenario, table, column, steps, **where):
    """The sum of a column of one of the state's tables, in each step from 1."""
    simulation = gs.Simulation(model, {"stop_when_settled": False} | scenario)
    frames = [getattr(simulation.step(), table) for _ in range(steps)]
    return [frame[(frame[list(where)] == pd.Series(where)).all(axis=1)][column].sum() for frame in frames]
