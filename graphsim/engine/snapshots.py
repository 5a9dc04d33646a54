"""The whole state of a run as arrays and plain data, from which it goes on bit for bit."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from graphsim.arrays import digest
from graphsim.engine.engine import Amendments, Engine
from graphsim.engine.first_format import RULES_OFF, as_first_released, replayed
from graphsim.engine.setup import Setup
from graphsim.engine.state import RunningEconomy, baseline_state
from graphsim.engine.stop_rule import StopRule
from graphsim.errors import InputError, listing
from graphsim.loaders.hashes import file_hash
from graphsim.model.first_release import as_first_built
from graphsim.rules.rule import NO_ROWS
from graphsim.settings.base import as_stored
from graphsim.settings.disruptions import Disruption
from graphsim.settings.economy import TableFile
from graphsim.settings.scenario import Scenario

FORMAT = 2
_MISREAD_THEN = (
    " If the files are the same, the release that made it misread them. It resumes on a store that that release builds."
)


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


def _settings(scenario: Scenario, **options: Any) -> dict[str, Any]:
    """Those that shape the numbers. Paths are left out, since a folder may move; `_selections` covers their files."""
    settings = _flattened(scenario.model_dump(mode="json", exclude={"checkpoint_every", "on_error"}, **options))
    return {key: value for key, value in settings.items() if not key.endswith(".path") and key != "facilities"}


def _selections(engine: Engine) -> str:
    entries = engine.schedule.entries
    named = [engine.setup.economy.inputs.rating, *(entry.rows.astype(np.int64) for entry in entries)]
    tables = [*engine.scenario.shocks, engine.scenario.behaviour.holder_stock_days]
    hashes = [file_hash(table.path) for table in tables if isinstance(table, TableFile)]
    return digest(*named, *(np.frombuffer(code.encode(), np.uint8) for code in hashes))


def _groups(engine: Engine) -> dict[str, dict[str, Any]]:
    groups = {"state": vars(engine.now.state), "series": engine.records.series, "recorded": engine.records.arrays}
    return groups | ({"undisrupted": vars(engine.undisrupted.state)} if engine.undisrupted else {})


def take_snapshot(engine: Engine) -> Snapshot:
    notes = {
        "format": FORMAT,
        "step": engine.step,
        "model": engine.built.fingerprint,
        "settings": _settings(engine.setup.as_given),
        "pools": engine.built.pools_services,
        "first_rules": engine.setup.as_given is not engine.scenario,
        "selections": _selections(engine),
        "added": [disruption.model_dump(mode="json") for disruption in engine.amendments.added],
        "lifted": dict(engine.amendments.lifted),
        "stop_rule": asdict(engine.stop_rule),
        "facilities": engine.facilities.save() if engine.facilities else None,
    }
    arrays = {
        f"{group}.{name}": (values[: engine.step + 1] if group in ("series", "recorded") else values).copy()
        for group, members in _groups(engine).items()
        for name, values in members.items()
    }
    if part := engine.now.economy.part:
        arrays |= {"moving.needs": part.needs, "moving.sellers": part.sellers}
    return Snapshot(notes, arrays)


def _same(then: Any, now: Any) -> bool:
    """A number in a selector may have been kept as one, and now as it was written."""
    try:
        return bool(then == now or (type(then) is float and float(now) == then))
    except (TypeError, ValueError):
        return False


def _check_belongs(setup: Setup, notes: dict[str, Any]) -> None:
    if notes["format"] > FORMAT:
        raise InputError(f"it has format {notes['format']}, from a later graphsim. This one reads up to {FORMAT}.")
    if notes["model"] != setup.built.fingerprint:
        raise InputError(
            "it was made from other inputs: the network, the economy, the routing or the seed differ."
            + _MISREAD_THEN * notes.get("first_rules", True)
        )
    # A key that a later release has added is no change, unless it is given.
    then, now = notes["settings"], _settings(setup.as_given)
    keys = {*then, *_settings(setup.as_given, exclude_defaults=True)}
    if notes.get("first_rules", True):
        # It goes on with the later rules off, so saying so changes nothing.
        keys -= {key for key, off in _flattened(RULES_OFF, "behaviour.").items() if now.get(key, off) == off}
    elif notes["pools"] != setup.built.pools_services:
        raise InputError(f"it was made with economy.pool_services {str(notes['pools']).lower()}.")
    if changed := [key for key in sorted(keys) if not _same(then.get(key), now.get(key))]:
        changes = listing(f"{key} was {then.get(key)} and is now {now.get(key)}" for key in changed)
        raise InputError(f"it was made with other settings: {changes}.")


def _damaged(name: str) -> InputError:
    return InputError(f"it is damaged: '{name}' does not fit this model.")


def _restore_rows(now: RunningEconomy, snapshot: Snapshot) -> None:
    """Step the part that had moved. State that the snapshot lacks is at its baseline."""
    economy = now.economy.whole
    if "moving.needs" in snapshot.arrays:
        try:
            economy = economy.grown(snapshot.arrays["moving.needs"], snapshot.arrays.get("moving.sellers", NO_ROWS))
        except IndexError:
            raise _damaged("moving") from None
    now.number, now.shipments = snapshot.notes["step"], []
    now.economy, now.state = economy, baseline_state(now.arrays, economy, now.number + 1)


def _restore(engine: Engine, snapshot: Snapshot) -> None:
    for economy in filter(None, (engine.now, engine.undisrupted)):
        _restore_rows(economy, snapshot)
    for group, members in _groups(engine).items():
        for name, fresh in members.items():
            stored = snapshot.arrays.get(f"{group}.{name}")
            if stored is None:
                continue
            by_step = group in ("series", "recorded")
            # The compiled loops check no bounds. Only a ring may have another number of rows.
            shape = (
                fresh[: engine.step + 1].shape
                if by_step
                else (*np.maximum(stored.shape, fresh.shape)[:-1], fresh.shape[-1])
            )
            if stored.shape != shape or stored.dtype != fresh.dtype:
                raise _damaged(name)
            if by_step:
                fresh[: len(stored)] = stored
            else:
                members[name] = stored.copy()
    engine.stop_rule = StopRule(**snapshot.notes["stop_rule"])
    if engine.facilities:
        engine.facilities.restore(snapshot.notes["facilities"], engine.step)


def engine_from(setup: Setup, snapshot: Snapshot) -> Engine:
    """Raises an InputError with the reason if the snapshot is of another run."""
    notes = snapshot.notes
    if notes.get("first_rules", True) and notes["model"] != setup.built.fingerprint:
        setup = Setup(as_first_built(setup.built), setup.as_given, setup.hashes)
    with as_stored():
        _check_belongs(setup, notes)
        added = TypeAdapter(list[Disruption]).validate_python(notes["added"])
        if notes["format"] == 1 or notes["first_rules"]:
            setup, added = as_first_released(setup, added)
        engine = Engine(setup, Amendments(added, dict(notes["lifted"])))
    if notes["selections"] != _selections(engine):
        raise InputError("a file that the scenario names has changed since.")
    if notes["format"] == 1:
        return replayed(engine, notes, snapshot.arrays)
    _restore(engine, snapshot)
    return engine
