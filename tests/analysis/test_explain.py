import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from small_models import REFERENCE, RULES_OFF, paper_model, random_model, write_flow_model

import graphsim as gs

STOCKS = {"stock_days": {"default": 7}, "transit_time": False} | RULES_OFF


def closing(road, name=None, **keys):
    return gs.EdgeDisruption(where={"id": f"roads:{road}"}, name=name or road, **{"duration": 6} | keys)


def halting(firm, **keys):
    return gs.FirmDisruption(where={"id": firm}, name=firm, **{"duration": 6} | keys)


def run(model, *disruptions, behaviour=None, **keys):
    return model.run(gs.Scenario(disruptions=disruptions, behaviour=STOCKS | (behaviour or {}), steps=40, **keys))


def by_cause(result):
    return {entry["cause"]: entry["loss"] for entry in result.explain()["causes"]}


def by_root(result):
    return {(chain["cause"], chain["kind"]): chain["loss"] for chain in result.explain()["chains"]}


def total(result):
    return result.summary["total_loss"]


@pytest.fixture(scope="module")
def reference():
    return gs.load(REFERENCE / "model")


@pytest.fixture(scope="module")
def chain():
    """A mine in A sells all to a mill in B, which sells all to a shop in C. A long way round leads from A to B."""
    firms = {"mine": ("A", "ORE", 10), "mill": ("B", "BAR", 20), "shop": ("C", "POT", 40)}
    roads = {"AB": {}, "BC": {}, "AB2": {"km": 500.0, "speed_kmh": 1.0}}
    return paper_model(roads, firms, [("mine", "mill", 10), ("mill", "shop", 20)])


def test_cutoff_tells_what_happened(reference):
    explanation = reference.run(REFERENCE / "cutoff.yaml").explain()
    expected = pd.read_csv(REFERENCE / "cutoff.csv")
    assert explanation["total_loss"] == pytest.approx(expected.iloc[:, 2:].to_numpy().sum())
    chains = {chain["product"]: chain for chain in explanation["chains"]}
    assert [chain["kind"] for chain in chains.values()] == ["cut_off"] * 4
    # For eight weeks the west gets none of its 70 of bread, and the east none of its 22.5 + 10 of crops.
    assert chains["BAK"]["loss"] == pytest.approx(8 * 70)
    assert chains["AGR"]["loss"] == pytest.approx(8 * (22.5 + 10))
    flour = explanation["chains"][0]
    # The bakery holds three weeks of flour, and the reference's shortfall first rises in week 4.
    assert flour["stages"][0] | {"firm": ""} == {
        "lacking": "MIL",
        "product": "BAK",
        "firms": 1,
        "first_step": 4,
        "firm": "",
        "lowest_output_share": 0.0,
    }
    assert flour["story"][0].startswith("The closure of BC left no route for")
    assert flour["story"][0].endswith("of MIL in weeks 1 to 8.")
    assert flour["story"][2] == "In week 4, the BAK firm in 2,0 ran short of MIL and stopped."
    assert any(line.startswith("Households went without") and "led by BAK" in line for line in flour["story"])


def test_a_detour_is_one_chain_of_extra_freight(reference):
    result = reference.run(REFERENCE / "detour.yaml")
    (chain,) = result.explain()["chains"]
    assert (chain["kind"], chain["share"]) == ("extra_freight", pytest.approx(1))
    assert f"for {result.summary['extra_freight']:.2f} million USD in extra freight" in chain["story"][0]


def test_nothing_lost_means_no_chain(reference):
    assert reference.run().explain()["chains"] == []


@pytest.mark.parametrize(
    ("kind", "disruption", "behaviour"),
    [
        ("cut_off", closing("BC", "x"), {}),
        ("cut_off", gs.NodeDisruption(near={"lon": 10, "lat": 0, "km": 1}, name="x", duration=6), {}),
        ("given_up", closing("AB", "x"), {"give_up": 0.1}),
        ("no_room", closing("BC", "x", capacity=0.2), {}),
        ("barred", gs.LinkDisruption(where={"supplier": "mine"}, name="x", duration=6, capacity=0.1), {}),
        ("halted", gs.FirmDisruption(where={"id": "mine"}, name="x", duration=6), {}),
        ("halted", gs.FirmDisruption(where={"id": "mine"}, name="x", duration=9, capital_destroyed=0.9), {}),
        ("stock_destroyed", gs.FirmDisruption(where={"id": "shop"}, name="x", stock_destroyed=1), {}),
        ("delayed", closing("BC", "x", speed=0.002), {"transit_time": True}),
        ("more_demand", gs.DemandDisruption(factor=2, name="x", duration=6), {}),
    ],
)
def test_each_kind_of_trouble_is_named(chain, kind, disruption, behaviour):
    result = run(chain, disruption, behaviour=behaviour)
    assert total(result) > 1
    assert by_root(result) == {("x", kind): pytest.approx(total(result))}


def test_the_lack_is_followed_from_firm_to_firm(chain):
    simulation, stopped = gs.Simulation(chain, gs.Scenario(disruptions=[halting("mine")], behaviour=STOCKS)), {}
    while simulation.state.step < 8:
        simulation.step()
        for firm in simulation.state.firms.query("production < target - 1e-9")["id"]:
            stopped.setdefault(firm, simulation.state.step)
    stages = simulation.run().explain()["chains"][0]["stages"]
    assert [(stage["firm"], stage["first_step"]) for stage in stages] == [(f, stopped[f]) for f in ("mill", "shop")]


def test_rebuilding_that_crowds_out_households_is_blamed():
    firms = {"works": ("A", "MAC", 10), "plant": ("B", "ORE", 10), "mill": ("B", "BAR", 10)}
    model = paper_model({"AB": {}}, firms, [("plant", "mill", 1)])
    rebuilt = {"sectors": ["MAC"], "rebuild_days": 70}
    result = run(model, gs.FirmDisruption(where={"id": "plant"}, capital_destroyed=0.1, reconstruction=rebuilt))
    assert total(result) > 1
    assert by_root(result) == {("disruptions.0", "rebuilding"): pytest.approx(total(result))}


def test_households_that_order_less_are_a_chain_of_their_own(chain):
    losses = by_root(run(chain, halting("shop"), markets={"price_elasticity": 1}))
    # With nothing to sell for six weeks, the shop fails all 240; the high price outlasts that.
    assert losses.keys() == {("shop", "halted"), (None, "priced_out")}
    assert losses["shop", "halted"] < 240 < sum(losses.values())


def test_restocking_that_finds_no_room_is_blamed_on_what_emptied_the_stocks():
    firms = {"mine": ("A", "ORE", 10), "farm": ("A", "HAY", 7), "mill": ("B", "BAR", 20), "barn": ("B", "EGG", 9)}
    # The road takes 17.5 t a week, and usually carries 17.
    model = paper_model({"AB": {"capacity": 2.5}}, firms, [("mine", "mill", 10), ("farm", "barn", 7)])
    result = run(model, halting("mine"), behaviour={"stock_days": {"default": 0}})
    assert ("mine", "no_room") in by_root(result)
    assert by_cause(result) == pytest.approx({"mine": total(result)})


def test_the_swing_after_a_fall_in_demand(chain):
    result = run(chain, gs.DemandDisruption(factor=0, name="x", duration=6), behaviour={"adaptive_stocks": True})
    assert total(result) > 1
    assert by_root(result) == {("x", "overshoot"): pytest.approx(total(result))}


def test_separate_troubles_keep_their_own_losses():
    firms = {"a": ("A", "ORE", 10), "b": ("B", "BAR", 30), "c": ("C", "OIL", 7), "d": ("D", "GAS", 50)}
    model = paper_model({"AB": {}, "BC": {}, "CD": {}}, firms, [("a", "b", 10), ("c", "d", 5)])
    blows = {"AB": closing("AB"), "c": halting("c", start=3, duration=9)}
    alone = {name: total(run(model, blow)) for name, blow in blows.items()}
    assert by_cause(run(model, *blows.values(), closing("BC"))) == pytest.approx(alone | {"BC": 0})


def test_an_empty_stock_is_shared_by_what_each_supplier_failed_to_send():
    firms = {"big": ("A", "ORE", 30), "small": ("C", "ORE", 10), "mill": ("B", "BAR", 100)}
    model = paper_model({"AB": {}, "BC": {}}, firms, [("big", "mill", 30), ("small", "mill", 10)])
    forever = {"duration": None}
    losses = by_cause(run(model, halting("big", **forever), closing("BC", **forever)))
    assert losses["big"] == pytest.approx(3 * losses["BC"])


def test_only_the_input_that_ran_out_is_blamed():
    firms = {"a": ("A", "ORE", 10), "c": ("C", "OIL", 10), "mill": ("B", "BAR", 100)}
    model = paper_model({"AB": {}, "BC": {}}, firms, [("a", "mill", 10), ("c", "mill", 10)])
    result = run(model, closing("AB"), closing("BC"), behaviour={"stock_days": {"default": 7, "ORE": 300}})
    assert by_cause(result) == pytest.approx({"AB": 0, "BC": total(result)})


def test_extra_freight_is_passed_on_under_the_name_of_its_cause():
    firms = {"mine": ("A", "ORE", 10), "mill": ("B", "BAR", 20), "shop": ("C", "POT", 40)}
    roads = {"AB": {}, "AB2": {"km": 200.0}, "BC": {}, "BC2": {"km": 400.0}}
    model = paper_model(roads, firms, [("mine", "mill", 10), ("mill", "shop", 20)])
    # 10 t go 100 km further for 6 weeks, and 20 t go 300 km further for 2, at 0.05 USD, in units of 100 USD.
    assert by_cause(run(model, closing("AB"), closing("BC", start=2, duration=2))) == pytest.approx({"AB": 3, "BC": 6})


def test_tons_without_a_value_are_explained_too(tmp_path):
    write_flow_model(tmp_path)
    (chain,) = run(gs.load(tmp_path), closing("AB")).explain()["chains"]
    assert (chain["loss"], chain["undelivered_tons"]) == (0, pytest.approx(60))
    assert "went without 60.0 t" in chain["story"][-1]


BLOWS = [
    gs.EdgeDisruption(where={"name": "N0"}, duration=7),
    gs.EdgeDisruption(where={"name": "N1"}, start=2, duration=5, capacity=0.3, recovery_steps=3),
    gs.EdgeDisruption(where={"name": "N2"}, start=3, duration=4, speed=0.1, cost=3),
    gs.FirmDisruption(where={"sector": "MAN"}, start=2, duration=5, capacity=0.2, stock_destroyed=0.8),
    gs.FirmDisruption(where={"sector": "AGR"}, capital_destroyed=0.4, reconstruction={"sectors": ["MAN"]}),
    gs.LinkDisruption(where={"supplier_kind": "country"}, duration=8, capacity=0.2),
    gs.DemandDisruption(where={"sector": "AGR"}, start=4, duration=4, factor=1.8),
]
OPTIONS = ["adaptive_stocks", "adaptive_suppliers", "pool_origins", "transit_time"]


@given(
    seed=st.integers(0, 3),
    blows=st.sets(st.sampled_from(range(len(BLOWS))), min_size=1, max_size=4),
    options=st.sets(st.sampled_from(OPTIONS)),
    rationing=st.sampled_from(["proportional", "households_first"]),
    spot_share=st.sampled_from([0, 0.7]),
)
def test_all_of_a_loss_is_traced_to_a_disruption(random_models, seed, blows, options, rationing, spot_share):
    behaviour = dict.fromkeys(options, True) | {"rationing": rationing}
    chosen = [BLOWS[number] for number in sorted(blows)]
    result = run(random_models[seed], *chosen, behaviour=behaviour, markets={"spot_share": spot_share})
    explanation = json.loads(json.dumps(result.explain(), allow_nan=False))
    chains, tolerance = explanation["chains"], {"abs": 1e-6 * total(result) + 1e-12}
    assert sum(chain["loss"] for chain in chains) == pytest.approx(total(result), **tolerance)
    assert sum(chain["share"] for chain in chains) == pytest.approx(1 if chains else 0)
    assert sum(cause["loss"] for cause in explanation["causes"] if cause["cause"]) == pytest.approx(
        total(result), **tolerance
    )
    told = [chain["loss"] for chain in chains if chain["kind"] != "remainder"]
    assert told == sorted(told, reverse=True)
    assert all(chain["story"] and chain["loss"] > 0 for chain in chains)


@pytest.fixture(scope="module")
def random_models():
    return [
        random_model(seed, {"economy.suppliers_per_input": 1 + seed // 2}, capacities=seed == 3) for seed in range(4)
    ]


def test_losses_are_those_beyond_the_season_s_own(chain):
    season = {"default": {"seasonal": {"amplitude": 0.5}}}
    assert run(chain, time_weights=season).explain()["chains"] == []
    result = run(chain, halting("mine", start=8), time_weights=season)
    assert by_cause(result) == pytest.approx({"mine": total(result)})


def test_the_command_needs_only_the_folder(cli, reference, tmp_path):
    result = reference.run(REFERENCE / "cutoff.yaml", out=tmp_path)
    assert cli("explain", tmp_path, "--json").json == result.explain()
    told = cli("explain", tmp_path, "--top", 1).out
    assert "1. The closure of BC: MIL cut off (69%" in told
    assert told.count("left no route") == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "holds no explanation"),
        ("{", "damaged"),
        ('{"format": 1}', "damaged"),
        ('{"format": 2}', "later version"),
    ],
)
def test_the_command_refuses_what_it_cannot_read(cli, tmp_path, content, message):
    if content:
        (tmp_path / "explanation.json").write_text(content)
    outcome = cli("explain", tmp_path)
    assert (outcome.code, message in outcome.err) == (2, True)


def test_an_explanation_of_format_1_is_read(cli):
    assert "The closure of BC: MIL cut off" in cli("explain", REFERENCE.parent / "explanation_1").out
