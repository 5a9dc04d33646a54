"""The further maps that `graphsim run` writes when asked."""

from dataclasses import dataclass, replace
from pathlib import Path

from graphsim.analysis import results
from graphsim.engine.history import History
from graphsim.engine.tables import products_named
from graphsim.errors import InputError, listing
from graphsim.export.writers import MAP_WRITERS, write_files
from graphsim.model.built import BuiltModel
from graphsim.settings.scenario import Scenario


@dataclass(frozen=True)
class RunMaps:
    steps: list[int] | None = None
    product: list[str] | None = None
    cargo: list[str] | None = None
    links: bool = False
    format: str | None = None

    @property
    def _suffix(self) -> str:
        return f".{self.format or 'geojson'}"

    def check(self, built: BuiltModel, scenario: Scenario) -> list[str]:
        """Refuse before the run what could not be written after it, and return the names of the files."""
        if self._suffix not in MAP_WRITERS:
            raise InputError(f"--format {self.format}: choose one of {listing(suffix[1:] for suffix in MAP_WRITERS)}.")
        if outside := [step for step in self.steps or () if not 0 <= step <= scenario.last_step]:
            raise InputError(f"--flows {outside[0]}: the scenario's steps go from 0 to {scenario.last_step}.")
        products_named(built.suppliers.products, ["id", "sector"], self.product)
        products_named(built.suppliers.products, ["cargo"], self.cargo)
        names = [f"flows_step_{step}" for step in self.steps or ()] + ["supplier_links"] * self.links
        return [name + self._suffix for name in names]

    def write(self, history: History, folder: Path) -> None:
        steps, suppliers = set(self.steps or ()), history.setup.built.suppliers
        if not (steps or self.links) and (self.product or self.cargo or self.format):
            steps = {history.first_disrupted_step or 0}
        # A run that settled early goes on to the last step that was asked for.
        for engine in replace(history, steps=max(steps)).replay() if steps else ():
            if engine.step in steps:
                name = f"flows_step_{engine.step}{self._suffix}"
                write_files(folder, {name: results.flows(engine, self.product, self.cargo)})
        if self.links:
            chosen = products_named(suppliers.products, ["id", "sector"], self.product)
            chosen = chosen & products_named(suppliers.products, ["cargo"], self.cargo)
            write_files(folder, {f"supplier_links{self._suffix}": suppliers.edges[chosen[suppliers.links["product"]]]})
