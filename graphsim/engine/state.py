"""All that changes in a run, as arrays."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from graphsim.agents.firms import Orders, Stocks, refresh_limits
from graphsim.agents.layout import Layout
from graphsim.arrays import Floats
from graphsim.engine.transit import baseline_transit


@dataclass
class Arrays:
    """A group of named arrays that a checkpoint can hold."""

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def copy(self) -> Self:
        return type(self)(**{name: array.copy() for name, array in self.arrays().items()})


@dataclass
class State(Arrays):
    """The economy between two steps."""

    finished: Floats
    """Each firm's unsold goods."""
    demand: Floats
    """The orders that were placed on each firm in the last step."""
    outlook: Floats
    """The output that each firm plans for, as a multiple of its baseline."""
    markup: Floats
    """The extra freight that each vendor passes on, as a share of its price."""
    limit: Floats
    stock: Floats
    gap: Floats
    orders: Floats
    """What was placed on each link in the last step."""
    doubt: Floats
    """In each link that has a rival, under `adaptive_suppliers`."""
    transit: Floats
    """Steps x needs, as a ring: what arrives in step t is in row t modulo its length."""
    wished: Floats
    """What each final need wished for in the last step, as a multiple of its baseline."""
    surcharge: Floats
    """What each final need last paid on top, as a share."""
    price: Floats
    owed: Floats
    """For each need of rebuilding, the capital that has not yet arrived."""

    @property
    def stocks(self) -> Stocks:
        return Stocks(self.stock, self.gap, self.limit)

    def next_orders(self, spare: Floats) -> Orders:
        """The last step's orders fall due, and `spare` takes the new ones."""
        due, self.orders = self.orders, spare
        return Orders(self.orders, due)

    def extend(self, layout: Layout, rivals: int) -> None:
        """Make room for the orders of rebuilding that were added to the layout."""
        more_needs = len(layout.needs.baseline) - len(self.gap)
        self.gap, self.owed = np.pad(self.gap, (0, more_needs)), np.pad(self.owed, (0, more_needs))
        self.transit = np.pad(self.transit, ((0, 0), (0, more_needs)))
        self.orders = np.pad(self.orders, (0, len(layout.links.need) - len(self.orders)))
        self.doubt = np.pad(self.doubt, (0, rivals - len(self.doubt)))


def baseline_state(layout: Layout, rivals: int, horizon: int) -> State:
    """The state just before step 0, as if every link had always sent its baseline quantity."""
    firms, final = layout.firm_count, layout.final_needs
    state = State(
        finished=np.zeros(firms),
        demand=layout.output.copy(),
        outlook=np.ones(firms),
        markup=np.zeros(len(layout.vendors.sales)),
        limit=np.zeros(firms),
        stock=layout.inputs.stock.copy(),
        gap=np.zeros(len(layout.needs.baseline)),
        orders=layout.links.quantity.copy(),
        doubt=np.zeros(rivals),
        transit=baseline_transit(layout, horizon),
        wished=np.ones(final.stop - final.start),
        surcharge=np.zeros(final.stop - final.start),
        price=np.ones(len(layout.pool)),
        owed=np.zeros(0),
    )
    refresh_limits(layout, state.stocks)
    return state


@dataclass
class Outcome(Arrays):
    """What happened in one step."""

    # By firm
    ordered: Floats
    """The orders that it had to fill."""
    target: Floats
    capacity: Floats
    production: Floats
    cost: Floats
    # By vendor
    fill: Floats
    """The share of its orders that it had the goods for."""
    sold: Floats
    revenue: Floats
    freight: Floats
    """Extra freight on its sales."""
    # By final need
    wanted: Floats
    sent: Floats
    received: Floats
    shortfall: Floats
    extra_spending: Floats
    premium: Floats
    """Sent x (scarcity price - 1)."""
    # By product
    demand: Floats
    supply: Floats
    price: Floats
    # Totals
    other: Floats
    """Stock destroyed, capital goods delivered, and extra ton-km."""
