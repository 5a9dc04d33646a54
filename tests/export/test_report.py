"""What the reports say, read from their HTML."""

import re

import numpy as np
import pytest
import shapely
from chain_models import halt, phone_maker
from gulf_model import STORM, gulf_model
from hypothesis import given
from hypothesis import strategies as st
from reports import MARKUP, Page, freight_model, marked_up_model, scenario
from small_models import REFERENCE
from studies import CUT, detour_model, drawn_model, fail_runs, over, write_shapes

import graphsim as gs
from graphsim.export.palette import RankScale
from graphsim.export.report import shapes
from graphsim.export.report.charts import Axis
from graphsim.export.report.frames import chosen_steps
from graphsim.export.timeseries import Panel
from graphsim.export.words import Measure
from graphsim.units import percent

CLOSE_AB = {"disruptions": [{"type": "edges", "where": {"id": "roads:AB"}, "duration": 4}]}


@pytest.fixture(scope="module")
def model():
    return gs.load(REFERENCE / "model")


def page_of(result, folder):
    return Page(result.save(folder))


def test_a_run_leads_with_its_loss_and_says_what_happened(model, tmp_path):
    page = page_of(model.run(scenario("cutoff")), tmp_path)
    assert page.answer == "The disruption costs households and export buyers 3 billion USD."
    assert "BC: 1 segment closed in weeks 1\N{EN DASH}8." in page.text
    assert "Households went without 2.58 billion USD Exports not delivered 415 million USD" in page.text
    assert "Firms hold 14 days of each input." in page.text
    assert "Why the loss comes about" in page.text


def test_the_bearers_and_the_causes_each_add_up_to_the_loss(tmp_path):
    result = gulf_model(tmp_path).run(STORM)
    total, text, abroad = result.summary["total_loss"], page_of(result, tmp_path / "out").text, result.losses
    share = abroad.loc[abroad["kind"] == "country", "total_loss"].sum() / total
    assert f"Export buyers bear {share:.0%} of the loss" in text
    assert f"{result.summary['delay_loss'] / total:.1%} is the cost of waiting for late goods" in text
    causes = re.search(r"Port closed ([\d.]+) million USD [\d.]+% Storm ([\d.]+) million USD", text)
    assert sum(map(float, causes.groups())) == pytest.approx(total, rel=2e-3)


def test_a_chain_without_sectors_lists_its_firms(tmp_path):
    assert "Firms production lost Phoneworks" in page_of(phone_maker().run(halt("Sandfab", 20)), tmp_path).text


def test_goods_that_only_come_late_leave_nobody_short(model, tmp_path):
    ranking = model.criticality(duration=[1, 8], out=tmp_path, jobs=1)
    assert (ranking["undelivered_tons"] > 0).groupby(ranking["duration"]).sum().tolist() == [4, 4]
    assert re.findall(r"Leave final buyers short (\d) of 7", Page(tmp_path).text) == ["0", "4"]


def test_every_frame_holds_the_flows_of_its_step(model, tmp_path):
    result = model.run(scenario("detour"))
    data = page_of(result, tmp_path).data
    assert data["frames"][data["first"]]["step"] == 1
    assert any(frame["moved"] for frame in data["frames"])
    for frame in data["frames"]:
        flows, tons = result.flows(frame["step"]), np.array(data["edges"]["tons"])
        tons[frame["moved"]] = frame["tons"]
        assert data["edges"]["id"] == flows["id"].tolist()
        assert tons == pytest.approx(flows["tons"].to_numpy(), rel=5e-4)
        assert frame["closed"] == np.flatnonzero(flows["status"] == "closed").tolist()
        so_far = result.timeseries["total_loss"][: frame["step"] + 1].sum()
        assert sum(frame["lossSoFar"]) == pytest.approx(so_far * 1e6, rel=5e-3, abs=1)


def test_the_same_run_gives_the_same_page(model, tmp_path):
    one, other = (page_of(model.run(scenario("cutoff")), tmp_path / name).source for name in "ab")
    assert one == other


@pytest.mark.parametrize(
    ("disruption", "words"),
    [
        ({"type": "edges", "where": {"name": "AB"}, "speed": 0.5, "cost": 2, "duration": 1}, "AB: 1 segment at 50% of"),
        ({"type": "edges", "where": {"name": "AB"}, "duration": 1, "every": 2}, "weeks 1, 3, 5, 7 and 2 more times"),
        ({"type": "nodes", "capacity": 0.25, "start": 3}, "junctions at 25% of capacity from week 3 on"),
        ({"type": "firms", "duration": 2, "recovery_steps": 3}, "4 firms halted in weeks 1\N{EN DASH}2, then recover"),
        ({"type": "firms", "capital_destroyed": 0.1, "stock_destroyed": 1}, "losing 10% of capital and losing 100%"),
        ({"type": "links", "duration": 1}, "supply links barred in week 1."),
        ({"type": "demand", "factor": 1.5, "duration": 1}, "at 150% of normal in week 1."),
        ({"type": "firms", "probability": 0, "duration": 1}, "at no time in this run"),
    ],
)
def test_each_kind_of_disruption_is_put_in_words(model, tmp_path, disruption, words):
    assert words in page_of(model.run({"steps": 12, "disruptions": [disruption]}), tmp_path).text


def test_a_calm_run_and_one_that_is_cut_short_say_so(model, tmp_path):
    assert page_of(model.run(), tmp_path).answer == "Nothing is disrupted in these 10 weeks, and no goods are lost."
    page = page_of(model.run(scenario("cutoff") | {"steps": 6}), tmp_path)
    assert page.answer.endswith("in the first 6 weeks.")
    assert "a longer run gives a larger total" in page.text


def test_a_facility_that_fails_is_in_the_lead(model, tmp_path):
    need = {"value": 10, "connections": ["depot", "self"], "deprive": {"value": 2}}
    tank = {"capacity": {"oxygen": 300}, "storage": {"oxygen": 300}}
    agents = {
        "clinic": {"location": [1, 0], "flows": {"in": {"oxygen": need}}, **tank},
        "depot": {"prototypes": "oxygen_depot", "location": [0, 0]},
    }
    result = model.run(
        {"step": "day", "steps": 3, "facilities": {"agents": agents}, "disruptions": [{"type": "edges"}]}
    )
    assert "in hour 33: clinic, deprived of oxygen." in page_of(result, tmp_path).text


def test_goods_without_a_value_are_missed_by_the_ton(tmp_path):
    result = freight_model(tmp_path).run({"disruptions": [{"type": "edges", "duration": 3}]})
    assert page_of(result, tmp_path / "out").answer.startswith("The disruption leaves 300 tons undelivered")


def test_a_country_across_the_antimeridian_is_shown_in_one_piece(tmp_path):
    data = page_of(freight_model(tmp_path, west=179).run(), tmp_path / "out").data
    assert data["home"] == pytest.approx([179, -17, 181, -17])
    assert sorted(map(len, data["edges"]["shape"])) == [1, 2]


def test_names_stay_text(tmp_path):
    model = marked_up_model(tmp_path)
    model.run({"disruptions": [{"type": "edges", "where": {"name": MARKUP}, "duration": 8}]}, out=tmp_path / "run")
    model.criticality(duration=8, out=tmp_path / "ranking", jobs=1)
    for page in Page(tmp_path / "run"), Page(tmp_path / "ranking"):
        assert MARKUP in page.text
        assert "<img src=x" not in page.source
        assert page.source.count("</script>") == 3


def test_a_large_network_keeps_what_is_closed_or_busy(model, tmp_path, monkeypatch):
    monkeypatch.setattr(shapes, "MOST_EDGES", 2)
    result = model.run(scenario("detour"))
    page, flows = page_of(result, tmp_path), result.flows()
    assert len(page.data["edges"]["id"]) == 2
    assert set(flows["id"][flows["status"] == "closed"]) < set(page.data["edges"]["id"])
    assert f"flows.geojson has all {len(flows)}" in page.text


def test_long_lines_are_simplified_to_a_budget_and_keep_their_ends(monkeypatch):
    monkeypatch.setattr(shapes, "_MOST_VERTICES", 100)
    x = np.linspace(0, 10, 5000)
    (steps,), nothing = shapes.packed(np.array([shapely.linestrings(x, np.sin(x)), None]))
    xy = np.reshape(steps, (-1, 2)).cumsum(axis=0) / 1e5
    assert 20 < len(xy) <= 100
    assert xy[[0, -1], 0].tolist() == [0, 10]
    assert xy[:, 1] == pytest.approx(np.sin(xy[:, 0]), abs=2e-5)
    assert nothing == []


def test_a_ranking_leads_with_its_first(tmp_path):
    detour_model().criticality(duration=[1, 4], out=tmp_path, jobs=1)
    page = Page(tmp_path)
    assert page.answer == "roads:AB: mine to 10.5,0.31 matters most: its failure for 1 week costs 50 USD."
    assert "Over 4 weeks, roads:AB: mine to 10.5,0.31 costs most, with 200 USD." in page.text
    assert "Cause a loss 1 of 2 by failing for 1 week" in page.text
    assert page.data["rows"]["view"] == [0, 0, 1, 1]


@pytest.mark.parametrize("options", [{"of": "nodes"}, {"of": "firms"}, {"of": "firms", "by": "sector"}, {"by": "mode"}])
def test_nodes_firms_and_groups_are_ranked_on_the_map(model, tmp_path, options):
    ranking = model.criticality(out=tmp_path, jobs=1, duration=4, **options)
    elements = Page(tmp_path).data["elements"]
    assert elements["id"] == ranking["id"].tolist()
    assert all(elements["shape"])


def test_a_hazard_leads_with_its_yearly_loss_or_its_exposure(tmp_path):
    model = detour_model()
    flood = {"path": write_shapes(tmp_path / "flood.gpkg", [over(model, "roads:AB")]), "return_period": 10}
    page = page_of(model.hazard({"maps": flood, "duration_days": 28}, jobs=1), tmp_path / "loss")
    assert page.answer == "The hazard is expected to cost 20 USD a year."
    assert page.data["elements"]["id"] == ["roads:AB"]
    assert "exposure alone" in page_of(model.hazard({"maps": flood}), tmp_path / "exposure").text
    dry = write_shapes(tmp_path / "dry.gpkg", [shapely.box(10.9, 0.3, 10.91, 0.31)])
    assert page_of(model.hazard(dry), tmp_path / "dry").answer == "The dry event reaches 0 km of the network."


def test_a_comparison_leads_with_what_pays(tmp_path):
    options = [
        {"name": "Dyke", "protect": {"where": {"id": "roads:AB"}}, "cost": 1},
        {"name": "More stock", "extra_stock_days": 7},
    ]
    page = page_of(detour_model().compare(options, CLOSE_AB, jobs=1), tmp_path)
    assert page.answer == "“Dyke” pays: a net benefit of 100 USD in one event."
    assert "2 USD for each one spent" in page.text
    assert "segments closed for 4 weeks from week 1" in page.text


def test_an_ensemble_leads_with_its_range(tmp_path):
    page = page_of(detour_model().ensemble(CLOSE_AB, vary={"disruptions.0.duration": [1, 2, 6]}, jobs=1), tmp_path)
    assert page.answer == "The loss is about 100 USD, and between 50 USD and 300 USD in 3 runs."
    assert "closed for 1, 2 or 6 weeks" in page.text
    assert "The figure of each dot" in page.text
    page = page_of(detour_model().ensemble(sweep="edges", vary={"behaviour.stock_days": [7, 14]}, jobs=1), tmp_path)
    assert page.answer.startswith("roads:AB is in the top ten in 2 of 2 rankings.")


def test_a_failed_run_is_never_shown_as_no_loss(tmp_path, monkeypatch):
    model = drawn_model(tmp_path)
    flood = {
        "path": write_shapes(tmp_path / "f.gpkg", [model.transport.edges.union_all().envelope]),
        "return_period": 9,
    }
    fail_runs(monkeypatch, lambda labels: labels["seed"] == model._built.settings.seed)
    studies = {
        "no overall range": model.ensemble(CUT, draws=2, jobs=1),
        "cannot be compared": model.compare([{"name": "Stock", "extra_stock_days": 7}], CUT, draws=2, jobs=1),
        "km of the network": model.hazard({"maps": flood, "duration_days": 7}, jobs=1),
    }
    for words, study in studies.items():
        page = page_of(study, tmp_path / type(study).__name__)
        assert words in page.answer
        assert "failed. No figure" in page.text
        assert "no room" in page.text


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (0, "0"),
        (2e-11, "0"),
        (0.0123456, "12,300"),
        (0.9996, "1 million"),
        (71_646, "71.6 billion"),
        (-1500, "\N{MINUS SIGN}1.5 billion"),
    ],
)
def test_amounts_read_as_people_say_them(value, words):
    assert " ".join(Measure("USD", 1e6)(value).split()) == f"{words} USD"


def test_a_share_near_none_or_all_is_not_rounded_to_it():
    assert [percent(share) for share in (0, 0.0004, 0.056, 0.49, 0.997, 1)] == [
        "0%",
        "0.04%",
        "5.6%",
        "49%",
        "99.7%",
        "100%",
    ]


@given(st.integers(0, 2000), st.data())
def test_the_slider_has_the_steps_that_matter(last, data):
    steps = st.integers(0, last)
    musts, turns = data.draw(st.lists(steps, min_size=2, max_size=2)), data.draw(st.lists(steps))
    chosen = chosen_steps(last, musts, turns, 24)
    assert {0, last, *musts} <= set(chosen) <= set(range(last + 1))
    assert len(chosen) == min(24, last + 1)


@given(st.lists(st.floats(-1e12, 1e12), min_size=1))
def test_an_axis_holds_its_values_and_zero(values):
    axis = Axis.over(np.array(values))
    assert 0 in axis.ticks
    assert 2 <= len(axis.ticks) <= 7
    assert ((axis.place(values) >= 0) & (axis.place(values) <= 100)).all()


def test_gains_are_stacked_below_zero():
    panel = Panel("", "", {"a": np.array([1.0, -1]), "b": np.array([2.0, 3]), "c": np.array([-4.0, -1])}, stacked=True)
    assert panel.tops.tolist() == [[1, -1], [3, 3], [-4, -2]]


@given(st.lists(st.floats(1e-9, 1e12), min_size=1))
def test_the_largest_loss_has_the_darkest_class(values):
    scale = RankScale.of(np.array(values))
    assert len(scale.classes(str)) == len(scale.breaks) + 1 <= 5
    assert np.searchsorted(scale.breaks, max(values), "right") == len(scale.breaks)


def test_the_report_on_cambodia_can_be_mailed(shared_data, tmp_path):
    closure = gs.EdgeDisruption(where={"name": "National Road 4"}, duration=8)
    page = page_of(gs.load(shared_data / "cambodia").run(gs.Scenario(disruptions=[closure], steps=24)), tmp_path)
    assert len(page.data["frames"]) > 15
    assert (tmp_path / "report.html").stat().st_size < 15e6
