"""The dynamics, the teacher, distances and sampled routes, on generated graphs."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toys import graph_of, grid

from waysay import Route, WaysayError
from waysay.data.check import problems
from waysay.streets.city import City, Origin
from waysay.streets.directions import map_directions, ordinal
from waysay.streets.distances import UNREACHABLE, Distances
from waysay.streets.graph import Graph
from waysay.streets.moves import Moves, spell
from waysay.streets.sampling import sample_routes
from waysay.streets.teacher import teach

CITY = City(grid())


def play(moves, panoid, heading, letters):
    moves, state = moves.starting_at(np.array([moves.graph.index[panoid]]), np.array([heading]))
    for letter in letters:
        state = moves.step(state, np.array(["FLRS".index(letter)]))
    return moves.graph.panoids[moves.node[state[0]]], moves.heading[state[0]]


@pytest.mark.parametrize(
    ("start", "heading", "letters", "end"),
    [
        ("3_2", 0, "F", ("3_3", 0)),
        ("3_3", 0, "L", ("3_3", 270)),
        ("3_3", 0, "RF", ("4_3", 90)),
        ("3_2", 0, "L", ("3_2", 180)),  # A plain street: either turn is a U-turn.
        ("3_2", 20, "F", ("3_2", 0)),  # Facing no link, forward only turns.
        ("3_2", 360, "F", ("3_3", 0)),
        ("3_3", -90, "F", ("2_3", 270)),
        ("3_2", 0.5, "F", ("3_2", 0)),
        ("3_0", 180, "FFF", ("3_0", 180)),  # The border rule.
        ("spur", 90, "LRF", ("spur", 90)),
        ("spur", 0, "F", ("3_0", 0)),
    ],
)
def test_moves(start, heading, letters, end):
    assert play(CITY.moves, start, heading, letters) == end


@st.composite
def random_graphs(draw):
    size = draw(st.integers(2, 14))
    node, heading = st.integers(0, size - 1), st.integers(0, 359)
    link = st.tuples(node, heading, node)
    links = draw(st.lists(link, min_size=1, max_size=30, unique_by=lambda each: each[:2]))
    source, headings, target = zip(*links, strict=True)
    zeros = np.zeros(size)
    places = {"yaw": zeros, "latitude": zeros, "longitude": zeros}
    names = [str(number) for number in range(size)]
    return Graph.from_links(names, **places, source=source, heading=headings, target=target)


def one_move(graph, node, heading, letter):
    """The published rules, spelt out for one state."""

    def links(at):
        return {graph.link_heading[link]: graph.link_target[link] for link in graph.links_of(at)}

    there = links(node).get(heading, node) if letter == "F" else node
    if len(links(there)) < 2:
        return node, heading
    if letter == "F":
        return there, min(links(there), key=lambda h: min((h - heading) % 360, (heading - h) % 360))
    sign = 1 if letter == "R" else -1
    return node, min(links(node).keys() - {heading}, key=lambda h: sign * (h - heading) % 360)


@given(random_graphs(), st.integers(0, 359), st.text("FLR", max_size=12))
def test_tables_agree_with_the_rules(graph, heading, letters):
    node, facing = 0, heading
    for letter in letters:
        node, facing = one_move(graph, node, facing, letter)
    assert play(Moves.of(graph), "0", heading, letters) == (str(node), facing)


@given(random_graphs())
def test_distances_agree_with_networkx(graph):
    plain = nx.Graph(zip(graph.link_source.tolist(), graph.link_target.tolist(), strict=True))
    plain.add_nodes_from(range(len(graph)))
    hops, nodes = dict(nx.shortest_path_length(plain)), np.arange(len(graph))
    expected = [[hops[a].get(b, UNREACHABLE) for b in nodes] for a in nodes]
    found = Distances(graph).between(nodes[None], nodes[None])[0]
    assert np.minimum(found, UNREACHABLE).tolist() == expected


def test_distances_on_a_ring_and_beyond_the_short_search():
    points = {str(number): (number, number % 7) for number in range(40)}
    ring = graph_of(points, [(str(number), str((number + 1) % 40)) for number in range(40)])
    hops = Distances(ring).between(np.array([[3], [3], [0]]), np.array([[38], [9], [20]]))
    assert hops.ravel().tolist() == [5, 6, 20]


def test_teacher_follows_a_route_that_revisits_nodes():
    route = Route(1, ("3_1", "3_2", "3_3", "3_2", "3_1", "3_2"))
    (lesson,) = teach(CITY.moves, [route])
    assert (spell(lesson.actions), lesson.obstacle) == ("FFLLFFLFS", "")


def test_unfollowable_routes_are_named_with_the_reason():
    long = ("3_1", "3_2") * 18
    routes = [
        Route("fine", ("3_1", "3_2")),
        Route("goal", ("3_1", "3_0", "spur")),
        Route("start", ("spur", "3_0"), heading=90),
        Route("long", long),
        Route("waypoints", ("0_0", "9_9")),
        Route("elsewhere", ("0_0", "x7")),
    ]
    routes = [replace(route, text="Go.") for route in routes]
    routes += [Route("mute", ("3_1",)), replace(routes[0])]
    reasons = {found.route.id: (found.reason, found.is_error) for found in problems(CITY, routes)}
    assert {key: is_error for key, (_, is_error) in reasons.items()} == {
        **dict.fromkeys(["goal", "start", "long"], False),
        **dict.fromkeys(["waypoints", "elsewhere", "mute", "fine"], True),
    }
    assert "goal 'spur' is a dead end" in reasons["goal"][0]
    assert "cannot turn" in reasons["start"][0]
    assert reasons["long"][0] == "it needs 70 actions, and the limit is 55"
    assert "waypoints" in reasons["waypoints"][0]
    assert "'x7' is not in this graph" in reasons["elsewhere"][0]


def test_sampled_routes_vary_can_be_followed_and_keep_to_their_area():
    area = np.flatnonzero(CITY.graph.position[:, 0] < 61)
    routes = list(sample_routes(CITY, 200, nodes=(2, 16), within=area))
    assert {len(route.panoids) for route in routes} == set(range(2, 17))
    assert set(np.concatenate(CITY.graph.paths_of(routes))) <= set(area)
    assert problems(CITY, routes) == []
    for route, lesson in zip(routes, teach(CITY.moves, routes), strict=True):
        assert (
            play(CITY.moves, route.panoids[0], route.heading, spell(lesson.actions))[0]
            == route.panoids[-1]
        )
    assert routes == list(sample_routes(CITY, 200, nodes=(2, 16), within=area))


def test_routes_too_long_for_the_graph_are_refused():
    with pytest.raises(WaysayError, match="no route of 500 nodes"):
        list(sample_routes(CITY, 1, nodes=(500, 500)))


PATH = "3_1 3_2 3_3 3_4 3_5 3_6 4_6 5_6 6_6 6_7 6_8"


def test_directions_count_cross_streets():
    assert map_directions(CITY, CITY.graph.nodes_of(PATH.split(), "")) == (
        "Head north. Turn right at the 2nd cross street. Turn left at the 1st cross street. "
        "Continue to your destination in 20 m."
    )


def test_directions_name_streets():
    cells = [name.partition("_") for name in CITY.graph.panoids]
    names = [f"Avenue {x}" if x in "0369" else f"{y} St." for x, _, y in cells]
    city = City(CITY.graph, street_names=names)
    assert map_directions(city, city.graph.nodes_of(PATH.split(), "")).startswith(
        "Head north on Avenue 3 toward 3 St. Turn right at the 2nd cross street onto 6 St. "
        "Turn left at the 1st cross street onto Avenue 6."
    )


def test_ordinals():
    assert [ordinal(n) for n in (1, 2, 3, 4, 11, 12, 21)] == [
        "1st",
        "2nd",
        "3rd",
        "4th",
        "11th",
        "12th",
        "21st",
    ]


def test_action_limit_grows_with_the_directions_only_on_our_graphs():
    text = "Head north. Continue to your destination in 1190 m."
    assert CITY.action_limit(text) == 55
    assert City(CITY.graph, origin=Origin("town")).action_limit(text) > 120


def test_a_place_is_an_id_or_nearby_coordinates():
    graph = CITY.graph
    for pasted in ("0.00027, 0.00027", "(0.00027 0.00027)", "0.00027° N, 0.00027° e"):
        assert graph.panoids[graph.locate(pasted)] == "3_3"
    for pasted in ("0.0006 S, 0.0006 W", "[\u22120.0006,-0.0006]"):
        assert graph.panoids[graph.locate(pasted)] == "0_0"
    assert graph.panoids[graph.locate("spur")] == "spur"
    for place, cause in (("40.7,-74.0", "from the nearest street"), ("nan,nan", "neither")):
        with pytest.raises(WaysayError, match=cause):
            graph.locate(place)
