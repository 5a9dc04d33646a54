import json

import pandas as pd
import pytest
import shapely
from small_models import REFERENCE, paper_model, write_flow_model, write_roads
from studies import CUT, detour_model, drawn_model, fail_runs, over, said, write_shapes

import graphsim as gs

FOUR_WEEKS = {"disruptions": [{"type": "edges", "where": {"id": "roads:AB"}, "duration": 4}]}
RAISE = {"name": "raise", "protect": {"where": {"id": "roads:AB"}}, "cost": 0.5}
SHIELD = {"name": "shield", "protect": {"where": {"name": "N0"}}}


@pytest.fixture(scope="module")
def model():
    return detour_model()


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    return drawn_model(folder), folder


def row(result, name):
    return result.interventions.set_index("intervention").loc[name]


def test_benefit_over_cost_worked_out_on_paper(model):
    once = row(model.compare(RAISE, FOUR_WEEKS), "raise")
    assert once[["loss", "loss_avoided", "avoided_share", "benefit_cost_ratio"]].tolist() == pytest.approx([0, 2, 1, 4])
    plan = {"interventions": [RAISE | {"yearly_cost": 0.1}], "return_period": 4, "years": 2, "discount_rate": 0.25}
    yearly = row(model.compare(plan, FOUR_WEEKS), "raise")
    # Two years are worth 0.8 + 0.64 = 1.44.
    expected = [2 / 4 * 1.44, 0.5 + 0.144, 0.72 - 0.644, 0.72 / 0.644]
    assert yearly[["benefit", "cost", "net_benefit", "benefit_cost_ratio"]].tolist() == pytest.approx(expected)


def test_a_hazard_is_compared_by_its_expected_annual_loss(model, tmp_path):
    path = write_shapes(tmp_path / "flood.gpkg", [over(model, "roads:AB")] * 2, years=[10, 100], m=[1, 2])
    effects = [{"duration": 1}, {"at_least": 2, "duration": 4}]
    hazard = {"maps": {"path": path, "column": "m", "return_period": "years"}, "edges": effects}
    result = model.compare({"interventions": RAISE, "years": 10, "discount_rate": 0}, hazard=hazard)
    expected = 0.09 * (0.5 + 2) / 2 + 0.01 * 2
    assert result.summary["baseline_loss"] == pytest.approx(expected)
    assert row(result, "raise")["benefit_cost_ratio"] == pytest.approx(10 * expected / 0.5)


def test_the_damage_that_works_avoid_is_part_of_their_benefit(model, tmp_path):
    flood = {"path": write_shapes(tmp_path / "flood.gpkg", [over(model, "roads:AB")], m=[2]), "column": "m"}
    damage = {"edges": {"curve": "jrc_roads_europe", "cost_per_km": 1e5}}
    hazard = {"maps": flood | {"return_period": 10}, "duration_days": 7, "damage": damage}
    result = model.compare({"interventions": RAISE, "years": 1, "discount_rate": 0}, hazard=hazard)
    raised = row(result, "raise")
    assert raised["damage_avoided"] == row(result, "baseline")["damage"] > raised["damage"] == 0
    assert raised["benefit"] == pytest.approx(raised["damage_avoided"] + 0.05)


def test_each_intervention_is_the_run_with_that_change_on_the_same_draw(drawn, tmp_path):
    model, folder = drawn
    ends = model.transport.edges.query("name == 'N0'").geometry.iloc[0].coords
    bypass = write_shapes(tmp_path / "bypass.gpkg", [shapely.LineString([ends[0], ends[-1]])])
    changes = {
        "baseline": ({}, {}),
        "stock": ({}, {"behaviour": {"stock_days": 21}}),
        "second": ({"economy.min_suppliers": 2}, {}),
        "bypass": ({"transport.layers.1": {"path": bypass}}, {}),
        "spot": ({"economy.distance_decay": 3}, {"markets": {"spot_share": 1}}),
    }
    interventions = [
        {"name": "stock", "extra_stock_days": 14},
        {"name": "second", "suppliers_per_input": 2},
        {"name": "bypass", "add": bypass},
        {"name": "spot", "set": {"markets.spot_share": 1, "economy.distance_decay": 3}},
    ]
    result = model.compare(interventions, CUT, draws=2)
    losses = result.draws.set_index(["intervention", "seed"])["loss"]
    for name, (of_model, of_scenario) in changes.items():
        alone = gs.load(folder, of_model | {"seed": 1}).run(CUT | of_scenario)
        assert losses[name, 1] == alone.summary["total_loss"]
    assert losses.nunique() == len(losses)
    avoided = losses["baseline"] - losses["stock"]
    assert row(result, "stock")[["avoided_min", "avoided_max"]].tolist() == [avoided.min(), avoided.max()]
    assert row(result, "stock")[["draws_better", "baseline_freight_saved"]].tolist() == [2, 0]
    assert row(result, "bypass")["baseline_freight_saved"] > 0
    assert result.edges[["change", "id"]].to_numpy().tolist() == [["added", "bypass:0"]]


def test_extra_stock_adds_to_the_built_in_table(drawn):
    scenario = {"disruptions": [{"type": "firms", "where": {"sector": ["AGR", "SER"]}, "duration": 16}]}
    days = {"agriculture": 22, "service": 97, "default": 37}
    result = drawn[0].compare({"name": "stock", "extra_stock_days": 7}, scenario, draws=1)
    alone = drawn[0].run(scenario | {"behaviour": {"stock_days": days}})
    assert row(result, "stock")["loss"] == alone.summary["total_loss"]


def test_random_disruptions_strike_alike_with_and_without_the_intervention(model):
    random = {"type": "edges", "where": {"id": "roads:AB"}, "duration": 1, "probability": 0.3, "until": 20}
    result = model.compare({"name": "idle", "protect": {"where": {"id": "roads:AC"}}}, {"disruptions": [random]})
    assert result.draws["loss"].nunique() > 1
    assert result.draws["loss_avoided"].tolist() == [0] * 10


@pytest.mark.parametrize(("failing", "missing"), [("shield", [False, True, False]), ("baseline", [True] * 3)])
def test_a_failed_run_avoids_nothing_known(drawn, monkeypatch, failing, missing):
    fail_runs(monkeypatch, lambda run: (run["intervention"], run["seed"]) == (failing, 1))
    result = drawn[0].compare([SHIELD | {"cost": 1}, {"name": "stock", "extra_stock_days": 7, "cost": 1}], CUT, draws=2)
    for column in "loss_avoided", "avoided_min", "avoided_max", "draws_better", "benefit":
        assert result.interventions[column].isna().tolist() == missing
    assert row(result, failing)["failed_runs"] == 1


def test_an_intervention_that_changes_nothing_is_pointed_out(drawn):
    result = drawn[0].compare({"name": "same", "suppliers_per_input": 1}, CUT, draws=1)
    assert "'same' sets only what the baseline has" in said(result)
    assert result.interventions["loss_avoided"].tolist() == [0, 0]


def test_each_added_road_must_join_the_network_in_two_places(drawn, tmp_path):
    ends = drawn[0].transport.nodes.geometry.iloc[[0, 1]].tolist()
    roads = [shapely.LineString([ends[0], (19, 4), ends[1]]), shapely.LineString([(23.5, 5), (23.6, 5)])]
    with pytest.raises(gs.InputError, match=r"fewer than two places: new:1\."):
        drawn[0].compare({"name": "road", "add": write_shapes(tmp_path / "new.gpkg", roads)}, CUT, draws=1)


def test_without_values_what_gets_more_through_is_compared_in_tons(tmp_path):
    write_flow_model(tmp_path)
    write_roads(tmp_path / "roads.geojson", {"A": (10, 0), "B": (11, 0)}, {"AB": ("A", "B", {}), "far": ("A", "B", {})})
    works = {"name": "raise", "protect": {"where": {"id": "roads:far"}}, "cost": 1}
    result = gs.load(tmp_path).compare(works, {"disruptions": [{"type": "edges", "duration": 1}]}, jobs=1)
    assert row(result, "raise")["undelivered_tons_avoided"] == pytest.approx(10)
    assert row(result, "raise")[["loss_avoided", "benefit", "benefit_cost_ratio"]].isna().all()
    assert "gets most through" in (result.save(tmp_path / "out") / "report.html").read_text("utf-8")


def test_a_piece_that_a_new_road_would_renumber_is_refused(tmp_path):
    line = drawn_model(tmp_path).transport.edges.geometry.iloc[0]
    spurs = [shapely.LineString([line.interpolate(share, normalized=True), (19, share)]) for share in (0.7, 0.3)]
    first, second = (write_shapes(tmp_path / f"spur{number}.gpkg", [spur]) for number, spur in enumerate(spurs))
    model = gs.load(tmp_path, {"transport.snap_m": 10, "transport.layers.1": {"path": first}})
    piece = next(name for name in model.transport.edges["id"] if name.endswith("#2"))
    with pytest.raises(gs.InputError, match="no longer be the same stretch"):
        model.compare({"name": "road", "add": second}, {"disruptions": [{"type": "edges", "where": {"id": piece}}]})


@pytest.mark.parametrize(
    ("plan", "scenario", "message"),
    [
        (RAISE, None, "Nothing goes wrong"),
        ([], FOUR_WEEKS, "at least one intervention"),
        ([RAISE, RAISE], FOUR_WEEKS, "'raise' is taken"),
        ({"name": "a", "cost": 1}, FOUR_WEEKS, "It changes nothing"),
        ({"name": "a", "set": {"seed": 1}}, FOUR_WEEKS, "on the same draws"),
        ({"name": "a", "set": {"behaviour.stock_day": 1}}, FOUR_WEEKS, "'a'.*Did you mean 'stock_days'"),
        ({"name": "a", "protect": {"where": {"id": "roads:XY"}}}, FOUR_WEEKS, "'a'.*matches nothing"),
        ({"name": "a", "suppliers_per_input": 2}, FOUR_WEEKS, "no effect with transactions"),
        ({"name": "a", "set": {"transport.cost_of_time": 1}}, FOUR_WEEKS, "source files, which cannot be read"),
        ({"name": "a", "add": "x.shp", "set": {"transport.layers": []}}, FOUR_WEEKS, "would undo `add`"),
        (RAISE | {"yearly_cost": 1}, FOUR_WEEKS, "say how often the loss comes"),
    ],
)
def test_bad_comparisons_are_refused(model, plan, scenario, message):
    with pytest.raises(gs.InputError, match=message):
        model.compare(plan, scenario)


def test_the_hours_that_facilities_lose_are_compared_too():
    flow = {"value": 1, "connections": ["depot", "self"], "deprive": {"value": 2}}
    clinic = {
        "location": [2, 0],
        "capacity": {"oxygen": 30},
        "storage": {"oxygen": 30},
        "flows": {"in": {"oxygen": flow}},
    }
    agents = {"depot": {"prototypes": "oxygen_depot", "location": [1, 0]}, "clinic": clinic}
    cut = {"type": "edges", "where": {"name": "BC"}, "duration": 1}
    model, scenario = gs.load(REFERENCE / "model"), {"steps": 2, "facilities": {"agents": agents}, "disruptions": [cut]}
    result = model.compare({"name": "bridge", "protect": {"where": {"name": "BC"}}}, scenario, draws=1)
    assert row(result, "bridge")["facility_hours_avoided"] == model.run(scenario).summary["facility_hours_lost"] > 0


def test_the_command_on_the_reference_economy(cli, tmp_path):
    write_shapes(tmp_path / "bypass.geojson", [shapely.LineString([(1, 0), (1.5, 0.1), (2, 0)])])
    (tmp_path / "plan.yaml").write_text(
        "interventions:\n- {name: '=bridge', protect: {where: {name: BC}}, cost: 100}\n"
        "- {name: bypass, add: bypass.geojson}\n"
        "- {name: again, set: {transport.layers.3: {path: bypass.geojson}}}"
    )
    command = "compare", REFERENCE / "model", REFERENCE / "cutoff.yaml", "--interventions", tmp_path / "plan.yaml"
    shown = cli(*command, "--out", tmp_path / "out", "--draws", 1, "--set", "compare.interventions.0.cost=200")
    assert (shown.code, "benefit / cost" in shown.out) == (0, True), shown.err
    reference = pd.read_csv(REFERENCE / "cutoff.csv").filter(regex="shortfall|spending").to_numpy().sum()
    _, bridge, bypass, again = json.loads((tmp_path / "out/summary.json").read_text())["interventions"]
    assert bridge["benefit_cost_ratio"] == pytest.approx(reference / 200)
    assert bypass["loss_avoided"] == again["loss_avoided"] == pytest.approx(reference, rel=0.01)
    assert pd.read_csv(tmp_path / "out/interventions.csv")["intervention"][1] == "'=bridge"


def page(result, folder):
    return " ".join((result.save(folder) / "report.html").read_text("utf-8").partition("<header>")[2].split())


def test_a_new_road_counts_its_everyday_savings(tmp_path):
    """10 t a week go 100 km by the old road and 60 by the new one, in the same time, at 0.05 USD a ton and km."""
    write_flow_model(tmp_path)
    write_roads(
        tmp_path / "new.geojson",
        {"A": (10, 0), "B": (11, 0)},
        {"": ("A", "B", {}), "cut": ("A", "B", {"km": 60, "speed_kmh": 30})},
    )
    layer = {"path": tmp_path / "new.geojson", "columns": {"km": "km"}, "where": {"id": "cut"}}
    settings = {"transport.layers.0.columns": {"km": "km"}, "transport.cost_of_time": 0, "economy.money_unit": 1}
    model = gs.load(tmp_path, settings | {"routing.shippers.kinds": 1, "routing.prefer": {"cost": 1}})
    plan = {"interventions": {"name": "cut", "add": layer, "cost": 1000}, "years": 2, "discount_rate": 0.25}
    result = model.compare(plan, jobs=1)
    expected = [520 * 40 * 0.05, 1040 * 1.44, 1040 * 1.44, 1040 * 1.44 - 1000]
    figures = row(result, "cut")[["baseline_freight_saved", "everyday_benefit", "benefit", "net_benefit"]]
    assert figures.tolist() == pytest.approx(expected)
    assert "“cut” pays: a net benefit of <em>498 USD</em> over 2 years" in page(result, tmp_path / "out")


def test_roads_in_series_reinforce_each_other_and_roads_side_by_side_overlap(tmp_path):
    firms = {"mine": ("A", "M", 10), "mill": ("B", "F", 40)}
    model = paper_model({"AB": {}, "AC": {"km": 50}, "CB": {"km": 51}}, firms, [("mine", "mill", 10)])
    works = [{"name": road, "protect": {"where": {"id": f"roads:{road}"}}, "cost": 1} for road in ("AC", "CB", "AB")]
    closed = {"disruptions": [{"type": "edges", "duration": 10}]}
    result = model.compare(works, closed, jobs=1)
    found = result.interactions.set_index("interventions")
    kinds = {"AC + CB": "reinforce", "AC + AB": "add up", "CB + AB": "add up", "AC + CB + AB": "add up"}
    assert found["interaction"].to_dict() == kinds
    both = model.run(closed | {"protected": [work["protect"] for work in works[:2]]}).summary["total_loss"]
    assert found.loc["AC + CB", ["loss", "sum_of_parts"]].tolist() == pytest.approx([both, 0])
    assert row(result, "AB")["benefit_with_others"] == pytest.approx(both)
    pair = model.compare({"interventions": works[:2], "return_period": 10}, closed, jobs=1)
    assert "“AC + CB” pay only together" in page(pair, tmp_path)
    twice = model.compare([works[2], works[2] | {"name": "again"}], closed, jobs=1)
    assert twice.interactions["interaction"].tolist() == ["overlap"]


def test_rival_values_of_a_setting_are_not_combined(model):
    rivals = [{"name": str(days), "set": {"behaviour.stock_days": days}} for days in (7, 14)]
    assert model.compare([*rivals, RAISE], FOUR_WEEKS).interactions["interventions"].tolist() == [
        "7 + raise",
        "14 + raise",
    ]
    assert model.compare({"interventions": [rivals[0], RAISE], "together": "none"}, FOUR_WEEKS).interactions.empty


def test_the_headline_says_that_nothing_pays_and_keeps_one_event_apart_from_the_years(model, tmp_path):
    text = page(model.compare({"interventions": RAISE | {"cost": 50}, "return_period": 25}, FOUR_WEEKS), tmp_path)
    for words in "No intervention pays.", "Avoided in one event", "Benefit over 30 years", "once in 25 years":
        assert words in text


def test_an_interrupted_comparison_makes_only_the_runs_that_are_left(model, tmp_path, monkeypatch):
    whole, made = model.compare(RAISE, FOUR_WEEKS), []
    with monkeypatch.context() as patch:
        fail_runs(patch, lambda run: run["intervention"] == "raise")
        assert model.compare(RAISE, FOUR_WEEKS, out=tmp_path).summary["failed_runs"] == 1
    fail_runs(monkeypatch, lambda run: made.append(run["intervention"]))
    pd.testing.assert_frame_equal(model.compare(RAISE, FOUR_WEEKS, out=tmp_path).runs, whole.runs)
    assert (made, (tmp_path / "partial").exists()) == (["raise"], False)
