"""The ton-km that leave by each mode in a step."""

from functools import partial

import numpy as np

from graphsim.agents.economy_arrays import EconomyArrays
from graphsim.arrays import Floats
from graphsim.routing.capacity import route_tons
from graphsim.routing.routes import Routes
from graphsim.rules.capacity import lane_tons
from graphsim.rules.now import Step
from graphsim.rules.rule import Measure, Phase, Rule, Shortcut
from graphsim.rules.shipping import current_routes
from graphsim.settings.transport import MODES

_ROUTES_KEPT = 16


class _Tally:
    """All modes are added up at once, when the first is read."""

    def __init__(self) -> None:
        self.by_mode: Floats | None = None
        self._km: list[tuple[Routes, Floats]] = []

    def km(self, routes: Routes, economy: EconomyArrays) -> Floats:
        """Routes x modes."""
        km = next((km for known, km in self._km if known is routes), None)
        if km is None:
            weights = economy.built.router.weights
            km = routes.sums(np.eye(len(weights.modes))[weights.mode] * weights.km[:, None])
            self._km = [(routes, km), *self._km[:_ROUTES_KEPT]]
        return km

    def add_up(self, now: Step) -> Floats:
        """The baseline's tons on the routes as they stand, and what the stepped links send more or less."""
        economy, usual = now.economy, now.economy.whole.derived(lane_tons)
        per_unit = economy.sellers.tons_per_usd * economy.built.suppliers.money_unit
        parts = [spell.share * usual @ self.km(current_routes(now, spell).routes, economy) for spell in now.spells]
        for batch in now.shipments:
            km = self.km(batch.routes(), economy)
            tons = route_tons(len(km), batch.route, batch.amount, batch.seller, per_unit)
            if batch.kind == "regular":
                tons -= batch.spell.share * economy.derived(lane_tons)[: len(km)]  # Rebuilding may add lanes.
            parts.append(tons @ km)
        return np.maximum(0.0, np.sum(parts, axis=0))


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
