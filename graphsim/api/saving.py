"""What a store keeps of a run or a ranking."""

import numpy as np
import pandas as pd

from graphsim.analysis import results
from graphsim.analysis.sweep.ranking import Ranking
from graphsim.engine import tables
from graphsim.engine.history import History
from graphsim.export.ranking_files import ranking_provenance, ranking_summary
from graphsim.export.run_files import provenance
from graphsim.store.graph import AGENT_LABELS, IN_RANKING, IN_RUN
from graphsim.store.saved_results import SavedResult

_RANKED_LABELS = {"edges": "Segment", "nodes": "Junction", "firms": "Firm"}


def _outcomes(table: pd.DataFrame, label: str, figures: dict[str, object]) -> pd.DataFrame:
    return pd.DataFrame(table[["id", *(name for name in figures if name in table)]]).assign(label=label)


def saved_run(history: History) -> SavedResult:
    economy, built = history.setup.economy, history.setup.built
    table = results.losses_by(history, economy.final.buyer, np.arange(economy.firm_count), len(built.suppliers.agents))
    for part in "shortfall", "extra_spending":
        table[part] = table[f"household_{part}"] + table[f"export_{part}"]
    losses = {
        name: table[name].to_numpy() for name in ("total_loss", "shortfall", "extra_spending", "undelivered_tons")
    }
    flows = tables.edge_flows(history.engine_at(history.first_disrupted_step or 0)).astype({"status": "str"})
    parts = {AGENT_LABELS[kind]: tables.agents_of(economy, kind, losses) for kind in ("household", "country")}
    firms = results.firms(history).assign(total_loss=losses["total_loss"][: economy.firm_count])
    parts |= {"Firm": firms, "Segment": flows}
    outcomes = pd.concat([_outcomes(table, label, IN_RUN) for label, table in parts.items()], ignore_index=True)
    facts = provenance(built, history.setup.scenario, history.setup.hashes)
    return SavedResult("run", results.summary(history), facts, outcomes)


def saved_ranking(ranking: Ranking) -> SavedResult:
    """Where elements failed in groups, each member gets the figures of its group."""
    outcomes = _outcomes(ranking.table, _RANKED_LABELS[ranking.sweep.fails], IN_RANKING)
    if ranking.sweep.until_recovery:
        outcomes = outcomes.drop(columns="duration")  # Each firm has its own.
    outcomes = outcomes.rename(columns={"id": "ranked_as"}).merge(ranking.members, on="ranked_as")
    return SavedResult("ranking", ranking_summary(ranking), ranking_provenance(ranking), outcomes)
