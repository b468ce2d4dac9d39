import numpy as np
import pytest
from toys import PLACES, grid, place

from waysay.sights import SECTORS, JunctionSight, MapSight, place_words
from waysay.streets.city import City

GRAPH = grid()


def observe(sight, panoid, heading):
    views = sight.observe(np.array([GRAPH.index[panoid]]), np.array([float(heading)]))
    return {name: array[0] for name, array in views.items()}


def test_links_are_seen_relative_to_the_heading():
    junction = observe(JunctionSight(GRAPH), "0_3", 0)["junction"]
    assert np.flatnonzero(junction[:SECTORS]).tolist() == [0, 3, 6]  # Ahead, right, behind.
    assert junction[SECTORS:].tolist() == [0, 0, 1, 0, 0, 1]  # Three links, one of them faced.
    turned = observe(JunctionSight(GRAPH), "0_3", 15)["junction"]
    assert (turned[0], turned[11], turned[-1]) == (0.5, 0.5, 0)


@pytest.mark.parametrize(
    ("heading", "ahead", "right"), [(0, 20, 10), (90, 10, -20), (180, -20, -10)]
)
def test_a_place_is_seen_on_its_side_at_its_distance(heading, ahead, right):
    cafe, too_far = place(40, 50, amenity="cafe", name="Blue Cup"), place(30, 71, shop="toys")
    views = observe(MapSight(City(GRAPH, [too_far, cafe])), "3_3", heading)
    expected = [1, ahead / 40, right / 40, np.sign(right), 1 - np.hypot(10, 20) / 40]
    assert views["place_offsets"][0] == pytest.approx(expected, abs=1e-3)
    assert views["place_words"][0].tolist() == place_words(cafe)
    assert not views["place_offsets"][1:].any()
    assert not views["place_words"][1:].any()
    assert not views["signals"].any()


def test_signals_are_seen_apart_from_places():
    views = observe(MapSight(City(GRAPH, PLACES[2:])), "3_1", 0)
    assert views["signals"][0, :2] == pytest.approx([1, 0.5], abs=1e-3)
    assert not views["place_offsets"].any()
