"""`graphsim run`."""

from pathlib import Path
from typing import Annotated

import typer

import graphsim as gs
from graphsim.cli.console import (
    AnonymousOption,
    Console,
    JsonOption,
    ModelArgument,
    OutOption,
    QuietOption,
    SaveAsOption,
    ScenarioArgument,
    SetOption,
    overrides_of,
)
from graphsim.units import figure
from graphsim.yardstick import yardstick_of

_OTHER_LINES = {
    "undelivered_tons": ("Not delivered to final buyers", "t"),
    "extra_ton_km": ("Extra haulage", "t-km"),
    "facility_hours_lost": ("Facilities out of service", "hours"),
}


def _show(console: Console, result: "gs.Result", out: Path) -> None:
    summary = result.summary
    from graphsim.engine.measures import LOSS_LABELS

    lines = yardstick_of(summary).figures_with(LOSS_LABELS)
    rows = [(label, figure(summary[key]), summary["unit"]) for key, label in lines.items()]
    rows += [(label, figure(summary[key]), unit) for key, (label, unit) in _OTHER_LINES.items() if summary.get(key)]
    console.table(["", "amount", "unit"], rows)
    ending = "Settled after" if summary["settled"] else "Stopped, not settled, after"
    seconds = summary["seconds"]
    console.say(
        f"{ending} {summary['steps']} {summary['step']}s. {summary['counts']['firms']:,} firms and "
        f"{summary['counts']['links']:,} links: {seconds['build']:.1f} s to build, {seconds['simulate']:.1f} s to run."
    )
    console.say(f"Results are in {out}. Open {out / 'report.html'} in a browser, or {out / 'flows.geojson'} in a GIS.")
    console.result(summary)


def run(
    model: ModelArgument,
    out: OutOption,
    scenario: ScenarioArgument = None,
    detail: Annotated[bool, typer.Option("--detail", help="Also write Parquet tables of every step.")] = False,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from the last checkpoint in the folder.")] = False,
    flows: Annotated[
        list[int] | None, typer.Option(metavar="STEP", help="Also write the flow map of this step. Repeatable.")
    ] = None,
    links: Annotated[bool, typer.Option("--links", help="Also write the supplier links as lines.")] = False,
    product: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this product or sector on those maps. Repeatable.")
    ] = None,
    cargo: Annotated[
        list[str] | None, typer.Option(metavar="CLASS", help="Only this class of cargo on those maps. Repeatable.")
    ] = None,
    map_format: Annotated[
        str | None, typer.Option("--format", metavar="geojson|gpkg|parquet", help="The format of those maps.")
    ] = None,
    anonymous: AnonymousOption = False,
    save_as: SaveAsOption = None,
    settings: SetOption = None,
    as_json: JsonOption = False,
    quiet: QuietOption = False,
) -> None:
    """Run one simulation.

    Example: graphsim run model.yaml scenario.yaml --out results --set behaviour.stock_days=14
    """
    from graphsim.export.folder import Destination
    from graphsim.export.run_maps import RunMaps

    console = Console(as_json, quiet)
    maps = RunMaps(flows or None, product or None, cargo or None, links, map_format)
    destination = Destination(out, "run")
    with destination.reserved():
        loaded, case = gs.load_case(model, scenario, overrides_of(settings))
        destination.check(maps.check(loaded._built, case))
        keep = loaded._store.keeper(save_as, "run")
        simulation = gs.Simulation(loaded, case, out=out, detail=detail, resume=resume, anonymous=anonymous)
        with console.progress("Simulating") as progress:
            result = simulation._run(progress, maps)
    keep(result._history)
    _show(console, result, out)
    console.note_anonymous(anonymous)
