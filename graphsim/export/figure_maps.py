"""Maps of flows and of rankings, as matplotlib figures."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any, cast

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from graphsim.analysis import results
from graphsim.antimeridian import split_at_antimeridian
from graphsim.arrays import Floats, ratio
from graphsim.engine.history import History
from graphsim.errors import InputError, listing, suggest
from graphsim.export import palette
from graphsim.export.backdrop import Box, backdrop, box_around, country_names, home_box
from graphsim.export.figures import NotebookFigure
from graphsim.export.lettering import MapLabels, lettered
from graphsim.export.timeseries import Timeseries
from graphsim.export.words import Measure, lasting, measure_of, names_of, place_labels
from graphsim.network.firm_names import firm_names
from graphsim.network.transport import TransportNetwork
from graphsim.units import StepName

_WIDEST, _LARGEST = 5.0, 26.0  # Points, for lines and for circles.
_BORDER: dict[str, Any] = {"fill": False, "edgecolor": palette.BORDER, "linestyle": (0, (5, 2)), "zorder": 0.5}
_MOST_NAMES = 14
_LISTED: dict[str, Any] = {"width": 38, "max_lines": 3, "subsequent_indent": "    ", "placeholder": "…"}
_ROOM_BESIDE_LEGEND = 0.85


def _key(label: str, colour: str, width: float = 2.5, **style: Any) -> Line2D:
    return Line2D([], [], color=colour, linewidth=width, label=label, **style)


class _Sheet:
    """A map in degrees, true to scale at its middle."""

    def __init__(self, title: str, box: Sequence[float], ax: Axes | None) -> None:
        if len(box) != 4 or box[0] == box[2] or not -90 <= box[1] < box[3] <= 90:
            raise InputError(f"bounds must be west, south, east and north in degrees, not {box}.")
        west, south, east, north = box
        east += 360 * (east < west)
        stretch = 1 / max(0.2, np.cos(np.radians((south + north) / 2)))
        self._middle = (west + east) / 2
        self._crosses = east > 180 or west < -180
        height = np.clip(7.2 * stretch * (north - south) / (east - west), 3.8, 8)
        self.ax = ax or NotebookFigure(figsize=(9.6, height + 0.45), layout="compressed").add_subplot()
        self.figure = cast(Figure, self.ax.get_figure(root=True))
        self.ax.set(xlim=(west, east), ylim=(south, north), aspect=stretch, xticks=[], yticks=[])
        title, font = lettered(title)
        self.ax.set_title(title, loc="left", fontweight="bold", fontsize="medium", **font)
        self.labels = MapLabels(self.ax, _ROOM_BESIDE_LEGEND)
        self.ax.spines[:].set_color(palette.NETWORK)
        self.ax.set_facecolor(palette.SEA)
        world = backdrop((west, south, east, north))
        for shift in (-360, 0, 360) if self._crosses else (0,):
            window, moved = (west - shift - 30, south - 30, east - shift + 30, north + 30), np.array([shift, 0])
            near = {name: shapely.get_parts(shapely.clip_by_rect(shapes, *window)) for name, shapes in world.items()}
            rings = shapely.get_rings(shapely.orient_polygons(near["land"]))
            land = Path.make_compound_path(
                *(Path(shapely.get_coordinates(ring) + moved, closed=True) for ring in rings)
            )
            self.ax.add_artist(PathPatch(land, facecolor=palette.LAND, linewidth=0, zorder=0))
            for name, width in ("provinces", 0.25), ("borders", 0.7):
                lines = Path.make_compound_path(*(Path(shapely.get_coordinates(line) + moved) for line in near[name]))
                self.ax.add_artist(PathPatch(lines, linewidth=width, **_BORDER))

    def _placed(self, lon: Floats) -> Floats:
        """What to add to longitudes, so that they fall on this side of the antimeridian."""
        return 360 * np.round((self._middle - lon) / 360) * self._crosses

    def draw(self, shapes: Any, colours: Any, widths: Any, **style: Any) -> None:
        """Lines of these widths, and points of three times that across. Later ones lie on top."""
        parts, row = shapely.get_parts(split_at_antimeridian(shapes), return_index=True)
        parts, row = parts[~shapely.is_empty(parts)], row[~shapely.is_empty(parts)]
        colours, widths = (np.broadcast_to(values, len(shapes))[row] for values in (colours, widths))
        xy, part = shapely.get_coordinates(parts, return_index=True)
        xy[:, 0] += self._placed(shapely.bounds(parts)[:, ::2].mean(axis=1))[part]
        is_line = shapely.get_dimensions(parts) == 1
        if is_line.any():
            lines = np.split(xy[is_line[part]], np.flatnonzero(np.diff(part[is_line[part]])) + 1)
            style.update(capstyle="round", zorder=2)
            drawn = LineCollection(lines, colors=colours[is_line].tolist(), linewidths=widths[is_line], **style)
            self.ax.add_collection(drawn, autolim=False)
        if not is_line.all():
            sizes, at = (3 * widths[~is_line]) ** 2, xy[~is_line[part]]
            self.ax.scatter(
                at[:, 0], at[:, 1], sizes, colours[~is_line].tolist(), edgecolors="white", linewidths=0.4, zorder=2
            )

    def spots(self, shapes: Any) -> Floats:
        """A point on each shape."""
        points = shapely.point_on_surface(shapes)
        lines = shapely.get_dimensions(shapes) == 1
        points[lines] = shapely.line_interpolate_point(split_at_antimeridian(shapes[lines]), 0.5, normalized=True)
        lon, lat = shapely.get_x(points), shapely.get_y(points)
        return np.column_stack([lon + self._placed(lon), lat])

    def name_places(self, places: gpd.GeoDataFrame) -> None:
        """The first few that are on the map and have room, and then the countries that are large on it."""
        written = 0
        for name, spot in zip(place_labels(places, "id"), self.spots(places.geometry.to_numpy()), strict=True):
            written += written < _MOST_NAMES and self.labels.write(name, spot)
        for name, lon, lat, across in country_names():
            if across > np.ptp(self.ax.get_xlim()) / 12:
                spot = self.spots(shapely.points([[lon, lat]]))[0]
                self.labels.write(name.upper(), spot, color=palette.BORDER, zorder=1)

    def legend(self, groups: dict[str, list[Line2D]]) -> None:
        keys = [key for title, group in groups.items() if group for key in (_key(title, "none"), *group)]
        style: dict[str, Any] = {"frameon": False, "fontsize": 8, "labelspacing": 0.6, "borderaxespad": 0}
        legend = self.ax.legend(handles=keys, loc="upper left", bbox_to_anchor=(1.01, 1), **style)
        for text in legend.get_texts():
            words, font = lettered(text.get_text())
            text.set(text=words, fontweight="bold" if text.get_text() in groups else "normal", **font)


def _with_margin(box: Box) -> Box:
    west, south, east, north = box
    margin = 0.05 * max(east - west, north - south)
    return west - margin, max(-90, south - margin), east + margin, min(90, north + margin)


def _round_sizes(largest: float) -> list[float]:
    return [10.0 ** (np.floor(np.log10(largest)) - less) for less in (0, 1)] if largest > 0 else []


def _mark_disruptions(sheet: _Sheet, flows: gpd.GeoDataFrame) -> list[Line2D]:
    keys = []
    for status, marker, dashes in ("closed", "X", "-"), ("degraded", "v", ":"):
        if len(shapes := flows.geometry[flows["status"] == status].to_numpy()):
            sheet.draw(shapes, palette.INK, 1.3, linestyles=dashes)
            # One mark in each cell of a grid, or a closed city would be a blot.
            spots = sheet.spots(shapes)
            cells = np.floor((spots - spots.min(axis=0)) * 16 / np.ptp(sheet.ax.get_xlim()))
            spots = spots[np.unique(cells, axis=0, return_index=True)[1]]
            style: dict[str, Any] = {"marker": marker, "markersize": 7, "markeredgecolor": "white", "linestyle": ""}
            sheet.ax.plot(*spots.T, color=palette.INK, markeredgewidth=0.6, zorder=5, **style)
            keys.append(_key(status, palette.INK, **style))
    return keys


def _mark_losses(sheet: _Sheet, places: gpd.GeoDataFrame, timeseries: Timeseries) -> list[Line2D]:
    places = places[places.geometry.notna()].sort_values(timeseries.loss_column, ascending=False, kind="stable")
    spots, losses = sheet.spots(places.geometry.to_numpy()), places[timeseries.loss_column].clip(lower=0).to_numpy()
    sheet.name_places(places)
    most, fill = losses.max(initial=0), to_rgba(palette.LOSS, 0.2)
    areas = _LARGEST**2 * losses / (most or 1)
    sheet.ax.scatter(spots[:, 0], spots[:, 1], areas, color=fill, edgecolors=palette.LOSS, linewidths=0.6, zorder=3)
    style: dict[str, Any] = {"marker": "o", "markerfacecolor": fill, "markeredgewidth": 0.6, "linestyle": ""}
    return [
        _key(timeseries.lost(size), palette.LOSS, markersize=_LARGEST * np.sqrt(size / most), **style)
        for size in _round_sizes(most / 2)
    ]


def plot_flows(
    history: History,
    step: int | None,
    product: str | Iterable[str] | None,
    cargo: str | Iterable[str] | None,
    bounds: Sequence[float] | None,
    ax: Axes | None,
) -> Figure:
    engine = history.engine_at(history.first_disrupted_step or 0 if step is None else step)
    products, cargoes = ([names] if isinstance(names, str) else list(names or ()) for names in (product, cargo))
    flows, timeseries = results.flows(engine, products or None, cargoes or None), Timeseries(history, engine)
    goods = f" ({listing([*products, *cargoes], 4)})" if products or cargoes else ""
    title = f"Freight{goods} in {timeseries.step_name} {engine.step}"
    sheet = _Sheet(title, _with_margin(home_box(engine.built)) if bounds is None else bounds, ax)
    shapes, now, normal = (flows[name].to_numpy() for name in ("geometry", "tons", "baseline_tons"))
    tons = np.maximum(now, normal)
    change = np.where((normal == 0) & (now > 0), np.inf, ratio(now, normal, 1.0) - 1)
    classes, steady = np.searchsorted(palette.CHANGE_BREAKS, change, "right"), len(palette.CHANGE_BREAKS) // 2
    colours = np.where(tons > 0, np.array(list(palette.CHANGE_CLASSES.values()))[classes], palette.NETWORK)
    by_mode = (classes == steady) & ((tons > 0) | flows["mode"].isin(palette.OPEN_MODES))
    colours = flows["mode"].map(palette.MODE_COLOURS).where(by_mode).fillna(pd.Series(colours, flows.index)).to_numpy()
    carrying = set(flows["mode"][tons > 0])
    modes = [_key(mode, colour) for mode, colour in palette.MODE_COLOURS.items() if mode in carrying]
    widths = np.maximum(np.where(classes == steady, 0.25, 0.6), _WIDEST * np.sqrt(tons / (tons.max() or 1)))
    order = np.argsort(np.abs(classes - steady), kind="stable")
    sheet.draw(shapes[order], colours[order], widths[order])

    grey, most = list(palette.CHANGE_CLASSES.values())[steady], tons.max()
    changes = [_key(label, colour) for label, colour in reversed(palette.CHANGE_CLASSES.items())]
    sizes = [_key(Measure("")(size), grey, _WIDEST * np.sqrt(size / most)) for size in _round_sizes(most)]
    sheet.legend(
        {
            "Against normal": changes + _mark_disruptions(sheet, flows),
            "Within 5%, by mode": modes if carrying - {"road", "transfer"} else [],
            f"Tons a {timeseries.step_name}": sizes,
            "Loss over the whole run": _mark_losses(sheet, results.places(history), timeseries),
        }
    )
    return sheet.figure


def _largest_first(places: gpd.GeoDataFrame | None) -> gpd.GeoDataFrame:
    if places is None:
        return gpd.GeoDataFrame({"id": [], "kind": []}, geometry=[])
    if "name" not in places or not isinstance(places, gpd.GeoDataFrame):
        raise InputError("places must be a GeoDataFrame with a column `name`, such as `model.suppliers.nodes`.")
    if {"kind", "purchases"} <= set(places):
        places = places[places["kind"] != "firm"].sort_values(["kind", "purchases"], ascending=False)
    places = places[places.geometry.notna()]
    return (places.to_crs(4326) if places.crs else places).assign(id=places.get("id", ""), kind=places.get("kind", ""))


def plot_ranking(
    ranking: gpd.GeoDataFrame,
    *,
    column: str | None = None,
    duration: int | None = None,
    top: int = 5,
    network: TransportNetwork | None = None,
    places: gpd.GeoDataFrame | None = None,
    money_unit: float | None = None,
    step: StepName | None = None,
    bounds: Sequence[float] | None = None,
    ax: Axes | None = None,
) -> Figure:
    """A map of `model.criticality()`, or of an ensemble's `ranking`, with the `top` elements numbered.

    Parameters
    ----------
    ranking
        The table to draw.
    column
        The figure to show; by default the one that the table was ranked by.
    duration
        By default the shortest.
    top
        How many elements to number and list.
    network
        `model.transport`, to see the rest of it.
    places
        Points with a `name`, the most important first; or `model.suppliers.nodes`, for the model's largest places.
    money_unit, step
        The USD in a unit of the table's money, and the length of its steps. A ranking knows both, unless it was read
        from a file or merged with another table.
    bounds
        West, south, east and north, in degrees.
    ax
        The axes to draw in, in place of a new figure.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that holds the map.

    Examples
    --------
    >>> import graphsim as gs
    >>> model = gs.load(gs.demo_folder(), {"economy.places.merge_to": 6})
    >>> ranking = model.criticality(of="edges", where={"name": "Port of Houston"}, jobs=1)
    >>> gs.plot_ranking(ranking).axes[0].get_title("left")
    'Total loss if each fails alone for 1 week'
    """
    column = column or ("top_ten_share" if "top_ten_share" in ranking else ranking.attrs.get("rank_by", "total_loss"))
    if column not in (figures := ranking.select_dtypes("number").columns):
        raise InputError(f"The ranking has no figure '{column}'.{suggest(column, figures)}")
    if ranking.empty or ranking.geometry.isna().all():
        raise InputError("The ranking has nothing to put on a map.")
    durations = sorted(set(ranking["duration"]))
    if duration is not None and duration not in durations:
        raise InputError(f"The ranking has no duration {duration}, only {listing(durations)}.")
    table = ranking[(ranking["duration"] == (duration or durations[0])) & ranking.geometry.notna()]
    table = table.sort_values(column, ascending=False, kind="stable")
    shapes, values = table.geometry.to_numpy(), table[column].to_numpy(np.float64, na_value=np.nan)
    money_unit, step = money_unit or ranking.attrs.get("money_unit"), step or ranking.attrs.get("step")
    # The `loss_` columns of an ensemble hold whatever it was ranked by, which need not be money.
    unit_of = ranking.attrs.get("rank_by", column) if column.startswith("loss_") else column
    measure, heading = measure_of(unit_of, money_unit), column.replace("_", " ").capitalize()
    lasts = lasting(duration or durations[0], step) if step else f"the duration {duration or durations[0]}"

    inland = ~table["mode"].isin(palette.OPEN_MODES).to_numpy() if "mode" in table else np.ones(len(table), np.bool_)
    box = box_around(shapes[inland] if inland.any() else shapes)
    assert box is not None
    sheet = _Sheet(f"{heading} if each fails alone for {lasts}", _with_margin(box) if bounds is None else bounds, ax)
    sheet.draw(network.edges.geometry.to_numpy() if network else shapes, palette.NETWORK, 0.4)
    scale, shown = palette.RankScale.of(values), np.flatnonzero(values > 0)[::-1]
    classes = np.searchsorted(scale.breaks, values[shown], "right")
    sheet.draw(shapes[shown], np.array(scale.colours)[classes], 0.7 * np.array(scale.widths)[classes])
    keys = [_key(label, colour, 0.7 * width) for label, colour, width in scale.classes(measure)][::-1]
    if (failed := np.isnan(values)).any():
        sheet.draw(shapes[failed], palette.SERIES[0], 1.2, linestyles=":")
        keys.append(_key("no figure", palette.SERIES[0], 1.2, linestyle=":"))

    first = table.iloc[shown[::-1][:top]]
    for number, spot in enumerate(sheet.spots(first.geometry.to_numpy()), 1):
        sheet.labels.write(str(number), spot, may_move=True, size=10, fontweight="bold")
    sheet.name_places(_largest_first(places))
    names = firm_names(first) if {"name", "place", "sector"} <= set(first) else names_of(first)
    listed = [_key(textwrap.fill(f"{number}  {name}", **_LISTED), "none") for number, name in enumerate(names, 1)]
    if measure.name != measure_of(unit_of, 1).name:
        heading += ", in the model's money"
    sheet.legend({heading: keys, "Highest": listed})
    return sheet.figure
