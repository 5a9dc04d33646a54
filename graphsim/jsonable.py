"""Values as JSON holds them. Nothing heavy is imported, since `graphsim query` needs no tables."""

import math
from collections.abc import Mapping
from typing import Any


def jsonable(value: Any) -> Any:
    """What is missing or infinite becomes None, and a table a list of objects without its geometry."""
    if hasattr(value, "columns"):
        return jsonable(value.drop(columns="geometry", errors="ignore").to_dict("records"))
    if isinstance(value, Mapping) or hasattr(value, "to_dict"):
        return {str(key): jsonable(item) for key, item in value.items()}
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    return value.isoformat() if hasattr(value, "isoformat") else str(value)
