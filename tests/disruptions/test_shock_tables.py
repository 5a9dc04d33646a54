"""Tables of shocks give what the same disruptions give."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from shock_models import by_step, town
from studies import detour_model

import graphsim as gs

approx = pytest.approx
CLEAN = "date,sector,output\n2020-03-23,food,0.7\n2020-04-06,food,0.5\n2020-04-16,food,1\n"
SAME = [
    {"type": "firms", "where": {"sector": "food"}, "output": 0.7, "start": "2020-03-23", "end": "2020-04-05"},
    {"type": "firms", "where": {"sector": "food"}, "output": 0.5, "start": "2020-04-06", "end": "2020-04-15"},
]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return town(tmp_path_factory.mktemp("town"))


@pytest.fixture(scope="module")
def shocks(tmp_path_factory):
    path = tmp_path_factory.mktemp("shocks") / "shocks.csv"

    def write(text, **keys):
        path.write_text(text)
        return {"shocks": {"path": path, **keys}}

    return write


def series(model, scenario):
    table = model.run({"steps": 10, "stop_when_settled": False} | scenario).timeseries
    return table[["production", "total_loss", "extra_freight"]].to_numpy()


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        (CLEAN, {}),
        ("Date;Sector;Output;Note\n06.04.2020;food;0,5;worst\n23.03.2020;food;0,7;\n16.04.2020;food;1;\n", {}),
        ("date,sector,value\n3/23/2020,food,70%\n4/6/2020,food,50%\n4/6/2020,food,50%\n4/16/2020,food,104%\n", {}),
        (
            "date,end,type,output\n2020-03-23,2020-04-05,manufacturing,0.7\n2020-04-06,2020-04-15,manufacturing,0.5\n",
            {},
        ),
        (
            "date,type,sector,value\n2020-03-23,firms,food,-0.3\n2020-04-06,firms,food,-0.5\n",
            {"change": True, "end": "2020-04-15"},
        ),
        (
            "ending,runs,all\n2020-03-29,630,1\n2020-04-05,630,1\n2020-04-15,450,1\n",
            {"columns": {"date": "ending", "output": "runs"}, "ignore": "all", "where": {"sector": "food"}}
            | {"baseline": 900, "dated": "end"},
        ),
    ],
)
def test_a_table_in_any_of_its_forms_is_its_disruptions(model, shocks, text, keys):
    assert series(model, shocks(text, **keys)) == approx(series(model, {"disruptions": SAME}))


@given(st.lists(st.tuples(st.sampled_from([0, 0.5, 1]), st.sampled_from([0.2, 1, 1.3])), min_size=1, max_size=5))
def test_a_row_a_step_is_a_disruption_a_step(model, shocks, rows):
    text, hits = "step,sector,output,government\n", []
    for step, (output, factor) in enumerate(rows, 1):
        text += f"{step},farms,{output},\n{step},food,,{factor}\n"
        once = {"start": step, "duration": 1}
        hits += [{"type": "firms", "where": {"sector": "farms"}, "output": output} | once] * (output < 1)
        hits += [{"type": "demand", "where": {"sector": "food"}, "buyers": "government", "factor": factor} | once]
    assert series(model, shocks(text)) == approx(series(model, {"disruptions": hits}))


def test_the_last_row_holds_for_one_period(model, shocks):
    monthly = shocks("date,output\n2020-01,0.5\n2020-02,0.25\n", where={"sector": "food"}) | {"step": "month"}
    made = by_step(model, monthly, "firms", "production", 3, sector="food")
    assert made[:2] == approx([2080 / 24, 2080 / 48])
    assert made[2] >= 2080 / 12 * 0.999


def test_roads_are_slowed_closed_and_made_dearer(shocks):
    model, road = detour_model(), {"type": "edges", "where": {"id": "roads:AB"}, "duration": 1}
    table = shocks("step,id,speed,cost\n1,roads:AB,0,\n2,roads:AB,0.01,\n3,roads:AB,1,1.5\n")
    hits = [road, road | {"start": 2, "speed": 0.01}, road | {"start": 3, "cost": 1.5}]
    assert series(model, table) == approx(series(model, {"disruptions": hits}))
    assert model.run(table | {"protected": [{}]}).summary["extra_freight"] == 0


def test_studies_and_rankings_know_of_shocks(model, shocks):
    table = shocks("sector,output\nfood,0.2\n", start=1, end=12)
    loss = model.run(table).summary["total_loss"]
    assert model.ensemble(table, draws=1, jobs=1).summary["total_loss"]["mean"] == approx(loss) != 0
    shorter = model.compare({"name": "shorter", "set": {"shocks.0.end": 6}}, table, draws=1, jobs=1)
    assert 0 < shorter.interventions["loss_avoided"][1] < loss
    ranked = [model.criticality(scenario, of="firms", jobs=1)["total_loss"].tolist() for scenario in (table, None)]
    assert ranked[0] == ranked[1]


def test_a_checkpoint_of_other_shocks_is_refused(model, shocks, tmp_path):
    scenario = shocks(CLEAN) | {"checkpoint_every": 2, "steps": 8}
    simulation = gs.Simulation(model, scenario, out=tmp_path)
    for _ in range(3):
        simulation.step()
    del simulation
    shocks(CLEAN.replace("0.5", "0.4"))
    with pytest.raises(gs.InputError, match="has changed since"):
        model.run(scenario, out=tmp_path, resume=True)
    shocks(CLEAN)
    whole = model.run(scenario | {"checkpoint_every": None})
    assert model.run(scenario, out=tmp_path, resume=True).timeseries.equals(whole.timeseries)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("04-06,food", "04-06,fod", r"row 3: nothing has the sector 'fod'.*Did you mean 'food'"),
        ("sector", "sectr", "no column 'sectr'. Did you mean 'sector'"),
        ("output", "outpt", "no column of values.*Did you mean 'output'"),
        ("date", "dat", "say once when its rows hold.*Did you mean 'date'"),
        ("0.7", "70", "row 2: The output would be 70 times the baseline.*`baseline`"),
        ("0.7", "-0.3", "row 2: .*`change: true`"),
        ("0.7", "lots", "row 2: .*in place of a number"),
        ("2020-04-06", "2020-03-23", "rows 2, 3: One selector has two values"),
        ("2020-04-06", "soon", "row 3: .*no date"),
        ("06,food", "06,", "row 3: Column 'sector' is empty. Fill it in, or write `all`"),
        ("food", "", "rows 2, 3, 4: Column 'sector' is empty"),
        ("2020-04-06", "", "row 3: Column 'date' is empty"),
        (CLEAN, "date,output\n03/04/2020,0.5\n05/04/2020,1\n", "either way round"),
        (CLEAN, "date,output\n2020-03-23,0.5\n", "One date does not say how long"),
        (CLEAN, "step,id,capacity\n1,roads:AB,0.5\n", "does not say what it acts on"),
        (CLEAN, "step,type,output\n1,edges,0.5\n", "no effect of the type 'edges'"),
        (CLEAN, "step,output\n300,0.5\n", "No shock falls within"),
        (CLEAN, "step,output\n1,0.5\n300,0.5\n", "Give `steps`"),
    ],
)
def test_a_faulty_table_is_refused_with_its_row(model, shocks, old, new, message):
    with pytest.raises(gs.InputError, match=message):
        model.run(shocks(CLEAN.replace(old, new)))


def test_the_shocks_of_the_uk_lockdown_as_published(shared_data, tmp_path):
    folder = shared_data / "events" / "uk_covid_2020"
    model = town(tmp_path, (folder / "io_table.csv").read_text(), "sector,usd_per_ton\nA01,400\n", isic=True)
    columns = {"output": "supply", "households": "household_demand", "exports": "other_final_demand"}
    table = {
        "path": folder / "shock.csv",
        "columns": columns,
        "change": True,
        "start": "2020-03-23",
        "end": "2020-05-12",
    }
    simulation = gs.Simulation(model, {"shocks": table})
    normal = simulation.state.firms.groupby("sector")["production"].sum()
    made = simulation.step().firms.groupby("sector")["production"].sum() / normal
    allowed = 1 + pd.read_csv(folder / "shock.csv", index_col="sector")["supply"][made.index]
    assert (made[allowed < 1] <= allowed[allowed < 1] + 1e-9).all()
    assert made["A02"] == approx(0.15)


def test_all_picks_all_and_a_column_may_be_for_another_value(model, shocks):
    table = shocks("step,sector,kind,output,factor\n1,all,,0.5,\n1,food,household,,0.9\n")
    same = [
        {"type": "firms", "output": 0.5, "duration": 1},
        {"type": "demand", "where": {"sector": "food", "kind": "household"}, "factor": 0.9, "duration": 1},
    ]
    assert series(model, table) == approx(series(model, {"disruptions": same}))
