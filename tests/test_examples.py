"""Runs the example analyses as users would, and checks what each one finds."""

import runpy
from pathlib import Path

import pytest

import graphsim as gs

SCRIPTS = Path(__file__).parents[1] / "scripts"


@pytest.fixture
def example(tmp_path, monkeypatch, shared_builds):
    monkeypatch.chdir(tmp_path)

    def run(name, places=None):
        """With fewer `places`, a study of many runs takes seconds."""
        fewer, load, load_case = {"economy.places.merge_to": places} if places else {}, gs.load, gs.load_case
        monkeypatch.setattr(gs, "load", lambda path: load(path, fewer))
        monkeypatch.setattr(gs, "load_case", lambda model, scenario, keys: load_case(model, scenario, keys | fewer))
        return runpy.run_path(str(SCRIPTS / f"example_{name}.py"), run_name="__main__")

    return run


def test_a_closed_corridor_costs_detours_alone(example):
    found = example("corridor")
    summary = found["result"].summary
    assert summary["total_loss"] == pytest.approx(summary["extra_freight"], rel=0.01)
    assert (found["detours"]["change_tons"] > 0).all()
    assert {"report.html", "week_1.gpkg", "week_1.png"} <= {path.name for path in Path("corridor").iterdir()}


def test_a_port_at_half_capacity_carries_half(example):
    ports = example("port")["ports"]
    normal, now, _ = ports.loc["Port of Los Angeles"]
    assert now == pytest.approx(normal / 2, rel=1e-3)
    assert ports["change_tons"].idxmax() == "Port of Oakland"


def test_ranks_differ_between_draws(example):
    ranking = example("ranking", places=20)["ranking"]
    assert ranking["top_ten_share"].sum() == pytest.approx(10)
    assert (ranking["best_rank"] < ranking["worst_rank"]).any()
    assert Path("ranking/top_ten.png").is_file()


def test_rarer_floods_cost_more(example):
    events = example("flood", places=20)["study"].events
    assert events["return_period"].tolist() == [10, 100, 500]
    assert (events["total_loss"].diff()[1:] > 0).all()


def test_stocks_and_hardening_both_avoid_losses(example):
    options = example("stocks_or_hardening", places=20)["comparison"].interventions[1:]
    assert (options[["avoided_min", "benefit_cost_ratio"]] > 0).all(axis=None)


def test_reacting_beats_waiting(example):
    found = example("stepped", places=20)
    assert 0 < found["reacted"]["total_loss"] < found["waited"]["total_loss"]
