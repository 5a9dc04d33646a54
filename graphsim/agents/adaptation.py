"""How buyers learn: forecasts of their own output, and trust in their suppliers."""

import math

import numpy as np

from graphsim.agents.layout import Layout
from graphsim.arrays import Floats, ratio, sum_by
from graphsim.findings import Findings
from graphsim.units import STEP_DAYS

_LEAST_TRUST = 0.05  # A supplier that gets no orders at all could never show that it is back.
_LEAST_MEMORY_STEPS = 4.0  # With less, all buyers flee to the same rival, overload it, and flee back for ever.


def _spectral_radius(matrix: Floats) -> float:
    return float(np.abs(np.linalg.eigvals(matrix)).max(initial=0.0))


def _stable_memory(layout: Layout) -> float:
    """The shortest memory, in steps, at which orders cannot feed on themselves.

    A rise in the forecast raises orders twice over: for use, and to build up stock. That lifts the gain of each input
    from a to at most a (1 + (restock steps + steps of stock) / memory), and the loop must keep a gain below 1.
    """
    links, vendors, count = layout.links, layout.vendors, len(layout.pool)
    domestic = np.flatnonzero((links.need < layout.final_needs.start) & (links.vendor < layout.firm_count))
    need, quantity = links.need[domestic], links.quantity[domestic]
    cell = vendors.product[links.vendor[domestic]] * count + vendors.product[layout.needs.buyer[need]]
    output = np.broadcast_to(sum_by(vendors.product, vendors.sales, count), (count, count))
    steps = layout.restock_steps + layout.inputs.held[need] / layout.inputs.baseline[need]
    use = ratio(sum_by(cell, quantity, count**2).reshape(count, count), output, 0.0)
    build_up = ratio(sum_by(cell, quantity * steps, count**2).reshape(count, count), output, 0.0)
    halfway = (1 + min(_spectral_radius(use), 0.999)) / 2
    return _spectral_radius(np.linalg.solve(halfway * np.eye(count) - use, build_up).astype(np.float64))


def forecast_rate(layout: Layout, findings: Findings) -> float:
    """The weight of the newest step in a firm's forecast; 0 if firms plan for the baseline."""
    if not layout.behaviour.adaptive_stocks:
        return 0.0
    days, least = layout.behaviour.forecast_days, _stable_memory(layout) * STEP_DAYS[layout.step]
    if days < least:
        findings.add(
            "warning",
            f"behaviour.forecast_days was raised from {days:g} to {least:.0f}: with a shorter memory, this economy's "
            "orders can swing ever wider and never settle.",
            remedy="Smaller stocks allow a shorter one.",
        )
    return -math.expm1(-STEP_DAYS[layout.step] / max(days, least))


class SupplierChoice:
    """Shifts each need's order towards the links that delivered."""

    def __init__(self, layout: Layout) -> None:
        need = layout.links.need
        self.links = np.flatnonzero(np.bincount(need)[need] > 1)
        """Those that have a rival."""
        needs, self._need = np.unique(need[self.links], return_inverse=True)
        self._quantity, self._baseline = layout.links.quantity[self.links], layout.needs.baseline[needs]
        memory = max(_LEAST_MEMORY_STEPS, layout.behaviour.supplier_memory_days / STEP_DAYS[layout.step])
        self._rate = -math.expm1(-1 / memory)
        self._split = layout.links.quantity.copy()

    def split(self, doubt: Floats) -> Floats:
        """What each link gets of a baseline order."""
        weight = self._quantity * (1 - (1 - _LEAST_TRUST) * doubt)
        self._split[self.links] = (
            weight * (self._baseline / sum_by(self._need, weight, len(self._baseline)))[self._need]
        )
        return self._split

    def learn(self, doubt: Floats, due: Floats, sent: Floats) -> None:
        """Doubt is the remembered share of orders that was not sent. Both amounts follow `links`."""
        doubt += self._rate * (np.maximum(0.0, 1 - ratio(sent, due, 1.0)) - doubt)
