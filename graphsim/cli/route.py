"""`graphsim route`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import graphsim as gs
from graphsim.cli.console import Console, JsonOption, QuietOption, SetOption, overrides_of
from graphsim.cli.selection import id_or_column


def _point(text: str, option: str) -> tuple[float, float]:
    try:
        lon, lat = map(float, text.split(","))
    except ValueError:
        raise gs.InputError(f"{option} {text}: write a longitude and a latitude, such as -87.6,41.9.") from None
    return lon, lat


def _weights(text: str) -> dict[str, float]:
    try:
        return {name.strip(): float(weight) for name, weight in (part.split("=") for part in text.split(","))}
    except ValueError:
        raise gs.InputError(f"--prefer {text}: write it as cost=1,time=0.5,reliability=0.") from None


def _closure(text: str) -> str | dict[str, str]:
    column, value = id_or_column(text)
    return {column: value} if column else value


def _figures(way: "gs.Route") -> dict[str, Any]:
    figures = {name: getattr(way, name) for name in ("km", "hours", "cost", "reliability", "full_cost", "score")}
    return figures | {"edges": list(way.edges), "best_for": list(way.best_for)}


def route(
    source: Annotated[Path, typer.Argument(metavar="SOURCE", help="A model, a store, or a file of lines.")],
    origin: Annotated[str, typer.Option("--from", metavar="LON,LAT", help="Where the goods start.")],
    destination: Annotated[str, typer.Option("--to", metavar="LON,LAT", help="Where they go.")],
    close: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Close an edge, or all with COLUMN=VALUE. Repeatable.")
    ] = None,
    prefer: Annotated[
        str | None, typer.Option(metavar="cost=1,time=0", help="Weights of cost, time, reliability and distance.")
    ] = None,
    cargo: Annotated[str, typer.Option(metavar="CLASS", help="The class of cargo.")] = "container",
    usd_per_ton: Annotated[
        float | None, typer.Option(metavar="USD", help="The goods' value, which prices time and risk.")
    ] = None,
    alternatives: Annotated[int, typer.Option(metavar="K", help="Also score the K shortest paths.")] = 0,
    mode: Annotated[str | None, typer.Option(metavar="M", help="The mode of a file of lines; road by default.")] = None,
    crs: Annotated[str | None, typer.Option("--crs", metavar="CRS", help="For a file of lines without one.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the route and its rivals as GeoJSON.")] = None,
    settings: SetOption = None,
    as_json: JsonOption = False,
    quiet: QuietOption = False,
) -> None:
    """Find the best route between two points, and its rivals.

    Example: graphsim route model.yaml --from -87.6,41.9 --to -95.4,29.8 --close mode=rail
    """
    from graphsim.api.loading import files_of, load_network
    from graphsim.api.routes import RouteFinder
    from graphsim.export.routes import write_route

    console, points = Console(as_json, quiet), [_point(origin, "--from"), _point(destination, "--to")]
    weights = None if prefer is None else _weights(prefer)
    overrides = overrides_of(settings)
    finder = RouteFinder(*load_network(source, overrides, mode, crs))
    best = finder.find(points, [_closure(text) for text in close or []], weights, cargo, alternatives, usd_per_ton)
    if out:
        write_route(best, out, files_of([source], overrides))
    rivals = [_figures(way) for way in best.candidates]
    console.result({"found": best.found, **_figures(best), "attached_km": best.attached_km, "candidates": rivals})
    rows = [
        [
            "chosen" if best.found and not rank else "rival",
            ", ".join(way.best_for),
            *(f"{way.km:,.1f}", f"{way.hours:,.1f}", f"{way.cost:,.2f}", f"{way.reliability:.3f}"),
            f"{way.full_cost:,.2f}",
            "dropped" if way.score is None else f"{way.score:.4f}",
        ]
        for rank, way in enumerate(best.candidates)
    ]
    if rows:
        console.table(
            ["", "best for", "km", "hours", "USD/t", "reliability", "full cost", "score"], rows, text_columns=2
        )
    if not best.found:
        console.say("There is no route that this cargo may take.")
    console.say("The two points lie {:,.1f} km and {:,.1f} km from the network.".format(*best.attached_km))
