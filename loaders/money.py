"""Totals of money that cannot be true, which betray a wrong unit."""

from dataclasses import replace

import numpy as np

from graphsim.arrays import sum_by
from graphsim.findings import Findings, FindingsError, refusal
from graphsim.loaders.inputs import EconomyInputs
from graphsim.settings.economy import EconomySettings
from graphsim.units import money_name

_MOST_FINAL_SALES_USD = 1.5e14  # The world's product is about 1.1e14.
_MOST_SALES_USD = 1e15
_LEAST_SALES_USD = 0.01
_MOST_OF_A_FIRM_USD = 2e12  # The largest companies sell about a third of this.


def with_money_checked(
    economy: EconomyInputs, settings: EconomySettings, findings: Findings, located: bool
) -> EconomyInputs:
    """With no tons, the unit only labels the results. So there, figures too large for millions are taken as dollars."""
    try:
        _check(economy, settings)
    except FindingsError as error:
        if located or "money_unit" in settings.model_fields_set:
            raise
        _check(economy, settings.model_copy(update={"money_unit": 1}))
        message = "The figures are too large to be millions of USD, and were taken as USD."
        findings.add("repair", message, file=error.findings[0].file, remedy="Set `economy.money_unit` to change that.")
        return replace(economy, money_unit=1.0)
    return economy


def _check(economy: EconomyInputs, settings: EconomySettings) -> None:
    source = settings.io_table or settings.transactions or settings.flow_tables[0]
    assert source
    largest = 0.0
    if (table := economy.table) is not None:
        final = table.final_demand.sum() + table.exports.sum()
        sales = final + table.intermediate.sum()
    else:
        assert economy.links is not None
        seller, buyer, value = (economy.links[name].to_numpy() for name in ("seller", "buyer", "value"))
        firm = (economy.agents["kind"] == "firm").to_numpy()
        final = value[~firm[buyer]].sum()
        sales = value.sum()
        # A stated unit is believed, since one row may stand for a whole industry.
        if "money_unit" not in settings.model_fields_set:
            largest = np.max(sum_by(seller, value, len(firm))[firm], initial=0)
    unit = economy.yardstick.size(settings.money_unit)
    remedy = f"Figures were read as {money_name(unit)}. Set `economy.money_unit` to the USD per unit: 1 for dollars."
    for impossible, what, amount in (
        (final * unit > _MOST_FINAL_SALES_USD, "Sales to final buyers are more than the world's product", final),
        (sales * unit > _MOST_SALES_USD, "Sales are more than the world's", sales),
        (largest * unit > _MOST_OF_A_FIRM_USD, "One firm sells more than any company does", largest),
        (sales * unit < _LEAST_SALES_USD, "All sales together are next to nothing", sales),
    ):
        if impossible:
            raise refusal(
                f"{what}: {amount * unit:.3g} USD a year.",
                file=source.path,
                remedy="Check the units of tons and usd_per_ton." if settings.flows else remedy,
            )
