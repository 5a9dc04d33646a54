"""The rebuilding that is under way in a run."""

import numpy as np

from graphsim.agents.rebuilding import Project, plan_rebuilding
from graphsim.arrays import Floats, sum_by
from graphsim.disruptions.schedule import Entry, Schedule
from graphsim.engine.economy import Economy
from graphsim.model.built import BuiltModel
from graphsim.settings.disruptions import FirmDisruption

_FINISHED = 1e-9  # The share of a rebuild that is left when it counts as done.


class Reconstruction:
    """A need's `gap` is what has still to be sent for it, and `owed` is what has still to arrive."""

    def __init__(self, built: BuiltModel, economy: Economy, schedule: Schedule) -> None:
        self._built, self._economy, self._schedule = built, economy, schedule
        self._projects: dict[str, Project] = {}

    def plan(self, entry: Entry) -> None:
        hit, built = entry.disruption, self._built
        if isinstance(hit, FirmDisruption) and hit.reconstruction and entry.capital_share is not None:
            destroyed = self._schedule.capital[entry.rows] * entry.capital_share
            layout, self._projects[entry.name] = plan_rebuilding(
                self._economy.layout, entry.rows, destroyed, hit.reconstruction, built.router, built.profile_of_product
            )
            self._economy.extend(layout)

    @property
    def busy(self) -> bool:
        return bool(self._economy.state.owed.any())

    def advance(self, step: int) -> tuple[Floats | None, Floats]:
        """The share of its capital that each firm has, and the order of each need of rebuilding."""
        layout, state = self._economy.layout, self._economy.state
        orders, first = np.zeros(len(state.owed)), layout.final_needs.stop
        if not self._projects:
            return None, orders
        added = slice(len(layout.suppliers.links), None)
        from_firms = state.orders[added] * (layout.links.vendor[added] < layout.firm_count)
        awaited = sum_by(layout.links.need[added] - first, from_firms, len(orders))
        left = np.ones(layout.firm_count)
        for entry in self._schedule.entries:
            if project := self._projects.get(entry.name):
                needs = slice(project.needs.start - first, project.needs.stop - first)
                owed, unsent = state.owed[needs], state.gap[project.needs]
                if step in entry.timing.strikes:
                    unsent += np.maximum(0.0, project.cost - owed)
                    np.maximum(owed, project.cost, out=owed)
                done = (owed <= project.cost * _FINISHED) | (step >= entry.timing.lifted_at)
                owed[done] = unsent[done] = 0.0
                orders[needs] = np.clip(unsent - awaited[needs], 0.0, project.pace)
                np.minimum(left, 1 - project.lost(owed, len(left)) / self._schedule.capital, out=left)
        return np.maximum(0.0, left), orders
