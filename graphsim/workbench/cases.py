"""From a case on the page to the scenario that the command line would be given."""

import hashlib
import threading
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import geopandas as gpd
import shapely

from graphsim.errors import InputError
from graphsim.export.geojson import valid_shapes
from graphsim.export.writers import write_files
from graphsim.network.geodesy import touching
from graphsim.settings.disruptions import Disruption, EdgeDisruption, FirmDisruption
from graphsim.settings.scenario import Scenario
from graphsim.settings.shocks import ShockTable
from graphsim.workbench.assumptions import assuming
from graphsim.workbench.questions import MOST_STEPS, Case, Hit, Ring
from graphsim.workbench.things import Things


def timing_of(given: Disruption | ShockTable) -> dict[str, int] | None:
    """That of a disruption in the scenario file, if the page can show and change it."""
    if isinstance(given, ShockTable) or not (isinstance(given.start, int) and given.duration):
        return None
    timing = {"start": given.start, "duration": given.duration, "recovery": given.recovery_steps}
    return None if given.every or given.probability is not None or max(timing.values()) > MOST_STEPS else timing


def _timing(hit: Hit) -> dict[str, Any]:
    return {"start": hit.start, "duration": hit.duration} | ({"recovery_steps": hit.recovery} if hit.recovery else {})


def _on_edges(hit: Hit, **selector: Any) -> Disruption:
    factor = hit.percent / 100 + (hit.effect == "cost")
    effect: dict[str, Any] = {} if hit.effect == "closed" else {hit.effect: factor}
    return EdgeDisruption(type="edges", **selector, **effect, **_timing(hit))


def _on_firms(hit: Hit, **selector: Any) -> Disruption:
    effect: dict[str, Any] = {} if hit.effect == "closed" else {"output": hit.percent / 100}
    return FirmDisruption(type="firms", **selector, **effect, **_timing(hit))


def _named_apart(disruptions: list[Disruption]) -> Iterator[Disruption]:
    seen: Counter[str | None] = Counter()
    for disruption in disruptions:
        seen[disruption.name] += 1
        again = disruption.name and seen[disruption.name] > 1
        yield disruption.model_copy(update={"name": f"{disruption.name} ({seen[disruption.name]})"} if again else None)


class Cases:
    """Drawn areas become files in `folder`, so that they select exactly what a saved case will."""

    def __init__(self, things: Things, given: Scenario, folder: Path) -> None:
        self._things = things
        self._folder = folder
        self._writing = threading.Lock()
        entries: list[Disruption | ShockTable] = [*given.disruptions, *given.shocks]
        self.given = {str(number): entry for number, entry in enumerate(entries)}
        left_out = {"disruptions", "shocks", "checkpoint_every", "on_error"}
        self.settings = Scenario(**{key: value for key, value in given if key in given.model_fields_set - left_out})

    def area_file(self, ring: Ring) -> tuple[Path, Any]:
        shapes = valid_shapes([shapely.Polygon(ring)], 5)
        if not shapely.area(shapes[0]) > 0:
            raise InputError("The corners of the area lie on one line. Draw it again.")
        name = f"area-{hashlib.sha256(shapely.to_wkb(shapes[0])).hexdigest()[:8]}.geojson"
        with self._writing:
            if not (self._folder / name).exists():
                write_files(self._folder, {name: gpd.GeoDataFrame(geometry=shapes, crs="EPSG:4326")})
        return self._folder / name, shapes

    def _in_area(self, hit: Hit, ring: Ring) -> list[Disruption]:
        path, area = self.area_file(ring)
        name, found = hit.id or "Area", []
        if hit.strikes != "firms" and touching(self._things.built.transport.edges.geometry.to_numpy(), area).any():
            found.append(_on_edges(hit, name=f"{name}: transport", within=path))
        if hit.strikes != "network" and touching(self._things.firms.geometry.to_numpy(), area).any():
            found.append(_on_firms(hit, name=f"{name}: firms", within=path))
        if not found:
            lacking = {"all": "no transport and no firms", "network": "no transport", "firms": "no firms"}[hit.strikes]
            raise InputError(f"{name} holds {lacking}. Remove it, or draw a larger one.")
        return found

    def _as_given(self, hit: Hit) -> Disruption | ShockTable:
        if (given := self.given.get(hit.id)) is None:
            raise InputError(f"The scenario that the workbench was started with has no disruption {hit.id}.")
        if isinstance(given, ShockTable) or not timing_of(given):
            return given
        fading = {} if hit.recovery or not given.recovery_steps else {"recovery": None, "recovery_steps": 0}
        return given.model_copy(update=_timing(hit) | fading)

    def _entries(self, hit: Hit) -> list[Any]:
        if self.settings.steps and hit.start > self.settings.steps:
            raise InputError(
                f"The scenario ends with {self.settings.step} {self.settings.steps}, so nothing can start later."
            )
        if hit.kind == "given":
            return [self._as_given(hit)]
        if hit.kind == "area":
            return self._in_area(hit, hit.ring or [])
        thing = self._things.find(hit.kind, hit.id)
        name = f"Firms in {thing.name}" if hit.kind == "place" else thing.name
        return [(_on_firms if hit.on_firms else _on_edges)(hit, name=name, where=thing.where)]

    def scenario(self, case: Case) -> Scenario:
        entries = [entry for hit in case.hits for entry in self._entries(hit)]
        shocks = [entry for entry in entries if isinstance(entry, ShockTable)]
        disruptions = list(_named_apart([entry for entry in entries if not isinstance(entry, ShockTable)]))
        wrong = {key: value for key, value in (("disruptions", disruptions), ("shocks", shocks)) if value}
        return assuming(self.settings, case.assumptions).model_copy(update=wrong)
