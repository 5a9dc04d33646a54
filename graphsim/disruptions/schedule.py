"""The disruptions of one run, tied to the model's rows and to the clock."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from graphsim.agents.economy_arrays import EconomyArrays
from graphsim.arrays import Floats, Ints, random_stream
from graphsim.disruptions.buyers import bought_by
from graphsim.disruptions.effects import UNDISRUPTED, ActiveDisruption, Spell, effects_of
from graphsim.disruptions.shocks import Shock
from graphsim.disruptions.targets import Targets
from graphsim.disruptions.timing import Timing, position_of, timing_of
from graphsim.errors import InputError, listing, suggest
from graphsim.findings import Findings
from graphsim.network.parts import Parts
from graphsim.settings.base import error_unless_stored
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
    parts: Parts | None = None


def firm_capital(economy: EconomyArrays) -> Floats:
    return economy.output * (STEPS_PER_YEAR[economy.scenario.step] * economy.behaviour.capital_ratio)


class Schedule:
    def __init__(
        self, targets: Targets, economy: EconomyArrays, scenario: Scenario, shocks: Sequence[Shock], findings: Findings
    ) -> None:
        self.entries: list[Entry] = []
        self._targets, self._economy, self._findings = targets, economy, findings
        self._seed = economy.built.settings.seed if scenario.seed is None else scenario.seed
        self.protected = np.zeros(len(targets.network.edges), np.bool_)
        for number, selector in enumerate(scenario.protected):
            with findings.collecting():
                self.protected[targets.of("edges", selector, f"protected.{number}", findings)] = True
        self.protected_firms = np.zeros(economy.firm_count, np.bool_)
        for number, selector in enumerate(scenario.protected_firms):
            with findings.collecting():
                self.protected_firms[targets.of("firms", selector, f"protected_firms.{number}", findings)] = True
        self._latest: tuple[list[tuple[float, list[float]]], tuple[Spell, ...]] = [], UNDISRUPTED
        self._calendar = scenario.calendar()
        for shock in shocks:
            name = str(shock.disruption.name)
            if len(rows := self._reached(shock.disruption, shock.rows, name)):
                self.entries.append(Entry(name, shock.disruption, rows, shock.timing, None))

    def _reached(self, disruption: Disruption, rows: Ints, name: str) -> Ints:
        """Those of the selected rows that it can act on."""
        if disruption.type == "demand" and disruption.buyers:
            return bought_by(disruption, rows, self._economy, name)
        if disruption.type == "firms":
            return rows[~self.protected_firms[rows]]
        return rows[~self.protected[rows]] if disruption.type in ("edges", "gateways") else rows

    def first_step(self, disruption: Disruption) -> int:
        return int(position_of(disruption.start, self._calendar, "The disruption"))

    def resolve(
        self, disruption: Disruption, rows: Ints | None = None, parts: Parts | None = None, number: int | None = None
    ) -> Entry:
        """The entry that a disruption would get next. `rows` and `parts` stand in for its selector."""
        name = disruption.name or f"disruptions.{len(self.entries) if number is None else number}"
        if any(entry.name == name for entry in self.entries):
            raise InputError(f"Two disruptions have the name '{name}'. Give each its own.")
        if rows is None:
            rows = self._targets.of(disruption.type, disruption, name, self._findings)
            parts = self._targets.parts(disruption, name, self._findings)
        selected, rows = rows, self._reached(disruption, rows, name)
        parts = parts and parts.take(np.isin(parts.edge, rows))
        if disruption.type == "demand" and not len(rows):
            raise InputError(f"{name}: {listing(disruption.buyers)} buys none of what is selected.")
        scenario = self._economy.scenario
        timing = timing_of(
            disruption, scenario.step, scenario.last_step, self._calendar, lambda: self._stream(disruption), name
        )
        return Entry(name, disruption, rows, timing, self._capital_share(disruption, selected, name), parts)

    def _stream(self, disruption: Disruption) -> np.random.Generator:
        return random_stream(self._seed, f"shocks:{disruption.name or self._identity(disruption)}")

    def _identity(self, disruption: Disruption) -> str:
        """What it selects, so that its draws stay the same when other disruptions come and go."""
        keys = {"type", "where", "near"}
        selection = disruption.model_dump_json(include=keys)
        return (
            f"{selection}{sum(entry.disruption.model_dump_json(include=keys) == selection for entry in self.entries)}"
        )

    def _capital_share(self, disruption: Disruption, rows: Ints, name: str) -> Floats | None:
        """An amount is spread over all the selected firms, and the protected ones are spared their part."""
        if not isinstance(disruption, FirmDisruption) or (loss := disruption.capital_destroyed) is None:
            return None
        if not (struck := int((~self.protected_firms[rows]).sum())):
            return None
        capital = firm_capital(self._economy)[rows].sum()
        if loss.money is not None and loss.money > capital * (1 + 1e-9) and error_unless_stored() == "error":
            raise InputError(
                f"{name}: capital_destroyed ({loss.money:,.6g}) is more than the firms have ({capital:,.6g}). "
                "Give it in the model's money unit, or as a share, or raise behaviour.capital_ratio."
            )
        return np.full(struck, loss.share if loss.money is None else min(1.0, loss.money / capital))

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

    def active(self, step: int, moment: float) -> Iterator[tuple[int, ActiveDisruption]]:
        """What acts just before this share of the step has passed, with its place among the entries."""
        for place, entry in enumerate(self.entries):
            if level := entry.timing.level_before(step, moment):
                yield place, ActiveDisruption(entry.disruption, entry.rows, level, entry.capital_share, entry.parts)

    def _moments(self, step: int) -> list[tuple[float, list[float]]]:
        """The end of each spell, with each entry's level in it."""
        timings = [entry.timing for entry in self.entries]
        ends = {cut for timing in timings if len(set(timing.levels[step].tolist())) > 1 for cut in timing.cuts}
        return [(end, [timing.level_before(step, end) for timing in timings]) for end in sorted({*ends, 1.0})]

    def worst_spell(self, step: int) -> Spell:
        """The one in which most damage holds."""
        spells = self.spells(step)
        return spells[int(np.argmax([sum(levels) for _, levels in self._latest[0]]))]

    def spells(self, step: int) -> tuple[Spell, ...]:
        """The same object for as long as nothing changes."""
        if (moments := self._moments(step)) != self._latest[0]:
            spells, start = [], 0.0
            for end, _ in moments:
                active = [one for _, one in self.active(step, end)]
                effects = effects_of(active, self._economy)
                spells.append(Spell(end - start, effects, end))
                start = end
            self._latest = moments, tuple(spells)
        return self._latest[1]

    def stock_destroyed(self, step: int) -> Floats | None:
        """The share of each firm's stocks that is lost in this step."""
        share = None
        for entry in self.entries:
            hit = entry.disruption
            if isinstance(hit, FirmDisruption) and hit.stock_destroyed and step in entry.timing.strikes:
                share = np.zeros(self._economy.firm_count) if share is None else share
                share[entry.rows] = np.maximum(share[entry.rows], hit.stock_destroyed)
        return share
