"""Checking a model and a scenario without running them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from graphsim.api.stores import open_store
from graphsim.engine.engine import Engine
from graphsim.engine.setup import Setup
from graphsim.errors import LimitError
from graphsim.findings import Finding, Findings, portable
from graphsim.loaders.lines.layers import read_transport
from graphsim.loaders.model import ModelInputs, ModelLike, read_economy, read_model_settings
from graphsim.loaders.overrides import split_overrides
from graphsim.loaders.scenario import read_scenario
from graphsim.model.build import build_model
from graphsim.model.built import BuiltModel
from graphsim.network.build import build_network
from graphsim.portable import model_folder
from graphsim.routing.plan import Gateway
from graphsim.settings.model import ModelSettings
from graphsim.settings.scenario import Scenario
from graphsim.store.folder import is_store


@dataclass(frozen=True)
class Validation:
    """Errors stop a run. Warnings deserve a look. Repairs are changes that graphsim makes to the data as it reads.

    Attributes
    ----------
    errors, warnings, repairs : tuple of Finding
        What `validate` met.
    valid : bool
        Whether there are no errors.
    counts : dict
        The size of what could be built.

    Examples
    --------
    >>> import graphsim as gs
    >>> report = gs.validate("nowhere.yaml")
    >>> report.valid, len(report.errors)
    (False, 1)
    """

    errors: tuple[Finding, ...]
    warnings: tuple[Finding, ...]
    repairs: tuple[Finding, ...]
    counts: Mapping[str, int]
    """The size of what could be built."""
    gateways: tuple[Gateway, ...] = ()
    """Each with its `name`, the lines that it `joined`, and its `import_tons` and `export_tons` a year."""

    @property
    def valid(self) -> bool:
        return not self.errors


def validate(
    model: ModelLike,
    scenario: Mapping[str, object] | Path | str | None = None,
    *,
    overrides: Mapping[str, object] | None = None,
) -> Validation:
    """Read and build all that can be, and return every problem met. Bad input raises nothing.

    Parameters
    ----------
    model
        A model file, a folder, a store, or a dict as `load` takes it.
    scenario
        A scenario file or its keys, whose selectors are tried on the model.
    overrides
        Settings of either, by dotted key.

    Examples
    --------
    >>> import graphsim as gs
    >>> gs.validate(gs.demo_folder(), overrides={"behaviour.utilisation": 0.9, "economy.places.merge_to": 5}).valid
    False
    """
    findings, of_scenario = Findings(), Findings()  # An error in the scenario is no reason not to build the model.
    counts: dict[str, int] = {}
    gateways: tuple[Gateway, ...] = ()
    try:
        with findings.collecting():
            case, (of_model, changes) = None, split_overrides(overrides or {})
            with of_scenario.collecting():
                case, of_model = read_scenario(scenario, overrides, of_scenario)
            if not isinstance(model, Mapping) and is_store(Path(model)):
                built: BuiltModel | None = _opened(Path(model), of_model, findings, counts)
            else:
                built = _build(read_model_settings(model, of_model), findings, counts)
            if built:
                gateways = built.plan.gateways
                counts["links"] = len(built.suppliers.links)
                if case and (scenario or changes):
                    _start(
                        built, case, "scenario" if isinstance(scenario, Mapping) else str(scenario or ""), of_scenario
                    )
    except LimitError as error:
        findings.add("error", str(error))

    def of_level(level: str) -> tuple[Finding, ...]:
        met = (finding for finding in findings.items + of_scenario.items if finding.level == level)
        return portable(met, model_folder(model))

    return Validation(of_level("error"), of_level("warning"), of_level("repair"), counts, gateways)


def _start(built: BuiltModel, scenario: Scenario, file: str, findings: Findings) -> None:
    """Set up step 0, which resolves every selector."""
    met = Findings()
    with met.collecting():
        met.items += Engine(Setup(built, scenario)).findings.items
    findings.items += [replace(finding, file=finding.file or file) for finding in met.items]


def _opened(store: Path, overrides: Mapping[str, object], findings: Findings, counts: dict[str, int]) -> BuiltModel:
    built, handle = open_store(store, overrides)
    findings.items += built.findings
    counts.update(nodes=len(built.transport.nodes), edges=len(built.transport.edges))
    counts.update(firms=built.suppliers.count("firm"), households=built.suppliers.count("household"))
    handle.results()  # Reading them checks them.
    return built


def _build(settings: ModelSettings, findings: Findings, counts: dict[str, int]) -> BuiltModel | None:
    """The network is built even if the economy is faulty, since its problems are a user's next ones."""
    network = economy = None
    with findings.collecting():
        transport = read_transport(settings.transport, findings)
        network = build_network(transport, findings)
        counts.update(nodes=len(network.nodes), edges=len(network.edges))
    with findings.collecting():
        if settings.economy:
            economy = read_economy(settings.economy, findings, settings.located)
            kinds = economy.agents["kind"]
            counts.update(firms=int((kinds == "firm").sum()), households=int((kinds == "household").sum()))
    if network is None or economy is None or findings.errors:
        return None
    return build_model(ModelInputs(settings, transport, economy, ()), findings, network)
