"""Who is served when a firm cannot fill its orders."""

from collections.abc import Iterator

import numpy as np

from graphsim.agents.economy_arrays import ROUNDING
from graphsim.arrays import Floats, ratio, sum_by
from graphsim.rules.now import Step
from graphsim.rules.rule import Array, Per, Rule, Shortcut, Stir


def _stirs(now: Step) -> Iterator[Stir]:
    economy = now.economy
    short = (now.state.fill < 1) & (economy.resting_sales > 0)
    if economy.part and short.any():
        yield Stir(economy.customers_of(economy.part.sellers[short]))


RATIONING = Rule(
    state=[Array("fill", Per.SELLER, 1.0)],  # The share of its orders that it has the goods for.
    holds=Shortcut.ALL,
    stirs=_stirs,
)


def _fill(goods: Floats, orders: Floats, seller_count: int) -> Floats:
    fill = np.ones(seller_count)  # Imports are sold without limit.
    short = np.flatnonzero(goods < orders * (1 - ROUNDING))
    fill[short] = ratio(goods[short], orders[short], 1.0)
    return fill


@RATIONING.phase
def ration(now: Step) -> None:
    now.state.fill = _fill(now.state.available, now.state.ordered, len(now.state.fill))


def fills(now: Step) -> list[tuple[slice, Floats]]:
    """Stretches of the links, each with the share of its orders that each seller has the goods for."""
    economy, state, fill = now.economy, now.state, now.state.fill
    if economy.behaviour.rationing == "proportional":
        return [(slice(None), fill)]
    homes = economy.household_links
    first = sum_by(economy.links.seller[homes], state.due[homes], len(fill))[: economy.firm_count]
    rest = np.where(fill == 1, 1.0, _fill(np.maximum(0.0, state.available - first), state.ordered - first, len(fill)))
    rest[economy.pools] = fill[economy.pools]
    return [
        (slice(homes.start), rest),
        (homes, _fill(state.available, first, len(fill))),
        (slice(homes.stop, None), rest),
    ]
