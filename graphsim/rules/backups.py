"""The suppliers of one named product back each other up."""

from typing import NamedTuple

import numpy as np

from graphsim.agents.economy_arrays import ROUNDING, EconomyArrays
from graphsim.arrays import Floats, Ints, ratio, sum_by
from graphsim.rules.now import Step
from graphsim.rules.rationing import fills
from graphsim.rules.rule import Rule, Shortcut
from graphsim.rules.shipping import allowed_share, current_routes


class _Shared(NamedTuple):
    """The links of the particular inputs that have several."""

    link: Ints
    need: Ints
    seller: Ints


def _shared(economy: EconomyArrays) -> _Shared:
    particular = economy.inputs.particular
    if not particular.any():
        return _Shared(*np.empty((3, 0), np.int64))
    several = particular & (np.diff(economy.first_link[: len(particular) + 1]) > 1)
    link = np.flatnonzero(several[economy.links.need[: economy.household_links.start]])
    return _Shared(link, economy.links.need[link], economy.links.seller[link])


BACKUPS = Rule(applies=lambda economy: len(economy.derived(_shared).link), holds=Shortcut.ALL)


def _share_sent(now: Step, shared: _Shared) -> Floats:
    economy, fill, sent = now.economy, fills(now)[0][1][shared.seller], np.zeros(len(shared.link))
    for spell in now.spells:
        share = fill * current_routes(now, spell).of(economy).leaves[shared.link]
        if spell.effects.barred:
            share = np.minimum(share, allowed_share(economy, spell)[shared.link])
        sent += spell.share * share
    return sent


@BACKUPS.phase
def back_each_other_up(now: Step) -> None:
    """What one supplier cannot send is asked of the others, as far as they have it left or can make it."""
    economy, state, shared = now.economy, now.state, now.economy.derived(_shared)
    sent = _share_sent(now, shared)
    failing = sent < 1 - ROUNDING
    if not failing.any():
        return
    firms, sellers, inputs = economy.firm_count, len(state.asked), len(economy.inputs.firm)
    missing = sum_by(shared.need, state.due[shared.link] * (1 - sent) * failing, inputs)[shared.need]
    idle = np.maximum(0.0, state.feasible - state.production)
    spare = np.full(sellers, np.inf)  # Imports are sold without limit.
    spare[:firms] = idle + np.maximum(0.0, state.available - state.asked[:firms])
    offered = np.minimum(spare[shared.seller], missing) * ~failing
    more = offered * np.minimum(1.0, ratio(missing, sum_by(shared.need, offered, inputs)[shared.need], 0.0))
    more *= np.minimum(1.0, ratio(spare, sum_by(shared.seller, more, sellers), 1.0))[shared.seller]
    asked = sum_by(shared.seller, more, sellers)
    made = np.minimum(asked[:firms], idle)
    state.due[shared.link] += more
    state.asked += asked
    state.production += made
    state.available += made
    now.stirred = True
