"""What runs of one model under the same behaviour share, whatever goes wrong in them."""

from functools import cached_property

from graphsim.agents.adaptation import forecast_rate
from graphsim.agents.final_demand import FinalDemand
from graphsim.agents.layout import Layout, lay_out
from graphsim.arrays import Floats, sum_by
from graphsim.disruptions.targets import Targets
from graphsim.engine.carrier import Capacities
from graphsim.findings import Findings
from graphsim.limits import check_limit
from graphsim.markets.spot import SpotMarket
from graphsim.model.built import BuiltModel
from graphsim.settings.scenario import Scenario


class Setup:
    def __init__(self, built: BuiltModel, scenario: Scenario, hashes: dict[str, str] | None = None) -> None:
        """`hashes` are those of the scenario's files, for a run that is to be saved."""
        check_limit("steps", scenario.last_step, "steps")
        self.built, self.scenario, self.findings = built, scenario, Findings()
        self.layout = layout = lay_out(built.suppliers, built.lanes, scenario.behaviour, scenario.step)
        self.targets, self.hashes = Targets(built.transport, built.suppliers), hashes or {}
        self.final_demand = FinalDemand(layout, scenario)
        self.capacities = Capacities(built, scenario.step, self.findings)
        self.forecast_rate = forecast_rate(layout, self.findings)
        self.baseline_stocks: Floats = sum_by(layout.inputs.product, layout.inputs.stock, len(layout.pool))
        self.vendor_count: Floats = sum_by(layout.vendors.product, layout.vendors.sales**0, len(layout.pool))

    @cached_property
    def _spot_market(self) -> SpotMarket:
        return self._new_spot_market(self.layout)

    def _new_spot_market(self, layout: Layout) -> SpotMarket:
        return SpotMarket(layout, self.scenario.markets.spot_share, self.built.router, self.built.profile_of_product)

    def spot_market(self, layout: Layout) -> SpotMarket | None:
        if not (self.scenario.markets.spot_share and layout.firm_count):
            return None
        return self._spot_market if layout is self.layout else self._new_spot_market(layout)
