"""The evaluator gives the figures of single runs, from any thread, and can be cancelled."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from small_models import random_model

import graphsim as gs
from graphsim.engine.engine import Engine
from graphsim.errors import Cancelled
from graphsim.evaluate import workers
from graphsim.evaluate.evaluator import Case, Evaluator


@pytest.fixture(scope="module")
def model():
    return random_model(6, loops=7, towns=9)


def closing(name, **keys):
    return gs.Scenario(disruptions=[gs.EdgeDisruption(where={"name": name}, duration=5)], **keys)


SCENARIOS = [closing("N0"), closing("N1", behaviour={"stock_days": 5}), closing("N2", step="month"), closing("N1")]


def test_costs_and_flows_under_changed_settings_from_several_threads(model, either_way):
    evaluator = Evaluator(model._built, gs.Scenario())
    with ThreadPoolExecutor(4) as pool:
        costs = list(pool.map(evaluator.cost, [Case(scenario, flows_at=1) for scenario in SCENARIOS * 2]))
    for scenario, cost, again in zip(SCENARIOS, costs, costs[4:], strict=False):
        result = model.run(scenario)
        assert cost.figures == again.figures
        assert cost.figures["total_loss"] == pytest.approx(result.summary["total_loss"], rel=1e-2)
        pd.testing.assert_series_equal(cost.flows["tons"], result.flows(1)["tons"])


def test_cases_share_their_arrays_unless_their_settings_differ(model):
    evaluator = Evaluator(model._built, gs.Scenario())
    first, other, _, last = (evaluator.setup(scenario).economy for scenario in SCENARIOS)
    assert first is last is evaluator.setup().economy
    assert other is not first


def test_work_is_cancelled_within_a_step(model, monkeypatch):
    cancel, advance, steps = threading.Event(), Engine.advance, []
    monkeypatch.setattr(Engine, "advance", lambda engine: (advance(engine), steps.append(1), cancel.set()))
    with pytest.raises(Cancelled):
        Evaluator(model._built, SCENARIOS[0]).cost(Case(), cancel)
    assert len(steps) == 1


def test_processes_give_the_answers_of_threads(model, monkeypatch):
    evaluator, cases = Evaluator(model._built, gs.Scenario()), [Case(scenario) for scenario in SCENARIOS]
    expected = dict(evaluator.costs(cases, jobs=1))
    monkeypatch.setattr(workers, "_PROCESSES_PAY_SECONDS", 0)
    monkeypatch.setattr(workers, "_FIRST_TASKS_PER_JOB", 1)
    assert dict(evaluator.costs(cases, jobs=2)) == expected


def test_the_flows_of_one_step_after_another_play_the_run_once(model, monkeypatch):
    result, advance, steps = model.run(SCENARIOS[0]), Engine.advance, []
    monkeypatch.setattr(Engine, "advance", lambda engine: (advance(engine), steps.append(1)))
    tons = [result.flows(step)["tons"].sum() for step in (2, 4, 7)]
    assert len(steps) == 7
    assert result.flows(2)["tons"].sum() == tons[0]


def test_a_small_failure_steps_few_rows(in_parts):
    model = random_model(6, loops=7, towns=30)
    firm = model.suppliers.firms.sort_values("output")["id"].iloc[0]
    scenario = gs.Scenario(disruptions=[gs.FirmDisruption(where={"id": firm}, duration=1)])
    engine = Evaluator(model._built, scenario).start(Case(), quick=True)
    for _ in range(10):
        engine.advance()
    assert 0 < len(engine.now.economy.links.need) < len(model.suppliers.trade) / 10


def test_the_public_evaluator_agrees_with_runs_and_names_what_fails(model):
    evaluator, seen = gs.Evaluator(model), []
    totals = [model.run(scenario).summary["total_loss"] for scenario in SCENARIOS]
    table = evaluator.costs(SCENARIOS, jobs=2, progress=lambda done, of: seen.append((done, of)))
    assert table["total_loss"].tolist() == pytest.approx(totals, rel=5e-3)
    assert seen[-1] == (4, 4)
    assert evaluator.run(SCENARIOS[1]).summary["total_loss"] == totals[1]
    with pytest.raises(gs.SimulationError, match=r"Scenario 2 of 2: .*Nowhere"):
        evaluator.costs([None, closing("Nowhere")], jobs=1)
    with pytest.raises(gs.InputError, match="There is no step 9"):
        evaluator.cost(closing("N0", steps=3), flows_at=9)
    with pytest.raises(gs.InputError, match="takes no checkpoints"):
        evaluator.run({"checkpoint_every": 2})
