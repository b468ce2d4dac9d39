"""StreetLearn, against databases built from its published schema."""

import random
import sys
import tempfile
from dataclasses import replace

import pytest
from streetlearn_database import Pano, street_grid, write_database
from typer.testing import CliRunner

from waysay.cli import app
from waysay.data.check import problems
from waysay.data.cities import read_city
from waysay.data.routes import read_routes
from waysay.errors import WaysayError
from waysay.sources.streetlearn import is_database, open_database
from waysay.sources.streetlearn_routes import read_instructions


def instructions(*waypoints):
    """Lines from (trajectory, waypoint, panoid, instruction)."""
    return "".join(f"{t}\t{w}\t40.73\t-73.99\t-270.0\t20.5\t{p}\t{i}\n" for t, w, p, i in waypoints)


TWO_TRAJECTORIES = instructions(
    (7, 0, "0_0", "Head east on Row 0"),
    (7, 1, "0_2", "Turn left at Café St."),
    (7, 2, "2_2", "Goal"),
    (8, 0, "4_0", "Head east"),
    (8, 1, "4_2", ""),
)
ROUTES = [
    (7, ("0_0", "0_1", "0_2", "1_2", "2_2"), "Head east on Row 0. Turn left at Café St.", 90),
    (8, ("4_0", "4_1", "4_2"), "Head east.", 90),
]


@pytest.fixture
def database(tmp_path):
    return write_database(tmp_path / "db", street_grid())


@pytest.fixture
def routes_from(tmp_path):
    panos = [*street_grid(), Pano("island")]
    with open_database(write_database(tmp_path / "with_island", panos)) as opened:
        graph = opened.city().graph

    def read(text, max_panos=None):
        (tmp_path / "steps.txt").write_bytes(text.encode())
        routes = read_instructions(tmp_path / "steps.txt", graph, max_panos)
        return [(route.id, route.panoids, route.text, route.heading) for route in routes]

    return read


def snapshot(folder):
    return {file.name: (file.read_bytes(), file.stat().st_mtime_ns) for file in folder.iterdir()}


def leveldb(folder, **options):
    return pytest.importorskip("plyvel").DB(str(folder), **options)


def test_the_command_makes_a_data_folder(tmp_path, database):
    steps, out = tmp_path / "steps.txt", tmp_path / "out"
    steps.write_text(TWO_TRAJECTORIES, encoding="utf-8")
    arguments = [database, "--out", out, "--instructions", steps, "--dev-instructions", steps]
    result = CliRunner().invoke(app, ["data", "streetlearn", *map(str, arguments)])
    assert "25 nodes, 21 junctions, 2 train routes, 2 dev routes" in result.stdout
    city = read_city(out)
    graph, node = city.graph, city.graph.index["1_2"]
    assert (graph.yaw[node], graph.latitude[node], city.street_names[node]) == (
        352,
        40.73009,
        "Row 1",
    )
    ahead = {
        graph.panoids[graph.link_target[n]]: graph.link_heading[n] for n in graph.links_of(node)
    }
    assert ahead == {"2_2": 0, "1_3": 90, "0_2": 180, "1_1": 270}
    routes = read_routes(out / "data/train.json")
    assert [(route.id, route.panoids, route.text, route.heading) for route in routes] == ROUTES
    assert problems(city, routes) == []


def test_links_in_one_direction_get_different_headings(tmp_path):
    panos = [Pano("a", neighbours=("b", "c", "c", "a", "elsewhere"))]
    panos += [Pano("b", latitude=40.7301), Pano("c", latitude=40.7302)]
    with open_database(write_database(tmp_path / "db", panos)) as opened:
        assert opened.city().graph.link_heading.tolist() == [0, 1]


def test_pictures_are_read_while_another_program_holds_the_lock(database):
    with leveldb(database), open_database(database) as one, open_database(database) as other:
        assert one.panoids == [pano.id for pano in street_grid()]
        assert one.jpeg("1_2") == other.jpeg("1_2") == b"picture 1 2"
        with pytest.raises(WaysayError, match="has no record 'nowhere'"):
            one.jpeg("nowhere")


def test_tables_that_a_crash_left_behind_are_not_overwritten(database):
    for number in range(4, 12):
        (database / f"{number:06}.ldb").write_bytes(b"unfinished")
    before = snapshot(database)
    with open_database(database) as opened:
        assert opened.jpeg("0_0") == b"picture 0 0"
    assert snapshot(database) == before


def test_many_reads_neither_change_nor_copy_the_tables(tmp_path, monkeypatch):
    chance = random.Random(0)
    panos = [replace(pano, jpeg=chance.randbytes(4000)) for pano in street_grid()]
    database = write_database(tmp_path / "db", panos)
    # Each opening turns the log into a table. Where tables overlap, reads set off a compaction.
    with leveldb(database) as writer:
        for key in (b"0_0", b"4_4"):
            writer.put(key, writer.get(key))
    leveldb(database).close()
    before, scratch = snapshot(database), tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    with open_database(database) as opened:
        for pano in panos * 400:
            assert opened.jpeg(pano.id) == pano.jpeg
        copies = [table for table in scratch.rglob("*.ldb") if not table.is_symlink()]
        assert not any(table.is_file() for table in copies)
    assert snapshot(database) == before
    assert list(scratch.iterdir()) == []


def test_a_folder_of_text_files_is_not_a_database(tmp_path):
    folder = tmp_path / "graph"
    folder.mkdir()
    (folder / "nodes.txt").write_text("a,0,40,-73\n")
    result = CliRunner().invoke(app, ["data", "streetlearn", str(folder), "--out", f"{folder}2"])
    assert "it holds nodes.txt, and lacks CURRENT and MANIFEST-*" in str(result.exception)
    assert not is_database(folder)
    assert sorted(tmp_path.rglob("*")) == [folder, folder / "nodes.txt"]


def refusal(folder):
    with pytest.raises(WaysayError) as refused, open_database(folder) as opened:
        opened.jpeg("0_0")
    return str(refused.value)


def test_other_wrong_folders_are_explained(tmp_path, database):
    assert f"Did you mean {database}?" in refusal(tmp_path)
    assert "not a folder" in refusal(database / "CURRENT")
    with leveldb(tmp_path / "other", create_if_missing=True) as other:
        assert "no record 'panos_connectivity'" in refusal(tmp_path / "other")
        other.put(b"panos_connectivity", b"\xff\xff")
        assert "malformed" in refusal(tmp_path / "other")


def test_an_incomplete_copy_is_named(database):
    leveldb(database).close()
    (table,) = database.glob("*.ldb")
    table.write_bytes(table.read_bytes()[:100])
    assert "Is the copy complete?" in refusal(database)
    table.unlink()
    assert f"missing files; e.g.: {table}" in refusal(database)


def test_a_damaged_log_is_named_and_not_skipped(database):
    leveldb(database).close()
    with leveldb(database) as writer:
        writer.put(b"latest", b"a record that only the log holds")
    (log,) = database.glob("*.log")
    log.write_bytes(log.read_bytes().replace(b"record", b"damage"))
    assert "checksum mismatch" in refusal(database)


def test_a_missing_extra_names_its_install_command(tmp_path, monkeypatch):
    for name in ("CURRENT", "MANIFEST-000002"):
        (tmp_path / name).touch()
    monkeypatch.setitem(sys.modules, "plyvel", None)
    assert "pip install '.[streetlearn]'" in refusal(tmp_path)


def test_max_panos_counts_the_whole_route(routes_from):
    assert routes_from(TWO_TRAJECTORIES, max_panos=5) == ROUTES
    assert routes_from(TWO_TRAJECTORIES, max_panos=4) == ROUTES[1:]
    with pytest.raises(WaysayError, match="Raise --max-panos"):
        routes_from(TWO_TRAJECTORIES, max_panos=2)


def test_a_trajectory_without_a_path_is_counted_and_named(routes_from, caplog):
    stranded = instructions((9, 0, "0_0", "Swim"), (9, 1, "island", ""), (10, 0, "1_1", ""))
    assert routes_from(TWO_TRAJECTORIES + stranded) == ROUTES
    assert "Left out 2 trajectories" in caplog.text
    assert "steps.txt line 6" in caplog.text


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + TWO_TRAJECTORIES.replace("\n", "\r\n\r\n"),
        "trajectory\twaypoint\tlat\tlng\theading\tlength\tpano_id\ttext\n" + TWO_TRAJECTORIES,
        TWO_TRAJECTORIES.replace("é", "e\u0301").replace(
            "Head east on Row 0", '"Head east on Row 0"'
        ),
        TWO_TRAJECTORIES.rstrip(),
    ],
)
def test_the_way_instructions_are_saved_changes_nothing(routes_from, saved):
    assert routes_from(saved) == ROUTES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TWO_TRAJECTORIES.replace("\t", ","), "line 1: expected .* separated by tabs"),
        (TWO_TRAJECTORIES * 2, "line 6: trajectory 7 is repeated or out of order"),
        ("\n".join(TWO_TRAJECTORIES.splitlines()[2::-1]), "line 1: trajectory 7 .* out of order"),
        (TWO_TRAJECTORIES.replace("4_2", "9_9"), "line 4: panorama '9_9' is not in this graph"),
        (TWO_TRAJECTORIES.replace("Head east\n", "\n"), "line 4: no instruction"),
        ("", "holds no trajectories"),
    ],
)
def test_instructions_that_could_be_misread_are_refused(routes_from, text, message):
    with pytest.raises(WaysayError, match=message):
        routes_from(text)
