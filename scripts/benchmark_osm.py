"""Time the loading of OpenStreetMap extracts against pyosmium's own pass over the same ways with their locations.

Without arguments, it makes seeded countries of three sizes. Otherwise it takes the extracts that are named.
"""

import logging
import sys
import tempfile
from pathlib import Path

import numpy as np
import osmium
from measure import cpu_seconds

import graphsim as gs
from graphsim.findings import Findings
from graphsim.loaders.lines.layers import read_transport
from graphsim.settings.transport import TransportSettings

SIDES = (120, 240, 480)
# About the mix of an extract: a dozen nodes to a way, few main roads, and two buildings for each road or path.
CLASSES = {"residential": 0.35, "service": 0.2, "track": 0.15, "path": 0.15, "footway": 0.05, "unclassified": 0.1}
STEPS = 6
BLOCK_DEGREES = 0.004


def make_extract(path: Path, side: int) -> Path:
    """A grid of `side` x `side` junctions, in which each way is two blocks long."""
    random = np.random.default_rng(0)
    nodes = [(BLOCK_DEGREES * column, BLOCK_DEGREES * row) for row in range(side) for column in range(side)]
    ways: list[tuple[list[int], dict[str, str]]] = []

    def added(points: np.ndarray) -> list[int]:
        nodes.extend(map(tuple, points.tolist()))
        return list(range(len(nodes) - len(points), len(nodes)))

    for line in range(side):
        for first in range(0, side - 2, 2):
            for step, start in (1, line * side + first), (side, first * side + line):
                refs = [start]
                for end in start + step, start + 2 * step:
                    between = np.linspace(nodes[refs[-1]], nodes[end], STEPS + 1)[1:-1]
                    refs += [*added(between + random.normal(0, 5e-5, between.shape)), end]
                kind = "primary" if line % 10 == 0 else str(random.choice(list(CLASSES), p=list(CLASSES.values())))
                ways.append((refs, {"highway": kind, "name": f"Road {line}", "surface": "asphalt"}))
                for spot in refs[2], refs[8]:
                    corners = added(nodes[spot] + 2e-4 * np.array([[1, 1], [2, 1], [2, 2], [1, 2]]))
                    ways.append(([*corners, corners[0]], {"building": "yes"}))
    with osmium.SimpleWriter(str(path)) as writer:
        for number, location in enumerate(nodes, 1):
            writer.add_node(osmium.osm.mutable.Node(id=number, location=(location[0] + 10, location[1] + 10)))
        for number, (refs, tags) in enumerate(ways, 1):
            writer.add_way(osmium.osm.mutable.Way(id=number, nodes=[ref + 1 for ref in refs], tags=tags))
    return path


def plain_pass(path: Path) -> int:
    objects = osmium.FileProcessor(str(path)).with_locations().with_filter(osmium.filter.EntityFilter(osmium.osm.WAY))
    ways = objects.with_filter(osmium.filter.KeyFilter("highway", "railway", "route"))
    return sum(bool([(node.lon, node.lat) for node in way.nodes]) for way in ways)  # type: ignore[union-attr]


def report(path: Path) -> None:
    settings = TransportSettings.parse({"layers": [{"path": path}]})
    ways, plain = plain_pass(path), cpu_seconds(lambda: plain_pass(path))
    reading = cpu_seconds(lambda: read_transport(settings, Findings()))
    whole = cpu_seconds(lambda: gs.read_network(path))
    print(
        f"{path.name:24} {ways:9,} ways  pyosmium {plain:6.2f} s  lines {reading:6.2f} s ({reading / plain:.1f} x)"
        f"  network {whole:6.2f} s ({whole / plain:.1f} x, {1e6 * whole / ways:.0f} us a way)"
    )


def main() -> None:
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        gs.read_network(make_extract(Path(folder) / "warm_up.osm.pbf", 10))
        made = (make_extract(Path(folder) / f"grid_{side}.osm.pbf", side) for side in SIDES)
        for path in list(map(Path, sys.argv[1:])) or made:
            report(path)


if __name__ == "__main__":
    main()
