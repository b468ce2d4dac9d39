"""The OpenStreetMap import, on drawn maps whose junctions are plain to count and on real ones."""

import bz2
import gzip
from xml.sax.saxutils import quoteattr

import numpy as np
import osmium
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from typer.testing import CliRunner

from waysay.cli import app
from waysay.data.check import problems
from waysay.data.cities import read_city, write_city
from waysay.data.osm import read_elements
from waysay.errors import WaysayError
from waysay.sources.osm import import_osm
from waysay.streets.directions import map_directions
from waysay.streets.sampling import sample_routes

METRES_PER_DEGREE = 111_195


class Map:
    """Drawn in metres east and north of a point on the equator. Equal points are one node."""

    def __init__(self, longitude=0.0):
        self.longitude, self.nodes, self.node_tags, self.ways, self.relations = (
            longitude,
            {},
            {},
            [],
            [],
        )

    def node(self, point, **tags):
        self.node_tags.setdefault(point, {}).update(tags)
        return self.nodes.setdefault(point, len(self.nodes) + 1)

    def way(self, *points, **tags):
        self.ways.append("".join(f'<nd ref="{self.node(p)}"/>' for p in points) + xml_tags(tags))
        return len(self.ways)

    def street(self, name, *points, **tags):
        self.way(*points, **{"highway": "residential", "name": name, **tags})
        return self

    def xml(self, ways_first=False, cut_off=()):
        nodes = [
            f'<node id="{number}" lat="{north / METRES_PER_DEGREE:.7f}" '
            f'lon="{(self.longitude + east / METRES_PER_DEGREE + 180) % 360 - 180:.7f}">'
            f"{xml_tags(self.node_tags[east, north])}</node>"
            for (east, north), number in self.nodes.items()
            if (east, north) not in cut_off
        ]
        ways = [f'<way id="{number}">{way}</way>' for number, way in enumerate(self.ways, 1)]
        elements = nodes + ways + self.relations
        return f'<osm version="0.6">{"".join(elements[::-1] if ways_first else elements)}</osm>'

    def saved(self, folder, **options):
        (folder / "map.osm").write_text(self.xml(**options), encoding="utf-8")
        return folder / "map.osm"


def xml_tags(tags):
    return "".join(f'<tag k="{key}" v={quoteattr(value)}/>' for key, value in tags.items())


def crossroads(longitude=0.0):
    drawn = Map(longitude).street("Main St", (-200, 0), (-30, 0), (0, 0), (100, 0), (200, 0))
    return drawn.street("Oak Ave", (0, -200), (0, 0), (0, 30), (0, 200))


def metres(latitude, longitude):
    return np.stack([longitude, latitude], axis=-1) * METRES_PER_DEGREE


def junctions(city):
    """(east, north, streets that meet), to the nearest 5 m."""
    graph = city.graph
    points = (metres(graph.latitude, graph.longitude) / 5).round() * 5
    return sorted((*points[node], graph.degree[node]) for node in np.flatnonzero(graph.degree > 2))


def assert_walkable(graph):
    links = list(zip(graph.link_source.tolist(), graph.link_target.tolist(), strict=True))
    assert len(set(links)) == len(links)
    assert set(links) == {(target, source) for source, target in links if source != target}
    assert len(set(zip(graph.link_source, graph.link_heading // 1, strict=True))) == len(links)


def test_a_crossroads_has_named_streets_and_a_node_every_ten_metres(tmp_path):
    city = import_osm(crossroads().saved(tmp_path))
    assert junctions(city) == [(0, 0, 4)]
    assert len(city.graph) == 81
    points = metres(city.graph.latitude, city.graph.longitude)
    drawn = [(-20, 0), (-10, 0), (0, 0), (0, 10), (0, 20), (0, 30)]
    path = np.array([np.linalg.norm(points - point, axis=1).argmin() for point in drawn])
    assert map_directions(city, path).startswith(
        "Head east on Main St toward Oak Ave. Turn left at the 1st cross street onto Oak Ave."
    )


@pytest.mark.parametrize(
    "tags",
    [
        {"highway": "footway", "footway": "sidewalk"},
        {"highway": "cycleway", "name": "Greenway"},
        {"highway": "service"},
        {"highway": "service", "service": "driveway", "name": "The Manor"},
        {"highway": "residential", "access": "private"},
        {"highway": "pedestrian", "area": "yes", "name": "Market Square"},
        {"highway": "motorway"},
    ],
)
def test_what_is_no_street_makes_no_junction(tmp_path, tags):
    drawn = crossroads()
    drawn.way((100, 0), (100, 150), **tags)
    assert junctions(import_osm(drawn.saved(tmp_path))) == [(0, 0, 4)]


def test_a_named_pedestrian_street_counts_and_a_stub_does_not(tmp_path):
    drawn = crossroads().street("Shop Row", (100, 0), (100, 150), highway="pedestrian")
    drawn.street("Stub", (0, 30), (10, 30))
    assert junctions(import_osm(drawn.saved(tmp_path))) == [(0, 0, 4), (100, 0, 3)]


@pytest.mark.parametrize("width", [8, 20, 40])
@pytest.mark.parametrize("drawn_backwards", [False, True])
def test_a_divided_street_is_one_street(tmp_path, width, drawn_backwards):
    side = width / 2
    west = [(300, side), (100, side), (0, side), (-300, side)]
    drawn = Map().street(
        "Broadway", (-300, -side), (-100, -side), (0, -side), (300, -side), oneway="yes"
    )
    drawn.street(
        "Broadway",
        *west[:: -1 if drawn_backwards else 1],
        oneway="-1" if drawn_backwards else "yes",
    )
    drawn.street("Oak Ave", (0, -200), (0, -side), (0, side), (0, 200))
    drawn.street("North St", (100, side), (100, 200)).street(
        "South St", (-100, -side), (-100, -200)
    )
    city = import_osm(drawn.saved(tmp_path))
    assert junctions(city) == [(-100, 0, 3), (0, 0, 4), (100, 0, 3)]
    assert city.street_names.count("Broadway") == pytest.approx(60, abs=3)


def test_two_divided_streets_cross_once_with_one_signal(tmp_path):
    drawn, stops = Map(), (-200, -20, -10, 10, 20, 200)
    for sign in (1, -1):
        drawn.street("Broadway", *((sign * at, -sign * 10) for at in stops), oneway="yes")
        drawn.street("Park Ave", *((sign * 10, sign * at) for at in stops), oneway="yes")
        drawn.node((-sign * 20, -sign * 10), highway="traffic_signals")
        drawn.node((sign * 10, -sign * 20), highway="traffic_signals")
    city = import_osm(drawn.saved(tmp_path))
    assert junctions(city) == [(0, 0, 4)]
    (signal,) = city.places
    assert signal.is_signal
    assert metres(signal.latitude, signal.longitude) == pytest.approx([0, 0], abs=3)


def test_one_way_streets_with_different_names_stay_apart(tmp_path):
    drawn = Map().street("Oak Ave", (0, -200), (0, -20), (0, 20), (0, 200))
    drawn.street("1st St", (-200, -20), (0, -20), (200, -20), oneway="yes")
    drawn.street("2nd St", (200, 20), (0, 20), (-200, 20), oneway="yes")
    assert junctions(import_osm(drawn.saved(tmp_path))) == [(0, -20, 4), (0, 20, 4)]


def test_a_slip_lane_is_part_of_its_junction(tmp_path):
    drawn = crossroads()
    drawn.way((-30, 0), (-9, 9), (0, 30), highway="primary_link", oneway="yes")
    assert junctions(import_osm(drawn.saved(tmp_path))) == [(0, 0, 4)]


@pytest.mark.parametrize(("offset", "expected"), [(10, [(5, 0, 4)]), (50, [(0, 0, 3), (50, 0, 3)])])
def test_staggered_side_streets_merge_only_when_close(tmp_path, offset, expected):
    drawn = Map().street("Main St", (-200, 0), (0, 0), (offset, 0), (200, 0))
    drawn.street("Oak Ave", (0, -200), (0, 0)).street("Oak Ave", (offset, 0), (offset, 200))
    assert junctions(import_osm(drawn.saved(tmp_path))) == expected


def test_a_row_of_close_junctions_does_not_become_one(tmp_path):
    drawn = Map().street("Main St", (-200, 0), *((18 * n, 0) for n in range(12)), (400, 0))
    for n in range(12):
        drawn.street(f"Lane {n}", (18 * n, 0), (18 * n, 100 * (-1) ** n))
    assert len(junctions(import_osm(drawn.saved(tmp_path)))) >= 4


@pytest.mark.parametrize(("radius", "degrees"), [(25, [4]), (80, [3, 3, 3, 3])])
def test_a_roundabout_is_one_junction_unless_it_is_large(tmp_path, radius, degrees):
    angles = np.radians(np.arange(0, 360, 30))
    ring = [(radius * np.cos(angle), radius * np.sin(angle)) for angle in angles]
    drawn = Map().street("Circus", *ring, ring[0], junction="roundabout")
    for east, north in ring[::3]:
        drawn.street("Spoke", (east, north), (east * 6, north * 6))
    assert [degree for *_, degree in junctions(import_osm(drawn.saved(tmp_path)))] == degrees


def test_a_bridge_is_no_junction_and_a_cut_off_street_is_left_out(tmp_path):
    drawn = crossroads().street("Flyover", (0, 200), (150, 200), (150, -100), bridge="yes")
    drawn.street("Far St", (900, 900), (950, 900))
    city = import_osm(drawn.saved(tmp_path))
    assert junctions(city) == [(0, 0, 4)]
    assert set(city.street_names) == {"Main St", "Oak Ave", "Flyover"}


def test_a_street_ends_where_the_extract_lacks_its_nodes(tmp_path):
    city = import_osm(crossroads().saved(tmp_path, cut_off=[(100, 0)]))
    assert (junctions(city), len(city.graph)) == ([(0, 0, 3)], 61)


def test_what_is_marked_as_deleted_is_left_out(tmp_path):
    drawn = crossroads()
    drawn.node((10, 10), shop="bakery")
    xml, path = drawn.xml(), tmp_path / "map.osm"
    for start in '<way id="2"', f'<node id="{len(drawn.nodes)}"':
        xml = xml.replace(start, f'{start} visible="false"')
    path.write_text(xml)
    assert [each.id for each in read_elements(path, ["highway", "shop"], bool)] == ["w1"]


def test_a_city_on_the_date_line(tmp_path):
    graph = import_osm(crossroads(longitude=180).saved(tmp_path)).graph
    assert (len(graph), set(graph.link_heading)) == (81, {0, 90, 180, 270})


def with_places():
    drawn = crossroads()
    drawn.node((50, 8), amenity="cafe", name="Café Bo, Jr", phone="555")
    drawn.node((60, 8), amenity="bench")
    for corners, tags in [
        ([(-130, 12), (-70, 12), (-70, 90), (-130, 90)], {"building": "yes", "name": "Town Hall"}),
        ([(20, 20), (40, 20), (40, 40)], {"building": "yes"}),
    ]:
        drawn.way(*corners, corners[0], **tags)
    halves = [[(140, -15), (180, -15), (180, -95)], [(140, -15), (140, -95), (180, -95)]]
    members = "".join(f'<member type="way" ref="{drawn.way(*h)}" role="outer"/>' for h in halves)
    tags = xml_tags({"type": "multipolygon", "leisure": "park"})
    drawn.relations.append(f'<relation id="1">{members}{tags}</relation>')
    return drawn


def test_places_are_nodes_and_the_street_sides_of_outlines(tmp_path):
    places = import_osm(with_places().saved(tmp_path)).places
    assert [(*metres(p.latitude, p.longitude).round(), p.tags) for p in places] == [
        (50, 8, {"amenity": "cafe", "name": "Café Bo, Jr"}),
        (160, -15, {"leisure": "park"}),
        (-100, 12, {"building": "yes", "name": "Town Hall"}),
    ]


def test_landmarks_may_be_an_extract_of_the_same_city_only(tmp_path):
    write_city(tmp_path, import_osm(crossroads().saved(tmp_path)))
    places = read_city(tmp_path, with_places().saved(tmp_path)).places
    assert [place.name for place in places] == ["Café Bo, Jr", "", "Town Hall"]
    elsewhere = Map(longitude=25)
    elsewhere.node((0, 0), shop="books")
    with pytest.raises(WaysayError, match="another city"):
        read_city(tmp_path, elsewhere.saved(tmp_path))


def test_every_format_and_order_gives_the_same_folder(tmp_path):
    plain = with_places().saved(tmp_path)
    (tmp_path / "map.osm.bz2").write_bytes(bz2.compress(plain.read_bytes()))
    (tmp_path / "MAP.OSM.GZ").write_bytes(gzip.compress(plain.read_bytes()))
    (tmp_path / "overpass.osm").write_text(with_places().xml(ways_first=True), encoding="utf-8")
    with osmium.SimpleWriter(str(tmp_path / "map.osm.pbf")) as writer:
        osmium.apply(str(plain), writer)
    made = []
    for extract in sorted(tmp_path.iterdir()):
        result = CliRunner().invoke(app, ["data", "osm", str(extract), "--out", f"{extract}.out"])
        assert "© OpenStreetMap contributors" in result.stdout
        folder = tmp_path / f"{extract.name}.out/graph"
        made.append({file.name: file.read_bytes() for file in folder.iterdir()})
    assert made == made[:1] * 5
    assert "© OpenStreetMap contributors" in made[0]["origin.json"].decode()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cut.osm", crossroads().xml()[:300], "cut short"),
        ("page.pbf", "<html>Not found</html>", "cannot be read"),
        ("map.osm.bz2", "not compressed", "cannot be read"),
        ("empty.osm", "", "cannot be read"),
        ("map.geojson", "{}", "expected .osm"),
        ("sea.osm", Map().xml(), "holds no streets"),
        ("stub.osm", Map().street("Stub", (0, 0), (5, 0)).xml(), "holds no streets"),
        ("new.osm", crossroads().xml().replace('"1"', '"-1"'), "osmium renumber"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_extract_is_explained_and_leaves_nothing(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    result = CliRunner().invoke(
        app, ["data", "osm", f"{tmp_path / name}", "--out", f"{tmp_path}/o"]
    )
    assert isinstance(result.exception, WaysayError)
    assert message in str(result.exception)
    assert [file.name for file in tmp_path.iterdir()] == [name]


POINTS = st.tuples(*[st.sampled_from([0, 4, 15, 30, 70, 120])] * 2)
KINDS = st.sampled_from([{}, {"oneway": "yes"}, {"oneway": "-1"}, {"junction": "roundabout"}])


@given(st.lists(st.tuples(st.lists(POINTS, max_size=5), KINDS), max_size=8))
def test_any_tangle_of_ways_can_be_walked(tmp_path_factory, ways):
    drawn = Map().street("Main St", (-300, 0), (0, 0))
    for points, tags in ways:
        drawn.street("Tangle", *points, **tags)
    city = import_osm(drawn.saved(tmp_path_factory.mktemp("tangle")))
    assert_walkable(city.graph)
    assert problems(city, list(sample_routes(city, 5, nodes=(2, 10)))) == []


@pytest.mark.parametrize("extract", ["Helsinki.osm.pbf", "West-Oakland.osm.bz2"])
def test_routes_in_real_cities_can_all_be_followed(tmp_path, real_data, extract):
    write_city(tmp_path, import_osm(real_data / "osm" / extract))
    city = read_city(tmp_path)
    graph = city.graph
    assert_walkable(graph)
    steps = graph.position[graph.link_source] - graph.position[graph.link_target]
    assert np.percentile(np.linalg.norm(steps, axis=1), [1, 99]) == pytest.approx([10, 10], abs=2)
    assert pdist(graph.position[graph.degree > 2]).min() > 15
    assert problems(city, list(sample_routes(city, 500, nodes=(2, 80)))) == []


def test_a_real_divided_street_meets_each_side_street_once(real_data):
    city = import_osm(real_data / "osm/West-Oakland.osm.bz2")
    graph, names = city.graph, city.street_names
    met = [
        {names[graph.link_target[link]] for link in graph.links_of(node)}
        for node in np.flatnonzero(graph.degree > 2)
    ]
    crossing = [name for meeting in met if "7th Street" in meeting for name in meeting]
    assert sorted(set(crossing) - {"7th Street"}) == [
        "Campbell Street",
        "Willow Street",
        "Wood Street",
    ]
    assert crossing.count("7th Street") == 3
