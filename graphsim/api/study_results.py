"""What `Model.hazard`, `Model.compare`, `Model.protect` and `Model.ensemble` return."""

from os import PathLike
from pathlib import Path

from graphsim.analysis.protect.study import ProtectionTables
from graphsim.analysis.studies.tables import ComparisonTables, EnsembleTables, HazardTables, Study
from graphsim.export.study_files import save_study


class _Result(Study):
    def __repr__(self) -> str:
        runs, failed = self.summary["runs"], self.summary["failed_runs"]
        return f"<{type(self).__name__}: {runs:,} runs{f', of which {failed:,} failed' if failed else ''}>"

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the files that the study's command writes, whole or not at all.

        Parameters
        ----------
        folder
            It is made if need be. Only an earlier study of this kind is replaced there.

        Returns
        -------
        Path
            The folder.

        Examples
        --------
        >>> (study.save("study") / "report.html").exists()
        True
        """
        save_study(self, Path(folder))
        return Path(folder)


class HazardResult(HazardTables, _Result):
    """What hazard maps expose and cost. `Model.hazard` and `exposure` return it.

    Attributes
    ----------
    summary : dict
        The headline figures, such as `expected_annual_loss`, as in `summary.json`.
    events : DataFrame
        A row per event, with what it exposes and what it costs.
    edges, firms : GeoDataFrame
        What each event exposes.
    risk : GeoDataFrame
        The expected annual damage and loss of each section, and of the firms of each place.
    sections : GeoDataFrame
        The same for each event, on the wet part of each section.
    places : GeoDataFrame
        The expected annual loss that each place bears.
    sectors, losses : DataFrame
        The same by sector; and by event, place and sector.
    causes : DataFrame
        Each event's loss by what first happened, and to which product.
    explanations : dict
        The chains of cause and effect in each event.
    cut_off : GeoDataFrame
        The places that each event cuts off by road, with their population.
    runs : DataFrame
        A row per simulation.
    findings : tuple of Finding
        The warnings and repairs of the inputs and of the runs.

    Examples
    --------
    >>> import graphsim as gs
    >>> model = gs.load(gs.demo_folder(), {"economy.places.merge_to": 6})
    >>> flood = {"path": gs.demo_folder() / "flood.geojson", "column": "depth_m", "return_period": "return_period"}
    >>> study = model.hazard({"maps": flood}, exposure_only=True)
    >>> bool(study.events["exposed_km"].min() > 0)
    True
    """


class ComparisonResult(ComparisonTables, _Result):
    """The loss that interventions avoid. `Model.compare` returns it.

    Attributes
    ----------
    summary : dict
        The headline figures, as in `summary.json`.
    interventions : DataFrame
        A row for the baseline and for each intervention, with its `loss_avoided`.
    draws : DataFrame
        The same for each draw of the suppliers.
    interactions : DataFrame
        A row for each combination that was run, with how far its benefit exceeds the sum of its parts.
    edges : GeoDataFrame
        What each intervention protects or adds.
    runs : DataFrame
        A row per simulation.
    findings : tuple of Finding
        The warnings and repairs of the inputs and of the runs.

    Examples
    --------
    >>> import graphsim as gs
    >>> model = gs.load(gs.demo_folder(), {"economy.places.merge_to": 6})
    >>> slump = gs.Scenario(steps=2, disruptions=[gs.FirmDisruption(capacity=0.5, duration=1)])
    >>> study = model.compare({"name": "Stocks", "extra_stock_days": 14}, slump, draws=1, jobs=1)
    >>> study.interventions["intervention"].tolist()
    ['baseline', 'Stocks']
    """


class ProtectionResult(ProtectionTables, _Result):
    """The works that make the best use of a budget. `Model.protect` returns it.

    Attributes
    ----------
    summary : dict
        The headline figures, such as `cost`, `avoided` and `net_benefit`, as in `summary.json`.
    works, candidates : GeoDataFrame
        The chosen works, and all of them, with what each avoids alone and in the set.
    packages : DataFrame
        The groups of chosen works that avoid more together than apart.
    curve : DataFrame
        The best set for each of several budgets.
    runs : DataFrame
        The whole runs that check the choice.
    findings : tuple of Finding
        The warnings and repairs of the inputs and of the runs.

    Examples
    --------
    >>> import graphsim as gs
    >>> model = gs.load(gs.demo_folder(), {"economy.places.merge_to": 6})
    >>> flood = {"path": gs.demo_folder() / "flood.geojson", "column": "depth_m", "return_period": "return_period"}
    >>> roads = {"name": "All roads", "where": {"mode": "road"}, "cost": 40}
    >>> study = model.protect({"maps": flood, "duration_days": 7}, 50, candidates=[roads], jobs=1)
    >>> study.candidates["id"].tolist()
    ['All roads']
    """


class EnsembleResult(EnsembleTables, _Result):
    """How results spread over draws, shocks and settings. `Model.ensemble` returns it.

    Attributes
    ----------
    summary : dict
        The headline figures, as in `summary.json`.
    runs : DataFrame
        A row per simulation.
    quantiles, timeseries : DataFrame
        The spread of each total, and of the loss in each step.
    ranking : GeoDataFrame or None
        For a sweep, the spread of each element's loss and rank.
    findings : tuple of Finding
        The warnings and repairs of the inputs and of the runs.

    Examples
    --------
    >>> import graphsim as gs
    >>> model = gs.load(gs.demo_folder(), {"economy.places.merge_to": 6})
    >>> slump = gs.Scenario(steps=2, disruptions=[gs.FirmDisruption(capacity=0.5, duration=1)])
    >>> study = model.ensemble(slump, draws=1, vary={"behaviour.stock_days": [7, 30]}, jobs=1)
    >>> study
    <EnsembleResult: 2 runs>
    """
