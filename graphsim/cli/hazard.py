"""`graphsim hazard`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from graphsim.cli.console import (
    Console,
    JobsOption,
    JsonOption,
    OutOption,
    QuietOption,
    ScenarioArgument,
    SchedulerOption,
    SetOption,
    overrides_of,
)
from graphsim.cli.study_console import cell, run_study, take_section
from graphsim.cli.uncertainty import AssumptionsOption, VaryOption, ensemble_of
from graphsim.errors import InputError
from graphsim.units import percent
from graphsim.yardstick import yardstick_of

_COSTS = {"total_loss": "loss", "damage": "damage", "passenger_loss": "passengers", "total_cost": "sum"}
_DEAREST = 5


def _show(console: Console, result: Any) -> None:
    summary = result.summary
    columns = {"event": "event", "exposed_lines": "lines exposed", "exposed_km": "km exposed"}
    columns["not_covered_km"] = "km not covered"
    beside_loss = yardstick_of(summary).beside_loss
    if summary["unit"]:
        columns["exposed_firms"] = "firms exposed"
    if summary["simulated"]:
        columns["total_loss"] = f"loss, {summary['unit']}"
        columns |= beside_loss
        if any(event["value_added_loss"] for event in summary["events"]):
            columns["value_added_loss"] = "value added lost"
        if "facility_hours_lost" in summary["events"][0]:
            columns["facility_hours_lost"] = "facility hours lost"
    unit, first = summary["unit"] or "USD", summary["events"][0]
    costs = {key: words for key, words in _COSTS.items() if key in first}
    if set(costs) - {"total_loss", "total_cost"}:
        columns |= {key: f"{words}, {unit}" for key, words in costs.items()}
    if any(event.get("people_cut_off") for event in summary["events"]):
        columns["people_cut_off"] = "people cut off"
    console.table(list(columns.values()), [[cell(event[key]) for key in columns] for event in summary["events"]])
    if (loss := summary["expected_annual_loss"]) is not None:
        draws = summary["expected_annual_loss_over_draws"]
        span = f" (from {cell(draws['min'])} to {cell(draws['max'])} over the draws)" * (summary["draws"] > 1)
        console.say(f"Expected annual loss: {cell(loss)} {summary['unit']}{span}.")
        if lost := summary["expected_annual"]["value_added_loss"]:
            console.say(f"Expected value added lost: {cell(lost)} {summary['unit']} a year.")
        for name in beside_loss:
            tons = cell(summary["expected_annual"][name])
            console.say(f"That is extra freight alone. In an average year, {tons} t are not delivered.")
    if (cost := summary["expected_annual_cost"]) is not None and "total_cost" in columns:
        parts = [
            f"{words} {cell(summary['expected_annual'][key])}" for key, words in costs.items() if key != "total_cost"
        ]
        console.say(f"Expected annual cost: {cell(cost)} {unit} ({', '.join(parts)}).")
    if summary["integration"]:
        console.say(summary["integration"])
    if cost:
        beyond, dearest = summary["beyond_the_maps"], result.risk.head(_DEAREST)
        frequent = f", and {percent(beyond['more_frequent'])} on more frequent ones" * (beyond["left_out"] is None)
        console.say(f"Of the yearly figure, {percent(beyond['rarer'])} rests on events rarer than any map{frequent}.")
        rows = [
            [name, cell(amount)] for name, amount in zip(dearest["name"], dearest["expected_annual_cost"], strict=True)
        ]
        console.table(["where the risk lies", f"{unit} a year"], rows)


def hazard(
    model: Annotated[
        Path, typer.Argument(metavar="MODEL", help="A model or a store; for exposure alone, a file of lines.")
    ],
    maps: Annotated[
        Path, typer.Option("--maps", metavar="FILE", help="A hazard.yaml, or one map: polygons or a raster.")
    ],
    out: OutOption,
    scenario: ScenarioArgument = None,
    column: Annotated[str | None, typer.Option(metavar="NAME", help="The polygons' depth or class.")] = None,
    return_period: Annotated[str | None, typer.Option(metavar="YEARS", help="A number, or the column of them.")] = None,
    threshold: Annotated[float | None, typer.Option(metavar="X", help="Exposed is above this; 0 by default.")] = None,
    duration_days: Annotated[float | None, typer.Option(metavar="N", help="Close exposed edges this long.")] = None,
    exposure_only: Annotated[bool, typer.Option("--exposure-only", help="List what is exposed; run nothing.")] = False,
    draws: Annotated[int | None, typer.Option(metavar="N", help="Supplier draws to average; 1 by default.")] = None,
    mode: Annotated[
        str | None, typer.Option("--mode", metavar="M", help="For a file of lines; road by default.")
    ] = None,
    crs: Annotated[str | None, typer.Option("--crs", metavar="CRS", help="For a file of lines that has none.")] = None,
    assumptions: AssumptionsOption = False,
    vary: VaryOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    settings: SetOption = None,
    as_json: JsonOption = False,
    quiet: QuietOption = False,
) -> None:
    """Find what hazard maps expose, damage and cost: in each event, in an average year, and where.

    Keys of the hazard are set with `--set hazard.KEY=VALUE`.

    Example: graphsim hazard model.yaml --maps flood.geojson --column depth_m --return-period return_period
    --duration-days 14 --out flood
    """
    from graphsim.api.hazard_subject import load_subject
    from graphsim.api.studies import as_hazard, assess_hazard

    console, overrides = Console(as_json, quiet), overrides_of(settings)
    plan = ensemble_of(draws, vary, assumptions, overrides)
    if maps.suffix.lower() in (".yaml", ".yml") and (column or return_period):
        raise InputError(f"--column and --return-period are for one map. In {maps}, give them under `maps`.")
    options = {"maps.0.column": column, "maps.0.return_period": return_period}
    given = options | {"threshold": threshold, "duration_days": duration_days}
    peril = as_hazard(
        maps, {key: value for key, value in given.items() if value is not None} | take_section(overrides, "hazard")
    )
    run_study(
        console,
        "hazard",
        out,
        (jobs, scheduler),
        load=lambda: load_subject(model, scenario, overrides, mode, crs),
        study=lambda subject, case, cores: assess_hazard(subject, peril, case, exposure_only, plan, cores),
        show=_show,
        inputs=[model, maps],
    )
