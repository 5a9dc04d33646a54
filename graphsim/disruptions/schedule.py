"""The disruptions of one run, tied to the model's rows and to the clock."""

from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from graphsim.agents.layout import Layout
from graphsim.arrays import Floats, Ints, random_stream
from graphsim.disruptions.effects import Blow, Damage, damage_of
from graphsim.disruptions.targets import Targets
from graphsim.disruptions.timing import Timing, timing_of
from graphsim.errors import InputError, listing, suggest
from graphsim.findings import Findings
from graphsim.settings.disruptions import Disruption, FirmDisruption
from graphsim.settings.scenario import Scenario
from graphsim.units import STEPS_PER_YEAR


@dataclass(frozen=True)
class Entry:
    name: str
    disruption: Disruption
    rows: Ints
    timing: Timing
    capital_share: Floats | None


class Schedule:
    def __init__(self, targets: Targets, layout: Layout, scenario: Scenario, seed: int, findings: Findings) -> None:
        self.entries: list[Entry] = []
        self._targets, self._layout, self._scenario, self._findings = targets, layout, scenario, findings
        self._seed = seed if scenario.seed is None else scenario.seed
        self.capital: Floats = layout.output * (STEPS_PER_YEAR[scenario.step] * scenario.behaviour.capital_ratio)
        self.protected = np.zeros(len(targets.network.edges), np.bool_)
        for number, selector in enumerate(scenario.protected):
            with findings.collecting():
                self.protected[targets.of("edges", selector, f"protected.{number}", findings)] = True
        self._latest: tuple[list[float], Damage] = [], Damage()

    def resolve(self, disruption: Disruption, rows: Ints | None = None, number: int | None = None) -> Entry:
        """The entry that a disruption would get next. `rows` stands in for its selector."""
        name = disruption.name or f"disruptions.{len(self.entries) if number is None else number}"
        if any(entry.name == name for entry in self.entries):
            raise InputError(f"Two disruptions have the name '{name}'. Give each its own.")
        if rows is None:
            rows = self._targets.of(disruption.type, disruption, name, self._findings)
        if disruption.type == "edges":
            rows = rows[~self.protected[rows]]
        stream = random_stream(self._seed, f"shocks:{disruption.name or self._identity(disruption)}")
        timing = timing_of(disruption, self._scenario.step, self._scenario.last_step, stream, name, self._findings)
        return Entry(name, disruption, rows, timing, self._capital_share(disruption, rows, name))

    def _identity(self, disruption: Disruption) -> str:
        """What it selects, so that its draws stay the same when other disruptions come and go."""
        keys = {"type", "where", "near"}
        selection = disruption.model_dump_json(include=keys)
        return (
            f"{selection}{sum(entry.disruption.model_dump_json(include=keys) == selection for entry in self.entries)}"
        )

    def _capital_share(self, disruption: Disruption, rows: Ints, name: str) -> Floats | None:
        if not isinstance(disruption, FirmDisruption) or (loss := disruption.capital_destroyed) is None:
            return None
        capital = self.capital[rows].sum()
        if loss.money is not None and loss.money > capital:
            message = (
                f"{name}: capital_destroyed ({loss.money:,.6g}) was cut to all that the firms have ({capital:,.6g})."
            )
            self._findings.add("warning", message, remedy="Check that it is in the model's money unit.")
        return np.full(len(rows), loss.share if loss.money is None else min(1.0, loss.money / capital))

    def copy(self) -> "Schedule":
        twin = copy(self)
        twin.entries = list(self.entries)
        return twin

    def lift(self, name: str, step: int) -> None:
        """End a disruption, so that it no longer acts in `step`."""
        names = [entry.name for entry in self.entries]
        if name not in names:
            raise InputError(f"No disruption is called '{name}'.{suggest(name, names) or f' Known: {listing(names)}.'}")
        entry = self.entries[names.index(name)]
        self.entries[names.index(name)] = replace(entry, timing=entry.timing.lifted(step))

    @property
    def last_change(self) -> float:
        return max((entry.timing.last_change for entry in self.entries), default=0)

    @property
    def first_strike(self) -> int | None:
        return min((int(entry.timing.strikes[0]) for entry in self.entries if len(entry.timing.strikes)), default=None)

    def damage(self, step: int) -> Damage:
        levels = [float(entry.timing.level[step]) for entry in self.entries]
        if levels != self._latest[0]:
            blows = [
                Blow(entry.disruption, entry.rows, level, entry.capital_share)
                for entry, level in zip(self.entries, levels, strict=True)
                if level > 0
            ]
            final = self._layout.final_needs
            self._latest = (
                levels,
                damage_of(blows, self._targets.network, self._layout.firm_count, final.stop - final.start),
            )
        return self._latest[1]

    def stock_destroyed(self, step: int) -> Floats | None:
        """The share of each firm's stocks that is lost in this step."""
        share = None
        for entry in self.entries:
            hit = entry.disruption
            if isinstance(hit, FirmDisruption) and hit.stock_destroyed and step in entry.timing.strikes:
                share = np.zeros(self._layout.firm_count) if share is None else share
                share[entry.rows] = np.maximum(share[entry.rows], hit.stock_destroyed)
        return share
