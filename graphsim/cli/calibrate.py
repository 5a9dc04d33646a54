"""`graphsim calibrate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import graphsim as gs
from graphsim.cli.console import (
    Console,
    JsonOption,
    ModelArgument,
    OutOption,
    QuietOption,
    ScenarioArgument,
    SetOption,
    overrides_of,
)
from graphsim.cli.study_console import cell, take_section

_MODELS = {
    "before": "as it was given",
    "modelled": "modelled",
    "held_out": "modelled, regions held out",
    "gravity_held_out": "gravity, regions held out",
    "direct": "direct shock alone",
    "no_change": "no change at all",
}
_MOST_PERIODS = 16


def _show_freight(console: Console, summary: dict[str, Any]) -> None:
    fitted = summary["fitted"]
    columns = ["observed", *["before"] * fitted, "modelled"]
    if rows := [[row["cargo"], row["mode"], *(f"{row[key]:.1%}" for key in columns)] for row in summary["mode_shares"]]:
        console.table(["cargo", "share of ton-km", *columns], rows, text_columns=2)
    if rows := [[row["sector"], *(cell(row[key]) for key in columns)] for row in summary["hauls"]]:
        console.table(["haul, km", *columns], rows)
    for kind in "counts", "flows":
        if own := summary[kind]:
            models = [key for key in _MODELS if key in own and (fitted or key not in ("before", "held_out"))]
            rows = [[_MODELS[key], *("" if x is None else f"{x:.2f}" for x in own[key].values())] for key in models]
            header = [f"{own['observations']:,} {kind}", "rank correlation", "correlation in logs", "share misplaced"]
            console.table(header, rows)
    if rows := [[row["setting"], cell(row["before"], "not set"), cell(row["fitted"])] for row in summary["parameters"]]:
        console.table(["setting", "before", "fitted"], rows)
    elif fitted:
        console.say("No setting that is fitted brings the model nearer, so it stays as it was.")


def _show_output(console: Console, result: "gs.OutputCalibrationResult") -> None:
    summary, columns = result.summary, ["observed", *["before"] * result.summary["fitted"], "modelled", "direct"]
    time = result.periods.columns[0]
    periods = result.periods.loc[result.periods["observed"].abs().nlargest(_MOST_PERIODS).index.sort_values()]
    rows = [[str(row[time]), *(f"{row[key]:+.1f}%" for key in columns)] for row in periods.to_dict("records")]
    console.table([time, *columns], rows)
    scores = summary["scores"].items()
    rows = [[_MODELS[key], *("" if x is None else f"{x:.2f}" for x in own.values())] for key, own in scores]
    header = ["error, points", "mean absolute error", "bias", "correlation"]
    console.table([f"{summary['observations']:,} observations", *header], rows)
    rows = [
        [
            *(row["setting"], row["verdict"], cell(row["before"], "not one number"), cell(row["fitted"])),
            f"{cell(row['as_good_from'])} to {cell(row['as_good_to'])}",
        ]
        for row in summary["parameters"]
    ]
    if rows:
        console.table(["setting", "verdict", "before", "fitted", "as good"], rows, text_columns=2)
    if loose := summary["not_pinned_down"]:
        console.say(f"The data cannot pin down {', '.join(loose)}.")


def calibrate(
    model: ModelArgument,
    observed: Annotated[
        Path,
        typer.Option(
            "--observed",
            metavar="FILE",
            help="With a SCENARIO, a table of output or a file that names one. Else a file of counts, mode_shares, "
            "hauls and flows.",
        ),
    ],
    out: OutOption,
    scenario: ScenarioArgument = None,
    fit: Annotated[
        list[str] | None,
        typer.Option("--fit", metavar="KEY=LOW..HIGH", help="With a SCENARIO, fit this setting. Repeatable."),
    ] = None,
    no_fit: Annotated[bool, typer.Option("--no-fit", help="Only score the freight as it stands.")] = False,
    settings: SetOption = None,
    as_json: JsonOption = False,
    quiet: QuietOption = False,
) -> None:
    """Hold a model's freight, or its output under a scenario, against observations, and fit it to them.

    Fitted settings go to DIR/model.yaml and DIR/scenario.yaml. `--set observed.KEY=VALUE` sets a key of the
    observations.

    Example: graphsim calibrate model.yaml --observed freight.yaml --out fitted

    Example: graphsim calibrate model.yaml storm.yaml --observed output.csv --fit behaviour.stock_days=5..90 --out fit
    """
    from graphsim.api import calibration
    from graphsim.export.calibration_files import (
        CALIBRATION_FILES,
        MODEL_FILE,
        OF_FREIGHT,
        OF_OUTPUT,
        OUTPUT_FILES,
        SCENARIO_FILE,
    )
    from graphsim.export.folder import Destination
    from graphsim.loaders.overrides import parse_ranges
    from graphsim.portable import named_files
    from graphsim.settings.observed_output import ObservedOutput

    console, overrides = Console(as_json, quiet), overrides_of(settings)
    if fit and no_fit:
        raise gs.InputError("Give --fit or --no-fit, not both.")
    bounds = calibration.bounds_of(parse_ranges(fit or [], "--fit") or None, with_scenario=bool(scenario))
    read = calibration.as_observed_output if scenario else calibration.as_observed
    known = read(observed, take_section(overrides, "observed"))
    inputs = named_files(model, model / MODEL_FILE, scenario, observed, known)
    names = [name for name in CALIBRATION_FILES if not (no_fit and name == MODEL_FILE)]
    if scenario:
        of_scenario = {key.partition(".")[0] in gs.Scenario.model_fields for key in bounds}
        names = [*OUTPUT_FILES, *(SCENARIO_FILE if own else MODEL_FILE for own in of_scenario)]
    result: gs.CalibrationResult | gs.OutputCalibrationResult
    destination = Destination(out, OF_OUTPUT if scenario else OF_FREIGHT, inputs)
    with destination.reserved(names), console.progress("Fitting") as progress:
        if isinstance(known, ObservedOutput):
            loaded, case = gs.load_case(model, scenario, overrides)
            result = calibration.calibrate_run(loaded._built, case, known, bounds, progress)
        else:
            result = calibration.calibrate(gs.load(model, overrides)._built, known, not no_fit, progress)
        calibration.save(result, out, inputs)
    if isinstance(result, gs.OutputCalibrationResult):
        _show_output(console, result)
    else:
        _show_freight(console, result.summary)
    fitted = [name for name in (MODEL_FILE, SCENARIO_FILE) if name in names and (out / name).exists()]
    where = "".join(f" The fitted {Path(name).stem} is {out / name}." for name in fitted)
    console.say(f"Results are in {out}. Open {out / 'report.html'} in a browser.{where}")
    console.result(result.summary)
