"""A valley whose losses are worked on paper, and a workbench that serves it on a free port of this machine.

Farm(10,0) --High road, 100 km-- Town(11,0) --Port road, 100 km-- Harbour(12,0) --Coast road, 300 km-- Cove(13,0)
     `--------Low road, 300 km------'

A week, the farms send 1,000 t to the town's mills, and those export 500 t by the harbour. A ton and km cost 0.05 USD.
"""

import csv
import io
import threading
from contextlib import contextmanager

import httpx
from corridor import load, write_lines
from reports import MARKUP

from graphsim.workbench.bench import Bench
from graphsim.workbench.server import listen, serving

ON_HIGH_ROAD, AT_TOWN, AT_HARBOUR = (10.5, 0), (11, 0), (12, 0)
HIGH_ROAD, LOW_ROAD = ({"kind": "section", "id": f"roads:{name}"} for name in ("high", "low"))
HARBOUR = {"kind": "port", "id": f"Harbour {MARKUP}"}
TOWN = f"Town {MARKUP}"
GRAIN = "Grain <img src=x onerror=document.title='ran'>"  # A longer name would be shortened.
DETOUR_USD = 1000 * 200 * 0.05
ROUND_THE_FARM = [[9.8, -0.2], [10.2, -0.2], [10.2, 0.2], [9.8, 0.2]]


def _csv(*rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def write_valley(folder):
    roads = write_lines(
        folder / "roads.geojson",
        ("high", [(10, 0), (11, 0)], 100, {"name": "High road"}),
        ("low", [(10, 0), (10.2, -0.4), (10.8, -0.4), (11, 0)], 300, {"name": f"Low road {MARKUP}"}),
        ("port", [(11, 0), (12, 0)], 100, {"name": "Port road"}),
        ("coast", [(12, 0), (13, 0)], 300, {"name": "Coast road"}),
    )
    tables = {
        "table": ",farms,mills,households,exports\nfarms,0,52000000,0,0\nmills,0,0,52000000,52000000\n",
        "sectors": _csv(
            ["sector", "name", "type", "usd_per_ton"],
            ["farms", GRAIN, "agriculture", 1000],
            ["mills", "Flour", "manufacturing", 2000],
        ),
        "places": _csv(
            ["id", "name", "lon", "lat", "population", "farms", "mills"],
            ["farm", "Farm", 10, 0, 0, 1, 0],
            ["town", TOWN, 11, 0, 10, 0, 1],
        ),
        "gateways": _csv(
            ["name", "lon", "lat", "import_share", "export_share"], [HARBOUR["id"], 12, 0, 0, 1], ["Cove", 13, 0, 0, 0]
        ),
    }
    economy = {"io_table": {"path": "table.csv", "format": "table"}}
    load(folder, [roads], economy | {name: f"{name}.csv" for name in ("sectors", "places", "gateways")}, **tables)
    return folder / "model.yaml"


class Client(httpx.Client):
    def __init__(self, url):
        self.address = url
        parts = httpx.URL(url)
        super().__init__(base_url=parts.copy_with(query=None), params=parts.params, trust_env=False, timeout=60)

    def start(self, ask, **question):
        return self.post("/jobs", json={"ask": ask, **question}).raise_for_status().json()

    def finish(self, ask, **question):
        status = self.start(ask, **question)
        while status["state"] in ("waiting", "running"):
            status = self.get(f"/jobs/{status['id']}").json()
        return status

    def answer(self, ask, **question):
        status = self.finish(ask, **question)
        assert status["state"] == "done", status
        return status["answer"]

    def figures(self, *hits, **assumptions):
        answer = self.answer("loss", case={"hits": hits, "assumptions": assumptions})
        return {figure["key"]: figure["value"] for figure in answer["figures"]}


@contextmanager
def served(model, scenario=None, overrides=None):
    bench = Bench.load(model, scenario, overrides or {})
    with listen(0) as listener, serving(bench, listener) as ready, Client(ready.url) as client:
        thread = threading.Thread(target=ready.server.run, args=[[listener]])
        thread.start()
        client.bench = bench
        try:
            yield client
        finally:
            ready.server.should_exit = True
            thread.join()


@contextmanager
def held_up(bench, monkeypatch):
    """Every run and ranking reports progress and goes no further, until it is cancelled or the block ends."""
    released, stopped = threading.Event(), threading.Event()

    def slowed(work):
        def wait_and_work(*arguments, progress=None, **options):
            try:
                while progress and not released.wait(0.01):
                    progress(3, 7)
            except BaseException:
                stopped.set()
                raise
            return work(*arguments, progress=progress, **options)

        return wait_and_work

    monkeypatch.setattr(bench._evaluator, "run", slowed(bench._evaluator.run))
    monkeypatch.setattr(bench._model, "criticality", slowed(bench._model.criticality))
    try:
        yield stopped
    finally:
        released.set()
