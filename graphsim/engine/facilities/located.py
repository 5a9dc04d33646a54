"""Facilities inside a scenario. They step at their own pace through each step that the economy has made."""

import hashlib
import json
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from graphsim.agents.economy_arrays import EconomyArrays
from graphsim.arrays import Floats, Ints
from graphsim.disruptions.effects import Effects
from graphsim.engine.facilities.routes import FacilityRoutes, FlowKey, Hindrance
from graphsim.engine.facilities.watch import FacilityWatch
from graphsim.errors import InputError
from graphsim.facilities.agent_model import AgentModel
from graphsim.facilities.library import read_config
from graphsim.facilities.wiring import MARKET
from graphsim.findings import Finding, Findings
from graphsim.network.geodesy import crow_km
from graphsim.routing.condition import INTACT
from graphsim.rules.now import Step
from graphsim.units import STEP_DAYS

_FORMAT = 1


@dataclass(frozen=True)
class _Purchase:
    flow: FlowKey
    link: int
    household: int
    sector: str


class _Plan:
    """What runs under the same settings share, so that a sweep reads, checks and routes the configuration once."""

    def __init__(self, economy: EconomyArrays) -> None:
        source, suppliers = economy.scenario.facilities, economy.built.suppliers
        assert source is not None
        config, self.file = (source, "facilities") if isinstance(source, dict) else (read_config(source), str(source))
        self.sectors = sorted(set(suppliers.products["sector"]))
        self.step_hours = 24.0 * STEP_DAYS[economy.scenario.step]
        model, findings = self.model_from(config), Findings()
        if model.settings.termination:
            message = "termination: This ends only a run of facilities on their own. Here the scenario's steps do."
            findings.add("warning", message, file=self.file)
        self.routes = FacilityRoutes(economy, model, findings)
        self.findings: list[Finding] = [*model.warnings, *findings.items]
        self.purchases = _purchases(model, suppliers.agents)
        self.start, self.first_hour = model.save(), model.elapsed_hours
        self.fingerprint = hashlib.sha256(json.dumps(self.start).encode()).hexdigest()

        self._lock, self._watch = threading.Lock(), FacilityWatch()
        self._undisturbed, self._steps_undisturbed = model, 0
        self.usual_edges = self.routes.edges_needed(INTACT)
        self.usual_tons = self.routes.edge_tons(INTACT, self._advance_undisturbed())

    def model_from(self, config: dict[str, Any]) -> AgentModel:
        return AgentModel._parse(config, file=self.file, sectors=self.sectors)

    def run_step(self, model: AgentModel, step: float) -> Floats:
        """Run until this many steps of the scenario have passed, and return the amounts in the model's slots."""
        row = model.step_num
        model._check_length(row + self.step_hours / model.settings.step_hours, f"{self.file}: The run")
        model._run_to(self.first_hour + step * self.step_hours)
        return model._history.moved_since(row)

    def _advance_undisturbed(self) -> Floats:
        model, row = self._undisturbed, self._undisturbed.step_num
        self._steps_undisturbed += 1
        moved = self.run_step(model, self._steps_undisturbed)
        self._watch.look(model, self._steps_undisturbed, row)
        return moved

    def usual_hours_lost(self, step: int, horizon: int) -> list[float]:
        """What each agent loses without disruptions by the step `horizon`. Past `step`, it runs while it changes."""
        with self._lock:
            model = self._undisturbed
            while (done := self._steps_undisturbed) < step or (done < horizon and self._watch.busy(model, done)):
                self._advance_undisturbed()
            return model._hours_lost(self.first_hour + horizon * self.step_hours)


def _purchases(model: AgentModel, agents: pd.DataFrame) -> list[_Purchase]:
    homes = np.flatnonzero(agents["kind"] == "household")
    lon, lat = (agents[axis].to_numpy(float)[homes] for axis in ("lon", "lat"))
    purchases = []
    for agent in model.agents.values():
        for position, flow in enumerate(agent._wiring.flows):
            for index, link in enumerate(flow.links):
                if link.store is None and (at := agent.settings.location):
                    home = int(homes[crow_km(at.lon, at.lat, lon, lat).argmin()]) if len(homes) else -1
                    purchases.append(_Purchase((agent.name, position), index, home, link.name.removeprefix(MARKET)))
    return purchases


_PLANNING = threading.Lock()


def _served_share(now: Step, household: int, sector: str) -> float:
    """The share of what a household wanted of a sector's goods that it was sent in the last step.

    If it buys none, that of all households; if none does, that of the orders on the sector's sellers.
    """
    economy, state = now.economy, now.state
    in_sector = (economy.built.suppliers.products["sector"] == sector).to_numpy()
    bought = np.flatnonzero(in_sector[economy.final.product[economy.households]])
    for needs in bought[economy.final.buyer[bought] == household], bought:
        if state.wanted[needs].any():
            return float(1 - state.undelivered[needs].sum() / state.wanted[needs].sum())
    sellers = in_sector[economy.sellers.product]
    return min(1.0, float(state.sold[sellers].sum() / asked)) if (asked := state.asked[sellers].sum()) > 0 else 1.0


class FacilityRun:
    """The facilities of one run, checked and placed on its network. Their hour 0 is the start of step 1."""

    def __init__(self, economy: EconomyArrays, finished: Callable[[], bool], findings: Findings) -> None:
        with _PLANNING:
            self._plan = plan = economy.derived(_Plan)
        findings.items += plan.findings
        self._finished, self._step, self._last_step = finished, 0, economy.scenario.last_step
        self.model = plan.model_from(plan.start)
        self._watch = FacilityWatch()
        self.usual_tons = self._tons = plan.usual_tons
        self._edges = plan.usual_edges

    @property
    def busy(self) -> bool:
        return self._watch.busy(self.model, self._step)

    @property
    def fingerprint(self) -> str:
        """A name for the configuration as it was read, which the scenario may hold only as a path."""
        return self._plan.fingerprint

    def advance(self, now: Step) -> None:
        """Run through the step that the whole economy has just made, spell by spell."""
        plan, model, row = self._plan, self.model, self.model.step_num
        self._step, self._tons = now.number, np.zeros(plan.routes.edge_count)
        for spell in now.spells:
            hindrances, condition = self._hindrances(now, spell.effects), spell.effects.condition
            for agent in model.agents.values():
                for position, flow in enumerate(agent._wiring.flows):
                    shares, bottlenecks = hindrances.get((agent.name, position), Hindrance({}, {}))
                    if shares or flow.hindered:
                        flow.hinder([shares.get(link, 1.0) for link in range(len(flow.links))], bottlenecks)
            self._tons += plan.routes.edge_tons(condition, plan.run_step(model, now.number - 1 + spell.end))
            if condition.key != INTACT.key:
                self._edges = np.union1d(self._edges, plan.routes.edges_needed(condition))
        self._watch.look(model, now.number, row)

    def _hindrances(self, now: Step, effects: Effects) -> dict[FlowKey, Hindrance]:
        hindrances = self._plan.routes.hindrances(effects)
        markets = {(purchase.household, purchase.sector) for purchase in self._plan.purchases}
        served = {market: _served_share(now, *market) for market in markets}
        for purchase in self._plan.purchases:
            if (share := served[purchase.household, purchase.sector]) < 1:
                hindrances.setdefault(purchase.flow, Hindrance({}, {})).shares[purchase.link] = max(share, 0.0)
        return hindrances

    def save(self) -> dict[str, Any]:
        loaded = np.flatnonzero(self._tons)
        return {
            "format": _FORMAT,
            "configuration": self._plan.fingerprint,
            "model": self.model.save(),
            "watch": self._watch.save(),
            "tons": [loaded.tolist(), self._tons[loaded].tolist()],
            "edges": self._edges.tolist(),
        }

    def restore(self, saved: dict[str, Any], step: int) -> None:
        if (saved.get("format"), saved.get("configuration")) != (_FORMAT, self._plan.fingerprint):
            raise InputError(f"The checkpoint was taken with other facilities than those in {self._plan.file}.")
        self.model, self._watch = self._plan.model_from(saved["model"]), FacilityWatch(**saved["watch"])
        self._edges, self._tons = np.array(saved["edges"], np.int32), np.zeros(self._plan.routes.edge_count)
        self._step, (loaded, tons) = step, saved["tons"]
        self._tons[loaded] = tons

    def edge_tons(self) -> Floats:
        """What they moved over each edge in the last step; in step 0, what they would move undisturbed."""
        return self._tons

    def edges_in_use(self) -> Ints:
        """The edges whose closure could change them, other than through the economy."""
        return self._edges

    @property
    def _horizon(self) -> int:
        # What has failed stays so. Counting to the last step lets runs that settle at different steps be compared.
        return self._last_step if self._finished() else self._step

    def _outcomes(self) -> list[dict[str, Any]]:
        plan, rows = self._plan, self.model.outcomes()
        lost = self.model._hours_lost(plan.first_hour + self._horizon * plan.step_hours)
        usual = plan.usual_hours_lost(self._step, self._horizon)
        for row, ours, theirs in zip(rows, lost, usual, strict=True):
            row |= {"hours_lost": ours, "baseline_hours_lost": theirs}
        return rows

    def summary(self) -> dict[str, Any]:
        rows = self._outcomes()
        short, failed = (
            [row[key] for row in rows if row[key] is not None] for key in ("first_short_hour", "failed_hour")
        )
        return {
            "facility_hours_lost": round(sum(row["hours_lost"] - row["baseline_hours_lost"] for row in rows), 6),
            "facility_hours_counted": self._horizon * self._plan.step_hours,
            "facilities_short": len(short),
            "facilities_failed": len(failed),
            "facility_first_short_hour": min(short, default=None),
            "facility_first_failed_hour": min(failed, default=None),
        }

    def table(self) -> pd.DataFrame:
        plan, table = self._plan, pd.DataFrame(self._outcomes())
        for event in "first_short", "failed":
            table[f"{event}_hour"] = hours = table[f"{event}_hour"].astype(float)
            table[f"{event}_step"] = np.ceil((hours - plan.first_hour) / plan.step_hours).astype("Int64")
        sites = plan.routes.sites[["lon", "lat", "km"]].rename(columns={"km": "km_to_network"})
        return table.join(sites, on="facility") if len(sites) else table.assign(**dict.fromkeys(sites, np.nan))

    def records(self) -> dict[str, Any]:
        return self.model.get_records(static=True)
