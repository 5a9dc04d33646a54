"""The parts of the validation page."""

from collections.abc import Iterable
from textwrap import fill

from graphsim.units import figure


def table(header: Iterable[object], rows: Iterable[Iterable[object]]) -> str:
    lines = [list(header), *([figure(cell) if isinstance(cell, float) else cell for cell in row] for row in rows)]
    lines.insert(1, ["---", *["--:"] * (len(lines[0]) - 1)])
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def section(title: str, passed: bool | str | None, *parts: str) -> str:
    verdict = {None: "", True: ": passed", False: ": FAILED"}.get(passed, f": {passed}")
    filled = (part if "\n" in part else fill(part, 120, break_on_hyphens=False) for part in parts)
    return "\n\n".join([f"## {title}{verdict}", *filled]) + "\n"


def change(percent: float) -> str:
    return f"{round(percent, 1) + 0:+.1f}%".replace("+0.0", "0.0")
