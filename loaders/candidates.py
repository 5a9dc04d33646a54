"""A table of candidate works."""

import math

from graphsim.findings import refusal
from graphsim.loaders.records import read_records
from graphsim.settings.protection import CandidateTable, Work

_NUMBERS = ("cost", "cost_per_km", "return_period", "depth")


def read_candidates(source: CandidateTable, has_rate: bool) -> list[tuple[str, Work]]:
    """A work for each row, with the row's place for messages. One without a name is called after its road.

    `has_rate` says whether the user has given a cost per km for rows that state none.
    """
    records = read_records(source, source.columns)
    priced = records.column("cost") or records.column("cost_per_km")
    if not priced and (unread := [name for name in records.others() if "cost" in str(name).casefold()]):
        remedy = "Call it `cost` or `cost_per_km`, in the model's money. If it is neither, remove it."
        raise refusal(f"The column '{unread[0]}' looks like a cost.", file=source.path, remedy=remedy)
    ids, names = records.read("id"), records.read("work")
    numbers = {name: records.read(name) for name in _NUMBERS}
    for first, second in ("cost", "cost_per_km"), ("return_period", "depth"):
        both = numbers[first].notna() & numbers[second].notna()
        records.refuse(both, f"A row has both {first} and {second}.", "Keep one of the two.")
    unpriced = numbers["cost"].isna() & numbers["cost_per_km"].isna()
    records.refuse(priced and not has_rate and unpriced, "A row has no cost.", "Fill it in, or give --cost-per-km.")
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
