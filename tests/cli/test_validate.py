import json
import shutil
from pathlib import Path

import pytest

CASES = Path(__file__).parents[1] / "fixtures" / "economy"


@pytest.fixture
def model(tmp_path):
    return Path(shutil.copytree(CASES / "model", tmp_path / "model"))


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_sound_model(cli):
    report = cli("validate", CASES / "model", CASES / "detour.yaml", "--json").json
    assert (report["valid"], report["errors"], report["warnings"]) == (True, [], [])
    assert (report["counts"]["firms"], report["counts"]["edges"]) == (4, 7)
    assert "No errors." in cli("validate", CASES / "model").out


def test_every_problem_at_once_with_file_row_and_remedy(cli, model):
    edit(model / "Economic/mrio.csv", "HOM,MIL,0,0,6240", "HOM,MIL,0,0,lots")
    edit(model / "Economic/sector_table.csv", "agriculture,500", "agriculture,-500")
    edit(model / "Spatial/households.geojson", "2500", "null")
    (model / "scenario.yaml").write_text("stepps: 3")
    outcome = cli("validate", model, model / "scenario.yaml", "--json")
    report = json.loads(outcome.out)
    assert (outcome.code, report["valid"], report["counts"]["edges"]) == (2, False, 7)
    errors = {Path(error["file"]).name: error["rows"] for error in report["errors"]}
    assert errors == {"mrio.csv": ["4"], "sector_table.csv": ["2"], "scenario.yaml": []}
    assert all(error["remedy"] for error in report["errors"][:2])
    assert [Path(repair["file"]).name for repair in report["repairs"]] == ["households.geojson"]

    text = cli("validate", model).out
    assert text.index("Repairs (1)") < text.index("Errors (2)") < text.index("mrio.csv, row 4")
    quiet = cli("validate", model, "--quiet")
    assert (quiet.code, quiet.out, "'lots'" in quiet.err) == (2, "", True)


def test_problems_that_only_building_shows(cli, model):
    outcome = cli("validate", model, CASES / "detour.yaml", "--set", "disruptions.0.where.id=roads:99")
    assert (outcome.code, "roads:99" in outcome.out.split("Errors (1)")[1]) == (2, True)
    edit(model / "Spatial/households.geojson", "[0.5, 0.6]", "[0.5, 9]")
    outcome = cli("validate", model)
    assert (outcome.code, "km from the network" in outcome.out.split("Errors (1)")[1]) == (2, True)


def test_a_limit_is_an_error_like_any_other(cli, monkeypatch):
    monkeypatch.setenv("GRAPHSIM_MAX_TABLE_CELLS", "10")
    outcome = cli("validate", CASES / "model")
    assert (outcome.code, "GRAPHSIM_MAX_TABLE_CELLS" in outcome.out) == (2, True)
