"""A transport network as files for a GIS."""

import math
from pathlib import Path
from typing import Any

from graphsim.analysis.results import FILES_FORMAT, findings_as_data
from graphsim.export.writers import write_files
from graphsim.network.transport import TransportNetwork

NETWORK_FILES = ("edges.geojson", "nodes.geojson", "repairs.geojson", "summary.json")


def network_summary(network: TransportNetwork) -> dict[str, Any]:
    """The contents of `summary.json`."""
    edges, repairs = network.edges, network.repairs
    km, largest = math.fsum(edges["km"]), edges["component"] == 0
    missed = repairs["kind"] == "near_miss"
    return {
        "format": FILES_FORMAT,
        "nodes": len(network.nodes),
        "edges": len(edges),
        "km": km,
        "components": int(edges["component"].max()) + 1,
        "main_component_share": math.fsum(edges["km"][largest]) / km,
        "layers": [
            {
                "layer": layer,
                "mode": mode,
                "edges": len(rows),
                "km": math.fsum(rows["km"]),
                "km_in_main_component": math.fsum(rows["km"][rows["component"] == 0]),
            }
            for (layer, mode), rows in edges[["layer", "mode", "km", "component"]].groupby(["layer", "mode"])
        ],
        "repairs": repairs[repairs["made"]].groupby("kind").size().to_dict(),
        "repairs_not_made": repairs[~repairs["made"] & ~missed].groupby("kind").size().to_dict(),
        "near_misses": int(missed.sum()),
        "findings": findings_as_data(network.findings),
    }


def write_network(network: TransportNetwork, summary: dict[str, Any], folder: Path) -> None:
    ids = network.nodes["id"].to_numpy()
    edges = network.edges.assign(source=ids[network.edges["source"]], target=ids[network.edges["target"]])
    edges = edges.drop(columns="section") if network.has_roles else edges
    write_files(folder, dict(zip(NETWORK_FILES, (edges, network.nodes, network.repairs, summary), strict=True)))
