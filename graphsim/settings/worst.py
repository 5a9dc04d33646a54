"""Which sets a search for the worst fails, and how hard it looks."""

from pydantic import Field

from graphsim.settings.base import Settings


class WorstSearch(Settings):
    """What fails, and for how long, is a sweep's matter."""

    size: int = Field(2, ge=1, le=10)
    """How many fail together."""
    top: int = Field(10, ge=1, le=10_000)
    """How many sets are listed."""
    effort: float = Field(1.0, ge=0.001, le=1000)
    """A factor on the number of sets that are tried and simulated, which otherwise follows from the model's size."""
    exhaustive: bool = False
    """Try every set, however many there are, so that the answer is proved."""
