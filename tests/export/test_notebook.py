"""Maps for a notebook. tests/workbench draws them in a browser."""

import html
import json
import pickle
import re

import geopandas as gpd
import pandas as pd
import pytest
from reports import MARKUP, Page, marked_up_model, scenario

import graphsim as gs


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return marked_up_model(tmp_path_factory.mktemp("notebook"))


def data_of(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page)[1])


@pytest.mark.parametrize("case", [scenario("detour"), {"steps": 3}])
def test_a_run_shows_the_map_of_its_report(model, case, tmp_path):
    result = model.run(case, out=tmp_path)
    shown = result.explore()
    assert data_of(shown.html) == Page(tmp_path).data
    assert (
        html.unescape(re.fullmatch(r'<iframe [^<>]* srcdoc="([^"<>]*)"></iframe>', shown._repr_html_())[1])
        == shown.html
    )
    assert MARKUP not in shown.html
    assert len(repr(shown)) < 100


def test_a_ranking_shows_the_map_of_its_report_and_stays_a_table(model, tmp_path, monkeypatch):
    ranking = model.criticality(duration=[1, 8], out=tmp_path, jobs=1)
    assert data_of(ranking.explore().html) == Page(tmp_path).data
    assert ranking._repr_html_().startswith("<iframe")
    longest = ranking[ranking["duration"] == 8].head(2)
    assert data_of(longest.explore().html)["elements"]["id"] == longest["id"].tolist()
    assert "<iframe" not in longest._repr_html_()

    copy = pickle.loads(pickle.dumps(ranking))
    assert (type(copy), copy.attrs) == (gpd.GeoDataFrame, ranking.attrs)
    pd.testing.assert_frame_equal(ranking, copy)
    monkeypatch.setattr(gpd.GeoDataFrame, "explore", lambda *_, **options: options)
    assert ranking.explore(column="rank") == {"column": "rank"}
    assert ranking[["rank", "geometry"]].explore() == {}


def test_a_model_without_transport_has_no_map():
    firms = pd.DataFrame({"id": ["mill", "shop"], "sector": ["flour", "bread"], "output": [40, 100]})
    sales = pd.DataFrame({"supplier": ["mill"], "buyer": ["shop"], "value": [40]})
    model = gs.load({"economy": {"firms": firms, "transactions": sales}})
    with pytest.raises(gs.InputError, match="no map"):
        model.run({"steps": 1}).explore()
    assert "<iframe" not in model.criticality(jobs=1)._repr_html_()
