"""One model under other settings and other draws of its supplier links."""

import threading
import weakref
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

from graphsim.errors import InputError, listing
from graphsim.evaluate.evaluator import Evaluator
from graphsim.findings import Findings
from graphsim.loaders.hashes import file_hashes
from graphsim.loaders.lines.layers import read_transport
from graphsim.loaders.model import ModelInputs, inputs_from_settings, read_economy
from graphsim.loaders.overrides import apply_overrides
from graphsim.model.build import build_model
from graphsim.model.built import BuiltModel
from graphsim.network.build import build_network
from graphsim.network.transport import TransportNetwork
from graphsim.settings.economy import EconomySettings
from graphsim.settings.model import ModelSettings
from graphsim.settings.scenario import Scenario
from graphsim.settings.transport import TransportSettings

_DRAW_KEYS = {
    "distance_decay",
    "suppliers_per_input",
    "lot_tons",
    "min_suppliers",
    "haul_km",
    "off_network",
    "pool_services",
}
_JOIN_KEYS = {"connectors", "minor_roads"}
_NEEDS_FILES = "Other draws and other settings of a model are built from its source files"


def changed_scenario(
    scenario: Scenario, overrides: Mapping[str, object], label: str, folder: Path | None = None
) -> Scenario:
    return Scenario.parse(apply_overrides(scenario.model_dump(), overrides), file=label, folder=folder)


def is_drawn(built: BuiltModel) -> bool:
    """Whether the supplier links depend on the seed."""
    return bool(built.settings.economy and built.settings.economy.io_table)


def _tables(economy: EconomySettings | None) -> object:
    return economy and economy.model_dump(exclude=_DRAW_KEYS)


def _lines(transport: TransportSettings) -> object:
    """All that the lines depend on before places join them."""
    return transport.model_dump(exclude=_JOIN_KEYS)


def _hauls(economy: EconomySettings | None) -> object:
    return economy and (economy.haul_km, economy.off_network)


@dataclass(frozen=True, eq=False)
class _Variant:
    inputs: ModelInputs
    network: TransportNetwork | None
    """That of its lines alone; None where lines and agents are the model's own, and stay as they were joined."""


class ModelVariants:
    """Variant 0 is the model itself. Each other variant or draw is built by whichever thread or worker needs it."""

    def __init__(self, built: BuiltModel) -> None:
        self.base, self.seed = built, built.settings.seed
        self.hashes: dict[str, str] = {}
        """Those of the files that only the variants read."""
        self._variants: list[_Variant] = []
        self._kept = {(0, self.seed): built}
        self._start_caches()

    def _start_caches(self) -> None:
        self._in_use: weakref.WeakValueDictionary[tuple[int, int], BuiltModel] = weakref.WeakValueDictionary()
        self._locks: dict[tuple[int, int], threading.Lock] = {}
        self._latest = threading.local()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_in_use", "_locks", "_latest")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start_caches()

    def allow_draws(self, otherwise: str = "keep to one draw (--draws 1) and to settings of the scenario") -> None:
        """Read the source files again, which a built model does not hold."""
        if self._variants:
            return
        remedy = f"Load it from where they are now, or {otherwise}."
        try:
            inputs = inputs_from_settings(self.base.settings, Findings())
        except InputError as error:
            raise InputError(f"{_NEEDS_FILES}, which cannot be read. {remedy}\n{error}") from None
        known = set(self.base.sources.values())
        if changed := [name for name, digest in file_hashes(inputs.files).items() if digest not in known]:
            raise InputError(f"{_NEEDS_FILES}, and {listing(changed)} changed since. Load or build the model again.")
        products = self.base.suppliers.products
        if inputs.economy and inputs.economy.products["id"].tolist() == products["id"].tolist():
            # They keep their fitted decays, and the bundled values per ton with which the model was built.
            inputs = replace(inputs, economy=replace(inputs.economy, products=products))
        # Workers on other machines have no files to hash.
        self._variants.append(_Variant(replace(inputs, files=()), None))

    def variant(
        self, overrides: Mapping[str, object], label: str, findings: Findings, folder: Path | None = None
    ) -> int:
        """The number of the variant with these settings. What is newly wrong with its files goes to `findings`."""
        if not overrides:
            return 0
        values = self.base.settings.model_dump(exclude_unset=True)
        asked = "transport.snap_m" in overrides or overrides.get("transport.split_crossings")
        if asked and self.base.settings.transport.conventions == "disruptsc":
            # In DisruptSC's layout these two switch the repairs on, which were off for lack of them.
            values["transport"]["repair"] = True
        settings = ModelSettings.parse(apply_overrides(values, overrides), file=label, folder=folder)
        if settings == self.base.settings:
            return 0
        self.allow_draws()
        for number, known in enumerate(self._variants):
            if known.inputs.settings == settings:
                return number
        met = Findings()
        try:
            self._variants.append(self._read(settings, met))
        except InputError as error:
            raise InputError(f"{label}: {error}") from None
        for item in met.items:
            if item not in self.base.findings:
                findings.add(
                    item.level, f"With {label}: {item.message}", file=item.file, rows=item.rows, remedy=item.remedy
                )
        return len(self._variants) - 1

    def _read(self, settings: ModelSettings, findings: Findings) -> _Variant:
        """Only what no earlier variant has is read and repaired."""
        alike = [one for one in self._variants if _lines(one.inputs.settings.transport) == _lines(settings.transport)]
        lines = alike[0].inputs.transport if alike else None
        transport = (
            replace(lines, settings=settings.transport) if lines else read_transport(settings.transport, findings)
        )
        findings.raise_errors()
        usual = self.base.settings
        network = None
        if settings.transport != usual.transport or _tables(settings.economy) != _tables(usual.economy):
            network = next((one.network for one in alike if one.network), None) or build_network(transport, findings)
        read = [
            known.inputs
            for known in self._variants
            if _tables(known.inputs.settings.economy) == _tables(settings.economy)
        ]
        economy = read[0].economy if read else None
        if settings.economy and not read:
            economy = read_economy(settings.economy, findings, settings.located)
        findings.raise_errors()
        if economy and _hauls(settings.economy) != _hauls(self.base.settings.economy):
            economy = replace(economy, products=economy.products.drop(columns="fitted_decay", errors="ignore"))
        if not lines:
            known = set(self.base.sources.values())
            self.hashes |= {
                name: digest for name, digest in file_hashes(transport.files).items() if digest not in known
            }
        return _Variant(ModelInputs(settings, transport, economy, ()), network)

    def settings_of(self, variant: int) -> ModelSettings:
        return self._variants[variant].inputs.settings if variant else self.base.settings

    def keep(self, variant: int) -> BuiltModel:
        """A variant's first draw, which then goes to the workers ready built."""
        return self._kept.setdefault((variant, self.seed), self.get(variant, self.seed))

    def evaluator(self, variant: int, seed: int, scenario: Scenario) -> Evaluator:
        """Each thread keeps that of the model that it asked for last."""
        built, latest = self.get(variant, seed), vars(self._latest)
        if "evaluator" not in latest or latest["evaluator"].built is not built:
            latest["evaluator"] = Evaluator(built, scenario)
        return cast(Evaluator, latest["evaluator"])

    def get(self, variant: int, seed: int) -> BuiltModel:
        """A model lives as long as it is the last that some thread asked for."""
        key = variant, seed if is_drawn(self.base) else self.seed
        if key in self._kept:
            return self._kept[key]
        with self._locks.setdefault(key, threading.Lock()):
            if (built := self._in_use.get(key)) is None:
                vars(self._latest).clear()
                source = self._variants[variant]
                inputs = replace(source.inputs, settings=source.inputs.settings.model_copy(update={"seed": key[1]}))
                like = None if source.network else self.base
                built = build_model(inputs, Findings(), source.network, like)
                # With the hashes of the files, it can have variants of its own.
                sources = self.base.sources | self.hashes
                built = self._in_use[key] = replace(built, sources=sources, folder=self.base.folder)
        self._latest.built = built
        return built
