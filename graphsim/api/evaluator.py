"""Asking one model many times what a case costs."""

import threading
from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd

from graphsim.api.result import Result
from graphsim.api.scenarios import ScenarioLike, as_scenario
from graphsim.errors import InputError, SimulationError
from graphsim.evaluate import evaluator
from graphsim.evaluate.evaluator import Case, Cost
from graphsim.evaluate.workers import Failure
from graphsim.loaders.scenario import scenario_hashes
from graphsim.settings.scenario import Scenario


class Evaluator:
    """Holds a model and its baseline, and says what one scenario after another costs. Any thread may ask it.

    Parameters
    ----------
    model : Model
        From `load`.

    Examples
    --------
    >>> import graphsim as gs
    >>> evaluator = gs.Evaluator(gs.load(gs.demo_folder(), {"economy.places.merge_to": 6}))
    >>> no_rail = {"steps": 3, "disruptions": [{"type": "edges", "where": {"mode": "rail"}, "duration": 1}]}
    """

    def __init__(self, model: Any) -> None:
        self._inner = evaluator.Evaluator(model._built, Scenario())

    def cost(
        self, scenario: ScenarioLike, *, flows_at: int | None = None, cancel: threading.Event | None = None
    ) -> Cost:
        """A scenario's totals, found as a ranking finds them: within 0.5% of a whole run, and much sooner.

        Parameters
        ----------
        scenario
            A `Scenario`, its keys or its file.
        flows_at
            The step whose flows are wanted.
        cancel
            Once it is set, the work ends within a step, with `Cancelled`.

        Returns
        -------
        Cost
            `figures` has `total_loss` and its parts, and `flows` a row for each edge. `unfinished` says that losses
            still accrued at the last step.

        Examples
        --------
        >>> cost = evaluator.cost(no_rail, flows_at=1)
        >>> cost.figures["total_loss"] > 0, "closed" in set(cost.flows["status"])
        (True, True)
        """
        return self._inner.cost(_case(scenario, flows_at), cancel)

    def costs(
        self,
        scenarios: Iterable[ScenarioLike],
        *,
        jobs: int | None = None,
        scheduler: str | None = None,
        progress: Callable[[int, int], None] | None = None,
        cancel: threading.Event | None = None,
    ) -> pd.DataFrame:
        """The totals of many scenarios, a row for each in their order.

        Parameters
        ----------
        scenarios
            Each as for `cost`.
        jobs
            How many cores to use; all by default.
        scheduler
            The address of a dask.distributed cluster to run on.
        progress
            It is called with the work done and the work in all.
        cancel
            As for `cost`.

        Examples
        --------
        >>> evaluator.costs([None, no_rail], jobs=1)["total_loss"].gt(0).tolist()
        [False, True]
        """
        cases, rows = [_case(scenario) for scenario in scenarios], {}
        for position, cost in self._inner.costs(cases, jobs, scheduler, cancel):
            if isinstance(cost, Failure):
                raise SimulationError(f"Scenario {position + 1} of {len(cases)}: {cost.message}")
            rows[position] = {**cost.figures, "unfinished": cost.unfinished}
            if progress:
                progress(len(rows), len(cases))
        return pd.DataFrame([rows[position] for position in range(len(cases))])

    def run(
        self,
        scenario: ScenarioLike,
        *,
        progress: Callable[[int, int], None] | None = None,
        cancel: threading.Event | None = None,
    ) -> Result:
        """The result that `Model.run` gives, without laying the economy out again.

        Parameters
        ----------
        scenario, cancel
            As for `cost`.
        progress
            It is called with the step reached and the most that there can be.

        Examples
        --------
        >>> evaluator.run(no_rail).summary["steps"]
        3
        """
        history = self._inner.run(_case(scenario), cancel, progress)
        history.setup.hashes = scenario_hashes(history.setup.scenario)
        return Result(history)


def _case(given: ScenarioLike, flows_at: int | None = None) -> Case:
    scenario = as_scenario(given)
    if scenario.checkpoint_every or scenario.on_error != "stop":
        raise InputError("An evaluator takes no checkpoints. Drop checkpoint_every and on_error, or use Model.run.")
    if flows_at is not None and flows_at not in range(scenario.last_step + 1):
        raise InputError(f"There is no step {flows_at}: the scenario goes from 0 to {scenario.last_step}.")
    return Case(scenario, flows_at=flows_at)
