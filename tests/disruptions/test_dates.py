"""Calendar dates in scenarios and results."""

from datetime import date, timedelta

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from shock_models import by_step, town
from studies import detour_model

import graphsim as gs
from graphsim.dates import Calendar
from graphsim.units import STEP_DAYS

approx = pytest.approx
DAYS = st.dates(date(1990, 1, 1), date(2040, 1, 1))


@pytest.fixture(scope="module")
def model():
    """A week of the detour costs 0.5."""
    return detour_model()


def closure(**keys):
    return {"type": "edges", "where": {"id": "roads:AB"}} | keys


@given(DAYS, DAYS, st.sampled_from(list(STEP_DAYS)))
def test_a_day_falls_in_the_step_that_pandas_gives(start, day, step):
    length = {
        "day": {"days": 1},
        "week": {"days": 7},
        "month": {"months": 1},
        "quarter": {"months": 3},
        "year": {"years": 1},
    }
    number, part = divmod(float(Calendar(start, step).position(day)), 1)
    first, after = (
        pd.Timestamp(start) + pd.DateOffset(**{key: value * int(number + k) for key, value in length[step].items()})
        for k in (-1, 0)
    )
    assert first <= pd.Timestamp(day) < after
    assert part == approx((pd.Timestamp(day) - first) / (after - first), abs=1e-9)


@given(st.integers(0, 20), st.integers(1, 20))
def test_a_closure_costs_the_days_that_it_lasts(model, wait, days):
    start = date(2024, 2, 20) + timedelta(wait)
    for keys in {"end": start + timedelta(days - 1)}, {"duration_days": days}:
        scenario = {"start_date": "2024-02-20", "steps": 8, "disruptions": [closure(start=start, **keys)]}
        assert model.run(scenario).summary["extra_freight"] == approx(0.5 * days / 7)


def test_results_have_dates(model, tmp_path):
    (tmp_path / "s.yaml").write_text(
        "disruptions:\n- {type: edges, where: {id: 'roads:AB'}, start: 2020-03-23, end: 2020-03-25}\n"
        "- {type: edges, where: {id: 'roads:AB'}, start: 2020-04-03, duration: 1}"
    )
    result = model.run(tmp_path / "s.yaml", out=tmp_path / "out")
    assert result.timeseries["extra_freight"][:5].tolist() == approx([0, 1.5 / 7, 1.5 / 7, 2 / 7, 0])
    assert pd.read_csv(tmp_path / "out/timeseries.csv")["date"][1:3].tolist() == ["2020-03-23", "2020-03-30"]
    assert result.summary["start_date"] == "2020-03-23"
    assert "2020-03-23 to 2020-03-25" in (tmp_path / "out/report.html").read_text("utf-8")
    assert "date" not in model.run({"steps": 1}).timeseries
    spread = model.ensemble(tmp_path / "s.yaml", jobs=1)
    assert str(spread.timeseries["date"][1]) == "2020-03-23"


def test_months_are_those_of_the_calendar(model):
    result = model.run({"step": "month", "disruptions": [closure(start="2024-02-01", end="2024-03-31")]})
    assert result.timeseries["extra_freight"][:4].tolist() == approx([0, 26 / 12, 26 / 12, 0])


def test_a_script_adds_a_disruption_by_its_date(model):
    simulation = gs.Simulation(model, {"start_date": date(2020, 1, 6), "steps": 6})
    assert simulation.step().date == date(2020, 1, 6)
    with pytest.raises(gs.InputError, match="the run is at step 1"):
        simulation.add(gs.EdgeDisruption(start="2020-01-12"))
    simulation.add(gs.EdgeDisruption(**closure(start="2020-01-13", end="2020-01-26")))
    assert simulation.run().summary["extra_freight"] == approx(1)
    with pytest.raises(gs.InputError, match="Give the scenario a start_date"):
        gs.Simulation(model).add(gs.EdgeDisruption(start="2020-01-13"))


def test_seasons_follow_the_calendar(tmp_path):
    model, seasons = town(tmp_path), {"time_weights": {"default": {"seasonal": {"amplitude": 0.1}}}}
    dated, counted = (
        by_step(model, seasons | start, "firms", "production", 3)
        for start in ({"start_date": "2021-04-11"}, {"start_day": 93})
    )
    assert dated == approx(counted)


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        ({"disruptions": [closure(start="23/03/2020")]}, "Write a date as in 2020-03-23"),
        ({"disruptions": [closure(start="2020-02-30")]}, "start: .*valid date"),
        ({"start_date": 20200323}, "Write a date as in"),
        ({"disruptions": [closure(start="2020-03-23", end="2020-03-22")]}, "comes before start"),
        ({"disruptions": [closure(start=3, end="2020-03-22")], "start_date": "2020-03-20"}, "ends before it starts"),
        ({"disruptions": [closure(end="2020-03-22")]}, "Give the scenario a start_date"),
        ({"disruptions": [closure(start="2020-03-23")], "start_date": "2020-03-24"}, "before the start_date"),
        ({"disruptions": [closure(start="2020-03-23", end="2020-03-24", duration=1)]}, "not both"),
    ],
)
def test_dates_that_cannot_be_meant_are_refused(model, scenario, message):
    with pytest.raises(gs.InputError, match=message):
        model.run(scenario)
