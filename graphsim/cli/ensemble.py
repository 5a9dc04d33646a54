"""`graphsim ensemble`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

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
from graphsim.cli.uncertainty import AssumptionsOption, VaryOption, ensemble_of, spread_columns
from graphsim.jsonable import jsonable
from graphsim.yardstick import yardstick_of

if TYPE_CHECKING:
    from graphsim.settings.ensemble import Ensemble
    from graphsim.settings.sweep import Sweep


def _show_losses(console: Console, result: "gs.EnsembleResult") -> None:
    summary = result.summary
    columns = spread_columns(summary["uncertainty"]) | {"mean": "mean"}
    yardstick = yardstick_of(summary)
    titles = {"total_loss": f"{yardstick.words['total_loss']}, in {summary['unit']}:"}
    titles |= dict.fromkeys(yardstick.beside_loss, "Tons not delivered:")
    if summary["value_added_loss"]["min"] or summary["value_added_loss"]["max"]:
        titles["value_added_loss"] = f"Value added lost, in {summary['unit']}:"
    for name, title in titles.items():
        rows = [
            [summary["uncertainty"]["cases"][row["case"]], cell(row["runs"]), *(cell(row[key]) for key in columns)]
            for row in jsonable(result.quantiles[result.quantiles["figure"] == name])
        ]
        console.say(title)
        console.table(["", "runs", *columns.values()], rows)


def _show_ranks(console: Console, summary: dict[str, Any]) -> None:
    unit = summary["unit"] if summary["rank_by"] == "total_loss" else summary["rank_by"].replace("_", " ")
    about = summary["uncertainty"]
    ends = ("loss_min", "loss_max") if about["percentiles"] else ()
    losses = {key: title for key, title in spread_columns(about, "loss_").items() if key not in ends}
    columns = {"best_rank": "best rank", "worst_rank": "worst rank"} | {key: f"loss, {losses[key]}" for key in losses}
    from graphsim.export import words

    for duration in dict.fromkeys(row["duration"] for row in summary["top"]):
        lasting = words.lasting(duration, summary["step"])
        console.say(f"The {summary['of']} most often in the top ten, when they fail for {lasting} (losses in {unit}):")
        rows = [
            [row["id"], row.get("name") or "", "failed" if row["failed_runs"] else f"{row['top_ten_share']:.0%}"]
            + [cell(row[key], "") for key in columns]
            for row in summary["top"]
            if row["duration"] == duration
        ]
        console.table(["id", "name", "in the top ten", *columns.values()], rows, text_columns=2)


def run_repeated(
    console: Console,
    case: tuple[Path, Path | None, dict[str, object]],
    plan: "Ensemble",
    ranked: "Sweep | None",
    out: Path,
    workers: tuple[int | None, str | None],
) -> None:
    """`case` is the model, the scenario and their overrides."""
    from graphsim.api.studies import run_ensemble

    run_study(
        console,
        "ensemble",
        out,
        workers,
        load=lambda: gs.load_case(*case),
        study=lambda loaded, scenario, cores: run_ensemble(loaded._built, scenario, plan, ranked, cores),
        show=lambda console, result: _show_ranks(console, result.summary) if ranked else _show_losses(console, result),
    )


def ensemble(
    model: ModelArgument,
    out: OutOption,
    scenario: ScenarioArgument = None,
    draws: Annotated[
        int | None, typer.Option(metavar="N", help="Draws of the suppliers (10), or samples (50).")
    ] = None,
    shocks: Annotated[int, typer.Option(metavar="N", help="Draws of random disruptions, for each of those.")] = 1,
    assumptions: AssumptionsOption = False,
    vary: VaryOption = None,
    sweep: Annotated[
        str | None, typer.Option(metavar="sections|edges|gateways|nodes|firms", help="Rank these in every run.")
    ] = None,
    duration: Annotated[list[int] | None, typer.Option(metavar="N", help="Steps that each fails. Repeatable.")] = None,
    where: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="Sweep only these. Repeatable.")
    ] = None,
    within: Annotated[Path | None, typer.Option(metavar="FILE", help="Sweep only what touches these polygons.")] = None,
    near: Annotated[str | None, typer.Option(metavar="LON,LAT,KM", help="Sweep only what is in this circle.")] = None,
    by: Annotated[str | None, typer.Option(metavar="COLUMN", help="Fail together all that share a value.")] = None,
    rank_by: Annotated[str | None, typer.Option(metavar="COLUMN", help="The loss that a sweep ranks by.")] = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    settings: SetOption = None,
    as_json: JsonOption = False,
    quiet: QuietOption = False,
) -> None:
    """Repeat a scenario or a ranking over assumptions, supplier draws, a grid of settings and random disruptions.

    Ranges are changed with `--set assumptions.KEY=LOW..HIGH`, and held with `--set assumptions.KEY=false`.

    Example: graphsim ensemble model.yaml scenario.yaml --assumptions --vary disruptions.0.duration=1,2 --out spread
    """
    from graphsim.api.criticality import as_sweep

    console, overrides = Console(as_json, quiet), overrides_of(settings)
    options = sweep_options(duration, where, within, near, by, rank_by)
    if options and sweep is None:
        raise gs.InputError(
            f"--{next(iter(options)).replace('_', '-')} belongs to a sweep. Add one, as in --sweep sections."
        )
    plan = ensemble_of(draws, vary, assumptions, overrides, shocks)
    ranked = as_sweep({"of": sweep, **options}) if sweep else None
    run_repeated(console, (model, scenario, overrides), plan, ranked, out, (jobs, scheduler))
