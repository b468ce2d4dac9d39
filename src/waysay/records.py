"""What the files hold, as plain values."""

from collections.abc import Mapping
from dataclasses import dataclass, field

KIND_TAGS = ("amenity", "shop", "tourism", "leisure", "railway", "highway", "historic", "cuisine")
"""The OpenStreetMap tags that say what kind of thing a place is."""


@dataclass(frozen=True, slots=True)
class Route:
    """Directions and the panoramas they lead through. To be followed it needs only the first."""

    id: int | str
    panoids: tuple[str, ...]
    text: str = ""
    heading: float = 0.0
    """Compass degrees at the start, clockwise from north."""
    source: str = field(default="", compare=False)
    """The file and line, for messages."""

    @property
    def where(self) -> str:
        return self.source or f"route {self.id}"


@dataclass(frozen=True, slots=True)
class Walk:
    """Where an agent went when given a route's directions."""

    route_id: int | str
    panoids: tuple[str, ...]
    actions: str = ""
    """One letter an action: F, L, R, S. Without a final S, the agent ran out of actions."""
    sight: str = ""
    source: str = field(default="", compare=False)
    planned: bool = False
    """The agent searched the whole map before it moved."""
    confidence: float | None = None
    """The agent's own estimate of the chance that it reached the goal."""
    sentences: tuple[int, ...] = ()
    """For each panorama, the sentence of the directions being followed, counted from 0."""
    probabilities: tuple[tuple[float, ...], ...] = ()
    """For each panorama at which it chose: of forward, left, right and stop."""

    @property
    def where(self) -> str:
        return self.source or f"the walk for route {self.route_id}"


@dataclass(frozen=True, slots=True)
class Place:
    """A shop, a park, a traffic signal: a point with OpenStreetMap tags."""

    id: str
    latitude: float
    longitude: float
    tags: Mapping[str, str]

    @property
    def name(self) -> str:
        return self.tags.get("name", "")

    @property
    def is_signal(self) -> bool:
        return self.tags.get("highway") == "traffic_signals"
