"""Whether interventions are worth more, or less, together than apart."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from graphsim.analysis.studies.options import Option, option_of
from graphsim.analysis.studies.variants import ModelVariants
from graphsim.errors import InputError
from graphsim.findings import Findings
from graphsim.limits import check_limit
from graphsim.settings.interventions import Comparison, Intervention
from graphsim.settings.scenario import Scenario

Mix = tuple[int, ...]
"""The positions of some interventions."""

_ALL_PAIRS_UP_TO = 5
_NOTABLE = 0.05
"""The share of the benefit from which a difference counts as an interaction."""
_COLUMNS = ["loss", "loss_avoided", "benefit", "cost", "net_benefit", "benefit_cost_ratio", "failed_runs"]


def _are_rivals(first: Intervention, second: Intervention) -> bool:
    """Two values of one setting, or two layers of one name, cannot both hold."""
    keys = [(f"{one}.", f"{other}.") for one in first.set for other in second.set]
    overlap = [one[:-1] for one, other in keys if one.startswith(other) or other.startswith(one)]
    return (
        any(first.set.get(key) != second.set.get(key) for key in overlap)
        or bool(first.suppliers_per_input and second.suppliers_per_input)
        or bool({layer.label for layer in first.add} & {layer.label for layer in second.add})
    )


def _mixes(comparison: Comparison) -> list[Mix]:
    """All together, all but each one, and the pairs where they are few or asked for."""
    items = comparison.interventions
    if comparison.together == "none":
        return []
    pairs = list(combinations(range(len(items)), 2))
    rivals = {pair for pair in pairs if _are_rivals(items[pair[0]], items[pair[1]])}
    everything: list[int] = []
    for number in range(len(items)):
        everything += [number] * all((other, number) not in rivals for other in everything)
    mixes: list[Mix] = [tuple(everything), *combinations(everything, len(everything) - 1)]
    if comparison.together == "pairs" or len(items) <= _ALL_PAIRS_UP_TO:
        mixes += [pair for pair in pairs if pair not in rivals]
    check_limit("runs", len(mixes), "The combinations of interventions")
    return sorted({mix for mix in mixes if len(mix) > 1}, key=lambda mix: (len(mix), mix))


def combined(
    comparison: Comparison, models: ModelVariants, scenario: Scenario, findings: Findings
) -> dict[Mix, Option]:
    """The combinations to simulate. What is wrong with each intervention alone has been reported already."""
    options = {}
    for mix in _mixes(comparison):
        try:
            options[mix] = option_of([comparison.interventions[row] for row in mix], models, scenario, Findings())
        except InputError as error:
            findings.add("warning", f"These cannot be combined, so they are compared apart only. {error}")
    return options


def apart(table: pd.DataFrame, mixes: Sequence[Mix]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows of the baseline and of single interventions, and those of the combinations."""
    benefit = dict(zip(mixes, table["benefit"], strict=True))
    several = np.array([len(mix) > 1 for mix in mixes])
    largest = max(mixes, key=len)
    last: dict[Mix, float] = {
        (number,): benefit[largest] - benefit.get(tuple(other for other in largest if other != number), np.nan)
        for number in (largest if several.any() else ())
    }
    singles = table.assign(benefit_with_others=[last.get(mix, np.nan) for mix in mixes])[~several]
    parts = np.array([sum(benefit[(number,)] for number in mix) for mix in mixes], np.float64)
    excess = table["benefit"].to_numpy() - parts
    scale = np.maximum(table["benefit"].abs(), np.abs(parts))
    notable = np.abs(excess) > _NOTABLE * scale + 1e-9 * abs(table["loss"].iloc[0])
    kind = np.where(notable, np.where(excess > 0, "reinforce", "overlap"), np.where(np.isnan(excess), "", "add up"))
    joint = table[_COLUMNS].assign(sum_of_parts=parts, excess=excess, interaction=kind)
    joint.insert(0, "size", list(map(len, mixes)))
    joint.insert(0, "interventions", table["intervention"])
    return singles, joint[several].reset_index(drop=True)
