"""`graphsim explain`."""

import textwrap
from pathlib import Path
from typing import Annotated

import typer

from graphsim.cli.console import Console, JsonOption, QuietOption


def explain(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder of a finished run.")],
    top: Annotated[int, typer.Option("--top", metavar="N", min=1, help="How many chains to tell in full.")] = 5,
    as_json: JsonOption = False,
    quiet: QuietOption = False,
) -> None:
    """Tell the causal chains behind a run's loss, largest first.

    Example: graphsim explain results --top 3
    """
    from graphsim.export.explanation import read_explanation
    from graphsim.units import figure, percent

    console, explanation = Console(as_json, quiet), read_explanation(folder)
    console.result(explanation)
    if not explanation["chains"]:
        console.say("Nothing was lost in this run.")
        return
    unit = explanation["unit"]
    console.say(f"The total loss was {figure(explanation['total_loss'])} {unit}.")
    if len(explanation["causes"]) > 1:
        rows = [(cause["label"], figure(cause["loss"]), percent(cause["share"])) for cause in explanation["causes"]]
        console.table(["disruption", unit, "share"], rows)
    for rank, chain in enumerate(explanation["chains"], 1):
        size = f"{percent(chain['share'])}, {figure(chain['loss'])} {unit}"
        size = f"{figure(chain['undelivered_tons'])} t" if "undelivered_tons" in chain else size
        console.say("\n" * (rank <= top + 1) + f"{rank}. {chain['title']} ({size})")
        for sentence in chain["story"] if rank <= top else ():
            console.say(textwrap.fill(sentence, 110, initial_indent="   - ", subsequent_indent="     "))
