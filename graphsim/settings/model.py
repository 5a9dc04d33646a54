"""The top level of a model file."""

from pydantic import Field

from graphsim.settings.base import MAX_SEED, Settings
from graphsim.settings.economy import EconomySettings
from graphsim.settings.routing import RoutingSettings
from graphsim.settings.transport import TransportSettings


class ModelSettings(Settings):
    """What `model.yaml` holds."""

    seed: int = Field(default=0, ge=0, le=MAX_SEED)
    """Seed of the supplier draw and of random disruptions."""
    transport: TransportSettings
    """The network."""
    economy: EconomySettings | None = None
    """The firms, households and countries. Without them the model gives its network, routes and exposure."""
    routing: RoutingSettings = RoutingSettings()
    """How goods choose their way."""
