"""How often each work is chosen, and what the chosen set is worth, under other assumptions."""

import time
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from graphsim.analysis.protect.appraisal import Chosen
from graphsim.analysis.protect.study import ProtectionTables, harm_to_avoid, searching, study_protection
from graphsim.analysis.protect.works import Works
from graphsim.analysis.studies.batch import Parallelism
from graphsim.analysis.studies.repeats import Answer, stacked
from graphsim.analysis.studies.samples import Sample, plan_samples
from graphsim.analysis.studies.uncertainty import refuse_varied_disruptions, repeated, with_spreads
from graphsim.findings import Findings
from graphsim.model.built import BuiltModel
from graphsim.settings.ensemble import Ensemble
from graphsim.settings.hazard import Hazard
from graphsim.settings.protection import Protection
from graphsim.settings.scenario import Scenario

SAMPLES = 20
_EFFORT = 0.2  # Each search starts from the chosen set, and draws no curve.
_FIGURES = ("benefit", "net_benefit", "benefit_of_its_own_best")


@dataclass(frozen=True)
class _ChooseAgain:
    """The same works at the same costs, in the model of a sample."""

    works: Works
    edge_ids: pd.Series
    chosen: Chosen
    protection: Protection

    def __call__(self, built: BuiltModel, sample: Sample, parallelism: Parallelism) -> Answer:
        findings, protection = Findings(), self.protection
        assert sample.hazard
        harm = harm_to_avoid(built, sample.hazard, sample.scenario, findings)
        works = self.works.on(built.transport, self.edge_ids)
        with searching(built, sample.hazard, harm, works, protection.effort * _EFFORT, parallelism) as search:
            own = search.run(protection.budget, start=self.chosen)
        benefit, best = (search.appraiser.avoided(one) * protection.annuity for one in (self.chosen, own))
        is_chosen = np.isin(np.arange(len(works.table)), list(own))
        return Answer({}, np.r_[benefit, benefit - search.cost(self.chosen), best, is_chosen], tuple(findings.items))


def repeated_protection(
    built: BuiltModel,
    hazard: Hazard,
    protection: Protection,
    scenario: Scenario,
    ensemble: Ensemble,
    findings: Findings,
    parallelism: Parallelism,
) -> ProtectionTables:
    """The choice under the settings as they are given, and how it fares under each sample of others."""
    started = time.perf_counter()
    refuse_varied_disruptions(ensemble, "A hazard", "Vary its own keys, such as hazard.duration_days.")
    if ensemble.assumptions and "draws" not in ensemble.model_fields_set:
        ensemble = ensemble.model_copy(update={"draws": SAMPLES})
    plan = plan_samples(built, scenario, ensemble, findings, hazard=hazard, usual_draws=1, strikes_at_random=False)
    study, works = study_protection(built, hazard, protection, scenario, findings, parallelism)
    ids = works.table["id"]
    chosen = frozenset(np.flatnonzero(ids.isin(study.works["id"])).tolist())
    answers = repeated(plan, study, _ChooseAgain(works, built.transport.edges["id"], chosen, protection), parallelism)
    figures, is_chosen = np.hsplit(stacked(answers, (len(_FIGURES) + len(ids),)), [len(_FIGURES)])
    candidates = study.candidates.copy()
    shares = candidates["id"].map(dict(zip(ids, is_chosen.mean(axis=0), strict=True)))
    candidates.insert(len(candidates.columns) - 1, "chosen_share", shares)
    picked = candidates[candidates["chosen"]].drop(columns="chosen")
    pays = np.where(np.isnan(figures[:, 1]), np.nan, figures[:, 1] > 0).mean()
    summary = study.summary | {"works": picked, "pays_share": pays}
    given = dict(zip(_FIGURES, (summary[key] for key in ("benefit", "net_benefit", "benefit")), strict=True))
    study = replace(study, summary=summary, works=picked, candidates=candidates)
    return with_spreads(study, plan, ensemble, answers, given, figures, findings, started)
