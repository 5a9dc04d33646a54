"""`--assumptions` and `--vary`, and what they add to a command's output."""

import re
from typing import TYPE_CHECKING, Annotated, Any

import typer

from graphsim.cli.console import Console
from graphsim.errors import InputError
from graphsim.units import figure, percent

if TYPE_CHECKING:
    from graphsim.settings.ensemble import Ensemble

AssumptionsOption = Annotated[
    bool, typer.Option("--assumptions", help="Repeat it on samples of the assumptions: 50, or --draws.")
]
VaryOption = Annotated[
    list[str] | None,
    typer.Option(metavar="KEY=A,B,C", help="Repeat it for each value; LOW..HIGH joins --assumptions. Repeatable."),
]
_RANGE = re.compile(r"[-+\d.eE]*\d\s*\.\.\s*[-+]?\d[-+\d.eE]*")


def _grid_and_ranges(items: list[str]) -> tuple[dict[str, Any], dict[str, str]]:
    from graphsim.loaders.yaml_files import parse_yaml

    grid: dict[str, Any] = {}
    ranges: dict[str, str] = {}
    for item in items:
        key, equals, values = (part.strip() for part in item.partition("="))
        if not equals or not all(key.split(".")) or key in grid | ranges:
            raise InputError(f"--vary {item}: give each key once, with values, as in behaviour.stock_days=7,14,30.")
        if _RANGE.fullmatch(values):
            ranges[key] = values
            continue
        listed = parse_yaml(f"[{values}]", f"--vary {key}")
        assert isinstance(listed, list)
        grid[key] = listed[0] if len(listed) == 1 and isinstance(listed[0], list) else listed
    return grid, ranges


def ensemble_of(
    draws: int | None, vary: list[str] | None, assumptions: bool, overrides: dict[str, object], shocks: int = 1
) -> "Ensemble":
    """It takes the keys of `assumptions` out of `overrides`."""
    from graphsim.api.studies import as_ensemble

    grid, ranges = _grid_and_ranges(vary or [])
    keys = [key for key in overrides if key.startswith("assumptions.")]
    if not assumptions and (keys or ranges):
        option = f"--set {keys[0]}" if keys else f"A range, as in --vary {next(iter(ranges))},"
        raise InputError(f"{option} has no effect without --assumptions.")
    own = {key.removeprefix("assumptions."): overrides.pop(key) for key in keys}
    return as_ensemble(draws, shocks, grid, own | ({"settings": ranges} if ranges else {}) or assumptions)


def spread_columns(about: dict[str, Any], prefix: str = "") -> dict[str, str]:
    """The statistics that so many runs can bear, with their titles."""
    titles = {"min": "lowest", "p05": "5%", "median": "median", "p95": "95%", "max": "highest"}
    return {prefix + key: title for key, title in titles.items() if about["percentiles"] or "%" not in title}


def _figure(value: float | None) -> str:
    return "failed" if value is None else figure(value)


def _show_repeats(console: Console, about: dict[str, Any], unit: str) -> None:
    columns = spread_columns(about)
    console.say(f"Repeated {about['samples']:,} times (money in {unit}):")
    rows = [[row["label"], *(_figure(row[key]) for key in ("given", *columns))] for row in about["figures"]]
    console.table(["", "as given", *columns.values()], rows)
    if options := about.get("interventions"):
        shares = {"pays_share": "pays in", "best_share": "best in"}
        shares = {key: title for key, title in shares.items() if any(row[key] is not None for row in options)}
        rows = [
            [row["intervention"], *(_figure(row[key]) for key in columns)]
            + ["" if row[key] is None else percent(row[key]) for key in shares]
            for row in options[1:]
        ]
        console.table([options[0]["figure"].replace("_", " "), *columns.values(), *shares.values()], rows)
    if about["by_case"]:
        rows = [[row["label"], _figure(row["median"])] for row in about["by_case"]]
        console.table(["", f"{about['figures'][0]['label'].lower()}, median"], rows)


def show_uncertainty(console: Console, summary: dict[str, Any]) -> None:
    if not (about := summary.get("uncertainty")):
        return
    if "figures" in about:
        _show_repeats(console, about, summary["unit"])
    shares = {row["name"]: row for row in about["drivers"] if row["share"] is not None and len(about["varied"]) > 1}
    order = {name: position for position, name in enumerate(shares)}
    rows = [
        [one["subject"], one["values"]]
        + [percent(row["share"]) if row["clear"] else "unclear" for row in filter(None, [shares.get(one["name"])])]
        for one in sorted(about["varied"], key=lambda one: order.get(one["name"], 0))
    ]
    if rows:
        console.table(["varied", "", *["share of the spread"] * bool(shares)], rows, text_columns=2)
    if about["verdict"]:
        console.say(about["verdict"])
