"""A small model with awkward names, and ways to read the pages made from it."""

import html
import json
import re
import shutil

import yaml
from small_models import REFERENCE

import graphsim as gs

MARKUP = (
    """</script><script>document.title='ran'</script><img src=x onerror="document.title='ran'"><!-- {{ 7*7 }} $\\x$"""
)


def scenario(case):
    return yaml.safe_load((REFERENCE / f"{case}.yaml").read_text())


def marked_up_model(folder):
    """The reference economy, in which the road from B to C is called `MARKUP`."""
    shutil.copytree(REFERENCE / "model", folder / "model")
    path = folder / "model" / "Transport" / "roads_edges.geojson"
    path.write_text(path.read_text().replace('"BC"', json.dumps(MARKUP)))
    return gs.load(folder / "model")


def freight_model(folder, west=10.0):
    """5,200 tons a year, of no stated value, over two roads in a row. They span two degrees from `west`."""
    lon = [(west + degrees + 180) % 360 - 180 for degrees in (0, 1.2, 2)]
    lines = [{"type": "LineString", "coordinates": [[a, -17], [b, -17]]} for a, b in (lon[:2], lon[1:])]
    features = [{"type": "Feature", "properties": {}, "geometry": line} for line in lines]
    (folder / "roads.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    (folder / "places.csv").write_text(f"id,lon,lat\na,{lon[0]},-17\nb,{lon[2]},-17\n")
    (folder / "flows.csv").write_text("origin,destination,tons\na,b,5200\n")
    settings = "{transport: {layers: [{path: roads.geojson}]}, economy: {flows: flows.csv, places: places.csv}}"
    (folder / "model.yaml").write_text(settings)
    return gs.load(folder / "model.yaml")


class Page:
    def __init__(self, folder):
        self.source = (folder / "report.html").read_text(encoding="utf-8")

    @staticmethod
    def _words(markup):
        markup = re.sub(r"<(script|style)\b.*?</\1>|</?(em|b)>", "", markup, flags=re.DOTALL)
        return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())

    @property
    def text(self):
        return self._words(self.source)

    @property
    def answer(self):
        return self._words(re.search(r"<h1>(.*?)</h1>", self.source, re.DOTALL)[1])

    @property
    def data(self):
        return json.loads(re.search(r'id="data">(.*?)</script>', self.source)[1])
