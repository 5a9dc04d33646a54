"""Stated limits on the size of inputs, checked before the memory is taken.

They are raised through the environment, because some of them guard the reading of the settings files themselves.
"""

import os

from graphsim.errors import InputError, LimitError

LIMITS = {
    "features": 5_000_000,
    "vertices": 100_000_000,
    "table_cells": 100_000_000,
    "unzipped_mb": 4_000,
    "packing_ratio": 1_000,
    "place_pairs": 250_000_000,
    "extract_mb": 1_000,
    "json_depth": 50,
    "raster_cells": 200_000_000,
    "segments_in_reach": 500,
    "yaml_depth": 50,
    "yaml_nodes": 1_000_000,
    "steps": 100_000,
    "links": 30_000_000,
    "runs": 100_000,
    "sets": 2_000_000,
}


def check_limit(name: str, size: float, subject: object) -> None:
    """Refuse `subject` if its `size` is past the limit called `name`."""
    variable = f"GRAPHSIM_MAX_{name.upper()}"
    try:
        limit = float(os.environ.get(variable, LIMITS[name]))
    except ValueError:
        raise InputError(f"The environment variable {variable} must be a number.") from None
    if size > limit:
        raise LimitError(
            f"{subject}: {size:,.0f} is past the limit on {name.replace('_', ' ')} ({limit:,.0f}). "
            f"If that size is intended, raise the limit with the environment variable {variable}."
        )
