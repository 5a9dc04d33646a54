"""What a built model's routes rest on besides its network. It is stored, so that the model stays as it was built."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from pydantic import ConfigDict, with_config

from graphsim.routing.profiles import Profile, profile_of
from graphsim.settings.routing import RoutingSettings, Switch


@dataclass(frozen=True)
class WayIn:
    mode: str
    line: str
    km: float


@dataclass(frozen=True)
class Gateway:
    """A port or border post. Its edge runs between the nodes `outer` and `inner`."""

    name: str
    outer: int
    inner: int
    overseas: bool
    """Whether `outer` is joined to lines that lead abroad."""
    countries: tuple[str, ...]
    """The partners whose trade it handles; all if there are none."""
    types: tuple[str, ...]
    """The types of sector that it handles; all if there are none."""
    joined: tuple[WayIn, ...]
    import_tons: float = 0.0
    """A year, at baseline."""
    export_tons: float = 0.0

    def handles(self, country: str, sector_type: str) -> bool:
        return country in (self.countries or [country]) and sector_type in (self.types or [sector_type])


@with_config(ConfigDict(ser_json_inf_nan="strings", defer_build=True))
@dataclass(frozen=True)
class RoutingPlan:
    profiles: tuple[Profile, ...]
    profile_of_product: tuple[int, ...] = ()
    """For trips that belong to no link."""
    gateways: tuple[Gateway, ...] = ()
    partners: dict[str, int] = field(default_factory=dict)
    """The node of each country that lies overseas from the gateways."""
    loads_by_km: bool = True
    """Whether the typical load of a mode is a median over its km, or else over its edges and nodes."""


def plan_by_cargo(cargo: Iterable[str], settings: RoutingSettings, modes: Collection[str]) -> RoutingPlan:
    """The plan of a store of version 1: a profile for each class of cargo that travels in its own way."""
    classes = list(cargo)
    by_class = {name: profile_of(name, settings, modes) for name in sorted(set(classes))}
    profiles = tuple(dict.fromkeys(by_class.values()))
    return RoutingPlan(profiles, tuple(profiles.index(by_class[name]) for name in classes), loads_by_km=False)


def price_of(switch: Switch, profile: Profile) -> tuple[float, float]:
    """The cost and the hours that a switch adds to a trip."""
    per_usd, per_hour = profile.prices[:2]
    return per_usd * switch.usd_per_ton + per_hour * switch.delay_hours, switch.delay_hours
