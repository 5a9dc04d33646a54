"""The ton-km that leave by each mode in a step."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from graphsim.agents.economy_arrays import EconomyArrays
from graphsim.arrays import Floats
from graphsim.routing.capacity import route_tons
from graphsim.routing.routes import Routes
from graphsim.rules.capacity import lane_tons
from graphsim.rules.now import Step
from graphsim.rules.rule import Measure, Phase, Rule, Shortcut
from graphsim.settings.transport import MODES

_ROUTES_KEPT = 16


class _Hauls(NamedTuple):
    routes: Routes
    km: Floats
    """Routes x modes."""
    usual: Floats
    """By mode: the ton-km of the baseline's tons, if these are the lanes."""


def _km_by_mode(economy: EconomyArrays) -> Floats:
    """Edges x modes."""
    weights = economy.built.router.weights
    km: Floats = np.eye(len(weights.modes))[weights.mode] * weights.km[:, None]
    return km


def _baseline_km(whole: EconomyArrays) -> Floats:
    return whole.lanes.sums(whole.derived(_km_by_mode))


def _hauls(routes: Routes, whole: EconomyArrays) -> _Hauls:
    """Of lanes that were rerouted, only those are added up again."""
    if routes.trips is not whole.lanes.trips:
        return _Hauls(routes, routes.sums(whole.derived(_km_by_mode)), np.empty(0))
    km = whole.derived(_baseline_km)
    if routes is not whole.lanes:
        changed = (routes.km != whole.lanes.km) | (routes.hours != whole.lanes.hours)
        forests = [one.only(changed[one.route]) for one in routes.forests if changed[one.route].any()]
        km = np.where(changed[:, None], replace(routes, forests=tuple(forests)).sums(whole.derived(_km_by_mode)), km)
    return _Hauls(routes, km, whole.derived(lane_tons) @ km)


class _Tally:
    """All modes are added up at once, when the first is read."""

    def __init__(self) -> None:
        self.by_mode: Floats | None = None
        self._known: list[_Hauls] = []

    def _of(self, routes: Routes, whole: EconomyArrays) -> _Hauls:
        hauls = next((known for known in self._known if known.routes is routes), None) or _hauls(routes, whole)
        self._known = [hauls, *(known for known in self._known[:_ROUTES_KEPT] if known is not hauls)]
        return hauls

    def add_up(self, now: Step) -> Floats:
        """What the stepped links send, and the baseline's tons of the others on the routes as they stand."""
        economy, parts = now.economy, []
        per_unit = economy.sellers.tons_per_usd * economy.built.suppliers.money_unit
        for batch in now.shipments:
            hauls = self._of(batch.routes(), economy.whole)
            if economy.part and batch.kind == "regular":
                more = (batch.amount - batch.spell.share * economy.links.quantity) * per_unit[batch.seller]
                parts.append(batch.spell.share * hauls.usual + more @ hauls.km.take(batch.route, axis=0))
            else:
                parts.append(route_tons(len(hauls.km), batch.route, batch.amount, batch.seller, per_unit) @ hauls.km)
        by_mode: Floats = np.maximum(0.0, np.sum(parts, axis=0))
        return by_mode


def _ton_km(mode: str, now: Step) -> float:
    tally = now.kept(_Tally)
    if tally.by_mode is None:
        tally.by_mode = tally.add_up(now)
    return float(tally.by_mode[now.economy.built.router.weights.modes.index(mode)])


def start_ton_km(now: Step) -> None:
    now.kept(_Tally).by_mode = None


def _phase(mode: str) -> Phase:
    return Rule(
        applies=lambda economy: mode in economy.built.router.weights.modes,
        measures=[Measure(f"ton_km_{mode}", partial(_ton_km, mode), net=False, summed=False)],
        holds=Shortcut.ALL,
        for_reports=True,
    ).phase(start_ton_km)


BY_MODE = tuple(_phase(mode) for mode in MODES if mode != "transfer")
