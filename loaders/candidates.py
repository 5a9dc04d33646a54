"""A table of candidate works."""

import math

from graphsim.findings import refusal
from graphsim.loaders.records import read_records
from graphsim.settings.protection import CandidateTable, Work

_NUMBERS = ("cost", "cost_per_km", "return_period", "depth")


def read_candidates(source: CandidateTable) -> list[tuple[str, Work]]:
    """A work for each row, with the row's place for messages. One without a name is called after its road."""
    records = read_records(source, source.columns)
    if records.table.empty:
        raise refusal("The table has no works.", file=source.path, remedy="Give a row for each.")
    ids, names = records.read("id"), records.read("work")
    numbers = {name: records.read(name) for name in _NUMBERS}
    for first, second in ("cost", "cost_per_km"), ("return_period", "depth"):
        both = numbers[first].notna() & numbers[second].notna()
        records.refuse(both, f"A row has both {first} and {second}.", "Keep one of the two.")
    for name in "cost_per_km", "depth":
        records.refuse(numbers[name] == 0, f"{name} is 0.", "Give a number above 0, or leave the cell empty.")
    standards = numbers["return_period"].fillna(0).astype("str") + " " + numbers["depth"].fillna(0).astype("str")
    twice = (names + "\n" + ids + "\n" + standards).duplicated(keep=False)
    records.refuse(twice, "A road is listed twice for one work and standard.", "Keep one row.")
    mixed = (names != "") & (standards.groupby(names).transform("nunique") > 1)
    records.refuse(mixed, "The rows of one work differ in their standard.", "Give them one, or name them apart.")
    records.check()
    works = []
    for row, (label, road, name) in enumerate(zip(records.table.index, ids, names, strict=True)):
        given = {key: value for key in _NUMBERS if not math.isnan(value := float(numbers[key].iloc[row]))}
        works.append(
            (f"{source.path.name}, row {label}", Work.parse({"name": name or road, "where": {"id": road}} | given))
        )
    return works
