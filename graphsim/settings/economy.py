"""The `economy` section of a model file."""

from pydantic import Field

from graphsim.settings.base import Settings


class EconomySettings(Settings):
    """Who makes and buys what, and where."""

    money_unit: float = Field(1e6, gt=0)
    """USD per unit of money in the inputs. Results use the same unit."""
    distance_decay: float = Field(1.0, ge=0, le=20)
    """How strongly buyers prefer near sellers: the chance of a seller falls with (10 + km) to this power."""
    suppliers_per_input: int = Field(1, ge=1)
    """Each need is served in this many equal parts, from different sellers where there are any."""
