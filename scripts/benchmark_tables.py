"""What reading and checking an economy costs, against `pandas.read_csv` on the same file.

With `--million`, also a million firms with ten million transactions, from Parquet to the end of a run.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from measure import in_new_process, show

import graphsim as gs
from graphsim.findings import Findings
from graphsim.loaders.model import read_economy
from graphsim.settings.economy import EconomySettings

REGIONS, SECTORS, FIRMS, TRANSACTIONS = 77, 45, 100_000, 1_000_000


def write_inter_country_table(folder: Path) -> tuple[Path, dict[str, object]]:
    """As large as the OECD's."""
    rows = [f"R{region}_C{10 + code // 2}{code % 2}" for region in range(REGIONS) for code in range(SECTORS)]
    uses = [f"R{region}_{use}" for region in range(REGIONS) for use in ("HFCE", "GGFC", "GFCF", "INVNT")]
    values = np.random.default_rng(0).lognormal(0, 2, (len(rows), len(rows) + len(uses))).round(4)
    pd.DataFrame(values, rows, rows + uses).to_csv(folder / "icio.csv")
    (folder / "places.csv").write_text("lon,lat,population\n0,0,1\n")
    return folder / "icio.csv", {
        "io_table": {"path": "icio.csv", "format": "oecd", "home": "R1"},
        "places": "places.csv",
    }


def write_transactions(folder: Path) -> tuple[Path, dict[str, object]]:
    random = np.random.default_rng(0)
    ids = np.array([f"firm{number}" for number in range(FIRMS)])
    lon, lat = random.random((2, FIRMS)).round(5)
    firms = pd.DataFrame({"id": ids, "sector": "MAN", "lon": lon, "lat": lat, "output": 100})
    firms.to_csv(folder / "firms.csv", index=False)
    supplier, buyer = random.choice(ids, (2, TRANSACTIONS))
    trades = pd.DataFrame({"supplier": supplier, "buyer": buyer, "value": random.random(TRANSACTIONS).round(4)})
    trades.to_csv(folder / "trades.csv", index=False)
    (folder / "sectors.csv").write_text("sector,type,usd_per_ton\nMAN,manufacturing,1000\n")
    return folder / "trades.csv", {"firms": "firms.csv", "transactions": "trades.csv", "sectors": "sectors.csv"}


def cpu_seconds(file: Path, economy: dict[str, object] | None) -> float:
    started = time.process_time()
    if economy:
        read_economy(EconomySettings.parse(economy, folder=file.parent), Findings())
    else:
        pd.read_csv(file)
    return time.process_time() - started


def write_million_firms(folder: Path) -> None:
    random = np.random.default_rng(0)
    ids = "firm" + pd.Series(np.arange(10 * FIRMS)).astype("str")
    sectors = "S" + pd.Series(random.integers(SECTORS, size=len(ids))).astype("str")
    pd.DataFrame({"id": ids, "sector": sectors, "output": 30.0}).to_parquet(folder / "firms.parquet")
    ends = {end: ids.array.take(random.integers(len(ids), size=10 * TRANSACTIONS)) for end in ("supplier", "buyer")}
    pd.DataFrame(ends).assign(value=random.random(10 * TRANSACTIONS)).to_parquet(folder / "trades.parquet")


def run_million_firms(folder: Path) -> tuple[float, float]:
    """The seconds to load them, and to run 52 steps in which a whole sector is halted for eight."""
    started = time.perf_counter()
    model = gs.load({"economy": {"firms": folder / "firms.parquet", "transactions": folder / "trades.parquet"}})
    loaded = time.perf_counter()
    halt = gs.FirmDisruption(where={"sector": "S0"}, duration=8)
    assert model.run(gs.Scenario(steps=52, stop_when_settled=False, disruptions=[halt])).summary["total_loss"] > 0
    return loaded - started, time.perf_counter() - loaded


def main() -> None:
    cases = {
        f"table of {REGIONS} regions x {SECTORS} sectors": write_inter_country_table,
        f"{TRANSACTIONS:,} transactions": write_transactions,
    }
    for name, write in cases.items():
        with tempfile.TemporaryDirectory() as folder:
            (file, economy), _, _ = in_new_process(write, Path(folder))
            bare, _, bare_mb = in_new_process(cpu_seconds, file, None)
            seconds, _, peak_mb = in_new_process(cpu_seconds, file, economy)
        show(f"{name}: read and checked", seconds, "s of CPU")
        show(f"{name}: time", seconds / bare, "x read_csv")
        show(f"{name}: peak memory", peak_mb / bare_mb, "x read_csv")
    if "--million" in sys.argv:
        with tempfile.TemporaryDirectory() as folder:
            in_new_process(write_million_firms, Path(folder))
            (loading, running), _, peak_mb = in_new_process(run_million_firms, Path(folder))
        show("a million firms from Parquet: loaded", loading, "s")
        show("  with 52 steps", loading + running, "s", at_most=180)
        show("  peak memory", peak_mb, "MB", at_most=8000)


if __name__ == "__main__":
    main()
