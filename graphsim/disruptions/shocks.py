"""Tables of shocks as disruptions, each with its own level in every step."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from graphsim.arrays import Ints
from graphsim.dates import Calendar
from graphsim.disruptions.targets import Targets
from graphsim.disruptions.timing import Timing, timing_of_spans
from graphsim.errors import listing
from graphsim.findings import Findings, refusal
from graphsim.loaders.shocks import FOR_GOOD, Course
from graphsim.settings.disruptions import DISRUPTION_CLASSES, FINAL_BUYERS, Disruption
from graphsim.settings.scenario import Scenario
from graphsim.settings.shocks import ShockTable


@dataclass(frozen=True)
class Shock:
    disruption: Disruption
    """With the value that lies farthest from the baseline."""
    rows: Ints
    timing: Timing


def _disruption(course: Course, value: float, name: str) -> Disruption:
    effect: dict[str, Any] = {course.effect: value}
    if course.effect in FINAL_BUYERS:
        effect = {"factor": value, "buyers": (course.effect,)}
    # The table has been checked, and checking thousands of these again would take longer than reading it.
    return DISRUPTION_CLASSES[course.type].model_construct(name=name, where=course.where, **effect)


def _name(course: Course) -> str:
    effect = {"factor": "demand", "exports": "export demand"}.get(course.effect, course.effect)
    effect += " demand" * (effect in FINAL_BUYERS)
    selected = ", ".join(f"{column} {value}" for column, value in course.where.items())
    if course.type == "demand":
        return f"{effect.replace('households', 'household')}{f' for {selected}' * bool(selected)}"
    return f"{effect} of {course.type}{f' with {selected}' * bool(selected)}"


def _shocks(course: Course, rows: Ints, mark: str, calendar: Calendar | None, last_step: int) -> Iterator[Shock]:
    """A fall and a rise are two disruptions, so that each has a level from 0 to 1."""
    if course.effect == "speed" and not course.values.all():
        # A speed of 0 closes, which is no point on the way from one speed to another.
        moving = course.values > 0
        closing = replace(course, effect="capacity", values=moving.astype(np.float64))
        yield from _shocks(closing, rows, f" at speed 0{mark}", calendar, last_step)
        course = replace(course, values=np.where(moving, course.values, 1.0))
    begins, ends = course.begins, course.ends
    if calendar and begins.dtype.kind == "M":
        begins, ends = calendar.position(begins), np.where(ends < FOR_GOOD, calendar.position(ends), np.inf)
    change = np.where((begins < last_step + 1) & (ends > 1), course.values - 1, 0.0)
    for row, word in (change.argmin(), "Lower"), (change.argmax(), "Higher"):
        if change[row] and (change[row] < 0) == (word == "Lower"):
            hit = _disruption(course, float(course.values[row]), f"{word} {_name(course)}{mark}")
            levels = np.where(ends > 1, (course.values - 1) / change[row], 0.0)
            yield Shock(hit, rows, timing_of_spans(begins, ends, levels, last_step))


def table_shocks(
    scenario: Scenario,
    tables: Sequence[Sequence[Course]],
    targets: Targets,
    findings: Findings,
) -> list[Shock]:
    """`tables` holds the courses of each of the scenario's `shocks`."""
    shocks = []
    last_step, calendar = scenario.last_step, scenario.calendar()
    for number, (source, courses) in enumerate(zip(scenario.shocks, tables, strict=True)):
        mark = f" (shocks.{number})" * (len(tables) > 1)
        found = [
            shock
            for course, rows in _selected(source, courses, targets, findings)
            for shock in _shocks(course, rows, mark, calendar, last_step)
        ]
        if not found and any((course.values != 1).any() for course in courses):
            remedy = "Check its dates or steps against the scenario's `start_date` and `steps`."
            raise refusal(f"No shock falls within the {last_step:,} steps of the run.", file=source.path, remedy=remedy)
        if not scenario.steps and any(shock.timing.last_change > last_step + 1 for shock in found):
            raise refusal("The shocks go on past the usual end of a run.", file=source.path, remedy="Give `steps`.")
        shocks += found
    return shocks


def _selected(
    source: ShockTable, courses: Sequence[Course], targets: Targets, findings: Findings
) -> list[tuple[Course, Ints]]:
    """Every name must exist. A table of places by sectors may still name a pair that does not."""
    selected = []
    for kind in dict.fromkeys(course.type for course in courses):
        of_kind = [course for course in courses if course.type == kind]
        wheres = [(course.where, f"{source.path.name}, row {course.row}") for course in of_kind]
        picked = targets.of_each(kind, source, wheres, source.path.name, findings)
        selected += [(course, rows) for course, rows in zip(of_kind, picked, strict=True)]
    if lone := sorted({course.row for course in courses if np.isnan(course.ends[0])}):
        remedy = "Add a row for the day on which it is over, or give the table or the row an `end`."
        raise refusal("One date does not say how long it lasts.", file=source.path, rows=lone, remedy=remedy)
    if empty := sorted({course.row for course, rows in selected if not len(rows)}):
        if not any(len(rows) for _, rows in selected):
            remedy = "A row must meet all its columns, and the table's own selector, at once."
            raise refusal("No row selects anything.", file=source.path, remedy=remedy)
        message = f"The model has nothing for these selectors to act on (first rows: {listing(empty)})."
        findings.add("warning", message, file=source.path)
    return [(course, rows) for course, rows in selected if len(rows)]
