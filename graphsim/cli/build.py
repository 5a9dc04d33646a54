"""`graphsim build`."""

import time
from pathlib import Path
from typing import Annotated

import typer

import graphsim as gs
from graphsim.cli.console import Console, JsonOption, ModelArgument, QuietOption, SetOption, overrides_of


def build(
    model: ModelArgument,
    out: Annotated[Path, typer.Option("--out", metavar="STORE", help="Folder for the store.")],
    discard_results: Annotated[
        bool, typer.Option("--discard-results", help="Give up the runs and rankings saved in an earlier store there.")
    ] = False,
    settings: SetOption = None,
    as_json: JsonOption = False,
    quiet: QuietOption = False,
) -> None:
    """Build a model once, and store it with its graph database. Every command takes the store as its MODEL.

    Example: graphsim build model.yaml --out store --set seed=3
    """
    from graphsim.analysis.results import counts
    from graphsim.loaders.overrides import split_overrides
    from graphsim.store.folder import FORMAT, check_writable

    console, (of_model, of_scenario) = Console(as_json, quiet), split_overrides(overrides_of(settings))
    for key in of_scenario:
        raise gs.InputError(f"--set {key}: a store holds no scenario. Give this key to `graphsim run`.")
    check_writable(out)
    loaded, started = gs.load(model, of_model), time.perf_counter()
    loaded.save(out, discard_results=discard_results)
    sizes, seconds = (
        counts(loaded._built),
        {"build": loaded._built.build_seconds, "store": time.perf_counter() - started},
    )
    console.result({"store": str(out), "format": FORMAT, "counts": sizes, "seconds": seconds})
    console.say(
        f"Stored {', '.join(f'{count:,} {name}' for name, count in sizes.items())} in {out}: "
        f"{seconds['build']:.1f} s to build, {seconds['store']:.1f} s to write."
    )
