"""A copy of a run that goes its own way, so that runs with the same beginning step it once."""

from copy import copy
from dataclasses import replace

from graphsim.engine.engine import Amendments, Engine
from graphsim.engine.state import RunningEconomy
from graphsim.rules.now import State
from graphsim.rules.rerouting import Rerouter


def _copied(now: RunningEconomy) -> RunningEconomy:
    state = State()
    vars(state).update({name: values.copy() for name, values in vars(now.state).items()})
    return replace(now, state=state, shipments=[], held_back=[], _kept={Rerouter: now.kept(Rerouter)})


def forked(engine: Engine) -> Engine:
    """Between two steps of a run without facilities or rebuilding."""
    fork = copy(engine)
    fork.amendments, fork.stop_rule, fork.schedule = Amendments(), copy(engine.stop_rule), copy(engine.schedule)
    fork.schedule.entries = list(engine.schedule.entries)
    series, arrays = ({k: v.copy() for k, v in part.items()} for part in (engine.records.series, engine.records.arrays))
    fork.records = replace(engine.records, series=series, arrays=arrays)
    fork.now = _copied(engine.now)
    fork.now.schedule = fork.schedule
    fork.undisrupted = fork.now.undisrupted = engine.undisrupted and _copied(engine.undisrupted)
    return fork
