"""`graphsim demo`."""

from pathlib import Path

from graphsim.cli.console import Console, JsonOption, OutOption, QuietOption, SetOption
from graphsim.cli.run import run


def demo(
    out: OutOption = Path("graphsim-demo"),
    settings: SetOption = None,
    as_json: JsonOption = False,
    quiet: QuietOption = False,
) -> None:
    """Run the bundled case: a hurricane at Houston.

    Example: graphsim demo --out houston
    """
    from graphsim.api.loading import demo_folder

    Console(as_json, quiet).say(
        "An invented hurricane closes the roads, railways and port of Houston, and halts plants there.\n"
        "The network and the industries come from statistics, but who buys from whom is drawn at random."
    )
    folder = demo_folder()
    run(folder / "model.yaml", out, folder / "scenario.yaml", settings=settings, as_json=as_json, quiet=quiet)
