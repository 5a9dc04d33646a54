"""What runs of one model under the same settings share, whatever goes wrong in them."""

import operator
from functools import reduce

from graphsim.agents.economy_arrays import EconomyArrays
from graphsim.agents.laying_out import lay_out
from graphsim.disruptions.shocks import table_shocks
from graphsim.disruptions.targets import Targets
from graphsim.engine.step import RULES
from graphsim.findings import Finding, Findings
from graphsim.limits import check_limit
from graphsim.loaders.shocks import with_shocks_read
from graphsim.model.built import BuiltModel
from graphsim.rules.rule import Rule, Shortcut
from graphsim.settings.scenario import Scenario


def rules_of(economy: EconomyArrays) -> list[Rule]:
    return [rule for rule in RULES if rule.applies(economy)]


def shortcuts_of(economy: EconomyArrays) -> Shortcut:
    """Those that every rule allows."""
    allowed = (rule.holds(economy) if callable(rule.holds) else rule.holds for rule in economy.derived(rules_of))
    return reduce(operator.and_, allowed)


def _checked(economy: EconomyArrays) -> list[Finding]:
    findings = Findings()
    for rule in economy.derived(rules_of):
        if rule.check:
            rule.check(economy, findings)
    return findings.items


class Setup:
    def __init__(
        self,
        built: BuiltModel,
        scenario: Scenario,
        hashes: dict[str, str] | None = None,
        economy: EconomyArrays | None = None,
    ) -> None:
        """`hashes` are those of the scenario's files, for a run that is to be saved. `economy` is laid out already."""
        scenario, tables = with_shocks_read(scenario)
        check_limit("steps", scenario.last_step, "steps")
        self.built = built
        self.scenario = scenario
        self.as_given = scenario
        """It differs from `scenario` for a run that began under earlier rules."""
        self.hashes = hashes or {}
        self.economy = (
            economy if economy and economy.scenario.start_date == scenario.start_date else lay_out(built, scenario)
        )
        self.targets = Targets(built.transport, built.suppliers)
        met = Findings()
        self.shocks = table_shocks(scenario, tables, self.targets, met)
        self.findings = [*self.economy.derived(_checked), *met.items]
