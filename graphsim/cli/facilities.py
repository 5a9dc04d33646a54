"""`graphsim facilities`."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from graphsim.cli.console import Console, JsonOption, OutOption, QuietOption, SetOption, overrides_of
from graphsim.errors import InputError, suggest

_MOST_ROWS = 30


def facilities(
    config: Annotated[
        Path, typer.Argument(metavar="CONFIG", help="A YAML or JSON file, an earlier saved.json, or a preset's name.")
    ],
    out: OutOption,
    steps: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="Stop after this many steps, if nothing ends the run sooner.")
    ] = None,
    plot: Annotated[
        list[str] | None, typer.Option(metavar="AGENT", help="Draw this agent's records. May be repeated.")
    ] = None,
    overrides: SetOption = None,
    as_json: JsonOption = False,
    quiet: QuietOption = False,
) -> None:
    """Run facilities on their own: how long do their stocks last?

    The presets are hospital, fuel_depot, relief_warehouse, 1h and 1hg.

    \b
    Example:
      graphsim facilities hospital --out results --plot hospital
    """
    from graphsim.export.facilities import facility_files, write_facilities
    from graphsim.export.folder import Destination
    from graphsim.facilities.agent_model import AgentModel
    from graphsim.facilities.library import read_config_or_preset
    from graphsim.loaders.overrides import apply_overrides

    console, plotted = Console(as_json, quiet), plot or []
    values = apply_overrides(read_config_or_preset(config), overrides_of(overrides))
    model = AgentModel._parse(values, file=str(config))
    for name in plotted:
        if name not in model.agents:
            raise InputError(f"--plot {name}: {config} has no such agent.{suggest(name, model.agents)}")
    if model.step_num and model.is_terminated:
        logging.getLogger("graphsim").warning(
            "warning: %s has ended already (%s). To go on, add --set termination=[] --steps N.",
            config,
            model.termination_reason,
        )
    with Destination(out, "facilities").writing(facility_files(plotted)) as staging:
        model.run(max_steps=steps)
        write_facilities(model, staging, plotted)

    outcomes, reason = model.outcomes(), model.termination_reason or "steps"
    console.result({"steps": model.step_num, "hours": model.elapsed_hours, "ended_by": reason, "facilities": outcomes})
    console.say(f"Ran to hour {model.elapsed_hours:,.10g}; ended by {reason}.")
    show_outcomes(console, outcomes)
    console.say(f"Results are in {out}")


def show_outcomes(console: Console, outcomes: Sequence[Mapping[str, Any]]) -> None:
    """The facilities that ran short or lost individuals, the worst first."""
    troubled = [row for row in outcomes if row["short_of"] or row["cause_of_death"]]
    troubled.sort(key=lambda row: (-row["hours_lost"], -row["hours_short"]))
    if not troubled:
        console.say("No facility ran short or failed.")
        return

    def cells(row: Mapping[str, Any]) -> list[str]:
        hours = ["" if row[key] is None else f"{row[key]:,.10g}" for key in ("first_short_hour", "failed_hour")]
        left = f"{row['active']:,} of {row['amount']:,}"
        return [row["facility"], row["short_of"] or "", row["cause_of_death"] or "", *hours, left]

    header = ["facility", "short of", "cause of failure", "first short, hour", "failed, hour", "active"]
    console.table(header, [cells(row) for row in troubled[:_MOST_ROWS]], text_columns=3)
    if len(troubled) > _MOST_ROWS:
        console.say(f"{len(troubled) - _MOST_ROWS:,} more are in facilities.csv.")
