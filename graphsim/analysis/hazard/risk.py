"""The tables of a map of risk: what each section and firm costs, who bears the loss, and why."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from graphsim.analysis.hazard.course import spans_of
from graphsim.analysis.hazard.harm import Harm
from graphsim.analysis.hazard.shares import CAUSES, place_numbers
from graphsim.analysis.people.isolation import Settlements
from graphsim.analysis.people.passengers import PASSENGER_FIGURES, Traffic
from graphsim.arrays import Floats, sum_by
from graphsim.evaluate.evaluator import Strike
from graphsim.model.built import BuiltModel
from graphsim.network.parts import lines_of
from graphsim.network.transport import TransportNetwork
from graphsim.settings.scenario import Scenario

COSTS = ("damage", "total_loss", "passenger_loss")
"""The parts of `total_cost`."""
YEARLY = {"total_loss": "expected_annual_loss", "total_cost": "expected_annual_cost"}
Trace = Mapping[str, Any] | None
"""What a `Tracer` found; None for a run that failed."""
_BORNE = ["total_loss", "value_added_loss", "undelivered_tons"]


def yearly_name(figure: str) -> str:
    return YEARLY.get(figure, f"expected_annual_{figure}")


def yearly(values: Floats, weights: Floats) -> Floats:
    """From a row for each event. It is NaN if none has a return period."""
    rated = ~np.isnan(weights)
    return np.asarray(weights[rated] @ values[rated] if rated.any() else np.full(values.shape[1:], np.nan))


class People(NamedTuple):
    figures: dict[str, Floats]
    """For each event."""
    by_section: Floats | None
    """Events x sections: the passengers' loss, where traffic is counted."""
    cut_off: gpd.GeoDataFrame


class PassengerLoss:
    """What some strikes cost passengers, shared among the edges. It is nothing where no traffic is counted."""

    def __init__(self, built: BuiltModel, scenario: Scenario) -> None:
        self._network = built.transport
        self._scenario = scenario
        self._traffic = Traffic.of(built)
        self.counted = self._traffic is not None

    def by_edge(self, strikes: Sequence[Strike]) -> Floats:
        loss = np.zeros(len(self._network.edges))
        if self._traffic:
            for condition, days in spans_of(self._network, strikes, self._scenario):
                loss += days * self._traffic.daily_loss(condition).by_edge
        return loss


def people_in(subject: BuiltModel | TransportNetwork, harm: Harm) -> People:
    network = subject.transport if isinstance(subject, BuiltModel) else subject
    spans = [spans_of(network, strikes, harm.scenario) for strikes in harm.all_strikes]
    figures, by_section, cut_off = {}, None, gpd.GeoDataFrame(geometry=[], crs="EPSG:4326")
    if traffic := Traffic.of(subject):
        totals, by_section = np.zeros((len(spans), len(PASSENGER_FIGURES))), np.zeros(harm.damage.shape)
        for event, own in enumerate(spans):
            for condition, days in own:
                daily = traffic.daily_loss(condition)
                totals[event] += days * daily.figures
                by_section[event] += days * sum_by(harm.section_of_edge + 1, daily.by_edge, len(harm.sections) + 1)[1:]
        figures = dict(zip(PASSENGER_FIGURES, totals.T, strict=True))
    if isinstance(subject, BuiltModel) and not network.edges.empty:
        places = Settlements(subject)
        days_out = np.array([places.days_cut_off(own) for own in spans])
        people = places.table["population"].to_numpy()
        figures["places_cut_off"] = (days_out > 0).sum(axis=1)
        if not np.isnan(people).all():
            figures["people_cut_off"] = (days_out > 0) @ np.nan_to_num(people)
        cut_off = _by_event(harm, places.table, {"days": days_out}, days_out > 0, "population")
    return People(figures, by_section, cut_off)


def _by_event(harm: Harm, table: pd.DataFrame, figures: Mapping[str, Floats], kept: Any, largest: str) -> Any:
    """A row for each event and each row of the table that is `kept`. `figures` are events x rows."""
    event, row = np.nonzero(kept)
    labels = {
        "event": pd.array([one.name for one in harm.events], "str")[event],
        "return_period": np.array([one.return_period or np.nan for one in harm.events])[event],
    }
    own = table.iloc[row].reset_index(drop=True).assign(**{name: one[event, row] for name, one in figures.items()})
    own = own.assign(**labels)[[*labels, *own.columns.drop("geometry"), "geometry"]]
    return own.iloc[np.lexsort((-own[largest].to_numpy(np.float64), event))].reset_index(drop=True)


def mean_of_draws(traces: Sequence[Sequence[Trace]], *keys: str, shape: tuple[int, ...]) -> Floats:
    """For each event. It is NaN where a run failed."""

    def found(trace: Any) -> Floats:
        for key in keys:
            trace = trace and trace[key]
        return np.full(shape, np.nan) if trace is None else np.array(trace, np.float64)

    return np.array([np.mean([found(trace) for trace in own], axis=0) for own in traces])


def _wet_lines(network: TransportNetwork, harm: Harm, event: int) -> Any:
    """The wet parts of each section; all of it where they are not known."""
    parts, shapes = harm.wet[event].parts, harm.sections.geometry.to_numpy(copy=True)
    if not len((parts := parts.take(harm.section_of_edge[parts.edge] >= 0)).edge):
        return shapes
    parts = parts.merged()
    parts = parts.take(np.argsort(harm.section_of_edge[parts.edge], kind="stable"))
    lines = lines_of(parts, network.edges.geometry.to_numpy())
    return shapely.multilinestrings(lines, indices=harm.section_of_edge[parts.edge], out=shapes)


def _effects(harm: Harm) -> Any:
    """Events x sections: the effect where the water is deepest."""
    words = np.full(harm.depth.shape, "", object)
    for event, own in enumerate(harm.by_edge):
        effects = harm.effects(event)
        struck = np.flatnonzero((effects != "") & (harm.section_of_edge >= 0))
        struck = struck[np.argsort(own.depth[struck], kind="stable")]
        words[event, harm.section_of_edge[struck]] = effects[struck]
    return words


def with_sum(figures: Mapping[str, Floats]) -> dict[str, Floats]:
    parts = [figures[name] for name in COSTS if name in figures]
    return {**figures, "total_cost": np.sum(parts, axis=0)} if parts else dict(figures)


def sections_by_event(
    network: TransportNetwork, harm: Harm, figures: Mapping[str, Floats], tons: Floats | None
) -> gpd.GeoDataFrame:
    """`figures` are events x sections, and `tons` are each edge's. Each row is drawn as its wet part."""
    sections = harm.sections
    if tons is not None:
        sections = sections.assign(baseline_tons=pd.Series(tons).groupby(harm.section_of_edge).max())
    wet = harm.depth > -np.inf
    own = {"depth": np.where(np.isfinite(harm.depth), harm.depth, np.nan), "wet_km": harm.wet_km}
    shapes = np.array([_wet_lines(network, harm, event) for event in range(len(harm.events))], object)
    own |= {"closed_days": harm.closed_days, "effect": _effects(harm), **with_sum(figures), "wet_part": shapes}
    table = _by_event(harm, sections, own, wet, "total_cost" if figures else "wet_km")
    return table.set_geometry(gpd.array.from_shapely(table.pop("wet_part").to_numpy(), crs=network.edges.crs))


def risk_table(
    harm: Harm, of_sections: Mapping[str, Floats], of_firms: Mapping[str, Floats], built: BuiltModel | None
) -> gpd.GeoDataFrame:
    """The yearly figures of each section, and of the firms of each place, the dearest first."""
    figures = {yearly_name(name): yearly(values, harm.weights) for name, values in with_sum(of_sections).items()}
    periods = np.array([event.return_period or np.inf for event in harm.events])[:, None]
    first_wet = np.where(harm.depth > -np.inf, periods, np.inf).min(axis=0)
    table = harm.sections.assign(
        wet_from_years=np.where(np.isfinite(first_wet), first_wet, np.nan),
        wet_km=harm.wet_km.max(axis=0),
        **figures,
    )
    struck = np.any([np.nan_to_num(values).any(axis=0) for values in of_firms.values()], axis=0)
    if built and np.any(struck):
        own = {yearly_name(name): yearly(values, harm.weights) for name, values in with_sum(of_firms).items()}
        firms = harm.firms[["place", "geometry"]].assign(**dict.fromkeys(figures, 0.0) | own)[struck].groupby("place")
        places = firms[list(figures)].sum(min_count=1).join(firms["geometry"].first())
        names = "Firms at " + _place_table(built).drop_duplicates("id").set_index("id")["name"][places.index].to_numpy(
            object
        )
        places = places.assign(id="firms:" + places.index, name=names, mode="", kind="firms")
        table = pd.concat([table, gpd.GeoDataFrame(places, crs=harm.firms.crs)], ignore_index=True)
    order = [name for name in ("expected_annual_undelivered_tons", "expected_annual_cost", "wet_km") if name in table]
    table = table.sort_values(order, ascending=False, kind="stable", ignore_index=True)
    return gpd.GeoDataFrame(table[[*table.columns.drop("geometry"), "geometry"]])


class Bearers(NamedTuple):
    losses: pd.DataFrame
    places: gpd.GeoDataFrame
    sectors: pd.DataFrame
    causes: pd.DataFrame


def _place_table(built: BuiltModel) -> gpd.GeoDataFrame:
    agents = built.suppliers.nodes.assign(number=place_numbers(built))
    first = agents.sort_values("kind", key=lambda kind: kind != "household", kind="stable").drop_duplicates("number")
    first = first.sort_values("number", ignore_index=True)
    table = first[["place", "name", "region", "geometry"]].rename(columns={"place": "id"})
    return table.assign(kind=np.where(first["kind"] == "country", "country", "place"))


def _with_yearly(table: pd.DataFrame, key: str, losses: pd.DataFrame, harm: Harm, failed: Any) -> Any:
    for name in _BORNE:
        values = np.zeros((len(harm.events), len(table)))
        np.add.at(values, (losses["number"], losses[key]), losses[name])
        values[failed] = np.nan
        table = table.assign(**{yearly_name(name): yearly(values, harm.weights)})
    order = [yearly_name("total_loss"), yearly_name("undelivered_tons")]
    return table.sort_values(order, ascending=False, kind="stable", ignore_index=True)


def bearers(built: BuiltModel, harm: Harm, traces: Sequence[Sequence[Trace]]) -> Bearers:
    """Who bears the loss of each event, and what first happened to the goods."""
    products, places = built.suppliers.products, _place_table(built)
    sectors = products.drop_duplicates("sector").sort_values("sector", ignore_index=True)[["sector", "name", "type"]]
    failed = np.array([None in own for own in traces])
    types = dict.fromkeys(("number", "place", "sector"), "int64") | dict.fromkeys(_BORNE, "float64")
    draws = [
        pd.DataFrame(trace["losses"]).assign(number=event)
        for event, own in enumerate(traces)
        for trace in own
        if trace and not failed[event]
    ]
    found = pd.concat([pd.DataFrame(columns=list(types)), *draws]).astype(types).groupby(list(types)[:3])
    losses = (found.sum() / len(traces[0])).reset_index()
    names = np.array([event.name for event in harm.events], object)
    named = pd.DataFrame(
        {
            "event": names[losses["number"]],
            "place": places["id"].to_numpy()[losses["place"]],
            "name": places["name"].to_numpy()[losses["place"]],
            "kind": places["kind"].to_numpy()[losses["place"]],
            "sector": sectors["sector"].to_numpy()[losses["sector"]],
        },
        dtype="str",
    ).join(losses[_BORNE])
    named["annual_loss"] = harm.weights[losses["number"]] * losses["total_loss"]

    headline = built.suppliers.yardstick.headline
    by_cause = mean_of_draws(traces, "causes", shape=(len(CAUSES), len(products)))
    event, cause, product = np.nonzero(by_cause > 0)
    labels = {"event": names[event], "cause": np.array(list(CAUSES))[cause]}
    labels |= {name: products[column].to_numpy()[product] for name, column in (("product", "id"), ("name", "name"))}
    amount = by_cause[event, cause, product]
    causes = pd.DataFrame(labels, dtype="str").assign(**{headline: amount, "a_year": harm.weights[event] * amount})
    return Bearers(
        named,
        _with_yearly(places, "place", losses, harm, failed),
        _with_yearly(sectors, "sector", losses, harm, failed),
        causes.iloc[np.lexsort((-amount, event))].reset_index(drop=True),
    )
