"""A city's places as landmarks: where they stand, what they are called, which are lights."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from waysay.arrays import Bools, Floats
from waysay.records import KIND_TAGS, Place
from waysay.streets.crossings import Crossings

_SIGNAL_METRES = 22
KINDS = {
    "place_of_worship": ("place of worship", "church", "synagogue", "temple", "cathedral"),
    "bicycle_rental": ("bike rental", "bicycle", "citibike"),
    "bus_stop": ("bus stop",),
    "tram_stop": ("tram stop",),
    "subway_entrance": ("subway entrance", "station", "metro"),
    "station": ("station", "subway", "train"),
    "parking": ("parking lot", "garage"),
    "park": ("park", "green", "square", "plaza"),
    "garden": ("garden", "green", "park"),
    "playground": ("playground", "park"),
    "pitch": ("sports ground", "court", "field", "park"),
    "school": ("school",),
    "university": ("university", "school"),
    "college": ("college", "school"),
    "library": ("library",),
    "hospital": ("hospital",),
    "pharmacy": ("pharmacy", "drugstore"),
    "bank": ("bank",),
    "atm": ("cash machine", "atm"),
    "post_office": ("post office",),
    "post_box": ("mailbox", "post", "mail"),
    "police": ("police station",),
    "fire_station": ("fire station", "firehouse"),
    "fuel": ("gas station",),
    "fountain": ("fountain",),
    "drinking_water": ("drinking fountain", "water"),
    "memorial": ("memorial", "monument", "statue"),
    "museum": ("museum",),
    "theatre": ("theater", "theatre"),
    "cinema": ("cinema", "theater", "theatre", "movie"),
    "hotel": ("hotel",),
    "restaurant": ("restaurant",),
    "fast_food": ("restaurant",),
    "cafe": ("cafe", "coffee"),
    "bar": ("bar",),
    "pub": ("pub", "bar"),
    "bakery": ("bakery",),
    "supermarket": ("supermarket", "grocery", "market"),
    "shop": ("store", "shop"),
}
"""By OpenStreetMap tag value: the noun that we write, then other words that people use."""
TRAITS = len(KINDS) + 2


def kind_of(place: Place) -> str | None:
    values = (place.tags.get(tag, "").lower() for tag in KIND_TAGS)
    return next((v for v in values if v in KINDS), "shop" if "shop" in place.tags else None)


class Landmarks:
    """The places that can be spoken of, by name or by kind."""

    def __init__(self, places: Sequence[Place], crossings: Crossings) -> None:
        def positions(some: Sequence[Place]) -> Floats:
            return crossings.graph.project([p.latitude for p in some], [p.longitude for p in some])

        usable = (p for p in places if not p.is_signal and (p.name or kind_of(p)))
        # Sorted, so that the order of a file cannot break a tie between equally near places.
        self.places = sorted(
            usable, key=lambda p: (p.latitude, p.longitude, p.name, kind_of(p) or "")
        )
        self.tree = KDTree(positions(self.places))
        signals = KDTree(positions([place for place in places if place.is_signal]))
        self.has_lights: Bools = np.append(
            signals.query(crossings.centre)[0] <= _SIGNAL_METRES, False
        )
        """For each crossing, and last for crossing -1."""

    def traits(self) -> Floats:
        """(places, TRAITS): what might make each worth a mention: its kind, a name, branches."""
        branches, kinds = Counter(place.name for place in self.places), [*KINDS]
        traits = np.zeros((len(self.places), TRAITS), dtype=np.float32)
        for row, place in enumerate(self.places):
            if kind := kind_of(place):
                traits[row, kinds.index(kind)] = 1
            if place.name:
                traits[row, -2:] = 1, np.log(branches[place.name])
        return traits
