import re
from itertools import combinations

import numpy as np
import pytest
from PIL import Image

from waysay.arrays import signed_angle
from waysay.data.check import problems
from waysay.data.cities import read_city
from waysay.data.routes import read_routes
from waysay.errors import WaysayError
from waysay.features import Panoramas, Store
from waysay.streets.distances import reachable
from waysay.town import TINY, make_town
from waysay.town.layout import lay_out
from waysay.town.rendering import render
from waysay.town.scenery import Scenery
from waysay.town.things import COLOURS, Furniture, Thing, furnish

SETTINGS = TINY.model_copy(update={"train_routes": 150})


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated") / "town"
    make_town(folder, settings=SETTINGS)
    return folder


def routes_of(town, split):
    return read_routes(town / "data" / f"{split}.json")


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def last_crops(town, routes, back=0):
    """What an agent sees on arriving at each route's last node, or that many nodes earlier."""
    graph = read_city(town).graph
    before, at = np.array([path[-2 - back :][:2] for path in graph.paths_of(routes)]).T
    headings = graph.link_heading[graph.links_between(before, at)]
    panoids = [graph.panoids[node] for node in at]
    return Panoramas(town / "features").views(panoids, graph.yaw[at], headings).astype(float)


def test_the_seed_decides_every_byte(town, tmp_path):
    make_town(tmp_path / "same", settings=SETTINGS)
    make_town(tmp_path / "other", seed=1, settings=TINY)
    assert contents(tmp_path / "same") == contents(town)
    assert contents(tmp_path / "other/graph") != contents(town / "graph")


def test_it_is_labelled_as_generated(town):
    origin = read_city(town).origin
    assert origin.generated
    assert "generated" in origin.credit


def test_every_node_has_a_panorama_and_features(town):
    panoids = read_city(town).graph.panoids
    store = Store(town / "features")
    assert list(store.rows) == panoids
    assert store.array("maps").shape == (len(panoids), 100, 464)
    assert store.array("pooled").shape == (len(panoids), 8, 512)
    assert sorted(path.stem for path in (town / "panoramas").iterdir()) == panoids


@pytest.mark.parametrize("seed", range(5))
def test_streets_are_connected_and_irregular(seed):
    layout = lay_out(12, 8, np.random.default_rng(seed))
    graph = layout.graph
    assert set(graph.degree) == {1, 2, 3, 4, 5}
    assert set(reachable(graph, np.array([1]), len(graph))) >= set(np.flatnonzero(graph.degree > 1))
    assert (np.abs(graph.link_heading % 90 - 45) < 15).any()
    junctions = layout.position[graph.degree > 2]
    inside = (layout.position > junctions.min(axis=0)) & (layout.position < junctions.max(axis=0))
    assert (graph.degree[inside.all(axis=1)] == 1).any()


def test_every_route_can_be_followed(town):
    for split in ("train", "dev", "test", "outside"):
        assert not problems(read_city(town), routes_of(town, split))


def test_held_out_routes_have_districts_of_their_own(town):
    visited = [
        {panoid for split in splits for route in routes_of(town, split) for panoid in route.panoids}
        for splits in (["train", "outside"], ["dev"], ["test"])
    ]
    assert not any(first & second for first, second in combinations(visited, 2))


def test_the_map_has_shops_and_signals_and_no_coloured_things(town):
    city = read_city(town)
    assert any(place.name for place in city.places)
    assert any(place.is_signal for place in city.places)
    assert all(city.street_names)
    written = b" ".join(contents(town / "graph").values()).decode().lower()
    assert not {*COLOURS, "awning", "scaffolding", "van", "hydrant"} & set(re.split(r"\W", written))


def test_the_turns_described_are_the_turns_taken(town):
    graph, turns = read_city(town).graph, 0
    for route in routes_of(town, "train"):
        (path,) = graph.paths_of([route])
        bends = signed_angle(np.diff(graph.link_heading[graph.links_between(path[:-1], path[1:])]))
        taken = ["left" if bend < 0 else "right" for bend in bends if abs(bend) >= 35]
        said = re.findall(r"(?<!on the )(?<!on your )\b(left|right)\b", route.text)
        assert said == taken or "bear" in route.text.lower() or "slight" in route.text
        turns += len(taken)
    assert turns > 100


def test_the_thing_that_ends_a_route_is_in_the_last_crop_on_the_side_named(town):
    pattern = rf"({'|'.join(COLOURS)}) \w+ (?:is close ahead on the|on your) (left|right)\.$"
    routes = [route for route in routes_of(town, "train") if re.search(pattern, route.text)]
    assert len(routes) > 20
    for route, crop in zip(routes, last_crops(town, routes), strict=True):
        colour, side = re.search(pattern, route.text).groups()
        half = crop[:, :40] if side == "left" else crop[:, 60:]
        red, yellow = half[1::4], half[2::4]
        found = {"red": red > 2, "green": red < -1.5, "blue": yellow < -2, "yellow": yellow > 2.3}
        assert found[colour].any(), route.text


def test_a_junction_underfoot_looks_unlike_one_just_ahead(town):
    routes = [r for r in routes_of(town, "train") if re.search(r"middle of|stop there", r.text)]
    # These rows hold the lightness of the ground about 9 m and 4 m ahead.
    on_it, before_it = (last_crops(town, routes, back)[:, [68, 96], 45:55] for back in (0, 1))
    assert np.median(on_it[:, 0]) < 0 < on_it[:, 1].min()
    assert before_it[:, 0].min() > 0


@pytest.mark.parametrize("yaw", [0, 77, 200])
def test_a_thing_is_rendered_at_its_bearing_from_the_yaw(yaw):
    chance = np.random.default_rng(0)
    layout = lay_out(2, 2, chance)
    plot = next(iter(furnish(layout, chance).things.values())).plot
    furniture = Furniture({plot.node: Thing(plot, "hydrant", "red")}, {}, frozenset())
    picture = render(Scenery.of(layout, furniture), plot.middle, yaw, 720)

    pixels = np.asarray(picture).astype(int)
    rows, columns = np.nonzero(pixels[..., 0] > 3 * pixels[..., 1])
    bearing = np.degrees(np.arctan2(*plot.outward))
    assert picture.size == (720, 360)
    assert abs(signed_angle(yaw + (columns + 0.5) / 2 - 180 - bearing).mean()) < 0.5
    # Its foot is 4.1 m away and 2.5 m below the camera.
    assert (rows.max() - 180) / 2 == pytest.approx(np.degrees(np.arctan2(2.5, 4.1)), abs=1)


def test_a_panorama_on_disk_looks_down_its_streets(town):
    graph = read_city(town).graph
    for link in np.flatnonzero(graph.degree[graph.link_target] == 2)[::9]:
        node = graph.link_source[link]
        pixels = np.asarray(Image.open(town / "panoramas" / f"{graph.panoids[node]}.jpg"))
        column = int((graph.link_heading[link] - graph.yaw[node] + 180) % 360 * 512 / 360)
        # Road, 10 m ahead.
        assert pixels[147, column].max() < 100


def test_a_town_too_small_for_its_routes_leaves_nothing(tmp_path):
    with pytest.raises(WaysayError, match="dev district has room for about"):
        make_town(tmp_path / "town", settings=TINY.model_copy(update={"held_out_routes": 200}))
    assert not list(tmp_path.iterdir())


def test_it_never_overwrites(town):
    before = contents(town)
    with pytest.raises(WaysayError, match="already exists"):
        make_town(town, seed=1, settings=TINY)
    assert contents(town) == before
