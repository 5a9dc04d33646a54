"""The agents that the greenhouses of SIMOC's library need: crops, their lamps, and ducts between rooms."""

from typing import ClassVar

from graphsim.errors import InputError
from graphsim.facilities.agent import BaseAgent
from graphsim.facilities.flows import HAIR, Link
from graphsim.facilities.members import Member
from graphsim.facilities.wiring import lifetime_hours
from graphsim.settings.facilities import Scalar

_AMBIENT_PPM = 350
_SATURATING_PPM = 700
_COMPENSATION_PPM = 55.2  # Below this a C3 plant at 25 degrees breathes out more than it fixes.
_AMBIENT_TRANSPIRATION = 1 / 1.37


def _figure(agent: Member, name: str) -> float:
    value = agent.properties.get(name, {}).get("value")
    if not (isinstance(value, int | float) and value > 0):
        raise InputError(f"'{agent.name}' needs a property '{name}' above 0.")
    return value


def _links(agent: BaseAgent, direction: str, currency: str) -> list[Link]:
    flows = (flow for flow in agent._wiring.flows if (flow.direction, flow.currency) == (direction, currency))
    links = [link for flow in flows for link in flow.links if link.store]
    if not links:
        raise InputError(f"It needs an '{direction}' flow of {currency}, connected to an agent that is there.")
    return links


def _is_lit(hour: int, photoperiod: float) -> bool:
    """The hours of light lie around noon."""
    return 0 <= hour - (24 - photoperiod) // 2 < photoperiod


def _fixation(ppm: float) -> float:
    return (ppm - _COMPENSATION_PPM) / (ppm + 2 * _COMPENSATION_PPM)


class LitCrop(BaseAgent):
    """Sets the factors by which SIMOC's plants weight their flows, and is harvested at the end of its lifetime."""

    default_attributes: ClassVar[dict[str, Scalar]] = {
        "delay_start": 0.0,
        "grown": False,
        "growing": 0.0,
        "harvesting": 0.0,
        "daily_growth_factor": 1.0,
        "par_factor": 1.0,
        "growth_rate": 0.0,
        "cu_factor": 1.0,
        "te_factor": 1.0,
    }

    def check(self) -> None:
        for direction, currency in ("in", "par"), ("in", "co2"), ("out", "biomass"), ("out", "inedible_biomass"):
            _links(self, direction, currency)
        if "biomass" not in self.capacity or not self.settings.flows["out"]["biomass"].value:
            raise InputError("A plant needs capacity for biomass, and an outflow of it above 0.")
        lifetime_hours(self)
        _figure(self, "par_baseline")
        if _figure(self, "photoperiod") > 24:
            raise InputError("The property 'photoperiod' is hours of light in a day, and so at most 24.")
        self.read("in_co2_ratio")
        self.read("delay_start")
        self._ppm_at = (-1, 0.0)

    @property
    def planted(self) -> int:
        return 0 if self.attributes["delay_start"] > 0 else self.active

    def step(self, dT: float = 1) -> None:
        state = self.attributes
        if not self.planted:
            state["delay_start"] = max(0.0, state["delay_start"] - dT)
            return
        lifetime = lifetime_hours(self)
        ripe = state["age"] >= lifetime - HAIR
        # A harvest is a share of the crop, however long the step.
        state.update(grown=ripe, growing=float(not ripe), harvesting=ripe / dT)
        full_size = self.settings.flows["out"]["biomass"].value * lifetime * self.active
        # The crop is half grown on average, and flows are written for that size.
        state["growth_rate"] = 2 * self.storage["biomass"] / full_size
        self._take_light(dT)
        self._respond_to_co2()
        super().step(dT)
        if not state["par_factor"]:
            for flow in self._wiring.running:
                if flow.reserve_attribute:
                    flow._deprive(self, dT)
        if ripe:
            self._replant()

    def _take_light(self, hours: float) -> None:
        photoperiod = _figure(self, "photoperiod")
        pace = 24 / photoperiod * _is_lit(self.model.hour, photoperiod)
        wanted = _figure(self, "par_baseline") * pace * self.active * hours
        self.attributes["daily_growth_factor"] = pace
        self.attributes["par_factor"] = self.move("in", "par", wanted) / wanted if wanted else 0.0

    def _ppm(self) -> float:
        """As the first crop of the room found it in this step, so that the order of the crops favours none."""
        if self._ppm_at[0] != self.model.step_num:
            room, found = _links(self, "in", "co2")[0].store, 1e6 * self.read("in_co2_ratio")[0]
            for crop in self.model.agents.values():
                if isinstance(crop, LitCrop) and _links(crop, "in", "co2")[0].store is room:
                    crop._ppm_at = (self.model.step_num, found)
        return self._ppm_at[1]

    def _respond_to_co2(self) -> None:
        ppm = min(max(self._ppm(), _AMBIENT_PPM), _SATURATING_PPM)
        enriched = (ppm - _AMBIENT_PPM) / (_SATURATING_PPM - _AMBIENT_PPM)
        c3 = self.properties.get("carbon_fixation", {}).get("value") == "c3"
        self.attributes["cu_factor"] = _fixation(ppm) / _fixation(_SATURATING_PPM) if c3 else 1.0
        self.attributes["te_factor"] = _AMBIENT_TRANSPIRATION + (1 - _AMBIENT_TRANSPIRATION) * enriched

    def _replant(self) -> None:
        self.storage["biomass"] = 0.0
        if self.properties.get("reproduce", {}).get("value"):
            self.active = self.amount
            self.attributes.update(age=0.0, grown=False)
        else:
            self.kill("reached the end of its life")

    def kill(self, cause: str, count: int | None = None) -> None:
        """What dies becomes inedible biomass."""
        before = self.active
        super().kill(cause, count)
        if self.active < before:
            dead = self.storage["biomass"] * (1 - self.active / before)
            self.storage["biomass"] -= dead
            self.move("out", "inedible_biomass", dead)


class Lamp(BaseAgent):
    """Lights the crops that take `par` from it, as long and as brightly as the most demanding one needs."""

    default_attributes: ClassVar[dict[str, Scalar]] = {"daily_growth_factor": 0.0}

    def check(self) -> None:
        if "par" not in self.capacity:
            raise InputError("A lamp needs capacity for par.")
        crops = [agent for agent in self.model.agents.values() if isinstance(agent, LitCrop)]
        lights = {crop.name: crop.settings.flows.get("in", {}).get("par") for crop in crops}
        self._crops = [crop for crop in crops if (light := lights[crop.name]) and self.name in light.connections]

    def step(self, dT: float = 1) -> None:
        self.storage["par"] = 0.0
        crops = [crop for crop in self._crops if crop.planted]
        light = 0.0
        if crops and self.active and _is_lit(self.model.hour, max(_figure(crop, "photoperiod") for crop in crops)):
            brightest = max(24 * _figure(crop, "par_baseline") / _figure(crop, "photoperiod") for crop in crops)
            light = brightest * sum(crop.planted for crop in crops) / self.active
        self.attributes["daily_growth_factor"] = light
        super().step(dT)


class AirEqualiser(BaseAgent):
    """Shares each gas among the connections of its flows of `atmosphere`, by their `volume`."""

    def check(self) -> None:
        rooms = [[link.store for link in _links(self, direction, "atmosphere")] for direction in ("in", "out")]
        if rooms[0] != rooms[1]:
            raise InputError("Its flows of atmosphere, in and out, need the same connections.")
        for room in filter(None, rooms[0]):
            _figure(self.model.agents[room.name], "volume")

    def step(self, dT: float = 1) -> None:
        super().step(dT)
        pairs = zip(_links(self, "in", "atmosphere"), _links(self, "out", "atmosphere"), strict=True)
        ducts = [(taking.store, taking, giving) for taking, giving in pairs if taking.store and taking.share == 1]
        for gas in self.model.categories["atmosphere"] if self.active else ():
            holders = [(room, taking, giving) for room, taking, giving in ducts if gas in room.storage and room.amount]
            volumes = [_figure(self.model.agents[room.name], "volume") * room.amount for room, _, _ in holders]
            total = sum(room.storage[gas] for room, _, _ in holders)
            for (room, taking, giving), volume in zip(holders, volumes, strict=True):
                change = min(total * volume / sum(volumes), room.capacity[gas] * room.active) - room.storage[gas]
                room.storage[gas] += change
                self._wiring.moved[(giving if change > 0 else taking).slots[gas]] += abs(change)
