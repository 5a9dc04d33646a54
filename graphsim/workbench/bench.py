"""One model, and the answer to each question about it."""

import threading
from collections import OrderedDict
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from graphsim.api.evaluator import Evaluator
from graphsim.api.loading import load_case
from graphsim.api.model import Model
from graphsim.api.result import Result
from graphsim.loaders.scenario import read_scenario
from graphsim.settings.scenario import Scenario
from graphsim.workbench import losses
from graphsim.workbench.assumptions import assuming
from graphsim.workbench.cases import Cases
from graphsim.workbench.dependents import dependents
from graphsim.workbench.jobs import Job
from graphsim.workbench.questions import Case, Depends, Hit, Loss, Question, Rank, Save, Why
from graphsim.workbench.rankings import ranking
from graphsim.workbench.saving import command_for, save
from graphsim.workbench.things import Things

_TOLERANCE = 1e-3  # Half the steps of the default, for the same three digits.
_RESULTS_KEPT = 4  # Each holds the arrays of its assumptions.


class Bench:
    """`scenario` gives the settings of every case, and the disruptions of the first. `command` runs a saved case."""

    def __init__(self, model: Model, scenario: Scenario, source: Path, command: str) -> None:
        self.source = source.resolve()
        self.things = Things(model._built)
        self._model = model
        self._command = command
        self._evaluator = Evaluator(model)
        self._folder = TemporaryDirectory(prefix="graphsim-workbench-")
        self.cases = Cases(self.things, scenario, Path(self._folder.name))
        self._results: OrderedDict[str, Result] = OrderedDict()
        self._keeping = threading.Lock()
        normal = self._evaluator.cost(self.cases.settings.model_copy(update={"steps": 1}), flows_at=0).flows
        assert normal is not None
        self.normal_tons = self.things.on_ways(normal["baseline_tons"])
        self.normal_value = self.things.on_ways(normal["baseline_value"])

    @classmethod
    def load(cls, model: Path, scenario: Path | None, overrides: Mapping[str, object]) -> Self:
        given = overrides if scenario else {"tolerance": _TOLERANCE, **overrides}
        loaded, settings = load_case(model, scenario, given)
        _, of_model = read_scenario(scenario, overrides)
        return cls(loaded, settings, model, command_for(model, of_model))

    def close(self) -> None:
        self._folder.cleanup()

    def _result(self, case: Case, job: Job) -> Result:
        key = case.model_dump_json()
        result = self._results.get(key)
        if result is None:
            # Nobody knows beforehand after how many steps the economy settles.
            result = self._evaluator.run(self.cases.scenario(case), progress=lambda step, _: job.advance(step, 0))
            with self._keeping:
                self._results[key] = result
                if len(self._results) > _RESULTS_KEPT:
                    self._results.popitem(last=False)
        return result

    def warm_up(self, job: Job) -> None:
        """The first detour loads compiled code and finds the trees of all routes, which no click should wait for."""
        if self.normal_tons.any():
            busiest = self.things.ways.iloc[self.normal_tons.argmax()]
            case = Case(hits=[Hit(kind=busiest["kind"], id=busiest["id"])])
            scenario = self.cases.scenario(case).model_copy(update={"steps": 2})
            self._evaluator.run(scenario, cancel=job.cancel).flows()

    def answer(self, question: Question, job: Job) -> dict[str, Any]:
        match question:
            case Loss():
                return losses.loss(self._result(question.case, job), self.things)
            case Why():
                return losses.why(self._result(question.case, job), self.things, job)
            case Save():
                return save(self._evaluator, self.cases.scenario(question.case), self._command, job)
            case Depends():
                return dependents(self._model, self.things, question)
            case Rank():
                scenario = assuming(self.cases.settings, question.assumptions)
                within = self.cases.area_file(question.ring)[0] if question.ring else None
                return ranking(self._model, self.things, question, scenario, within, job)
