"""Another supplier for some of the transactions."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from graphsim.settings.base import MAX_DAYS, Settings, as_list
from graphsim.text import as_text


def _as_names(value: Any) -> list[str]:
    return [as_text(name) for name in as_list(value) or ()]


_Names = Annotated[tuple[str, ...], BeforeValidator(_as_names)]


class SecondSource(Settings):
    """A supplier that takes over a share of some purchases, and backs up the others with its spare capacity."""

    supplier: Annotated[str, BeforeValidator(as_text), Field(min_length=1)]
    """The id of one of the firms, or of a new one, which needs no inputs."""
    product: _Names = ()
    """The products that it supplies."""
    beside: _Names = ()
    """The ids of the suppliers whose sales it shares."""
    buyer: _Names = ()
    """The ids of the firms that buy from it; all that buy these goods by default."""
    share: float = Field(default=0.5, ge=0.001, le=0.999)
    """The share of those purchases that it gets in normal times."""
    lead_days: float | None = Field(default=None, ge=0, le=MAX_DAYS)
    """The days that its goods take; those of the present supplier by default."""
    utilization: float | None = Field(default=None, ge=0.001, le=1)
    """A new firm's normal output as a share of its capacity. If it equals `share`, the firm can supply everything."""
    lon: float | None = Field(default=None, ge=-180, le=180)
    """A new firm's longitude; that of the present supplier by default."""
    lat: float | None = Field(default=None, ge=-90, le=90)
    """Its latitude."""

    @model_validator(mode="after")
    def _says_what_and_where(self) -> Self:
        if not (self.product or self.beside):
            raise ValueError("Say what it supplies: give product, or the supplier that it stands beside.")
        if (self.lon is None) != (self.lat is None):
            raise ValueError("Give both lon and lat.")
        return self
