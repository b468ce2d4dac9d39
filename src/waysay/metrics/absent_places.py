"""Directions that name a place which the route does not pass."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from waysay.arrays import Ints
from waysay.metrics.measure import Measure, mean_of
from waysay.metrics.place_names import Gazetteer, Name, names_of
from waysay.records import Route
from waysay.streets.city import City

NEAR_METRES = 50


class PlaceChecker:
    def __init__(self, city: City) -> None:
        places = [place for place in city.places if place.name and not place.is_signal]
        self._graph, self._gazetteer = city.graph, Gazetteer(places, city.street_names)
        self._names = list(map(names_of, places))
        self._tree = KDTree(
            city.graph.project([p.latitude for p in places], [p.longitude for p in places])
        )

    def measure(self, hypotheses: Sequence[str], routes: Sequence[Route]) -> Measure:
        """The percentage of texts that name at least one absent place."""
        wrong = [bool(self.absent(*pair)) for pair in zip(hypotheses, routes, strict=True)]
        signature = f"protocol:waysay|within:{NEAR_METRES}m|places:{len(self._names)}"
        return mean_of("absent-places", signature, 100.0 * np.array(wrong))

    def absent(self, text: str, route: Route) -> list[str]:
        """The names in `text`, as written, of which no branch is near the route."""
        path = self._graph.nodes_of(route.panoids, route.where)
        near = {name for place in self._near(path).tolist() for name in self._names[place]}
        return [
            mention.text
            for mention in self._gazetteer.mentions(text)
            if mention.name not in near and not any(self._may_mean(mention.name, n) for n in near)
        ]

    def _may_mean(self, said: Name, name: Name) -> bool:
        """People say "Chase" for "Chase Bank", and "Chase Bank" for "Chase"."""
        if _is_within(said, name):
            return True
        added = tuple(word for word in said if word not in name)
        is_generic = self._gazetteer.is_generic
        return _is_within(name, said) and is_generic(added) and not is_generic(name)

    def _near(self, path: Ints) -> Ints:
        """Measured to the line between the nodes, since a link can be 160 m long."""
        starts = self._graph.position[path]
        steps = np.diff(starts, axis=0, append=starts[-1:])
        lengths = np.hypot(*steps.T)
        found = self._tree.query_ball_point(starts + steps / 2, NEAR_METRES + lengths / 2)
        places = np.concatenate(found).astype(int)
        step = np.repeat(np.arange(len(path)), list(map(len, found)))
        away = self._tree.data[places] - starts[step]
        along = (away * steps[step]).sum(axis=1) / np.maximum(lengths[step] ** 2, 1e-9)
        metres = np.hypot(*(away - along.clip(0, 1)[:, None] * steps[step]).T)
        return np.unique(places[metres <= NEAR_METRES])


def _is_within(part: Name, whole: Name) -> bool:
    """In order, though perhaps with words between, as in "St. Patrick's (Old) Cathedral"."""
    rest = iter(whole)
    return all(word in rest for word in part)
