"""Runs against the output that followed four real events."""

from validation import lockdowns, storms

OPENING = """## Real events

Four events are scored by [`calibrate`](observed_output.md), each beside its direct shock, which is what a spreadsheet
would give without any supply chain. All four stopped firms or demand. **No result has been held against the observed
losses from a closed road or port.**
"""


def sections() -> list[str]:
    return [OPENING, *lockdowns.sections(), *storms.sections()]
