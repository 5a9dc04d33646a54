"""A crop: the bundled example of an agent with behaviour of its own."""

from typing import Any, ClassVar

from graphsim.errors import InputError
from graphsim.facilities.agent import BaseAgent
from graphsim.facilities.flows import HAIR
from graphsim.facilities.wiring import lifetime_hours
from graphsim.settings.facilities import Scalar

_HARVEST = "harvest_"


class PlantAgent(BaseAgent, agent_class="plants"):
    """Sets `par_factor` and `co2_factor`, by which its flows are weighted, and harvests at the end of its lifetime.

    It stores `biomass`, and has inflows of `par` (light), `co2`, and `biomass` from itself. Each property
    `harvest_<currency>` is the share of the harvest that leaves by that outflow. What is left is the next crop.

    Examples
    --------
    >>> from graphsim.facilities import AgentModel, load_preset_config
    >>> AgentModel.from_config(**load_preset_config("1hg")).agents["lettuce_bed"].attributes["harvests"]
    0
    """

    default_properties: ClassVar[dict[str, dict[str, Any]]] = {
        "seed_biomass": {"value": 0.002, "unit": "kg", "source": "assumption"},
        "co2_reference": {"value": 0.0018, "unit": "share of air by mass", "source": "assumption: 1,200 ppm"},
        "co2_half_rate": {"value": 0.0005, "unit": "share of air by mass", "source": "assumption: 330 ppm"},
    }
    default_attributes: ClassVar[dict[str, Scalar]] = {"par_factor": 0.0, "co2_factor": 0.0, "harvests": 0}

    def _figure(self, name: str) -> float:
        value = self.properties[name]["value"]
        if not (isinstance(value, int | float) and value >= 0):
            raise InputError(f"The property '{name}' must be a number of 0 or more, not {value!r}.")
        return value

    def _harvest_shares(self) -> dict[str, float]:
        return {key.removeprefix(_HARVEST): self._figure(key) for key in self.properties if key.startswith(_HARVEST)}

    def check(self) -> None:
        shares, flows = self._harvest_shares(), self.settings.flows
        lacking = [f"an inflow of {name}" for name in ("par", "co2", "biomass") if name not in flows.get("in", {})]
        lacking += [f"an outflow of {name}" for name in shares if name not in flows.get("out", {})]
        if "biomass" not in self.capacity:
            lacking.append("capacity for biomass")
        if abs(sum(shares.values()) - 1) > HAIR:
            lacking.append("properties harvest_<currency> that add up to 1")
        if lacking:
            raise InputError(
                f"The class '{self.agent_class}' is a crop, which needs {', '.join(lacking)}. "
                "Start from the prototype lettuce_bed, or choose another agent_class."
            )
        lifetime_hours(self)
        for path in "in_par", "in_co2_ratio":
            self.read(path)
        if min(map(self._figure, self.default_properties)) == 0:
            raise InputError(f"The properties {', '.join(self.default_properties)} must be above 0.")

    def step(self, dT: float = 1) -> None:
        if not self.active:
            return
        needed = self.settings.flows["in"]["par"].value * dT * self.active
        self.attributes["par_factor"] = min(1.0, sum(self.read("in_par")) / needed) if needed else 1.0
        # A saturating response, which is 1 at the share of CO2 for which the flows are written.
        co2, half, reference = self.read("in_co2_ratio")[0], *map(self._figure, ["co2_half_rate", "co2_reference"])
        self.attributes["co2_factor"] = co2 / (co2 + half) * (reference + half) / reference
        super().step(dT)
        if self.active and self.attributes["age"] >= lifetime_hours(self) - HAIR:
            self._harvest()

    def _harvest(self) -> None:
        crop = self.move(
            "in", "biomass", max(0.0, self.storage["biomass"] - self._figure("seed_biomass") * self.active)
        )
        for currency, share in self._harvest_shares().items():
            self.move("out", currency, crop * share)
        self.attributes["age"] = 0.0
        self.attributes["harvests"] += 1
