"""`graphsim network`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from graphsim.cli.console import Console, JsonOption, OutOption, QuietOption, SetOption, overrides_of
from graphsim.errors import InputError

_MOST_NEAR_MISSES = 5
_EACH = "Once for all files, or once for each."


def network(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Files of lines, or one model.yaml or DisruptSC folder.")
    ],
    out: OutOption,
    mode: Annotated[
        list[str] | None,
        typer.Option(metavar="M", help=f"road (the default), rail, waterway, sea, pipeline, air or transfer. {_EACH}"),
    ] = None,
    crs: Annotated[
        list[str] | None,
        typer.Option("--crs", metavar="CRS", help=f"Such as EPSG:32648; overrides the file's. {_EACH}"),
    ] = None,
    layer: Annotated[list[str] | None, typer.Option(metavar="NAME", help=f"The layer to read. {_EACH}")] = None,
    encoding: Annotated[list[str] | None, typer.Option(metavar="NAME", help=f"Such as cp1252. {_EACH}")] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="OURS=THEIRS", help="Map a column: id, name, km, speed_kmh, oneway, surface and others."),
    ] = None,
    terminals: Annotated[Path | None, typer.Option(metavar="FILE", help="Points at which modes meet.")] = None,
    snap_m: Annotated[
        float | None, typer.Option(metavar="N", help="Close gaps of up to N metres (default 10).")
    ] = None,
    split_crossings: Annotated[
        bool, typer.Option("--split-crossings", help="Join lines that cross, except at bridges and tunnels.")
    ] = False,
    overrides: SetOption = None,
    as_json: JsonOption = False,
    quiet: QuietOption = False,
) -> None:
    """Turn line files into a clean network, and list each repair and near miss.

    \b
    Example:
      graphsim network roads.shp rail.gpkg --mode road --mode rail --terminals yards.shp --out network
    """
    from graphsim.api.loading import files_of
    from graphsim.api.network import read_network
    from graphsim.export.folder import Destination
    from graphsim.export.network import NETWORK_FILES, network_summary, write_network

    console, changes = Console(as_json, quiet), overrides_of(overrides)
    inputs = files_of([*files, *filter(None, [terminals])], changes)
    with Destination(out, "network", inputs).writing(NETWORK_FILES) as staging:
        built = read_network(
            *files,
            mode=mode,
            layer=layer,
            crs=crs,
            encoding=encoding,
            columns=_mapped(column or []),
            terminals=terminals,
            snap_m=snap_m,
            split_crossings=split_crossings,
            overrides=changes,
        )
        summary = network_summary(built)
        write_network(built, summary, staging)
    console.result(summary)
    _show(console, summary, built.repairs)
    console.say(f"Results are in {out}. Open repairs.geojson over edges.geojson in a GIS.")


def _mapped(items: list[str]) -> dict[str, str | bool]:
    columns: dict[str, str | bool] = {}
    for item in items:
        ours, _, theirs = item.partition("=")
        if not theirs:
            raise InputError(f"--column {item}: write it as ours=theirs, such as speed_kmh=SPEED.")
        columns[ours.strip()] = theirs != "false" and theirs
    return columns


def _show(console: Console, summary: dict[str, Any], repairs: Any) -> None:
    rows = [
        [row["layer"], row["mode"], f"{row['edges']:,}", f"{row['km']:,.1f}", f"{row['km_in_main_component']:,.1f}"]
        for row in summary["layers"]
    ]
    console.table(["layer", "mode", "edges", "km", "km in main component"], rows, text_columns=2)
    console.say(
        f"Nodes: {summary['nodes']:,}. Components: {summary['components']:,}, the largest with "
        f"{summary['main_component_share']:.2%} of the km. Repairs: {sum(summary['repairs'].values()):,}. "
        f"Near misses: {summary['near_misses']:,}."
    )
    worst = repairs[repairs["joins_km"] > 0].sort_values(["joins_km", "metres"], ascending=[False, True], kind="stable")
    if len(worst):
        rows = [
            [
                gap.line,
                gap.other,
                f"{gap.geometry.x:.5f},{gap.geometry.y:.5f}",
                f"{gap.metres:,.0f}",
                f"{gap.joins_km:,.1f}",
            ]
            for gap in worst.drop_duplicates("note").head(_MOST_NEAR_MISSES).itertuples()
        ]
        console.table(["near miss: end of", "short of", "at", "gap, m", "would join, km"], rows, text_columns=3)
