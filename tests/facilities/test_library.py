"""The library, prototypes, the presets, and subclasses."""

import json
import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from graphsim.data import DATA_FOLDER
from graphsim.errors import InputError
from graphsim.facilities import AgentModel, BaseAgent, PlantAgent, load_preset_config
from graphsim.facilities.library import preset_names

SAVED = Path(__file__).parents[1] / "fixtures" / "facilities" / "saved_format_1.json"


@cache
def finished(preset):
    model = AgentModel.from_config(**load_preset_config(preset))
    model.run()
    return model


def outcome(preset, agent):
    return next(row for row in finished(preset).outcomes() if row["facility"] == agent)


@pytest.mark.parametrize("path", sorted((DATA_FOLDER / "facilities").iterdir()), ids=lambda path: path.name)
def test_every_bundled_figure_states_its_basis(path):
    lines = path.read_text(encoding="utf-8").splitlines()
    figures = [line for line in lines if re.search(r": -?\d", line.partition("#")[0])]
    figures = [line for line in figures if "description:" not in line and "{value: 0, conn" not in line]
    assert figures
    assert [line for line in figures if not re.search("assumed|derived", line)] == []


def test_the_hospital_outlasts_the_grid_by_its_diesel_and_batteries():
    # 24 hours of grid, 2,160 / 45 = 48 of diesel, and 4 of batteries.
    row = outcome("hospital", "hospital")
    assert (row["first_short_hour"], row["short_of"], row["failed_hour"]) == (73, "electricity", 77)


def test_the_warehouse_has_water_for_twenty_days():
    assert outcome("relief_warehouse", "sheltered_people")["first_short_hour"] == 120_000 / (2000 * 0.125) + 1


def test_the_depot_lasts_as_long_as_its_stock_after_the_strike():
    stock = finished("fuel_depot").get_records()["agents"]["fuel_depot"]["storage"]["diesel"][168] + 100_000
    assert outcome("fuel_depot", "filling_station")["first_short_hour"] == pytest.approx(168 + stock / 2000, abs=12)


@pytest.mark.parametrize("preset", ["1h", "1hg"])
def test_a_habitat_keeps_its_person_and_its_mass(preset):
    model = finished(preset)
    assert model.termination_reason == "time"
    assert not any(row["hours_short"] for row in model.outcomes())
    stocks = [item for agent in model.get_records()["agents"].values() for item in agent["storage"].items()]
    mass = np.sum([values for currency, values in stocks if model.currencies[currency].unit == "kg"], axis=0)
    np.testing.assert_allclose(mass, mass[0], rtol=1e-9)


def test_without_the_scrubber_the_person_dies_of_co2():
    config = load_preset_config("1h")
    del config["agents"]["co2_scrubber"]
    model = AgentModel.from_config(**config)
    model.run()
    # Nitrogen is what is left beside 6% CO2, 22.5% oxygen and 1% vapour. That much CO2, less the 0.2 kg at the start.
    assert model.elapsed_hours == pytest.approx((0.06 * 91.2 / 0.705 - 0.2) / 0.042, abs=2)
    assert model.agents["human"].cause_of_death == "passed the co2 threshold"


def test_a_crop_is_harvested_at_the_end_of_its_lifetime():
    model = finished("1hg")
    bed = model.get_records()["agents"]["lettuce_bed"]
    lettuce = bed["flows"]["out"]["lettuce"]["pantry"]
    assert isinstance(model.agents["lettuce_bed"], PlantAgent)
    assert np.flatnonzero(lettuce).tolist() == [720, 1440]
    assert lettuce[720] == pytest.approx(0.9 * sum(bed["flows"]["out"]["biomass"]["lettuce_bed"][:721]))
    assert (bed["storage"]["biomass"][720], bed["attributes"]["age"][720]) == (pytest.approx(0.04), 0)


def test_a_crop_grows_with_its_biomass_light_and_co2():
    def growth(lamps=20, biomass=1.0, co2=0.216):
        config = load_preset_config("1hg") | {"start_time": "2025-01-01T11:00", "priorities": ["lamps", "plants"]}
        config["agents"] |= {
            "grow_lamp": {"amount": lamps},
            "lettuce_bed": {"amount": 20, "storage": {"biomass": biomass}},
            "cabin": {"storage": {"co2": co2, "n2": 91.4 - co2}},
        }
        model = AgentModel.from_config(**config)
        model.step()
        return model.agents["lettuce_bed"].storage["biomass"] - biomass

    assert growth(biomass=2) == pytest.approx(2 * growth())
    assert growth(lamps=5) == pytest.approx(growth() / 4)
    assert growth(lamps=40) == pytest.approx(growth())
    assert growth(co2=0.06) == pytest.approx(growth() * 0.5 * (0.0018 + 0.0005) / 0.0018)


def test_an_agent_is_laid_over_its_prototypes_and_its_entry():
    model = AgentModel.from_config(
        prototypes={"clinic": {"prototypes": "hospital", "flows": {"in": {"electricity": None}}}},
        agents={
            "hospital": {"capacity": {"oxygen": 5000}, "flows": {"in": {"electricity": None}}},
            "north": {"prototypes": ["clinic"], "flows": {"in": {"oxygen": {"value": 5}}}},
            "south": {"prototypes": ["north"], "storage": {"oxygen": 100}},
        },
    )
    model.step()
    assert {name: (agent.capacity["oxygen"], agent.storage["oxygen"]) for name, agent in model.agents.items()} == {
        "hospital": (5000, 1180),
        "north": (1200, 1195),
        "south": (1200, 95),
    }
    assert model.currencies["oxygen"].unit == "kg"


def test_the_library_can_be_switched_off_and_is_never_changed():
    own = {"currencies": {"beds": {}}, "agents": {"hospital": {"capacity": {"beds": 1}}}}
    assert AgentModel.from_config(**own, library=False).agents["hospital"].capacity == {"beds": 1}
    load_preset_config("hospital")["agents"].clear()
    AgentModel.from_config(**load_preset_config("hospital")).agents["hospital"].capacity["oxygen"] = 1
    assert AgentModel.from_config(**load_preset_config("hospital")).agents["hospital"].capacity == {"oxygen": 1200}


class LeakyTank(BaseAgent, agent_class="leaky_tanks"):
    def step(self, dT=1):
        super().step(dT)
        if self.attributes["age"] > 2:
            leak = self.move("in", "water", self.model.rng.random())
            self.attributes["leaked"] = self.attributes.get("leaked", 0) + leak


def test_a_subclass_gets_records_and_saving():
    tank = {"prototypes": "water_tank", "agent_class": "leaky_tanks"}
    model = AgentModel.from_config(
        agents={"tank": tank | {"flows": {"in": {"water": {"value": 0, "connections": "self"}}}}}
    )
    model.run(max_steps=4)
    resumed = AgentModel.from_config(**json.loads(json.dumps(model.save())))
    for each in model, resumed:
        each.run(max_steps=4)
    records = resumed.get_records()["agents"]["tank"]
    assert resumed.get_records() == model.get_records()
    assert records["attributes"]["leaked"][:3] == [None] * 3
    assert 0 < records["attributes"]["leaked"][-1] == pytest.approx(150 - records["storage"]["water"][-1])


@pytest.mark.parametrize("preset", preset_names())
def test_a_preset_resumes_exactly(preset):
    model = AgentModel.from_config(**load_preset_config(preset))
    model.run(max_steps=100)
    resumed = AgentModel.from_config(**json.loads(json.dumps(model.save())))
    resumed.run()
    assert resumed.get_records(static=True) == finished(preset).get_records(static=True)


def test_a_model_saved_in_format_1_still_resumes():
    model = AgentModel.from_config(**json.loads(SAVED.read_text()))
    model.run()
    assert model.get_records()["agents"]["tank"]["storage"]["fuel"] == [5, 3, 1, 0, 0, 0]
    assert model.outcomes()[1]["failed_hour"] == 4


def test_a_damaged_or_newer_saved_model_is_refused():
    saved = json.loads(SAVED.read_text())
    with pytest.raises(InputError, match="has format 2"):
        AgentModel.from_config(**saved | {"format": 2})
    saved["state"]["agents"]["tank"]["records"]["active"].pop()
    with pytest.raises(InputError, match="one entry for each step"):
        AgentModel.from_config(**saved)
