"""The cases in fixtures/facilities, against what simoc-abm computed for them."""

import json
from pathlib import Path

import pytest

from graphsim.facilities import AgentModel

FIXTURES = Path(__file__).parents[1] / "fixtures" / "facilities"
CASES = ["categories_and_thresholds", "criteria_and_buffer", "fallback_and_deprive", "growth_curves"]


def assert_holds(found, expected, place=""):
    if isinstance(expected, dict):
        for key, inner in expected.items():
            assert_holds(found[key], inner, f"{place}.{key}")
    else:
        assert found == pytest.approx(expected, rel=0, abs=1e-9), place


@pytest.mark.parametrize("case", CASES)
def test_records_match(case):
    model = AgentModel.from_config(**json.loads((FIXTURES / f"{case}.json").read_text()))
    model.run()
    assert_holds(model.get_records(), json.loads((FIXTURES / f"{case}.expected.json").read_text()))
