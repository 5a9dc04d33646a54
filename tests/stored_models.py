"""A small model with awkward names, and its store. Run with a folder's name, it writes the fixture of a format."""

import json
import os
import shutil
import sys
import tempfile
from contextlib import chdir
from dataclasses import replace
from functools import cache
from pathlib import Path

import pandas as pd
from small_models import write_roads

import graphsim as gs

KHMER = "ផ្លូវជាតិលេខ៤"
AWKWARD = 'O\'Neil "&" <Sons>, C:\\mill\\'
CLOSURE = gs.Scenario(
    steps=20,
    behaviour={"stock_days": {"default": 7}},
    disruptions=[gs.EdgeDisruption(where={"id": ["roads:AB", "roads:BC"]}, duration=4)],
)


def write_sources(folder):
    """A mine in A sells to a mill in B, which sells to a shop in C. AB has a way round; BC has none."""
    points = {"A": (104.0, 11.0), "B": (104.5, 11.2), "C": (105.0, 11.0)}
    roads = {
        "AB": ("A", "B", {"name": KHMER, "No. of `lanes`": 2, "Tons": "=1+1", "bridge": True}),
        "AB2": ("A", "B", {"name": AWKWARD, "km": 300.0, "oneway": "yes", "to": "two\nlines\x07"}),
        "BC": ("B", "C", {"capacity": 500.0}),
    }
    write_roads(folder / "roads.geojson", points, roads)
    firms = [(KHMER, "ORE", 1040, *points["A"]), (AWKWARD, "BAR", 1040, *points["B"])]
    firms += [("shop", "POT", 2080, *points["C"]), ("NA", "S", 520, *points["C"])]
    table = pd.DataFrame(firms, columns=["id", "sector", "output", "lon", "lat"])
    table.assign(staff=[3, None, 5, 8]).to_csv(folder / "firms.csv", index=False)
    sales = [(KHMER, AWKWARD, 520), (AWKWARD, "shop", 1040), ("NA", "shop", 52)]
    pd.DataFrame(sales, columns=["supplier", "buyer", "value"]).to_csv(folder / "sales.csv", index=False)
    sectors = "sector,type,usd_per_ton\nORE,mining,100\nBAR,manufacturing,100\nPOT,manufacturing,100\nS,service,\n"
    (folder / "sectors.csv").write_text(sectors)
    settings = {
        "transport": {"layers": [{"path": "roads.geojson", "columns": {"km": "km", "capacity": "capacity"}}]},
        "economy": {"money_unit": 100, "firms": "firms.csv", "transactions": "sales.csv", "sectors": "sectors.csv"},
        "routing": {"cargo": {"dry_bulk": {"prefer": {"cost": 1}}}},
    }
    (folder / "model.yaml").write_text(json.dumps(settings))
    return folder / "model.yaml"


@cache
def _made():
    folder = tempfile.TemporaryDirectory()
    model = gs.load(write_sources(Path(folder.name)))
    stored = gs.load(model.save(Path(folder.name) / "store"))
    stored.run(CLOSURE, save_as=AWKWARD)
    return folder, model


def source_model():
    return _made()[1]


def copy_of_store(folder):
    """The store of `source_model`, with the run of `CLOSURE` saved as `AWKWARD`."""
    return Path(shutil.copytree(Path(_made()[0].name) / "store", folder / "store"))


def _write_fixture(store):
    """Without the database, which any release rebuilds, and without this computer's paths."""
    with tempfile.TemporaryDirectory() as name, chdir(name):
        built = gs.load(write_sources(Path(name)))._built
        settings = json.loads(built.settings.model_dump_json(exclude_unset=True).replace(name + os.sep, ""))
        agents = built.suppliers.agents.assign(file="firms.csv")
        findings = tuple(replace(finding, file=Path(finding.file).name) for finding in built.findings)
        suppliers = replace(built.suppliers, agents=agents)
        built = replace(built, settings=type(built.settings).parse(settings), suppliers=suppliers, findings=findings)
    model = gs.load(gs.Model(built).save(store))
    model.run(CLOSURE, save_as="closure")
    model.criticality(CLOSURE.model_copy(update={"disruptions": ()}), duration=4, save_as="roads")
    shutil.rmtree(next(store.glob("graph-*")))


if __name__ == "__main__":
    _write_fixture(Path(sys.argv[1]).absolute())
