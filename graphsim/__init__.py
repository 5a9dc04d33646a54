"""Supply-chain disruption simulator: who loses how much when roads, ports or firms fail.

Start with `load`, which gives a `Model`. `__init__.pyi` lists the public names. Each is imported on first use, so that
the command line's help does not wait for them.

Examples
--------
>>> import graphsim as gs
>>> model = gs.load(gs.demo_folder(), {"economy.places.merge_to": 6})
>>> slump = gs.Scenario(steps=4, disruptions=[gs.FirmDisruption(capacity=0.5, duration=1)])
>>> model.run(slump).summary["total_loss"] > 0
True
"""

from importlib import import_module
from typing import Any

import lazy_loader

_public, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    return import_module("importlib.metadata").version("graphsim-sc") if name == "__version__" else _public(name)
