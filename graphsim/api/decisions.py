"""The searches for the worst sets and for the best works."""

from graphsim.analysis.studies.batch import Parallelism
from graphsim.analysis.worst.study import WorstTables, study_worst
from graphsim.api.studies import logged
from graphsim.model.built import BuiltModel
from graphsim.settings.scenario import Scenario
from graphsim.settings.sweep import Sweep
from graphsim.settings.worst import WorstSearch


def find_worst(
    built: BuiltModel, scenario: Scenario, sweep: Sweep, search: WorstSearch, parallelism: Parallelism
) -> WorstTables:
    return logged(WorstTables, lambda findings: study_worst(built, scenario, sweep, search, findings, parallelism))
