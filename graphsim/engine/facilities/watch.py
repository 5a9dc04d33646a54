"""Whether facilities are still on their way to a shortage or a failure, so that a run must go on."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from graphsim.engine.stop_rule import QUIET_STEPS
from graphsim.facilities.agent import BaseAgent
from graphsim.facilities.agent_model import AgentModel

_TOLERANCE = 1e-9


def _ages(agent: BaseAgent) -> bool:
    """Whether time alone may change what it does."""
    flows = [flow.settings for flow in agent._wiring.flows]
    return (
        type(agent) is not BaseAgent
        or any(threshold.path == "age" for threshold in agent.settings.thresholds.values())
        or any(flow.growth.lifetime or "age" in flow.criteria or "age" in flow.weighted for flow in flows)
    )


@dataclass
class FacilityWatch:
    """Stocks go up and down for ever. What counts is whether they leave the range that they have kept so far.

    The range starts anew whenever a connection's share changes.
    """

    shares: list[float] = field(default_factory=list)
    lowest: list[float] = field(default_factory=list)
    highest: list[float] = field(default_factory=list)
    last_change: int = 0

    def look(self, model: AgentModel, step: int, first_row: int) -> None:
        """Take in a step of the scenario, whose records begin at `first_row`."""
        agents = model.agents.values()
        shares = [round(link.share, 6) for agent in agents for flow in agent._wiring.flows for link in flow.links]
        # Those of a subclass keep the run going anyway; the others' are reserves, buffers and constants.
        timers = [
            value
            for agent in agents
            for name, value in agent.attributes.items()
            if name != "age" and type(agent) is BaseAgent and isinstance(value, float)
        ]
        low, high = (np.r_[levels, timers] for levels in model._history.extremes_since(first_row))
        if shares != self.shares or len(low) != len(self.lowest):
            self.last_change = step
        else:
            margin = _TOLERANCE * np.abs(high)
            if (low < self.lowest - margin).any() or (high > self.highest + margin).any():
                self.last_change = step
            low, high = np.minimum(low, self.lowest), np.maximum(high, self.highest)
        self.shares, self.lowest, self.highest = shares, low.tolist(), high.tolist()

    def busy(self, model: AgentModel, step: int) -> bool:
        return step < self.last_change + QUIET_STEPS or any(
            agent.active and _ages(agent) for agent in model.agents.values()
        )

    def save(self) -> dict[str, Any]:
        return asdict(self)
