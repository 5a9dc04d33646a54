"""`graphsim validate`."""

from dataclasses import asdict

from graphsim.cli.console import (
    Console,
    JsonOption,
    ModelArgument,
    QuietOption,
    ScenarioArgument,
    SetOption,
    overrides_of,
)
from graphsim.errors import InputError
from graphsim.findings import FindingsError


def validate(
    model: ModelArgument,
    scenario: ScenarioArgument = None,
    overrides: SetOption = None,
    as_json: JsonOption = False,
    quiet: QuietOption = False,
) -> None:
    """List every problem in a model's files, with file, row and remedy.

    Exits with 2 if there are errors. Warnings and repairs do not stop a run.

    \b
    Example:
      graphsim validate model.yaml scenario.yaml
    """
    from graphsim.api.validate import validate as check

    console = Console(as_json, quiet)
    report = check(model, scenario, overrides=overrides_of(overrides))
    console.result({"valid": report.valid, **asdict(report)})
    for title, findings in ("Repairs", report.repairs), ("Warnings", report.warnings), ("Errors", report.errors):
        if findings:
            console.say(f"{title} ({len(findings)})\n" + "".join(f"  - {finding}\n" for finding in findings))
    rows = [
        [
            gateway.name,
            ", ".join(f"{way.mode} {way.line} ({way.km:,.1f} km)" for way in gateway.joined),
            *(f"{tons:,.0f}" for tons in (gateway.import_tons, gateway.export_tons)),
        ]
        for gateway in report.gateways
    ]
    if rows:
        console.table(["gateway", "joined", "imports, t a year", "exports, t a year"], rows, text_columns=2)
    if report.errors and (as_json or quiet):
        raise FindingsError(report.errors)
    if report.errors:
        raise InputError(f"Errors to correct before a run: {len(report.errors)}.")
    console.say("No errors. " + ", ".join(f"{name}: {count:,}" for name, count in report.counts.items()).capitalize())
