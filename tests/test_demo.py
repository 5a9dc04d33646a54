"""The bundled case tells the story that it promises."""

import pytest

import graphsim as gs


@pytest.fixture(scope="module")
def model():
    return gs.load(gs.demo_folder())


@pytest.fixture(scope="module")
def result(model):
    return model.run(gs.demo_folder() / "scenario.yaml")


def test_it_needs_no_repair_and_settles(result):
    assert result.findings == ()
    assert result.summary["settled"]


def test_the_loss_is_detours_late_goods_and_shortages_and_worst_at_houston(result):
    summary = result.summary
    assert 100 < summary["total_loss"] < 20_000
    for part in "extra_freight", "delay_loss", "household_shortfall":
        assert summary[part] > summary["total_loss"] / 20
    assert result.losses.query("kind == 'place'").nlargest(1, "total_loss")["name"].item() == "Houston"
    assert set(result.sectors.nlargest(3, "total_loss")["sector"]) > {"324", "325"}


def test_cargo_is_diverted_to_other_ports(result):
    ports = result.flows(step=3).query("layer == 'gateways'").set_index("name")
    assert ports.loc["Port of Houston", ["status", "tons"]].tolist() == ["closed", 0]
    assert ports.at["Port of Beaumont", "change_tons"] > 0
    assert ports["change_tons"].clip(lower=0).sum() > 0.8 * ports.at["Port of Houston", "baseline_tons"]


def test_firms_that_the_storm_never_touched_run_short(result):
    starved = result.firms.query("lowest_output_share < 0.9 and sector not in ['324', '325']")
    assert (starved["lat"] > 32).any()


def test_its_report_can_be_mailed(result, tmp_path):
    assert (result.save(tmp_path) / "report.html").stat().st_size < 8e6


def test_the_notice_covers_every_file():
    notice = (gs.demo_folder() / "NOTICE.md").read_text(encoding="utf-8")
    assert {path.stem for path in gs.demo_folder().iterdir() if f"`{path.stem}." not in notice} == {"NOTICE"}


def test_no_small_firm_of_a_pooled_sector_costs_three_times_its_output(model):
    """Of each sector the smallest firm and one more. The validation page halts them all."""
    firms = model.suppliers.firms.query("type in ['service', 'trade', 'transport', 'construction']").set_index("id")
    sectors = firms.groupby("sector")["output"]
    halted = sorted({*sectors.idxmin(), *sectors.sample(1, random_state=0).index})
    losses = model.criticality(of="firms", where={"id": halted}, duration=4, jobs=1).set_index("id")["total_loss"]
    assert len(losses) > 80
    assert 0 < (losses / (firms["output"] * 4 / 52)).max() < 3
