"""`graphsim worst`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import graphsim as gs
from graphsim.cli.console import (
    Console,
    JobsOption,
    JsonOption,
    ModelArgument,
    OutOption,
    QuietOption,
    ScenarioArgument,
    SchedulerOption,
    SetOption,
    overrides_of,
)
from graphsim.cli.selection import sweep_options
from graphsim.cli.study_console import cell, run_study


def _show(console: Console, summary: dict[str, Any]) -> None:
    figure, sets, duration = summary["figure"], summary["sets"], summary["duration"]
    lasting = "until recovery" if duration == "recovery" else f"for {duration} {summary['step']}{'s' * (duration > 1)}"
    verb = "exceeds its parts most" if summary["by_excess"] else "costs most"
    console.say(f"The sets of {summary['size']} {summary['of']} whose joint failure {lasting} {verb}:")
    label = f"loss, {summary['unit']}" if figure == "total_loss" else figure.replace("_", " ")
    columns = {"rank": "rank", "id": "id", "name": "name", figure: label, "sum_of_parts": "apart", "excess": "excess"}
    console.table(
        list(columns.values()), [[cell(row[key]) for key in columns] for row in summary["worst"]], text_columns=3
    )
    if summary["proved"]:
        console.say(f"Proved: all {sets['possible']:,} sets were costed.")
    else:
        counts = f"{sets['tried']:,} of {sets['possible']:,} sets were tried, and {sets['costed']:,} costed"
        console.say(f"Best found, not proved: {counts}. --effort 3 looks further, and --exhaustive tries all.")


def worst(
    model: ModelArgument,
    out: OutOption,
    scenario: ScenarioArgument = None,
    size: Annotated[int, typer.Option(metavar="N", help="How many fail together.")] = 2,
    of: Annotated[str, typer.Option(metavar="sections|edges|gateways|nodes|firms", help="What fails.")] = "sections",
    duration: Annotated[str, typer.Option(metavar="N|recovery", help="For how many steps.")] = "1",
    where: Annotated[list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="Only these. Repeatable.")] = None,
    within: Annotated[Path | None, typer.Option(metavar="FILE", help="Only what touches these polygons.")] = None,
    near: Annotated[str | None, typer.Option(metavar="LON,LAT,KM", help="Only what is in this circle.")] = None,
    by: Annotated[str | None, typer.Option(metavar="COLUMN", help="All that share a value are one member.")] = None,
    rank_by: Annotated[str | None, typer.Option(metavar="COLUMN", help="Another figure, such as excess.")] = None,
    top: Annotated[int, typer.Option(metavar="N", help="How many sets to list.")] = 10,
    effort: Annotated[float, typer.Option(metavar="FACTOR", help="Try so many times as many sets.")] = 1.0,
    exhaustive: Annotated[bool, typer.Option("--exhaustive", help="Try every set, for a proved answer.")] = False,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    settings: SetOption = None,
    as_json: JsonOption = False,
    quiet: QuietOption = False,
) -> None:
    """Find the pairs, or larger sets, whose joint failure costs most. Run it again to resume.

    Example: graphsim worst model.yaml --size 2 --where mode=road --out worst
    """
    from graphsim.api.criticality import as_sweep
    from graphsim.api.decisions import find_worst
    from graphsim.settings.worst import WorstSearch

    console = Console(as_json, quiet)
    sweep = as_sweep({"of": of, **sweep_options([duration], where, within, near, by, rank_by)})
    search = WorstSearch.parse({"size": size, "top": top, "effort": effort, "exhaustive": exhaustive})
    run_study(
        console,
        "worst",
        out,
        (jobs, scheduler),
        load=lambda: gs.load_case(model, scenario, overrides_of(settings)),
        study=lambda loaded, case, cores: find_worst(loaded._built, case, sweep, search, cores),
        show=lambda console, result: _show(console, result.summary),
    )
