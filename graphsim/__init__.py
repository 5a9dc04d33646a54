"""Supply-chain disruption simulator. The public API is the names below and `graphsim.facilities`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from graphsim.api.loading import demo_folder as demo_folder
    from graphsim.api.loading import load as load
    from graphsim.api.loading import load_case as load_case
    from graphsim.api.model import Model as Model
    from graphsim.api.network import read_network as read_network
    from graphsim.api.result import Result as Result
    from graphsim.api.routes import route as route
    from graphsim.api.scenarios import load_scenario as load_scenario
    from graphsim.api.simulation import Simulation as Simulation
    from graphsim.api.state import State as State
    from graphsim.api.studies import exposure as exposure
    from graphsim.api.study_results import ComparisonResult as ComparisonResult
    from graphsim.api.study_results import EnsembleResult as EnsembleResult
    from graphsim.api.study_results import HazardResult as HazardResult
    from graphsim.api.suppliers import SupplierNetwork as SupplierNetwork
    from graphsim.api.validate import Validation as Validation
    from graphsim.api.validate import validate as validate
    from graphsim.errors import GraphsimError as GraphsimError
    from graphsim.errors import InputError as InputError
    from graphsim.errors import LimitError as LimitError
    from graphsim.errors import OutputError as OutputError
    from graphsim.errors import SimulationError as SimulationError
    from graphsim.export.figure_maps import plot_ranking as plot_ranking
    from graphsim.export.gis import save_map as save_map
    from graphsim.findings import Finding as Finding
    from graphsim.network.transport import TransportNetwork as TransportNetwork
    from graphsim.routing.query import Route as Route
    from graphsim.settings.disruptions import DemandDisruption as DemandDisruption
    from graphsim.settings.disruptions import EdgeDisruption as EdgeDisruption
    from graphsim.settings.disruptions import FirmDisruption as FirmDisruption
    from graphsim.settings.disruptions import LinkDisruption as LinkDisruption
    from graphsim.settings.disruptions import NodeDisruption as NodeDisruption
    from graphsim.settings.scenario import Scenario as Scenario

# Imported on first use, so that the command line's help does not wait for them.
_NAMES = {
    "api.loading": "demo_folder load load_case",
    "api.model": "Model",
    "api.network": "read_network",
    "api.result": "Result",
    "api.routes": "route",
    "api.scenarios": "load_scenario",
    "api.simulation": "Simulation",
    "api.state": "State",
    "api.studies": "exposure",
    "api.study_results": "ComparisonResult EnsembleResult HazardResult",
    "api.suppliers": "SupplierNetwork",
    "api.validate": "Validation validate",
    "errors": "GraphsimError InputError LimitError OutputError SimulationError",
    "export.figure_maps": "plot_ranking",
    "export.gis": "save_map",
    "findings": "Finding",
    "network.transport": "TransportNetwork",
    "routing.query": "Route",
    "settings.disruptions": "DemandDisruption EdgeDisruption FirmDisruption LinkDisruption NodeDisruption",
    "settings.scenario": "Scenario",
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names.split()}

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> Any:
        if name == "__version__":
            return import_module("importlib.metadata").version("graphsim-sc")
        if name not in _HOMES:
            raise AttributeError(f"module 'graphsim' has no attribute '{name}'")
        return getattr(import_module(f"graphsim.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
