"""Mode shares and hauls: the modelled ones beside the observed, and the settings that bring them together."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from graphsim.analysis.calibration.baseline import BaselineFreight
from graphsim.errors import InputError, listing
from graphsim.model.links import goods_named
from graphsim.settings.columns import MAX_HAUL_KM
from graphsim.settings.observed import ALL_GOODS, SHARES_ROUNDING, Observed
from graphsim.settings.routing import CargoSettings

MOST_ROUNDS = 12
SHARE_TOLERANCE = 0.005
HAUL_TOLERANCE = 0.02
_OTHER_MODES = "other modes"
_LEAST_SHARE = 0.002
_WIDEST_MODE_FACTOR = 20.0
_WIDEST_HAUL_FACTOR = 2.0
_LONGEST_STEP = 0.7
Changes = dict[str, object]


def mode_shares(observed: Observed, freight: BaselineFreight) -> pd.DataFrame:
    """By cargo and mode: the `observed` and the `modelled` share, and the modelled `ton_km`."""
    products, rows = freight.products, []
    shipped = sorted(set(products["cargo"][products["usd_per_ton"].notna()]))
    for cargo, shares in observed.shares_by_cargo.items():
        if cargo not in (ALL_GOODS, *shipped):
            raise InputError(f"cargo_mode_shares: no sector ships '{cargo}'. The classes are: {listing(shipped)}.")
        ton_km = freight.ton_km(None if cargo == ALL_GOODS else cargo, with_trade=observed.with_trade)
        rows += [(cargo, *row) for row in _beside(pd.Series(shares, dtype=np.float64), ton_km).itertuples()]
    return pd.DataFrame(rows, columns=["cargo", "mode", "observed", "modelled", "ton_km"]).set_index(["cargo", "mode"])


def _beside(shares: pd.Series, ton_km: pd.Series) -> pd.DataFrame:
    if absent := [mode for mode in shares.index[shares > 0] if mode not in ton_km]:
        raise InputError(
            f"mode_shares: the network has no {listing(absent)}. Give the shares among {listing(ton_km.index)}, and "
            "put what goes otherwise under the sectors' `off_network_share`."
        )
    rest = ton_km.drop(shares.index, errors="ignore")
    ton_km = ton_km.reindex(shares.index, fill_value=0.0)
    if len(shares) and shares.sum() < 1 - SHARES_ROUNDING:
        if rest.empty:
            raise InputError(
                f"mode_shares add up to {shares.sum():.0%}, and the network has no other mode for the rest."
            )
        shares[_OTHER_MODES], ton_km[_OTHER_MODES] = 1 - shares.sum(), rest.sum()
    table = {"observed": shares / shares.sum(), "modelled": ton_km / (ton_km.sum() or 1.0), "ton_km": ton_km}
    return pd.DataFrame(table)


def _goods(products: pd.DataFrame, key: str) -> pd.Series:
    everything = key.strip().casefold() == ALL_GOODS and ALL_GOODS not in set(products["sector"].str.casefold())
    return products["usd_per_ton"].notna() if everything else goods_named(products, key, "hauls")


def hauls(observed: Observed, freight: BaselineFreight) -> pd.DataFrame:
    """By sector or type: the `observed` and the `modelled` km, and the modelled `tons`."""
    goods = {key: _goods(freight.products, key) for key in observed.hauls}
    table = pd.DataFrame(
        {
            "observed": observed.hauls,
            "modelled": {key: freight.haul_km(chosen) for key, chosen in goods.items()},
            "tons": {key: freight.products["tons"][chosen].sum() for key, chosen in goods.items()},
        },
        dtype=np.float64,
    )
    if len(idle := table.index[table["tons"] == 0]):
        raise InputError(f"hauls: the model ships nothing of {listing(idle)} on the network at home.")
    return table.rename_axis("sector")


def sectors_by_haul(observed: Observed, products: pd.DataFrame) -> dict[str, list[str]]:
    """The sectors that each observed haul is fitted by. Each goes with the narrowest key that names it."""
    made = ~products["imported"] & (products["tons"] > 0)
    named = {key: set(products["sector"][_goods(products, key) & made]) for key in observed.hauls}
    taken: set[str] = set()
    found = {}
    for key in sorted(named, key=lambda key: len(named[key])):
        if own := sorted(named[key] - taken):
            found[key] = own
        taken |= named[key]
    return found


@dataclass
class _Dial:
    """The log of a factor that is turned until an error, also a log, vanishes. It learns how strongly that answers."""

    slope: float
    widest: float
    position: float = 0.0
    last_error: float = 0.0

    @property
    def factor(self) -> float:
        return float(np.exp(self.position))

    def turn(self, error: float) -> bool:
        """Whether it could move."""
        if error * self.last_error < 0:
            self.slope *= 1 + min(abs(error / self.last_error), 2.0)
        elif abs(error) > abs(self.last_error) / 2 > 0:
            self.slope /= 1.6
        before, self.last_error, limit = self.position, error, np.log(self.widest)
        self.position = np.clip(before + np.clip(error / self.slope, -_LONGEST_STEP, _LONGEST_STEP), -limit, limit)
        return bool(self.position != before)


class TotalsFit:
    """Turns a factor on the cost of each mode, and one on each haul, all at once."""

    def __init__(self, observed: Observed, start: BaselineFreight) -> None:
        self._observed, self._settings = observed, start.built.settings
        present = set(start.built.transport.edges["mode"])
        self._anchor: dict[str, str] = {}
        self._modes: dict[tuple[str, str], _Dial] = {}
        for cargo, rows in mode_shares(observed, start).groupby("cargo", sort=False):
            shares = rows["observed"][cargo]
            # The other modes keep their costs, or else roads do, or else the largest.
            kept = [mode for mode in (_OTHER_MODES, "road") if shares.get(mode, 0) > 0]
            self._anchor[cargo] = kept[0] if kept else shares.idxmax()
            turned = [mode for mode in shares.index if mode != self._anchor[cargo] and mode in present]
            self._modes |= {(cargo, mode): _Dial(3.0, _WIDEST_MODE_FACTOR) for mode in turned}
        products, table = start.products, hauls(observed, start)
        drawn = self._settings.economy is not None and self._settings.economy.io_table is not None
        self.sectors = sectors_by_haul(observed, products) if drawn else {}
        self._hauls = {key: _Dial(1.0, _WIDEST_HAUL_FACTOR) for key in self.sectors}
        # The sectors of one type keep their hauls in proportion.
        self._first_km = {
            sector: observed.hauls[key]
            * (start.haul_km(products["sector"] == sector) or 1.0)
            / (table["modelled"][key] or 1.0)
            for key, sectors in self.sectors.items()
            for sector in sectors
        }

    def changes(self) -> Changes:
        changes: Changes = {}
        routing = self._settings.routing
        for cargo in dict.fromkeys(cargo for cargo, _ in self._modes):
            own = routing if cargo == ALL_GOODS else routing.cargo.get(cargo, CargoSettings())
            factors = {str(mode): factor for mode, factor in own.mode_factors.items()}
            for mode in (mode for of, mode in self._modes if of == cargo):
                factors[mode] = _digits(factors.get(mode, 1.0) * self._modes[cargo, mode].factor, 0.01, 100)
            changes["routing.mode_factors" if cargo == ALL_GOODS else f"routing.cargo.{cargo}.mode_factors"] = factors
        if self._hauls:
            assert self._settings.economy
            factor = {sector: self._hauls[key].factor for key, own in self.sectors.items() for sector in own}
            km = {sector: _digits(first * factor[sector], 0.1, MAX_HAUL_KM) for sector, first in self._first_km.items()}
            changes["economy.haul_km"] = self._settings.economy.haul_km | km
        return changes

    def run(self, build: Callable[[Changes], BaselineFreight]) -> tuple[Changes, BaselineFreight]:
        """The best of the rounds. The dials are left where they were in it."""
        dials = [*self._modes.values(), *self._hauls.values()]
        best: tuple[float, list[float], Changes, BaselineFreight] | None = None
        for _ in range(MOST_ROUNDS):
            changes, positions = self.changes(), [dial.position for dial in dials]
            freight = build(changes)
            gap, moved = self._turn(freight)
            if best is None or gap < best[0]:
                best = gap, positions, changes, freight
            if not moved:
                break
        assert best
        for dial, position in zip(dials, best[1], strict=True):
            dial.position, dial.last_error = position, 0.0
        return best[2], best[3]

    def _turn(self, freight: BaselineFreight) -> tuple[float, bool]:
        """How far the totals are off, in tolerances, and whether a dial moved."""
        shares, table = mode_shares(self._observed, freight), hauls(self._observed, freight)
        share_gaps = (shares["modelled"] - shares["observed"]).abs() / SHARE_TOLERANCE
        haul_errors = np.log(table["observed"] / table["modelled"].clip(lower=0.01))[list(self._hauls)]
        excess = np.log(shares["modelled"].clip(lower=_LEAST_SHARE) / shares["observed"].clip(lower=_LEAST_SHARE))
        moved = [
            dial.turn(excess[cargo, mode] - excess[cargo, self._anchor[cargo]])
            for (cargo, mode), dial in self._modes.items()
            if share_gaps[cargo, mode] > 1
        ]
        moved += [self._hauls[key].turn(error) for key, error in haul_errors.items() if abs(error) > HAUL_TOLERANCE]
        return float(share_gaps.sum() + haul_errors.abs().sum() / HAUL_TOLERANCE), any(moved)


def _digits(value: float, low: float, high: float) -> float:
    return float(f"{min(max(value, low), high):.3g}")
