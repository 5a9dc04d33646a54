"""The whole state of a run as arrays and plain data, from which it goes on bit for bit."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from graphsim.arrays import digest
from graphsim.engine.convergence import Watch
from graphsim.engine.engine import Amendments, Engine
from graphsim.engine.records import Ledger
from graphsim.engine.setup import Setup
from graphsim.engine.state import Arrays, Outcome, State
from graphsim.errors import InputError, listing
from graphsim.settings.disruptions import Disruption

FORMAT = 1


@dataclass(frozen=True)
class Snapshot:
    notes: dict[str, Any]
    """Fit for JSON."""
    arrays: dict[str, NDArray[Any]]


def _flattened(value: Any, key: str = "") -> dict[str, Any]:
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {k: v for name, item in items for k, v in _flattened(item, f"{key}{name}.").items()}
    return {key.removesuffix("."): value}


def _settings(setup: Setup) -> dict[str, Any]:
    """Those that shape the numbers. Paths are left out, since a folder may move; `_selections` covers their files."""
    settings = _flattened(setup.scenario.model_dump(mode="json", exclude={"checkpoint_every", "on_error"}))
    return {key: value for key, value in settings.items() if not key.endswith(".path") and key != "facilities"}


def _selections(engine: Engine) -> str:
    return digest(engine.layout.inputs.rating, *(entry.rows.astype(np.int64) for entry in engine.schedule.entries))


def take_snapshot(engine: Engine) -> Snapshot:
    groups: dict[str, Arrays] = {
        "state": engine.economy.state,
        "outcome": engine.outcome,
        "normal": engine.normal,
        "ledger": engine.ledger.until(engine.step),
        "watch": engine.watch,
    }
    if engine.twin:
        groups["twin"] = engine.twin.state
    notes = {
        "format": FORMAT,
        "step": engine.step,
        "model": engine.built.fingerprint,
        "settings": _settings(engine.setup),
        "selections": _selections(engine),
        "added": [disruption.model_dump(mode="json") for disruption in engine.amendments.added],
        "lifted": dict(engine.amendments.lifted),
        "facilities": engine.companion.save() if engine.companion else None,
    }
    arrays = {
        f"{group}.{name}": array.copy() for group, part in groups.items() for name, array in part.arrays().items()
    }
    return Snapshot(notes, arrays)


def _check_belongs(setup: Setup, notes: dict[str, Any]) -> None:
    if notes["format"] > FORMAT:
        raise InputError(f"it has format {notes['format']}, from a later graphsim. This one reads up to {FORMAT}.")
    if notes["model"] != setup.built.fingerprint:
        raise InputError("it was made from other inputs: the network, the economy, the routing or the seed differ.")
    # Keys that a later release has added are at their defaults in an older checkpoint.
    defaults = _flattened(type(setup.scenario)().model_dump(mode="json"))
    now = _settings(setup)
    then = {key: value for key, value in defaults.items() if key in now} | notes["settings"]
    changed = [key for key in sorted({*now, *then}) if now.get(key) != then.get(key)]
    if changed:
        changes = listing(f"{key} was {then.get(key)} and is now {now.get(key)}" for key in changed)
        raise InputError(f"it was made with other settings: {changes}.")


def engine_from(setup: Setup, snapshot: Snapshot) -> Engine:
    """Raises an InputError with the reason if the snapshot is of another run."""
    notes = snapshot.notes
    _check_belongs(setup, notes)
    added = TypeAdapter(list[Disruption]).validate_python(notes["added"])
    engine = Engine(setup, Amendments(added, dict(notes["lifted"])))
    if notes["selections"] != _selections(engine):
        raise InputError("a file that the scenario names has changed since.")

    # The compiled loops check no bounds. Only the number of steps in these three may differ from a fresh run's.
    for name, fresh in take_snapshot(engine).arrays.items():
        stored, skip = snapshot.arrays.get(name), name.endswith((".transit", ".series", ".markets"))
        if stored is None or stored.shape[skip:] != fresh.shape[skip:] or stored.dtype != fresh.dtype:
            raise InputError(f"it is damaged: '{name}' does not fit this model.")

    def group(name: str) -> dict[str, NDArray[Any]]:
        items = snapshot.arrays.items()
        return {key.removeprefix(f"{name}."): array.copy() for key, array in items if key.startswith(f"{name}.")}

    engine.step, engine.damage = notes["step"], engine.schedule.damage(notes["step"])
    engine.economy.restore(State(**group("state")))
    engine.outcome, engine.normal = Outcome(**group("outcome")), Outcome(**group("normal"))
    engine.ledger, engine.watch = Ledger(**group("ledger")).with_room(setup.scenario.last_step), Watch(**group("watch"))
    if engine.twin:
        engine.twin.restore(State(**group("twin")))
    if engine.companion:
        engine.companion.restore(notes["facilities"])
    return engine
