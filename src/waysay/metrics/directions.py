"""The metrics that only directions have. Translations are scored without importing these."""

from collections.abc import Callable, Sequence
from functools import cached_property

from waysay.metrics.absent_places import PlaceChecker
from waysay.metrics.measure import Measure
from waysay.metrics.scenes import infill, tuple_f1
from waysay.metrics.turns import match_rate, route_turns, turns
from waysay.records import Route
from waysay.streets.city import City


class DirectionScorer:
    """Holds what the routes and the city say, so that it is worked out once for all systems."""

    def __init__(self, routes: Sequence[Route], city: City | None) -> None:
        self._routes, self._city = routes, city

    def measure(self, metric: str, files: Sequence[Sequence[str]]) -> Measure:
        """From raw hypotheses and then each set of references."""
        measures: dict[str, Callable[[], Measure]] = {
            "tuple-F1": lambda: tuple_f1(files),
            "MR": lambda: match_rate(files),
            "infill": lambda: infill(files[0]),
            "turns": lambda: turns(files[0], self._turns),
            "absent-places": lambda: self._places.measure(files[0], self._routes),
        }
        return measures[metric]()

    @cached_property
    def _turns(self) -> list[list[str]]:
        assert self._city
        return route_turns(self._city, self._routes)

    @cached_property
    def _places(self) -> PlaceChecker:
        assert self._city
        return PlaceChecker(self._city)
