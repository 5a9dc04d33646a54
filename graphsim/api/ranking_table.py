"""What a ranking returns: its table, which can show itself on the report's map."""

from dataclasses import replace
from typing import Any, ClassVar

import geopandas as gpd

from graphsim.analysis.sweep.ranking import Ranking
from graphsim.export.report.notebook import ranking_map


class RankingTable(gpd.GeoDataFrame):  # type: ignore[misc]
    """A GeoDataFrame. A selection of its rows can still be explored, but only the whole shows the map unasked."""

    _metadata: ClassVar[list[str]] = [*gpd.GeoDataFrame._metadata, "_ranking"]
    _ranking: Ranking | None = None
    _is_whole = False

    @classmethod
    def of(cls, ranking: Ranking) -> "RankingTable":
        table = cls(ranking.table)
        table.attrs = ranking.table.attrs
        table._ranking = ranking
        table._is_whole = True
        return table

    def _plain(self) -> gpd.GeoDataFrame:
        table = gpd.GeoDataFrame(self)
        table.attrs = self.attrs
        return table

    def _to_draw(self) -> Ranking | None:
        if self._ranking is None or self.empty or not self._ranking.table.columns.isin(self.columns).all():
            return None
        return replace(self._ranking, table=self._plain().to_crs(self._ranking.table.crs))

    def __reduce__(self) -> Any:
        """A pickle holds the table, and not the model."""
        return object.__new__, (gpd.GeoDataFrame,), self._plain().__getstate__()

    def explore(self, *arguments: Any, **options: Any) -> Any:
        """These rows on the report's map, for a notebook. With any argument, it is GeoPandas' own `explore`."""
        ranking = None if arguments or options else self._to_draw()
        return ranking_map(ranking) if ranking else super().explore(*arguments, **options)

    def _repr_html_(self) -> str | None:
        table: str | None = super()._repr_html_()
        ranking = self._to_draw() if self._is_whole and table else None
        if ranking is None or not ranking.built.settings.located:
            return table
        return f"{ranking_map(ranking)._repr_html_()}<details><summary>All columns</summary>{table}</details>"
