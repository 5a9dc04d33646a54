"""Bridges, as edges of their own."""

import numpy as np

from graphsim.arrays import Flags
from graphsim.network.transport import TransportNetwork


def is_bridge(network: TransportNetwork) -> Flags:
    edges = network.edges
    return np.asarray(edges["on_bridge"].fillna("") != "" if "on_bridge" in edges else np.zeros(len(edges), np.bool_))
