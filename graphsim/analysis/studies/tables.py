"""What the three studies find. Money is in the model's unit.

A run that failed has its cause in `error` and NaN for every figure, and so has each mean, quantile and expected loss
that it would have been part of. In a `summary` such a figure is None.

Every `summary` has `unit`, `money_unit`, `step`, `draws`, `runs`, `failed_runs`, `seconds`, `findings`, and `valued`,
which is False where goods have no value per ton, so that `total_loss` leaves out those not delivered.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import geopandas as gpd
import pandas as pd

from graphsim.engine.measures import LOSS_PARTS
from graphsim.findings import Finding
from graphsim.model.built import BuiltModel
from graphsim.network.transport import TransportNetwork
from graphsim.settings.base import Settings
from graphsim.settings.scenario import Scenario

FIGURES = ("total_loss", *LOSS_PARTS, "extra_freight", "production_loss", "value_added_loss", "undelivered_tons")
"""The totals of a run. A table of runs has these, then `loss_per_step`, `steps`, `settled`, `warnings` and `error`."""
FACILITY_HOURS = "facility_hours_lost"
"""One more total, where the scenario has facilities."""
QUANTILES = {"p05": 0.05, "p25": 0.25, "median": 0.5, "p75": 0.75, "p95": 0.95}
SPREAD = ("mean", "std", "min", *QUANTILES, "max")


@dataclass(frozen=True, repr=False)
class Basis:
    """What a study was computed from."""

    network: TransportNetwork
    built: BuiltModel | None
    """None for the exposure of a network with no economy."""
    scenario: Scenario
    settings: dict[str, Settings]
    """The study's own, by their key in `run.json`."""
    hashes: dict[str, str]
    """The SHA-256 of each file that was read besides the model's."""
    varied_scenarios: Sequence[Scenario] = ()
    """Where the study was repeated, those that show how its disruptions differed."""


@dataclass(frozen=True, repr=False, eq=False)
class Study:
    _basis: Basis
    summary: dict[str, Any]
    """The headline figures, as in `summary.json`."""
    runs: pd.DataFrame
    """A row per simulation, with its `seed`, its totals, its `warnings` and, if it failed, its `error`."""
    findings: tuple[Finding, ...]
    """The warnings and repairs of the inputs and of the runs. Those of level `error` name the runs that failed."""


@dataclass(frozen=True, repr=False, eq=False)
class Repeatable(Study):
    """Under `assumptions` or `vary` it has these tables too, and its `summary` has `uncertainty`."""

    samples: pd.DataFrame | None = field(default=None, kw_only=True)
    """A row per repeat, with what was varied and what came of it; for a comparison, per intervention too."""
    quantiles: pd.DataFrame | None = field(default=None, kw_only=True)
    """The spread of each figure of `samples`, in each case of the grid."""
    drivers: pd.DataFrame | None = field(default=None, kw_only=True)
    """The `share` of the spread that comes from each thing that was varied."""


@dataclass(frozen=True, repr=False, eq=False)
class HazardTables(Repeatable):
    """`summary` has `events` (the table), `simulated` (False for exposure alone), `expected_annual_loss`,
    `expected_annual_damage`, `expected_annual_passenger_loss`, `expected_annual_cost` (their sum),
    `expected_annual_loss_at_least`, `expected_annual` (each figure of an event), `expected_annual_loss_over_draws`
    (mean, quantiles and extremes), `beyond_the_maps`, `depth_unit`, and the rules in words: `integration` and
    `sharing`. `runs` has `event`. A table has no column for a figure that the hazard does not give.
    """

    events: pd.DataFrame
    """A row per map, from frequent to rare: `event`, `return_period`, `exposed_edges`, `exposed_lines`, `exposed_km`,
    `not_covered_km`, `exposed_firms`, `exposed_output` and `not_covered_firms`. If simulated, also `disrupted_edges`,
    `disrupted_firms`, `total_loss` and the other totals (means over the draws), `weight` and `annual_loss`, which is
    `weight` x `total_loss` and adds up to the expected annual loss. Then `damage` and its parts, the figures of
    people, and `total_cost`."""
    edges: gpd.GeoDataFrame
    """A row per event and edge that is not known to be dry: `event`, `return_period`, `id`, `line`, `name`, `mode`,
    `km`, `status` (exposed, partly_covered or not_covered), `intensity` (the highest value that it touches),
    `exposed_km`, `not_covered_km`, `effect` (in words; empty for none) and, with an economy, `baseline_tons` a step."""
    firms: gpd.GeoDataFrame
    """The same for firms: `event`, `return_period`, `id`, `name`, `place`, `sector`, `output` (a year), `status`,
    `intensity`, `effect`, `damage` and its share of `total_loss`. It is empty without an economy."""
    sections: gpd.GeoDataFrame
    """A row per event and wet section, drawn as its wet part: `event`, `return_period`, `id`, `name`, `mode`, `kind`,
    `km`, `depth`, `wet_km`, `closed_days`, `effect`, `damage`, its shares of `total_loss` and `passenger_loss`, and
    their sum, `total_cost`."""
    risk: gpd.GeoDataFrame
    """A row per section, and for the struck firms of each place, with the same as yearly figures. They add up."""
    places: gpd.GeoDataFrame
    """The yearly loss that each place and country bears."""
    sectors: pd.DataFrame
    """The same by sector."""
    losses: pd.DataFrame
    """The same by event, place and sector."""
    causes: pd.DataFrame
    """Each event's loss by what first happened, and to which product."""
    cut_off: gpd.GeoDataFrame
    """A row per event and place that it cuts off by road: `id`, `name`, `population` and `days`."""
    explanations: dict[str, dict[str, Any]]
    """For each event, the explanation of its first draw."""
    _extents: list[Any]
    """The outline of each event, for drawing."""


@dataclass(frozen=True, repr=False, eq=False)
class ComparisonTables(Repeatable):
    """`summary` has `interventions` (the table), `measure` (`total_loss` or `expected_annual_loss`), `baseline_loss`
    and `valuation` (how benefit and cost are counted, in words). `runs` has `intervention`, and `event` for a hazard.
    """

    interventions: pd.DataFrame
    """The row `baseline`, then one per intervention: `intervention`, `loss` and `loss_avoided` (means over the draws),
    `avoided_share`, `avoided_min`, `avoided_median`, `avoided_max`, `draws_better`, `value_added_avoided`,
    a hazard's yearly `damage`, `passenger_loss`, `damage_avoided` and `passenger_loss_avoided` where it has them,
    `undelivered_tons_avoided`, `baseline_freight_saved` (a year, with nothing disrupted), `everyday_benefit` (its
    present value, for a change to the network), `benefit`, `cost`, `net_benefit`, `benefit_cost_ratio`, `failed_runs`
    and `benefit_with_others` (what it adds once the others are made)."""
    draws: pd.DataFrame
    """A row per intervention and draw: `intervention`, `seed`, `loss` and `loss_avoided`."""
    edges: gpd.GeoDataFrame
    """What each intervention does to the network: `intervention`, `change` (protected or added), `id`, `name`, `mode`
    and `km`."""
    interactions: pd.DataFrame
    """A row per combination that was run: `interventions`, `size`, its loss, benefit and cost, the `sum_of_parts` of
    its benefit, the `excess` over that, and `interaction` (reinforce, overlap or add up)."""


@dataclass(frozen=True, repr=False, eq=False)
class EnsembleTables(Study):
    """`summary` has `varied` (the keys of the grid) and `cases` (their number). For a scenario it has `total_loss`
    and `value_added_loss` (`mean`, `std`, `min`, `p05`, `p25`, `median`, `p75`, `p95` and `max` over all runs), and
    `quantiles` (the rows of that table for `total_loss`).
    For a sweep it has `of` and `top` (the first rows of `ranking`).

    `runs` has `case` (a point of the grid, from 0), a column per varied key, `seed` and `shock_seed`. A sweep's rows
    have `first` and `first_loss`, the element that ranks first and its loss, in place of the totals.
    """

    quantiles: pd.DataFrame
    """A row per case and total: `case`, the varied keys, `figure`, `runs`, `failed_runs`, `mean`, `std`, `min`, `p05`,
    `p25`, `median`, `p75`, `p95` and `max`. It is empty for a sweep."""
    timeseries: pd.DataFrame
    """The same statistics of `total_loss`, by `case` and `step`. It is empty for a sweep."""
    ranking: gpd.GeoDataFrame | None
    """For a sweep, a row per element and duration, the most often in the top ten first: `id`, `duration`,
    `top_ten_share`, `median_rank`, `best_rank`, `worst_rank`, `failed_runs`, and the statistics of its `total_loss`
    as `loss_mean`, `loss_p05` and so on. Where several things were varied, `driver` is the one that moves its loss
    most."""
    drivers: pd.DataFrame
    """A row for each thing that was varied: its `name`, its `subject` and `values` in words, its `share` of the
    spread, whether that is `clear` of chance, and the `lowest_median` and `highest_median` over its range."""
