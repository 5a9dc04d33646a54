"""The checks of the validation page. Each compares graphsim with an answer found another way."""

from pathlib import Path

import numpy as np
import pandas as pd

import graphsim as gs


def loss(model: gs.Model, where: dict[str, str], weeks: int, **scenario: object) -> float:
    closure = gs.EdgeDisruption(where=where, duration_days=7 * weeks)
    return model.run(gs.Scenario(disruptions=[closure], **scenario)).summary["total_loss"]


def leontief_gaps(folder: Path, factor: float) -> pd.Series:
    """By sector: settled output over the Leontief inverse's, less 1, when households' demand for every second sector
    changes by `factor`. The inverse is worked out from the table's file, without graphsim."""
    table = pd.read_csv(folder / "Economic" / "mrio.csv", header=[0, 1], index_col=[0, 1])
    sectors = table.index.intersection(table.columns)
    names, flows = sectors.get_level_values(1), table.loc[sectors, sectors].to_numpy()
    sales = table.loc[sectors].drop(columns=sectors).T.groupby(level=1).sum().T
    exports, at_home = sales["exports"].to_numpy(), sales.drop(columns="exports").sum(axis=1).to_numpy()
    output, falls = flows.sum(axis=1) + at_home + exports, np.arange(len(names)) % 2 == 0
    falls &= at_home > 0
    expected = np.linalg.solve(np.eye(len(names)) - flows / output, np.where(falls, factor, 1) * at_home + exports)

    fall = gs.DemandDisruption(where={"kind": "household", "sector": list(names[falls])}, factor=factor)
    simulation = gs.Simulation(gs.load(folder), gs.Scenario(disruptions=[fall]))
    simulation.run()
    return simulation.state.firms.groupby("sector")["production"].sum()[names] * 52 / expected - 1


def sample_of(ranking: pd.DataFrame) -> pd.DataFrame:
    """The top 10, and 10 bridges and 20 other edges in use at random. A bridge's closure cuts some freight off."""
    rest = ranking.iloc[10:].query("baseline_tons > 0").sample(frac=1, random_state=0)
    bridge = rest["cut_off_tons"] > 0
    return pd.concat([ranking.head(10), rest[bridge].head(10), rest[~bridge].head(20)])


def ranking_gaps(model: gs.Model, weeks: int) -> pd.Series:
    """By edge: the gap between its loss in a ranking and in a run of its own, as a share of the run's."""
    ranked = sample_of(model.criticality(duration=weeks)).set_index("id")["total_loss"]
    alone = pd.Series({edge: loss(model, {"id": edge}, weeks) for edge in ranked.index})
    return (ranked - alone).abs() / alone.where(alone > 0, 1.0)
