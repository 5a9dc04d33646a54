"""The model and the scenario as one intervention, or several at once, leave them."""

from collections.abc import Sequence
from dataclasses import dataclass

import geopandas as gpd
import igraph
import numpy as np
import pandas as pd

from graphsim.analysis.studies.batch import check_scenario
from graphsim.analysis.studies.remedies import second_sources, with_remedies
from graphsim.analysis.studies.variants import ModelVariants, changed_scenario
from graphsim.arrays import Flags
from graphsim.disruptions.selectors import select
from graphsim.errors import InputError, listing
from graphsim.findings import Findings
from graphsim.loaders.overrides import split_overrides
from graphsim.model.built import BuiltModel
from graphsim.network.transport import TransportNetwork
from graphsim.settings.disruptions import Selector
from graphsim.settings.interventions import Intervention
from graphsim.settings.scenario import Scenario

_EDGE_COLUMNS = ["id", "name", "mode", "km", "geometry"]


@dataclass(frozen=True)
class Option:
    """The baseline, or the same with some interventions."""

    name: str
    variant: int
    built: BuiltModel
    scenario: Scenario


def _model_changes(parts: Sequence[Intervention], base: BuiltModel, label: str) -> dict[str, object]:
    layers = enumerate([layer for part in parts for layer in part.add], len(base.settings.transport.layers))
    own: dict[str, object] = {f"transport.layers.{row}": layer for row, layer in layers}
    if suppliers := max(part.suppliers_per_input or 0 for part in parts):
        # A buyer that has many suppliers already keeps them.
        economy = base.settings.economy
        in_lots = economy and economy.io_table and economy.suppliers_per_input == "auto"
        own["economy.min_suppliers" if in_lots else "economy.suppliers_per_input"] = suppliers
    own |= second_sources(parts, base, label)
    stated = {key: value for part in parts for key, value in split_overrides(part.set)[0].items()}
    if twice := [key for key in stated if any(f"{name}.".startswith(f"{key}.") for name in own)]:
        raise InputError(
            f"{label}: {twice[0]} under `set` would undo `add`, `suppliers_per_input` or `second_source`."
            " Give only one."
        )
    return own | stated


def _changed_scenario(scenario: Scenario, intervention: Intervention, label: str) -> Scenario:
    """What it does besides `set`."""
    if extra := intervention.extra_stock_days:
        days = scenario.behaviour.extra_stock_days + extra
        scenario = changed_scenario(scenario, {"behaviour.extra_stock_days": days}, label)
    scenario = with_remedies(scenario, intervention)
    return scenario.model_copy(update={"protected": (*scenario.protected, *intervention.protect)})


def option_of(parts: Sequence[Intervention], models: ModelVariants, scenario: Scenario, findings: Findings) -> Option:
    """With all of these interventions at once."""
    name = " + ".join(part.name for part in parts)
    label = f"'{name}'"
    folder = parts[0]._folder
    variant = models.variant(_model_changes(parts, models.base, label), label, findings, folder)
    stated = {key: value for part in parts for key, value in split_overrides(part.set)[1].items()}
    changed = changed_scenario(scenario, stated, label, folder)
    for part in parts:
        changed = _changed_scenario(changed, part, label)
    if variant == 0 and changed.model_dump() == scenario.model_dump():
        findings.add("warning", f"{label} sets only what the baseline has already, so it avoids nothing.")
    try:
        option = Option(name, variant, models.keep(variant), changed)
        check_same_pieces(models.base.transport, option.built.transport, scenario.disruptions)
        check_scenario(option.built, changed)
    except InputError as error:
        raise InputError(f"{label}: {error}") from None
    return option


def check_same_pieces(before: TransportNetwork, after: TransportNetwork, selectors: Sequence[Selector]) -> None:
    """A new road splits the lines that it meets, and their pieces are then numbered anew."""
    if before is after:
        return
    given = [value for selector in selectors for key, value in selector.where.items() if key.casefold() == "id"]
    named = {str(name) for value in given for name in (value if isinstance(value, list) else [value])}
    old, new = (network.edges.set_index("id").geometry for network in (before, after))
    pieces = sorted(name for name in named if "#" in name and name in old.index)
    if moved := [name for name in pieces if name not in new.index or not old[name].equals_exact(new[name], 1e-3)]:
        raise InputError(
            f"the changed network splits lines elsewhere, so {listing(moved)} would no longer be the same stretch. "
            "Select it by its whole line, or with `near` or `within`."
        )


def _check_joined(intervention: Intervention, edges: pd.DataFrame, added: Flags) -> None:
    """New lines carry nothing unless they lead from one place on the network to another."""
    ends = edges[["source", "target"]].to_numpy()
    piece = np.array(igraph.Graph(n=int(ends.max()) + 1, edges=ends[added]).connected_components().membership)
    meetings = np.bincount(piece[np.intersect1d(ends[added], ends[~added])], minlength=len(piece))
    loose = edges["line"][added & (meetings[piece[ends[:, 0]]] < 2)].unique()
    if len(loose):
        raise InputError(
            f"The lines that '{intervention.name}' adds meet the network in fewer than two places: {listing(loose)}. "
            "Draw their ends within snap_m of a line, or give it `set: {transport.snap_m: ...}` to close a wider gap."
        )


def changed_edges(intervention: Intervention, network: TransportNetwork, findings: Findings) -> gpd.GeoDataFrame:
    """Those that it adds or protects."""
    edges = network.edges
    added = edges["layer"].isin([layer.label for layer in intervention.add]).to_numpy()
    if intervention.add:
        _check_joined(intervention, edges, added)
    protected = np.zeros(len(edges), np.bool_)
    for selector in intervention.protect:
        protected[select(edges, edges.geometry, selector, f"'{intervention.name}', protect", findings)] = True
    table = edges[_EDGE_COLUMNS].copy()
    table.insert(0, "change", np.where(added, "added", "protected"))
    table.insert(0, "intervention", intervention.name)
    return table[added | protected]
