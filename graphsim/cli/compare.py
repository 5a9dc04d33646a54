"""`graphsim compare`."""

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
from graphsim.cli.uncertainty import AssumptionsOption, VaryOption, ensemble_of
from graphsim.yardstick import yardstick_of

_INTERACTIONS_SHOWN = 5


def _show(console: Console, summary: dict[str, Any]) -> None:
    rows = summary["interventions"]
    columns = {"intervention": "intervention", "loss": "loss", "loss_avoided": "avoided"}
    if summary["draws"] > 1:
        columns |= {"avoided_min": "worst draw", "avoided_max": "best draw"}
    columns |= {f"{name}_avoided": "t more delivered" for name in yardstick_of(summary).beside_loss}
    columns |= {key: key.replace("_", " ") for key in ("damage_avoided", "passenger_loss_avoided") if key in rows[0]}
    if any(row["value_added_avoided"] for row in rows):
        columns["value_added_avoided"] = "value added saved"
    if "facility_hours_avoided" in rows[0]:
        columns["facility_hours_avoided"] = "facility hours saved"
    if any(row["baseline_freight_saved"] for row in rows):
        columns["baseline_freight_saved"] = "everyday freight saved a year"
    if any(row["everyday_benefit"] for row in rows):
        columns |= {"benefit": "benefit"}
    if any(row["cost"] is not None for row in rows):
        columns |= {"benefit": "benefit", "cost": "cost", "benefit_cost_ratio": "benefit / cost"}
    lines = [[cell(row[key], "failed" if row["failed_runs"] else "") for key in columns] for row in rows]
    lines[0][2:] = [""] * (len(columns) - 2)
    console.say(f"{summary['measure'].replace('_', ' ').capitalize()}, in {summary['unit']}:")
    console.table(list(columns.values()), lines)
    if "benefit" in columns:
        console.say(summary["valuation"])
    interacting = [row for row in summary["interactions"] if row["interaction"] in ("reinforce", "overlap")]
    for row in sorted(interacting, key=lambda row: -abs(row["excess"]))[:_INTERACTIONS_SHOWN]:
        amounts = f"{cell(row['benefit'])} together, against {cell(row['sum_of_parts'])} apart"
        console.say(f"{row['interventions']} {row['interaction']}: a benefit of {amounts}.")


def compare(
    model: ModelArgument,
    interventions: Annotated[Path, typer.Option("--interventions", metavar="FILE", help="What could be done.")],
    out: OutOption,
    scenario: ScenarioArgument = None,
    hazard: Annotated[
        Path | None, typer.Option("--hazard", metavar="FILE", help="Compare its expected annual loss.")
    ] = None,
    draws: Annotated[int | None, typer.Option(metavar="N", help="Draws that all share; 5 by default.")] = None,
    assumptions: AssumptionsOption = False,
    vary: VaryOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    settings: SetOption = None,
    as_json: JsonOption = False,
    quiet: QuietOption = False,
) -> None:
    """Find the loss that each intervention avoids, and its benefit over its cost. Run it again to resume.

    Keys of the two files are set with `--set compare.KEY=VALUE` and `--set hazard.KEY=VALUE`.

    Example: graphsim compare model.yaml scenario.yaml --interventions interventions.yaml --out comparison
    """
    from graphsim.api.studies import as_comparison, as_hazard, compare_interventions

    console, overrides = Console(as_json, quiet), overrides_of(settings)
    plan = ensemble_of(draws, vary, assumptions, overrides)
    comparison, of_hazard = (
        as_comparison(interventions, take_section(overrides, "compare")),
        take_section(overrides, "hazard"),
    )
    if of_hazard and hazard is None:
        raise gs.InputError(f"--set hazard.{next(iter(of_hazard))} has no effect without --hazard.")
    peril = None if hazard is None else as_hazard(hazard, of_hazard)
    run_study(
        console,
        "compare",
        out,
        (jobs, scheduler),
        load=lambda: gs.load_case(model, scenario, overrides),
        study=lambda loaded, case, cores: compare_interventions(loaded._built, comparison, case, peril, plan, cores),
        show=lambda console, result: _show(console, result.summary),
    )
