"""The `transport` section of a model file."""

from typing import Literal

from graphsim.settings.base import Settings

Mode = Literal["road", "rail", "waterway", "sea", "pipeline", "air", "transfer"]


class TransportSettings(Settings):
    """The line layers, how they join, and what travel on them costs."""
