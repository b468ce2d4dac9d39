"""Directions in the style of a map application, from a path's geometry and street names."""

from collections import Counter

from waysay.arrays import Ints
from waysay.streets.city import City
from waysay.streets.legs import Crossing, Leg, legs_of

COMPASS = ("north", "northeast", "east", "southeast", "south", "southwest", "west", "northwest")


def map_directions(city: City, path: Ints) -> str:
    """As in "Head south on Mill St toward Oak Ave. Turn left at the 2nd cross street onto ...".

    Cross streets are always counted, so the directions can be followed where streets have no names.
    """
    legs = legs_of(city, path)
    streets = [_street_of(city, path, leg) for leg in legs]
    first_crossing = legs[0].passed[0] if legs[0].passed else legs[0].turn
    toward = _cross_street(city, path, first_crossing, streets[0]) if first_crossing else ""
    sentences = [setting_out(city, path, legs[0]) + _phrase("toward", toward)]
    for leg, street, next_street in zip(legs, streets, streets[1:], strict=False):
        assert leg.turn is not None
        onto = _phrase("to stay on" if next_street == street else "onto", next_street)
        where = f"at the {ordinal(len(leg.passed) + 1)} cross street" if leg.last else "here"
        sentences.append(f"{_manoeuvre(leg.turn)} {where}{onto}")
    sentences.append(_arrival(legs[-1]))
    return " ".join(f"{sentence}." for sentence in sentences)


def setting_out(city: City, path: Ints, first: Leg) -> str:
    """As in "Head south on Mill St"."""
    heading = city.graph.link_heading[city.graph.links_between(path[:1], path[1:2])[0]]
    return f"Head {COMPASS[round(heading / 45) % 8]}{_phrase('on', _street_of(city, path, first))}"


def ordinal(number: int) -> str:
    endings = {} if 11 <= number % 100 <= 13 else {1: "st", 2: "nd", 3: "rd"}
    return f"{number}{endings.get(number % 10, 'th')}"


def _phrase(preposition: str, name: str) -> str:
    return f" {preposition} {name.removesuffix('.')}" if name else ""


def _manoeuvre(turn: Crossing) -> str:
    return f"{'Keep' if turn.manner == 'fork' else turn.manner.title()} {turn.side}"


def _arrival(leg: Leg) -> str:
    crossed = len(leg.passed)
    past = f" past {crossed} cross street{'s' if crossed > 1 else ''}" if crossed else ""
    return f"Continue{past} to your destination in {max(10, round(leg.metres, -1)):.0f} m"


def _street_of(city: City, path: Ints, leg: Leg) -> str:
    """A junction carries only one of its streets' names, so the nodes between junctions decide."""
    if not city.street_names:
        return ""
    nodes = path[leg.first : leg.last + 1]
    names = Counter(city.street_names[node] for node in nodes[city.graph.degree[nodes] <= 2])
    return names.most_common(1)[0][0] if names else ""


def _cross_street(city: City, path: Ints, crossing: Crossing, street: str) -> str:
    if not city.street_names:
        return ""
    names = (
        city.street_names[city.graph.link_target[link]]
        for node in path[crossing.first : crossing.last + 1]
        for link in city.graph.links_of(node)
    )
    return next((name for name in names if name and name != street), "")
