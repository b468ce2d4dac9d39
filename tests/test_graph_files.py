"""The files of a graph folder, as published and as people save them."""

import csv
import io
import unicodedata
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from waysay.data.cities import read_city, write_city
from waysay.errors import WaysayError
from waysay.records import Place
from waysay.streets.city import City
from waysay.streets.graph import Graph

FILES = {
    "nodes.txt": "-aB3,10,40.7301,-73.9901\nb77,200,40.7302,-73.9902\nc_9,0,40.7303,-73.9903\n",
    "links.txt": "-aB3,320,b77\nb77,140,-aB3\nb77,321,c_9\nc_9,141,b77\n",
    "pois.txt": '11,40.7301,-73.9901,{"amenity": "cafe", "name": "Café Bo, Jr"}\n',
    "streets.txt": '-aB3,Mäkelänkatu\nb77,"Main St, North"\n',
}
CONTENTS = (
    [
        ("-aB3", 10, 40.7301, -73.9901),
        ("b77", 200, 40.7302, -73.9902),
        ("c_9", 0, 40.7303, -73.9903),
    ],
    [(0, 320, 1), (1, 140, 0), (1, 321, 2), (2, 141, 1)],
    [Place("11", 40.7301, -73.9901, {"amenity": "cafe", "name": "Café Bo, Jr"})],
    ["Mäkelänkatu", "Main St, North", ""],
)


def city_from(folder, **changed):
    for name, text in FILES.items():
        content = changed.get(name.removesuffix(".txt"), text)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_city(folder)


def contents(city):
    graph = city.graph
    return (
        list(zip(graph.panoids, graph.yaw, graph.latitude, graph.longitude, strict=True)),
        list(zip(graph.link_source, graph.link_heading, graph.link_target, strict=True)),
        list(city.places),
        list(city.street_names),
    )


def through_a_spreadsheet(text):
    saved = io.StringIO()
    csv.writer(saved, quoting=csv.QUOTE_ALL).writerows(
        [*r, ""] for r in csv.reader(text.splitlines())
    )
    return saved.getvalue()


SAVED_AS = {
    "clean": lambda text: text,
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n,,,\n"),
    "no last line end": str.rstrip,
    "comment": lambda text: "# exported\n" + text,
    "decomposed accents": lambda text: unicodedata.normalize("NFD", text),
    "no-break spaces": lambda text: text.replace("Main St", "Main\xa0St"),
    "spreadsheet": through_a_spreadsheet,
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_the_way_files_are_saved_changes_nothing(tmp_path, form):
    saved = {name.removesuffix(".txt"): SAVED_AS[form](text) for name, text in FILES.items()}
    assert contents(city_from(tmp_path, **saved)) == CONTENTS


def test_headers_a_fifth_column_and_null_tags_change_nothing(tmp_path):
    city = city_from(
        tmp_path,
        nodes="panoid,yaw,lat,lng,area\n" + FILES["nodes.txt"].replace("\n", ",unseen\n"),
        links="start_panoid,heading,end_panoid\n" + FILES["links.txt"],
        pois="id,lat,lon,tags\n" + FILES["pois.txt"].replace("}", ', "shop": null}'),
        streets="panoid,name\n" + FILES["streets.txt"],
    )
    assert contents(city) == CONTENTS


def test_the_published_nodes_with_a_fifth_column(tmp_path, real_data, manhattan):
    (tmp_path / "nodes.txt").symlink_to(real_data / "reference/navigation/nodes_with_area.txt")
    with_area = contents(read_city(tmp_path, need_links=False))[0]
    assert sorted(with_area) == sorted(contents(manhattan)[0])


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("nodes", "a;0;40,7;-73,9\n", "nodes.txt line 1: expected .* separated by commas"),
        ("nodes", "a,0,40.7,-73.9\nb,0,NaN,-73.9\n", "line 2: the latitude 'NaN'"),
        ("nodes", "a,0,139.7,35.6\n", "line 1: the latitude '139.7'"),
        ("nodes", ",0,40.7,-73.9\n", "line 1: the panoid is empty"),
        ("nodes", "a,0,40.7,-73.9\na,5,40.7,-73.9\n", "line 2: 'a' is listed twice"),
        ("nodes", "", "holds no nodes"),
        ("links", "b77,140,zzz\n", "links.txt line 1: panorama 'zzz' is not in nodes.txt"),
        ("links", "b77,,c_9\n", "line 1: the heading ''"),
        ("pois", "1,40.73,-73.99,{'name': 'Bo'}\n", "line 1: the tags .* are not a JSON object"),
        ("pois", "1,60.17,24.94,{}\n", "none of its 1 places .* another city"),
        ("streets", "b77,Main St,checked\n", "line 1: 'checked' follows the name"),
        ("streets", 'b77,"Main St\nc_9,Oak Ave\n', "streets.txt line 2: .* Check the quotes"),
        ("streets", "b77,Oak\nc_9,Mäki\n".encode("latin-1"), "streets.txt line 2: not UTF-8"),
    ],
)
def test_a_file_that_could_be_misread_is_refused(tmp_path, file, content, message):
    with pytest.raises(WaysayError, match=message):
        city_from(tmp_path, **{file: content})


@pytest.mark.parametrize(
    ("coordinates", "cause"), [("60.17,24.94", "another city"), ("-73.9901,40.7301", "swapped")]
)
def test_landmarks_far_from_the_graph_are_refused(tmp_path, coordinates, cause):
    city_from(tmp_path)
    (tmp_path / "far.txt").write_text(f"1,{coordinates},{{}}\n")
    with pytest.raises(WaysayError, match=f"far.txt: none of its 1 places .* {cause}"):
        read_city(tmp_path, tmp_path / "far.txt")


def test_landmarks_may_cover_more_than_the_graph(tmp_path):
    city_from(tmp_path)
    (tmp_path / "wide.txt").write_text("1,60.17,24.94,{}\n2,40.7305,-73.9905,{}\n")
    assert [place.id for place in read_city(tmp_path, tmp_path / "wide.txt").places] == ["1", "2"]


NAMES = st.lists(st.text("aZ9äß街,\"'#\\{}:;", min_size=1), min_size=1, max_size=3).map(" ".join)


@st.composite
def cities(draw):
    panoids = draw(st.lists(st.text("-_aZ09", min_size=1), min_size=1, max_size=6, unique=True))

    def for_each_node(values):
        return draw(st.lists(values, min_size=len(panoids), max_size=len(panoids)))

    def degrees(bound):
        return np.array(for_each_node(st.integers(-bound * 10**7, bound * 10**7))) / 1e7

    node, heading = st.integers(0, len(panoids) - 1), st.integers(0, 1439).map(lambda n: n / 4)
    links = st.lists(st.tuples(node, heading, node), min_size=1, unique_by=lambda link: link[:2])
    source, headings, target = zip(*draw(links), strict=True)
    graph = Graph.from_links(
        panoids,
        yaw=for_each_node(heading),
        latitude=degrees(90),
        longitude=degrees(180),
        source=source,
        heading=headings,
        target=target,
    )
    place = Place("7", graph.latitude[0], graph.longitude[0], {"name": draw(NAMES)})
    return City(graph, [place], for_each_node(NAMES))


@given(cities())
def test_any_city_reads_back_as_written(tmp_path_factory, city):
    folder = tmp_path_factory.mktemp("city")
    write_city(folder, city)
    assert contents(read_city(folder)) == contents(city)


@given(st.sampled_from(list(FILES)), st.integers(0, 80), st.integers(0, 5), st.binary(max_size=4))
def test_damage_gives_a_usable_city_or_an_explanation(tmp_path_factory, name, at, cut, added):
    clean = FILES[name].encode()
    damaged = {name.removesuffix(".txt"): clean[:at] + added + clean[at + cut :]}
    with suppress(WaysayError):
        city = city_from(tmp_path_factory.mktemp("city"), **damaged)
        assert np.isfinite(city.graph.position).all()
        assert city.moves.table.max() < len(city.moves.node)
