"""`graphsim query`."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from graphsim.cli.console import Console, JsonOption, QuietOption
from graphsim.errors import InputError
from graphsim.export.folder import single_file
from graphsim.jsonable import jsonable
from graphsim.store.query import Answer, Question, ask_store

_SHOWN = 50


def _parameters(items: list[str]) -> dict[str, object]:
    parameters: dict[str, object] = {}
    for item in items:
        name, equals, value = item.partition("=")
        try:
            if not equals:
                raise ValueError
            parameters[name.removesuffix(":")] = json.loads(value) if name.endswith(":") else value
        except ValueError:
            raise InputError(
                f"--param {item}: write NAME=TEXT, or NAME:=JSON for a number or a list, such as share:=0.1."
            ) from None
    return parameters


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(jsonable(value), ensure_ascii=False)


def _records(answer: Answer) -> list[dict[str, Any]]:
    return [dict(zip(answer.columns, jsonable(row), strict=True)) for row in answer.rows]


def _csv(answer: Answer) -> str:
    import pandas as pd

    from graphsim.export.tables import csv_lines

    rows = [[_text(cell) if isinstance(cell, list | dict) else cell for cell in row] for row in answer.rows]
    return "".join(csv_lines(pd.DataFrame(rows, columns=answer.columns, dtype=object)))


def _show(console: Console, answer: Answer) -> None:
    def cell(value: Any) -> str:
        if isinstance(value, float):
            return f"{value:,.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:,.6g}"
        return "" if value is None else _text(value)

    shown = answer.rows[:_SHOWN]
    texts = [k for k in range(len(answer.columns)) if any(isinstance(row[k], str | list | dict) for row in shown)]
    console.table(answer.columns, [list(map(cell, row)) for row in shown], text_columns=max(texts, default=-1) + 1)
    more = f", of which the first {_SHOWN} are shown; --csv, --json and --out give all" * (len(answer.rows) > _SHOWN)
    console.say(f"{len(answer.rows):,} row{'s' * (len(answer.rows) != 1)}{more}.")


def query(
    store: Annotated[Path, typer.Argument(metavar="STORE", help="A folder written by `graphsim build`.")],
    cypher: Annotated[str, typer.Argument(metavar="CYPHER", help="One statement that reads; - takes it from stdin.")],
    param: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=TEXT", help="The value of $NAME. NAME:=JSON gives a number or a list. Repeatable."),
    ] = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print the rows as CSV.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the rows to a .csv or .json file.")] = None,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="The time limit.")] = 60,
    memory_mb: Annotated[float, typer.Option(metavar="MB", help="The memory limit.")] = 2048,
    as_json: JsonOption = False,
    quiet: QuietOption = False,
) -> None:
    """Ask a store's graph database a question in Cypher. It only reads.

    \b
    Example:
      graphsim query store 'MATCH (f:Firm {sector: $s}) RETURN f.id, f.output' --param s=324
    """
    console = Console(as_json, quiet or as_csv)
    if as_csv and as_json:
        raise InputError("Give --csv or --json, not both.")
    if out:
        if out.suffix.lower() not in (".csv", ".json"):
            raise InputError(f"--out {out}: the name must end in .csv or .json.")
        single_file(out, "query")
    question = Question.of(sys.stdin.read() if cypher == "-" else cypher, _parameters(param or []), timeout, memory_mb)
    answer = ask_store(store, question)
    if out:
        is_csv = out.suffix.lower() == ".csv"
        text = _csv(answer) if is_csv else json.dumps(_records(answer), indent=2, ensure_ascii=False) + "\n"
        with single_file(out, "query").staged() as staging:
            (staging / out.name).write_bytes(text.encode())
    if as_json:
        console.result(_records(answer))
    elif as_csv:
        console.data(_csv(answer))
    else:
        _show(console, answer)
