"""The top level of a model file."""

from typing import Self

from pydantic import Field, model_validator

from graphsim.settings.base import MAX_SEED, Settings
from graphsim.settings.economy import EconomySettings
from graphsim.settings.routing import RoutingSettings
from graphsim.settings.transport import TransportSettings


class ModelSettings(Settings):
    """What `model.yaml` holds."""

    notice: str = Field(default="", max_length=2000)
    """What a reader of its results must know, such as which data are assumed. Every report shows it at the top."""
    seed: int = Field(default=0, ge=0, le=MAX_SEED)
    """Seed of the supplier draw and of random disruptions."""
    transport: TransportSettings = TransportSettings()
    """The network. Without it nothing is shipped, and the model needs no coordinates, places or values per ton."""
    economy: EconomySettings | None = None
    """The firms, households and countries. Without them the model gives its network, routes and exposure."""
    routing: RoutingSettings = RoutingSettings()
    """How goods choose their way."""

    @property
    def located(self) -> bool:
        """Whether the model has a network, on which its economy must be placed."""
        return bool(self.transport.layers)

    @model_validator(mode="after")
    def _geography_fits_the_economy(self) -> Self:
        economy = self.economy
        if self.located:
            if economy and economy.io_table and not (economy.places or economy.households):
                raise ValueError("economy: io_table needs places.")
        elif not economy:
            raise ValueError("Give `transport`, `economy`, or both.")
        elif needing := [key for key in ("flows", "gateways") if getattr(economy, key, None)]:
            raise ValueError(f"economy.{needing[0]} needs a network. Give `transport`.")
        elif self.routing.model_dump(exclude_defaults=True):
            raise ValueError("routing would have no effect without `transport`.")
        return self
