"""`graphsim protect`."""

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
from graphsim.cli.study_console import cell, run_study, take_section
from graphsim.cli.uncertainty import VaryOption, ensemble_of
from graphsim.units import percent


def _show(console: Console, summary: dict[str, Any]) -> None:
    unit, works = summary["unit"], summary["works"]
    if not works:
        console.say(f"No work within the budget of {cell(summary['budget'])} {unit} avoids any loss or damage.")
        return
    console.say(f"The works for a budget of {cell(summary['budget'])} {unit}, with what they avoid a year:")
    sampled = "chosen_share" in works[0]
    rows = [
        [row["id"], row["name"], cell(row["cost"])]
        + ["~" * (not row[f"{key}_simulated"]) + cell(row[f"avoided_{key}"]) for key in ("alone", "in_set")]
        + [cell(row["package"], "")]
        + (["failed" if row["chosen_share"] is None else percent(row["chosen_share"])] if sampled else [])
        for row in works
    ]
    console.table(
        ["id", "name", "cost", "alone", "in the set", "package", *["chosen in"] * sampled], rows, text_columns=2
    )
    if not all(row["alone_simulated"] and row["in_set_simulated"] for row in works):
        console.say("A figure with ~ is an estimate from the routes, and was not simulated.")
    risk = summary["expected_annual_cost"]
    console.say(
        f"Together they cost {cell(summary['cost'])} and avoid {cell(summary['avoided'])} of {cell(risk)} a year. "
        f"Their net benefit over {summary['years']} years is {cell(summary['net_benefit'])}."
    )
    columns = {
        "budget": "budget",
        "works": "works",
        "cost": "cost",
        "avoided": "avoided a year",
        "net_benefit": "net benefit",
    }
    console.table(
        list(columns.values()), [[cell(row[key]) for key in columns] for row in summary["curve"]], text_columns=0
    )
    found = "Every set that uses the budget up was simulated" if summary["tried_all"] else "Best found, not proved"
    console.say(f"{found}: {summary['sets_simulated']:,} sets of {summary['candidates']:,} candidates.")


def protect(
    model: ModelArgument,
    hazard: Annotated[Path, typer.Option("--hazard", metavar="FILE", help="The maps, and what they do.")],
    budget: Annotated[float, typer.Option("--budget", metavar="N", help="In the model's money.")],
    out: OutOption,
    scenario: ScenarioArgument = None,
    candidates: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table or YAML file of works; else all exposed sections.")
    ] = None,
    cost_per_km: Annotated[float | None, typer.Option(metavar="N", help="For each wet km, in that money.")] = None,
    return_period: Annotated[
        float | None, typer.Option(metavar="YEARS", help="The event that works withstand.")
    ] = None,
    depth: Annotated[float | None, typer.Option(metavar="METRES", help="Or the water that they withstand.")] = None,
    effort: Annotated[float | None, typer.Option(metavar="FACTOR", help="Make so many times as many runs.")] = None,
    assumptions: Annotated[
        bool, typer.Option("--assumptions", help="Choose again on samples of the assumptions: 20, or --draws.")
    ] = False,
    draws: Annotated[int | None, typer.Option(metavar="N", help="Choose again on N draws, or samples.")] = None,
    vary: VaryOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    settings: SetOption = None,
    as_json: JsonOption = False,
    quiet: QuietOption = False,
) -> None:
    """Choose the works that avoid most loss and damage for a budget. Run it again to resume.

    Other keys are set with `--set protect.KEY=VALUE` and `--set hazard.KEY=VALUE`.

    Example: graphsim protect model.yaml --hazard hazard.yaml --budget 50 --cost-per-km 0.8 --out works
    """
    from graphsim.api.decisions import as_protection, choose_works
    from graphsim.api.studies import as_hazard
    from graphsim.portable import named_files

    console, overrides = Console(as_json, quiet), overrides_of(settings)
    options = {"cost_per_km": cost_per_km, "return_period": return_period, "depth": depth, "effort": effort}
    protection = as_protection(candidates, {"budget": budget, **options}, take_section(overrides, "protect"))
    peril = as_hazard(hazard, take_section(overrides, "hazard"))
    plan = ensemble_of(draws, vary, assumptions, overrides)
    run_study(
        console,
        "protect",
        out,
        (jobs, scheduler),
        load=lambda: gs.load_case(model, scenario, overrides),
        study=lambda loaded, case, cores: choose_works(loaded._built, peril, protection, case, plan, cores),
        show=lambda console, result: _show(console, result.summary),
        inputs=named_files(protection, peril),
    )
