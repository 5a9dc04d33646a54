"""`graphsim serve`."""

import json
import threading
import webbrowser
from contextlib import suppress
from typing import Annotated

import typer

from graphsim.cli.console import Console, ModelArgument, QuietOption, ScenarioArgument, SetOption, overrides_of


def serve(
    model: ModelArgument,
    scenario: ScenarioArgument = None,
    port: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, max=65535, help="0 for any; by default 8765 if it is free."),
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    settings: SetOption = None,
    as_json: Annotated[bool, typer.Option("--json", help='Print {"url": ...} on one line once it is ready.')] = False,
    quiet: QuietOption = False,
) -> None:
    """Open the workbench: click a road, close it, and see who loses.

    Example: graphsim serve model.yaml
    """
    from graphsim.workbench.bench import Bench
    from graphsim.workbench.server import listen, serving

    console = Console(as_json, quiet)
    with listen(port) as listener, serving(Bench.load(model, scenario, overrides_of(settings)), listener) as ready:
        # Even a quiet workbench is of no use without its address.
        print(json.dumps({"url": ready.url}) if as_json else ready.url, flush=True)
        console.say("The workbench is at this address, for this machine only. Press Ctrl+C to stop it.")
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=[ready.url], daemon=True).start()
        with suppress(KeyboardInterrupt):
            ready.server.run([listener])
