"""Inputs that would give a wrong number if they were taken in silence."""

from pathlib import Path

import pytest
from economies import PLACES, load_table, weights

import graphsim as gs

MODEL = Path(__file__).parents[1] / "fixtures" / "economy" / "model"
ROADS = MODEL / "Transport" / "roads_edges.geojson"


def warnings_of(subject):
    return " ".join(str(finding) for finding in subject.findings)


def test_degrees_under_a_projected_system(tmp_path):
    with pytest.raises(gs.InputError, match="look like degrees"):
        gs.read_network(ROADS, crs="EPSG:3857", snap_m=0)
    with pytest.raises(gs.InputError, match="look like degrees"):
        load_table(tmp_path, places=(PLACES, {"crs": "EPSG:3857"}))


def test_a_subtotal_of_final_demand_in_one_row(tmp_path):
    with pytest.raises(gs.InputError, match="'final demand' equals the sum"):
        load_table(tmp_path, ",AGR,MAN,households,government,final demand\nAGR,0,52,0,0,0\nMAN,0,0,100,4,104\n")


def test_a_weight_given_for_a_type_beats_a_column_that_is_found(tmp_path):
    places = "id,lon,lat,population,MAN\na,0,0,300,0\nb,1,0,100,5\n", {"weights": {"manufacturing": "population"}}
    assert weights(load_table(tmp_path, places=places)[0])["a:MAN"] == 300


def test_a_mistyped_class_of_cargo():
    with pytest.raises(gs.InputError, match="Did you mean 'dry_bulk'"):
        gs.load(MODEL, {"routing.cargo.drybulk.max_hours": 1})


def test_an_option_given_twice(cli, tmp_path):
    done = cli("criticality", MODEL, "--near", "0,0,5", "--near", "1,0,5", "--out", tmp_path)
    assert (done.code, "--near takes one value" in done.err) == (2, True)


@pytest.mark.parametrize("update", [{"capacity": 50}, {"duraton": 5}, {"start": 0}, {"duration": 2.5}])
def test_a_changed_copy_is_checked(update):
    with pytest.raises(gs.InputError, match=next(iter(update))):
        gs.EdgeDisruption().model_copy(update=update)


def test_every_bad_selector_is_listed_under_its_own_number(tmp_path):
    wrong = "{type: edges, where: {name: XX}}, {type: firms, where: {sector: YY}}"
    (tmp_path / "bad.yaml").write_text(f"protected: [{{where: {{name: ZZ}}}}]\ndisruptions: [{wrong}]")
    errors = gs.validate(MODEL, tmp_path / "bad.yaml").errors
    assert [error.message.split(":")[0] for error in errors] == ["protected.0", "disruptions.0", "disruptions.1"]


def test_a_rankings_report_says_how_many_of_its_top_have_no_way_round(tmp_path):
    gs.load(MODEL).criticality(where={"id": ["roads:0", "roads:1"]}, out=tmp_path)
    assert "For 1 of the top 2, the network holds no way round" in (tmp_path / "report.html").read_text("utf-8")
