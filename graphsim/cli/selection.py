"""Selectors as the command line spells them."""

from pathlib import Path
from typing import Any

from graphsim.errors import InputError


def id_or_column(text: str) -> tuple[str, str]:
    """The column and value of `COLUMN=VALUE`; no column for an id, which may hold an equals sign after its colon."""
    column, equals, value = text.partition("=")
    return (column.strip(), value) if equals and ":" not in column else ("", text)


def by_column(items: list[str] | None) -> dict[str, list[str]]:
    """The values given for each column, and ids under the empty name."""
    pairs = list(map(id_or_column, items or []))
    return {column: [value for other, value in pairs if other == column] for column, _ in pairs}


def columns_and_values(items: list[str] | None, option: str, example: str) -> dict[str, list[str]]:
    values = by_column(items)
    for item in values.get("", ()):
        raise InputError(f"{option} {item}: write it as COLUMN=VALUE, such as {example}.")
    return values


def sweep_options(
    duration: list[int] | list[str] | None,
    where: list[str] | None,
    within: Path | None,
    near: str | None,
    by: str | None,
    rank_by: str | None,
) -> dict[str, Any]:
    """Those that were given, as `Model.criticality` takes them."""
    values = columns_and_values(where, "--where", "mode=road")
    if near is not None and near.count(",") != 2:
        raise InputError(f"--near {near}: write it as LON,LAT,KM, such as -95.3,29.7,100.")
    circle = near and dict(zip(("lon", "lat", "km"), near.split(","), strict=True))
    options = {"duration": duration, "where": values, "within": within, "near": circle, "by": by, "rank_by": rank_by}
    return {key: value for key, value in options.items() if value}
