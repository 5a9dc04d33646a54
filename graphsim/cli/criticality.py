"""`graphsim criticality`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import graphsim as gs
from graphsim.cli.console import (
    AnonymousOption,
    Console,
    JobsOption,
    JsonOption,
    ModelArgument,
    OutOption,
    QuietOption,
    SaveAsOption,
    ScenarioArgument,
    SchedulerOption,
    SetOption,
    overrides_of,
)
from graphsim.cli.ensemble import run_repeated
from graphsim.cli.selection import columns_and_values, sweep_options
from graphsim.cli.uncertainty import AssumptionsOption, VaryOption, ensemble_of

if TYPE_CHECKING:
    from graphsim.analysis.sweep.ranking import Ranking

_SHOWN = 10


def _show(console: Console, ranking: "Ranking") -> None:
    from graphsim.export.words import lasting
    from graphsim.units import figure, money_name

    def cell(row: dict[str, Any], column: str) -> str:
        if not math.isnan(row[column]):
            return f"{row[column]:.0f}" if "days" in column else figure(row[column])
        if column.startswith("days_to"):
            return "failed" if isinstance(row["error"], str) else "never" if column == "days_to_shortage" else "any"
        return ""

    sweep, step, unit = ranking.sweep, ranking.scenario.step, money_name(ranking.built.suppliers.money_unit)
    columns = {str(sweep.rank_by): str(sweep.rank_by).replace("_", " ")} | {"total_loss": f"loss, {unit}"}
    if ranking.built.settings.located:
        columns |= {"baseline_tons": f"t a {step}", "cut_off_tons": "t cut off"}
    days = ["days_to_shortage", "days_to_survive", *["recovery_days"] * sweep.until_recovery]
    columns |= {column: column.replace("_", " ") for column in days}
    for duration, table in ranking.table.groupby("duration"):
        console.say(f"The {sweep.of} whose failure for {lasting(duration, step).replace('its', 'their')} costs most:")
        notes = ["caveat"] if "caveat" in table and table["caveat"].head(_SHOWN).ne("").any() else []
        rows = [
            [str(row["rank"]), row["id"], name if isinstance(name := row.get("name"), str) else ""]
            + [cell(row, column) for column in columns]
            + [row[column] for column in notes]
            for row in table.head(_SHOWN).to_dict("records")
        ]
        console.table(["rank", "id", "name", *columns.values(), *notes], rows, text_columns=3)


def criticality(
    model: ModelArgument,
    out: OutOption,
    scenario: ScenarioArgument = None,
    of: Annotated[str, typer.Option(metavar="sections|edges|gateways|nodes|firms", help="What fails.")] = "sections",
    duration: Annotated[
        list[str] | None,
        typer.Option(metavar="N|recovery", help="Steps, 1 by default; or each firm's recovery_days. Repeatable."),
    ] = None,
    where: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="Rank only these. Repeatable.")
    ] = None,
    within: Annotated[Path | None, typer.Option(metavar="FILE", help="Rank only what touches these polygons.")] = None,
    near: Annotated[str | None, typer.Option(metavar="LON,LAT,KM", help="Rank only what is in this circle.")] = None,
    by: Annotated[str | None, typer.Option(metavar="COLUMN", help="Fail together all that share a value.")] = None,
    rank_by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Another loss, such as production_loss.")
    ] = None,
    loss_to: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="Rank by the production that these firms lose.")
    ] = None,
    anonymous: AnonymousOption = False,
    save_as: SaveAsOption = None,
    draws: Annotated[int | None, typer.Option(metavar="N", help="Repeat it for N draws, or samples.")] = None,
    assumptions: AssumptionsOption = False,
    vary: VaryOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    settings: SetOption = None,
    as_json: JsonOption = False,
    quiet: QuietOption = False,
) -> None:
    """Rank sections, edges, gateways, nodes or firms by the loss when each fails. Run it again to resume.

    Example: graphsim criticality model.yaml --out ranking --where mode=road --duration 2
    """
    from graphsim.api.criticality import as_sweep, rank_and_save
    from graphsim.export.folder import Destination

    console = Console(as_json, quiet)
    ours = columns_and_values(loss_to, "--loss-to", "id=plant")
    sweep = as_sweep({"of": of, "loss_to": ours, **sweep_options(duration, where, within, near, by, rank_by)})
    overrides = overrides_of(settings)
    plan = ensemble_of(draws, vary, assumptions, overrides)
    if assumptions or vary or draws is not None:
        if save_as or anonymous:
            option = "--save-as keeps" if save_as else "--anonymous reports on"
            raise gs.InputError(f"{option} one ranking. Leave it out with --assumptions, --vary or --draws.")
        return run_repeated(console, (model, scenario, overrides), plan, sweep, out, (jobs, scheduler))
    with Destination(out, "criticality").reserved():
        loaded, case = gs.load_case(model, scenario, overrides)
        keep = loaded._store.keeper(save_as, "ranking")
        with console.progress("Ranking") as progress:
            ranking = rank_and_save(loaded._built, case, sweep, out, jobs, scheduler, progress, anonymous)
    keep(ranking)
    _show(console, ranking)
    console.say(f"Ranked in {ranking.seconds:.1f} s. Open {out / 'report.html'}, or criticality.geojson beside it.")
    console.note_anonymous(anonymous)
    console.result(ranking.table)
    if failed := int(ranking.table["error"].notna().sum()):
        raise gs.SimulationError(f"{failed:,} rows failed; see the column `error` in {out / 'criticality.csv'}.")
