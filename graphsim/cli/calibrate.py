"""`graphsim calibrate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from graphsim.cli.console import Console, JsonOption, ModelArgument, OutOption, QuietOption, SetOption
from graphsim.cli.study_console import cell, take_section

_MODELS = {
    "before": "as it was given",
    "modelled": "modelled",
    "held_out": "modelled, regions held out",
    "gravity_held_out": "gravity, regions held out",
}


def _show(console: Console, summary: dict[str, Any]) -> None:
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


def calibrate(
    model: ModelArgument,
    observed: Annotated[
        Path, typer.Option("--observed", metavar="FILE", help="A file of counts, mode_shares, hauls and flows.")
    ],
    out: OutOption,
    no_fit: Annotated[bool, typer.Option("--no-fit", help="Only score the model as it stands.")] = False,
    settings: SetOption = None,
    as_json: JsonOption = False,
    quiet: QuietOption = False,
) -> None:
    """Hold a model's freight against observations, and fit it to them.

    The fitted model is DIR/model.yaml. Keys of the observations are set with `--set observed.KEY=VALUE`.

    Example: graphsim calibrate model.yaml --observed observed.yaml --out fitted
    """
    from graphsim.api.calibration import as_observed
    from graphsim.api.calibration import calibrate as calibrated
    from graphsim.api.loading import load
    from graphsim.export.calibration_files import CALIBRATION_FILES, MODEL_FILE
    from graphsim.export.folder import Destination
    from graphsim.loaders.overrides import parse_overrides
    from graphsim.portable import named_files

    console, overrides = Console(as_json, quiet), parse_overrides(settings or [])
    known = as_observed(observed, take_section(overrides, "observed"))
    inputs = [model, model / MODEL_FILE, observed, *named_files(known)]
    names = [name for name in CALIBRATION_FILES if not (no_fit and name == MODEL_FILE)]
    with Destination(out, "calibrate", inputs).reserved(names):
        built = load(model, overrides)._built
        with console.progress("Fitting") as progress:
            result = calibrated(built, known, not no_fit, progress)
        result.save(out)
    _show(console, result.summary)
    fitted = "" if no_fit else f" The fitted model is {out / MODEL_FILE}."
    console.say(f"Results are in {out}. Open {out / 'report.html'} in a browser.{fitted}")
    console.result(result.summary)
