"""The report of a hazard study."""

from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from graphsim.analysis.hazard.risk import COSTS, yearly_name
from graphsim.analysis.studies.tables import HazardTables
from graphsim.arrays import Ints
from graphsim.export import palette
from graphsim.export.report.explorer import Classes, Column, Overlay, by_size, explorer
from graphsim.export.report.losers import hardest_hit
from graphsim.export.report.studies import write_study_page
from graphsim.export.whereabouts import ends_of
from graphsim.export.words import TONS, Measure, measure_of, money, names_of
from graphsim.jsonable import jsonable
from graphsim.units import rounded
from graphsim.yardstick import yardstick_of

_KM, _DAYS, _YEARS = Measure("km"), Measure("days"), Measure("years")
_COST_LABELS = {"damage": "Damage", "total_loss": "Economic loss", "passenger_loss": "Passengers", "total_cost": "Sum"}
_WATER = "#0f9bb5"
_MOST_PLACES = 200
_LEADERS = 5
_Mapped = tuple[dict[str, Any], dict[str, Any]]


def _by_depth(table: pd.DataFrame, unit: str | None) -> tuple[Ints, Classes]:
    values, covered = table["depth"].to_numpy(np.float64), ~table["unknown"].to_numpy(np.bool_)
    levels = np.unique(values[np.isfinite(values)])

    def words(value: float) -> str:
        return f"{rounded(value)} m" if unit == "m" else f"class {rounded(value)}"

    if len(levels) > 5:
        scale = palette.RankScale.of(values)
        classes = scale.classes(words)
    else:
        scale = palette.RankScale(tuple(levels[1:]))
        classes = list(zip(map(words, levels), scale.colours, scale.widths, strict=False))
    # A short wet stretch would be lost as a thin line.
    classes = [(label, colour, width + 1.5) for label, colour, width in classes]
    unrated = [("not covered by the map", palette.MUTED, 1.2), ("exposed", palette.SERIES[2], 3.5)]
    return np.where(np.isfinite(values), 2 + np.searchsorted(scale.breaks, values, "right"), covered), unrated + classes


def _costs_in(table: pd.DataFrame, named: Any = str) -> list[str]:
    """The sum is shown only where there is something to add."""
    parts = [key for key in COSTS if named(key) in table]
    return [*parts, "total_cost"] if len(parts) > 1 else parts


def _with_ends(table: pd.DataFrame, study: HazardTables) -> pd.DataFrame:
    """A row that is drawn as its wet part has the ends of the whole."""
    whole = study.risk.drop_duplicates("id").set_index("id").geometry.reindex(table["id"]).to_numpy()
    return table.assign(ends=ends_of(np.where(pd.isna(whole), table.geometry, whole), study._basis.built))


def _extents(study: HazardTables) -> dict[str, Any]:
    return {
        name: shape for name, shape in zip(study.events["event"], study._extents, strict=False) if not shape.is_empty
    }


def _exposure_map(study: HazardTables, in_usd: Measure, key: str) -> _Mapped | None:
    basis, events, unit = study._basis, study.events, study.summary["depth_unit"]
    parts = [study.sections.assign(unknown=False)]
    if len(gaps := study.edges[study.edges["status"] != "exposed"]):
        parts.append(gaps[["event", "id", "name", "mode", "km", "not_covered_km", "geometry"]].assign(unknown=True))
    if len(firms := study.firms):
        unknown = firms["status"].str.endswith("covered")
        firms = firms.rename(columns={"intensity": "depth"}).assign(mode="firm", unknown=unknown)
        costs = [name for name in COSTS if name in firms]
        parts.append(firms.assign(total_cost=firms[costs].sum(axis=1, skipna=False)) if costs else firms)
    table = pd.concat(parts, ignore_index=True)
    if table.empty:
        return None
    keys = [key for key in ("unknown", "total_cost", "baseline_tons", "output", "wet_km") if key in table]
    table = table.sort_values(keys, ascending=[key == "unknown" for key in keys], kind="stable")
    label = {"m": "Depth", "class": "Class"}.get(unit, "Exposure")
    columns = [
        Column("depth", label, Measure("m" if unit == "m" else "")),
        Column("wet_km", "Wet", _KM),
        Column("not_covered_km", "Not covered", _KM),
        *(Column(name, _COST_LABELS[name], in_usd) for name in _costs_in(table)),
        Column("baseline_tons", f"Carries a {study.summary['step']}", TONS),
        Column("output", "Output a year", in_usd),
        Column("effect", "Effect"),
    ]
    return explorer(
        _with_ends(table, study),
        basis.network,
        basis.built,
        view="event",
        views={event: str(event) for event in events["event"]},
        columns=[column for column in columns if column.key in table and table[column.key].dropna().any()],
        classes=_by_depth(table, unit),
        legend=label,
        first=len(events) - 1,
        overlays=[Overlay(shape, f"{name} event", _WATER, view=name) for name, shape in _extents(study).items()],
        overlay_legend="Extent",
        key=key,
    )


def _risk_map(study: HazardTables, in_usd: Measure, ranked_by: str) -> _Mapped | None:
    risk, rated = study.risk, study.events.dropna(subset="return_period")["event"]
    if ranked_by not in risk or not (risk[ranked_by] > 0).any():
        return None
    widest = study.sections[study.sections["event"] == rated.iloc[-1]].set_index("id").geometry
    wet = widest.reindex(risk["id"]).to_numpy()
    table = gpd.GeoDataFrame(risk, geometry=np.where(pd.isna(wet), risk.geometry, wet), crs=risk.crs)
    table = table.assign(year="", mode=risk["mode"].mask(risk["kind"] == "firms", "firm"))
    in_tons = ranked_by != yearly_name("total_cost")
    columns = [
        *[Column(ranked_by, "Not delivered", TONS)] * in_tons,
        *(Column(yearly_name(name), _COST_LABELS[name], in_usd) for name in _costs_in(risk, yearly_name)[::-1]),
        Column("wet_km", "Wet", _KM),
        Column("wet_from_years", "Wet once in", _YEARS, ascending=True),
    ]
    extent = _extents(study).get(rated.iloc[-1])
    return explorer(
        _with_ends(table, study),
        study._basis.network,
        study._basis.built,
        view="year",
        views={"": "An average year"},
        columns=columns,
        classes=by_size(table[ranked_by].to_numpy(np.float64), TONS if in_tons else in_usd),
        legend="Not delivered a year" if in_tons else "Cost a year",
        overlays=[Overlay(extent, f"{rated.iloc[-1]} event", _WATER)] if extent else [],
        overlay_legend="Extent",
    )


def _bearers(study: HazardTables, figure: str, told: str | None) -> dict[str, list[tuple[str, float]]]:
    """In an average year; or in the event `told`, if there is none."""
    if study.losses.empty:
        return {}
    events = study.events.set_index("event")
    weights = events["weight"].fillna(0) if events["weight"].notna().any() else (events.index.to_series() == told) * 1
    losses, causes = (
        table.assign(amount=table[figure] * table["event"].map(weights)) for table in (study.losses, study.causes)
    )
    places = losses.rename(columns={"place": "id"}).groupby(["kind", "id", "name"], as_index=False, dropna=False)
    sectors = study.sectors.assign(amount=study.sectors["sector"].map(losses.groupby("sector")["amount"].sum()))
    goods = [f"{name}: {cause}" for name, cause in zip(names_of(causes, "product"), causes["cause"], strict=True)]
    return {
        "places": hardest_hit(places["amount"].sum(), "amount"),
        "sectors": hardest_hit(sectors, "amount", "sector"),
        "causes": hardest_hit(causes.assign(id=goods).groupby("id", as_index=False)["amount"].sum(), "amount"),
    }


def _cut_off(study: HazardTables) -> list[dict[str, Any]]:
    """Each place with its days in every event, the most populous first."""
    if study.cut_off.empty:
        return []
    places = study.cut_off.sort_values("population", ascending=False, kind="stable").drop_duplicates("id")
    days = study.cut_off.pivot(index="id", columns="event", values="days").reindex(places["id"])
    days = days.reindex(columns=study.events["event"]).to_numpy().tolist()
    rows: list[dict[str, Any]] = jsonable(places[["population"]].assign(name=names_of(places), days=days))
    return rows


def write_hazard_report(study: HazardTables, folder: Path) -> None:
    summary, events = study.summary, jsonable(study.events)
    in_usd, figure = money(summary["money_unit"] or 1), yardstick_of(summary).headline
    # What the page leads with: the sum of all costs, or tons where goods have no value.
    key = figure if figure != "total_loss" and summary["simulated"] else "total_cost"
    risk_map = _risk_map(study, in_usd, yearly_name(key))
    exposure_map = _exposure_map(study, in_usd, "exposure" if risk_map else "")
    maps = [one for one in (risk_map, exposure_map) if one]
    costed = [event for event in events if event.get(key) is not None]
    dearest = max(costed, key=lambda event: event[key], default=None)
    leaders = study.risk.head(_LEADERS if risk_map else 0)
    write_study_page(
        study,
        folder,
        "hazard.html",
        ({name: part for data, _ in maps for name, part in data.items()}, maps[0][1]) if maps else None,
        risk_map=risk_map and risk_map[1],
        exposure_map=exposure_map and exposure_map[1],
        events=events,
        worst=events[int(study.events["exposed_km"].argmax())],
        dearest=dearest,
        key=key,
        measure=in_usd if key == "total_cost" else measure_of(key, in_usd.size),
        costs={name: _COST_LABELS[name] for name in _costs_in(study.events)},
        leaders=list(zip(names_of(leaders), leaders.get(yearly_name(key), ()), strict=True)),
        ranked=len(study.risk),
        bearers=_bearers(study, figure, dearest and dearest["event"]),
        chains=study.explanations.get(dearest["event"], {}).get("chains", []) if dearest else [],
        cut_off=_cut_off(study),
        most_places=_MOST_PLACES,
        hazard=study._basis.settings["hazard"],
        passengers=study._basis.built.settings.transport.passengers
        if study._basis.built
        else study._basis.network.passengers,
    )
