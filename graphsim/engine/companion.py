"""The seam for a second model that stands on the network and steps along with the economy."""

from typing import Any, Protocol

import pandas as pd

from graphsim.arrays import Floats, Ints


class Companion(Protocol):
    """It is made from the `Engine` after step 0, and reads from it:

    - `engine.step`, the step that the economy has just made, and `engine.scenario`, `engine.built`, `engine.findings`;
    - `engine.damage.condition`, for `engine.built.router`;
    - `engine.passing_shares()`: the share of capacity left on each edge, followed by each node;
    - `engine.served_shares(agent, sector)`: the share of its order for a sector that a household was sent.
    """

    @property
    def busy(self) -> bool:
        """Whether it is still changing, so that the run must not stop as settled."""

    @property
    def fingerprint(self) -> str:
        """A name for its configuration as it was read, which the scenario may hold only as a path."""

    def advance(self) -> None:
        """Run through the step that the economy has just made."""

    def save(self) -> dict[str, Any]:
        """Its whole state, fit for JSON."""

    def restore(self, saved: dict[str, Any]) -> None: ...

    def edge_tons(self) -> Floats:
        """What it moved over each edge in the last step; in step 0, what it would move undisturbed."""

    def edges_in_use(self) -> Ints:
        """The edges whose closure could change it, other than through the economy."""

    def summary(self) -> dict[str, Any]:
        """Keys for `summary.json`, with `facility_hours_lost`."""

    def table(self) -> pd.DataFrame:
        """For `facilities.csv`."""

    def records(self) -> dict[str, Any]:
        """For `records.json`."""
