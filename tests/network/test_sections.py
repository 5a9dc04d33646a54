"""The stretches between junctions, as a ranking lists them."""

import pandas as pd
import pinned
import pytest
import shapely
from freight_models import freight_model, week
from pytest import approx

import graphsim as gs

A, J, B, C = (10, 0), (10.3, 0), (10.6, 0), (10.3, 0.3)
LINES = [[A, (10.1, 0)], [(10.2, 0), (10.1, 0)], [(10.2, 0), J, B], [J, C], [B, (10.6, 0.3), C]]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """A lies at the end of three lines in a row, which lead to a ring through B and C."""
    roads = LINES, {"name": ["N1", "N1", "N1", None, "N2"]}
    places = {"A": (*A, 10), "B": (*B, 800_000), "C": (*C, 10)}
    return freight_model(tmp_path_factory.mktemp("ring"), {"road": roads}, places, [("A", "B"), ("B", "C")])


def test_each_stretch_is_one_row_with_one_line_and_a_name(model):
    table = model.criticality(jobs=1).set_index("name")
    assert table["id"].to_dict() == {
        "N1: A to 33 km S of C": "road:0..road:2#1",
        "N1: 33 km S of C to B": "road:2#2.1..road:2#2.2",
        "N2: C to B": "road:4",
        "road:3: 33 km S of C to C": "road:3",
    }
    assert (table.geom_type == "LineString").all()
    assert table.geometry["N1: A to 33 km S of C"].equals(shapely.LineString([A, J]))
    assert table["km"].sum() == approx(model.transport.edges["km"][~model.transport.is_connector].sum())


def test_the_id_of_a_section_gives_its_loss_in_a_scenario(model):
    table = model.criticality(jobs=1)
    assert table["total_loss"].iloc[:3].min() > 0
    assert [week(model, "total_loss", where={"id": id}) for id in table["id"]] == approx(
        list(table["total_loss"]), rel=5e-3
    )


def test_the_same_holds_in_a_store_that_has_no_sections():
    stored = pinned.model("roads")
    table = stored.criticality(jobs=1)
    joined = table[table["id"].str.contains("..", regex=False)].head(1)
    for id, loss in pd.concat([joined, table.head(1)])[["id", "total_loss"]].values:
        assert week(stored, "total_loss", where={"id": id}) == approx(loss, rel=5e-3)


def test_the_caveat_says_what_a_loss_rests_on(model, tmp_path):
    caveats = model.criticality(jobs=1).set_index("id")["caveat"]
    assert caveats[caveats != ""].to_dict() == {"road:0..road:2#1": "no way round; the only access of A"}
    places = {name: (10 + step / 10, 0, 1) for step, name in enumerate("ABCD")}
    chain = freight_model(tmp_path, {"road": [[A, J]]}, places, [("A", "D"), ("B", "C")])
    assert chain.criticality(jobs=1).sort_values("id")["caveat"].tolist() == [
        "no way round; the only access of A",
        "no way round",
        "no way round; the only access of D",
    ]


@pytest.mark.parametrize("of", ["sections", "edges", "nodes"])
def test_connectors_and_places_are_never_ranked(model, of):
    assert model.transport.is_connector.any()
    assert not model.criticality(of=of, jobs=1)["id"].str.match("access:|place:").any()
    with pytest.raises(gs.InputError, match="only places and their connectors"):
        model.criticality(where={"layer": "access"})


def test_by_name_keeps_what_has_no_name(model):
    assert set(model.criticality(by="name", jobs=1)["id"]) == {"N1", "N2", "road:3"}


def test_a_shared_stretch_fails_with_each_of_its_roads(tmp_path):
    roads = [[(9.9, 0), A, J], [A, J, B]], {"name": ["N1", "N2"]}
    model = freight_model(tmp_path, {"road": roads}, {"A": (*A, 1), "J": (*J, 1)}, [("A", "J")])
    assert model.criticality(by="name", jobs=1)["undelivered_tons"].tolist() == approx([1000, 1000])


def test_both_directions_of_a_street_are_one_section_and_so_is_a_ring(tmp_path):
    lines = [[A, J], [J, A], [(11, 0), (11, 0.001), (11.001, 0)], [(11.001, 0), (11, 0)]]
    roads = lines, {"oneway": ["yes", "yes", "no", "no"], "speed_kmh": [20, 80, 50, 50]}
    model = freight_model(tmp_path, {"road": roads}, {"A": (*A, 1), "J": (*J, 1)}, [("A", "J"), ("J", "A")])
    assert model.criticality(jobs=1)["undelivered_tons"].tolist() == approx([2000, 0])


def test_a_store_gives_each_edge_the_figures_of_its_section(model, tmp_path):
    stored = gs.load(model.save(tmp_path / "store"))
    assert stored.transport.edges["section"].tolist() == model.transport.edges["section"].tolist()
    stored.criticality(save_as="all", jobs=1)
    found = stored.query("MATCH (s:Segment)-[r]-(k:Ranking) WHERE r.rank = 1 RETURN s.id AS id")
    assert set(found["id"]) == {"road:0", "road:1", "road:2#1"}
