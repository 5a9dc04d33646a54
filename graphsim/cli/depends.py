"""`graphsim depends`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import graphsim as gs
from graphsim.cli.console import Console, JsonOption, ModelArgument, QuietOption, SetOption, overrides_of
from graphsim.cli.selection import by_column
from graphsim.units import figure, money_name, percent

_SHOWN = 5
_REPEATABLE = "Repeatable; COLUMN=VALUE selects by any column."


def _choice(items: list[str] | None, option: str) -> list[str] | dict[str, list[str]] | None:
    where = by_column(items)
    if "" in where and len(where) > 1:
        raise gs.InputError(f"{option}: give ids or COLUMN=VALUE, not both.")
    return where.get("") or where or None


def _show(console: Console, table: Any, upstream: bool, unit: str) -> None:
    amount = "value" if table["value"].notna().all() else "tons"
    heading = f"{unit if amount == 'value' else 't'} a year"
    for tier, rows in table.groupby("tier"):
        roads, agents = rows[rows["kind"] == "edge"], rows[rows["kind"] != "edge"]
        if len(agents):
            kinds = ", ".join(f"{kind} {count:,}" for kind, count in agents["kind"].value_counts().items())
            sole = "the only source of an input for a buyer" if upstream else "with no other source of an input"
            console.say(
                f"Tier {tier}: {len(agents):,} {'suppliers' if upstream else 'buyers'} ({kinds}), "
                f"for {figure(agents[amount].sum())} {heading}; {agents['sole'].sum():,} of them {sole}."
            )
            cells = [
                [
                    row["id"],
                    row["name"],
                    row["through"],
                    figure(row[amount]),
                    percent(row["share"]),
                    "yes" * row["sole"],
                ]
                for row in agents.head(_SHOWN).to_dict("records")
            ]
            header = ["id", "name", "sells most to" if upstream else "buys most from", heading]
            console.table([*header, f"of its {'sales' if upstream else 'purchases'}", "sole"], cells, text_columns=3)
        if len(roads):
            console.say(f"Tier {tier}: {len(roads):,} {'more ' * (tier > 1)}edges carry the supplies.")
            cells = [
                [row["id"], row["name"], figure(row[amount]), percent(row["share"])]
                for row in roads.head(_SHOWN).to_dict("records")
            ]
            console.table(["id", "name", heading, "of the supplies"], cells, text_columns=2)


def depends(
    model: ModelArgument,
    edge: Annotated[list[str] | None, typer.Option(metavar="ID", help=f"An edge or a line. {_REPEATABLE}")] = None,
    node: Annotated[list[str] | None, typer.Option(metavar="ID", help=f"A junction. {_REPEATABLE}")] = None,
    firm: Annotated[list[str] | None, typer.Option(metavar="ID", help=f"A firm. {_REPEATABLE}")] = None,
    place: Annotated[list[str] | None, typer.Option(metavar="NAME", help="A town's firms and households.")] = None,
    tiers: Annotated[int, typer.Option(metavar="N", help="How many steps to follow the supply chain.")] = 3,
    upstream: Annotated[bool, typer.Option("--upstream", help="List the suppliers and roads it depends on.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write all rows to a .geojson or .csv file.")] = None,
    settings: SetOption = None,
    as_json: JsonOption = False,
    quiet: QuietOption = False,
) -> None:
    """List who depends on an edge, a node, a firm or a town, tier by tier; or what it depends on.

    \b
    Examples:
      graphsim depends store --edge "name=Port of Houston" --tiers 2 --out port.geojson
      graphsim depends store --place Denver --upstream
    """
    from graphsim.export.folder import single_file
    from graphsim.export.writers import write_files
    from graphsim.portable import named_files

    console, given = Console(as_json, quiet), {"edge": edge, "node": node, "firm": firm, "place": place}
    if sum(map(bool, given.values())) != 1:
        raise gs.InputError("Give one of --edge, --node, --firm and --place.")
    if out:
        if out.suffix.lower() not in (".geojson", ".csv"):
            raise gs.InputError(f"--out {out}: the name must end in .geojson or .csv.")
        single_file(out, "depends")
    choices = {name: _choice(items, f"--{name}") for name, items in given.items()}
    loaded = gs.load(model, overrides_of(settings))
    table = loaded.depends(**choices, tiers=tiers, upstream=upstream)
    if out:
        with single_file(out, "depends", named_files(loaded._built.settings)).staged() as staging:
            write_files(staging, {out.name: table})
    console.result(table)
    _show(console, table, upstream, money_name(loaded.suppliers.money_unit))
    if not len(table):
        console.say("At baseline, no supplier link leads there." if upstream else "Nobody depends on it at baseline.")
    elif out:
        console.say(f"All {len(table):,} rows are in {out}.")
