"""`graphsim ensemble`."""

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
from graphsim.jsonable import jsonable
from graphsim.yardstick import yardstick_of

_SPREAD = {"min": "lowest", "p05": "5%", "median": "median", "p95": "95%", "max": "highest", "mean": "mean"}
_RANKS = {
    "best_rank": "best rank",
    "worst_rank": "worst rank",
    "loss_p05": "loss, 5%",
    "loss_median": "median",
    "loss_p95": "95%",
}


def _grid(items: list[str]) -> dict[str, Any]:
    from graphsim.loaders.yaml_files import parse_yaml

    grid = {}
    for item in items:
        key, equals, values = (part.strip() for part in item.partition("="))
        if not equals or not all(key.split(".")) or key in grid:
            raise gs.InputError(f"--vary {item}: give each key once, with values, as in behaviour.stock_days=7,14,30.")
        listed = parse_yaml(f"[{values}]", f"--vary {key}")
        assert isinstance(listed, list)
        grid[key] = listed[0] if len(listed) == 1 and isinstance(listed[0], list) else listed
    return grid


def _show_losses(console: Console, result: "gs.EnsembleResult") -> None:
    summary, varied = result.summary, result.summary["varied"]
    yardstick = yardstick_of(summary["valued"])
    titles = {"total_loss": f"{yardstick.words['total_loss']}, in {summary['unit']}:"}
    titles |= dict.fromkeys(yardstick.beside_loss, "Tons not delivered:")
    if summary["value_added_loss"]["min"] or summary["value_added_loss"]["max"]:
        titles["value_added_loss"] = f"Value added lost, in {summary['unit']}:"
    for name, title in titles.items():
        rows = [
            [*(str(row[key]) for key in varied), cell(row["runs"]), *(cell(row[key]) for key in _SPREAD)]
            for row in jsonable(result.quantiles[result.quantiles["figure"] == name])
        ]
        console.say(title)
        console.table([*varied, "runs", *_SPREAD.values()], rows, text_columns=len(varied))


def _show_ranks(console: Console, summary: dict[str, Any]) -> None:
    unit = summary["unit"] if summary["rank_by"] == "total_loss" else summary["rank_by"].replace("_", " ")
    for duration in dict.fromkeys(row["duration"] for row in summary["top"]):
        lasting = f"{duration} {summary['step']}{'s' * (duration > 1)}"
        console.say(f"The {summary['of']} most often in the top ten, when they fail for {lasting} (losses in {unit}):")
        rows = [
            [row["id"], row.get("name") or "", "failed" if row["failed_runs"] else f"{row['top_ten_share']:.0%}"]
            + [cell(row[key], "") for key in _RANKS]
            for row in summary["top"]
            if row["duration"] == duration
        ]
        console.table(["id", "name", "in the top ten", *_RANKS.values()], rows, text_columns=2)


def ensemble(
    model: ModelArgument,
    out: OutOption,
    scenario: ScenarioArgument = None,
    draws: Annotated[int | None, typer.Option(metavar="N", help="Draws of the suppliers; 10 by default.")] = None,
    shocks: Annotated[int, typer.Option(metavar="N", help="Draws of random disruptions, for each of those.")] = 1,
    vary: Annotated[
        list[str] | None, typer.Option(metavar="KEY=A,B,C", help="An axis of the grid. Repeatable.")
    ] = None,
    sweep: Annotated[
        str | None, typer.Option(metavar="sections|edges|gateways|nodes|firms", help="Rank these in every run.")
    ] = None,
    duration: Annotated[list[int] | None, typer.Option(metavar="N", help="For a sweep, as in criticality.")] = None,
    where: Annotated[list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="Likewise.")] = None,
    within: Annotated[Path | None, typer.Option(metavar="FILE", help="Likewise.")] = None,
    near: Annotated[str | None, typer.Option(metavar="LON,LAT,KM", help="Likewise.")] = None,
    by: Annotated[str | None, typer.Option(metavar="COLUMN", help="Likewise.")] = None,
    rank_by: Annotated[str | None, typer.Option(metavar="COLUMN", help="Likewise.")] = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    settings: SetOption = None,
    as_json: JsonOption = False,
    quiet: QuietOption = False,
) -> None:
    """Repeat a scenario or a ranking over supplier draws, a grid of settings and random disruptions.

    Example: graphsim ensemble model.yaml scenario.yaml --draws 20 --vary behaviour.stock_days=7,14,30 --out spread
    """
    from graphsim.api.criticality import as_sweep
    from graphsim.api.studies import as_ensemble, run_ensemble

    console = Console(as_json, quiet)
    options = sweep_options(duration, where, within, near, by, rank_by)
    if options and sweep is None:
        raise gs.InputError(
            f"--{next(iter(options)).replace('_', '-')} belongs to a sweep. Add one, as in --sweep sections."
        )
    plan, ranked = as_ensemble(draws, shocks, _grid(vary or [])), as_sweep({"of": sweep, **options}) if sweep else None
    run_study(
        console,
        "ensemble",
        out,
        (jobs, scheduler),
        load=lambda: gs.load_case(model, scenario, overrides_of(settings)),
        study=lambda loaded, case, cores: run_ensemble(loaded._built, case, plan, ranked, cores),
        show=lambda console, result: _show_ranks(console, result.summary) if ranked else _show_losses(console, result),
    )
