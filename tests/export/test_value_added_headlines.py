"""Only the value added shows a fall in demand, so every headline gives it."""

import pytest
import shapely
from reports import Page
from small_models import paper_model
from studies import write_shapes

SLUMP = {"disruptions": [{"type": "demand", "factor": 0.5, "duration": 2}]}
HALT = {"disruptions": [{"type": "firms", "duration": 30}], "steps": 30, "stop_when_settled": False}


@pytest.fixture(scope="module")
def model():
    """One firm makes 1,000 USD a week of a service out of nothing, and sells 100 USD of it to a second."""
    return paper_model({"AB": {}}, {"big": ("A", "S", 10), "small": ("B", "S", 2)}, [("big", "small", 1)])


def test_a_fall_in_demand_is_not_reported_as_costing_nothing(model, tmp_path):
    result = model.run(SLUMP)
    assert result.summary["value_added_loss"] == pytest.approx(11, rel=0.01)
    assert Page(result.save(tmp_path)).answer.startswith("The disruption costs firms 1,100 USD of value added")


def test_runs_and_studies_give_it_beside_the_loss(model, tmp_path):
    everywhere = write_shapes(tmp_path / "all.gpkg", [shapely.box(9, -1, 12, 1)])
    hazard = {"maps": {"path": everywhere, "return_period": 10}, "firms": {"duration": 30}}
    shorter = {"name": "Repair", "set": {"disruptions.0.duration": 29}}
    for number, (result, words) in enumerate(
        [
            (model.run(HALT), "Firms lose 33,000 USD of value added."),
            (model.ensemble(HALT, jobs=1), "Firms lose 33,000 USD of value added in the median run."),
            (model.hazard(hazard, HALT, jobs=1), "Firms lose 3,300 USD of value added a year."),
            (model.compare(shorter, HALT, jobs=1), "USD less of value added in one event."),
        ]
    ):
        assert words in Page(result.save(tmp_path / str(number))).text
