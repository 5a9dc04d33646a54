"""What a run keeps of each step. Losses are measured against the same step without disruptions."""

from dataclasses import dataclass, replace

import numpy as np

from graphsim.agents.layout import Layout
from graphsim.arrays import Floats, ratio
from graphsim.engine.state import Arrays, Outcome

LOSS_PARTS = ("household_shortfall", "household_extra_spending", "export_shortfall", "export_extra_spending")
SERIES = (
    "production",
    *LOSS_PARTS,
    "extra_freight",
    "total_loss",
    "production_loss",
    "value_added_loss",
    "scarcity_premium",
    "household_spending",
    "household_satisfaction",
    "price_index",
    "highest_price",
    "stock_destroyed",
    "capital_rebuilt",
    "undelivered_tons",
    "extra_ton_km",
)


@dataclass
class Ledger(Arrays):
    series: Floats
    """Steps x `SERIES`."""
    markets: Floats
    """Steps x (demand, supply, price) x products."""
    # Totals over the steps after the baseline
    shortfall: Floats
    extra_spending: Floats
    sent: Floats
    production: Floats
    production_loss: Floats
    lowest_output: Floats
    """As a share of the output without disruptions."""
    sold: Floats
    revenue: Floats
    cost: Floats
    profit_loss: Floats

    @classmethod
    def empty(cls, layout: Layout, last_step: int) -> "Ledger":
        firms, vendors = layout.firm_count, len(layout.vendors.sales)
        needs = layout.final_needs.stop - layout.final_needs.start
        return cls(
            # The system hands out the pages of these two only as they are written.
            series=np.zeros((last_step + 1, len(SERIES))),
            markets=np.zeros((last_step + 1, 3, len(layout.pool))),
            lowest_output=np.ones(firms),
            **{name: np.zeros(needs) for name in ("shortfall", "extra_spending", "sent")},
            **{name: np.zeros(firms) for name in ("production", "production_loss", "cost", "profit_loss")},
            **{name: np.zeros(vendors) for name in ("sold", "revenue")},
        )

    def until(self, step: int) -> "Ledger":
        return replace(self, series=self.series[: step + 1], markets=self.markets[: step + 1])

    def with_room(self, last_step: int) -> "Ledger":
        series, markets = (np.zeros((last_step + 1, *rows.shape[1:])) for rows in (self.series, self.markets))
        series[: len(self.series)], markets[: len(self.markets)] = self.series, self.markets
        return replace(self, series=series, markets=markets)

    def column(self, name: str, step: int) -> Floats:
        """One of the `SERIES`, from step 0 to `step`."""
        return self.series[: step + 1, SERIES.index(name)]

    def record(self, step: int, layout: Layout, outcome: Outcome, normal: Outcome) -> None:
        """Note a step's `outcome`, given the `normal` one."""
        homes, firms = layout.household_need_count, layout.firm_count
        shortfall, extra_spending = outcome.shortfall - normal.shortfall, outcome.extra_spending - normal.extra_spending
        lost, spending = normal.production - outcome.production, outcome.sent + outcome.premium + outcome.extra_spending
        undelivered_tons = (shortfall * layout.final_tons_per_unit).sum()
        if not layout.suppliers.valued:
            shortfall = np.zeros(len(shortfall))  # Tons cannot be added to money.
        parts = [
            values[buyers].sum()
            for buyers in (slice(homes), slice(homes, None))
            for values in (shortfall, extra_spending)
        ]
        wanted = outcome.wanted[:homes].sum()
        weights = normal.demand
        self.series[step] = (
            outcome.production.sum(),
            *parts,
            outcome.freight.sum() - normal.freight.sum(),
            sum(parts),
            lost.sum(),
            (lost * layout.value_added_share).sum(),
            outcome.premium.sum() - normal.premium.sum(),
            spending[:homes].sum() if layout.suppliers.valued else extra_spending.sum(),
            outcome.received[:homes].sum() / wanted if wanted > 0 else 1.0,
            (outcome.price * weights).sum() / weights.sum() if weights.any() else 1.0,
            outcome.price.max(),
            outcome.other[0],
            outcome.other[1],
            undelivered_tons,
            outcome.other[2] - normal.other[2],
        )
        self.markets[step] = outcome.demand, outcome.supply, outcome.price
        if step > 0:
            self.shortfall += outcome.shortfall - normal.shortfall
            self.extra_spending += extra_spending
            self.sent += outcome.sent
            self.production += outcome.production
            self.production_loss += lost
            np.minimum(self.lowest_output, ratio(outcome.production, normal.production, 1.0), out=self.lowest_output)
            self.sold += outcome.sold
            self.revenue += outcome.revenue
            self.cost += outcome.cost
            self.profit_loss += (normal.revenue[:firms] - normal.cost) - (outcome.revenue[:firms] - outcome.cost)
