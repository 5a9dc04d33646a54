"""Time and memory from a line file to a repaired network, and how they grow with its size.

python scripts/benchmark_network.py
"""

import logging
import tempfile
import time
from pathlib import Path

import geopandas as gpd
import numpy as np
import shapely
from measure import SHARED_DATA, in_new_process, show

from graphsim.api.network import read_network
from graphsim.export.network import network_summary, write_network

EUROPE = SHARED_DATA / "networks" / "europe_highways.shp.zip"
logging.disable(logging.WARNING)


def write_grid(path: Path, lines: int) -> None:
    """A street grid in which a tenth of the lines stop 3 m short, and a twentieth are stored twice."""
    random = np.random.default_rng(0)
    side = round((lines / 2.1) ** 0.5)
    corners = np.tile(np.indices((side, side)).reshape(2, -1).T * 0.005, (2, 1))
    step = np.repeat([[0.005, 0], [0, 0.005]], side**2, axis=0)
    reach = np.where(random.random(len(step)) < 0.1, 1 - 3 / 556, 1)[:, None]
    bend = random.uniform(-2e-4, 2e-4, step.shape)
    shapes = shapely.linestrings(np.stack([corners, corners + step / 2 + bend, corners + step * reach], axis=1))
    shapes = np.append(shapes, shapely.reverse(shapes[random.random(len(shapes)) < 0.05]))
    gpd.GeoDataFrame(geometry=random.permutation(shapes), crs="EPSG:4326").to_file(path)


def build(path: Path, out: Path | None = None) -> tuple[float, float]:
    """CPU seconds to build the network, and to write it."""
    started = time.process_time()
    network = read_network(path)
    built = time.process_time()
    if out:
        out.mkdir()
        write_network(network, network_summary(network), out)
    return built - started, time.process_time() - built


def read_only(path: Path) -> float:
    started = time.process_time()
    gpd.read_file(path)
    return time.process_time() - started


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if EUROPE.exists():
            (building, writing), seconds, peak = in_new_process(build, EUROPE, folder / "europe")
            reading = in_new_process(read_only, EUROPE)[0]
            show("Europe's 205,637 highway edges: read, repair and write", seconds, "s", at_most=30)
            show("  peak memory", peak, "MB", at_most=2000)
            show("  read and repair, against geopandas.read_file", building / reading, "times")
            show("  write, against geopandas.read_file", writing / reading, "times")
        else:
            print(f"Skipped Europe's highways: {EUROPE} is missing.")
        seconds_for = {}
        for lines in 50_000, 500_000:
            in_new_process(write_grid, folder / f"{lines}.shp", lines)
            (seconds_for[lines], _), _, peak = in_new_process(build, folder / f"{lines}.shp")
            show(f"An untidy grid of {lines:,} lines: read and repair", seconds_for[lines], "CPU s")
            show("  peak memory", peak, "MB")
        show("Ten times the lines take", seconds_for[500_000] / seconds_for[50_000], "times", at_most=13)


if __name__ == "__main__":
    main()
