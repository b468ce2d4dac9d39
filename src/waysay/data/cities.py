"""A graph folder as a whole: the graph, its places, its street names and who made it."""

import json
from dataclasses import asdict
from pathlib import Path

from pydantic import BaseModel, ConfigDict
from scipy.spatial import KDTree

from waysay.config import parse
from waysay.data.graphs import read_graph, write_graph
from waysay.data.json_records import read_objects
from waysay.data.osm import is_extract
from waysay.data.osm_places import read_extract_places
from waysay.data.places import read_places, write_places
from waysay.data.tables import read_rows, words, write_rows
from waysay.errors import WaysayError
from waysay.files import PathLike, write_lines
from waysay.records import Place
from waysay.streets.city import City, Origin
from waysay.streets.graph import Graph

_NEAR_METRES = 100


class _OriginFile(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)
    origin: Origin


def find_graph(folder: Path) -> Path:
    """The folder with `nodes.txt`, given either that folder or the data folder above it."""
    for candidate in (folder, folder / "graph"):
        if (candidate / "nodes.txt").is_file():
            return candidate
    raise WaysayError(f"{folder} is not a graph: it holds neither nodes.txt nor graph/nodes.txt.")


def read_city(
    folder: PathLike,
    landmarks: PathLike | None = None,
    *,
    with_places: bool = True,
    need_links: bool = True,
) -> City:
    """Places come from `landmarks` (a `pois.txt` or an extract), else from the folder's own."""
    folder = find_graph(Path(folder))
    graph = read_graph(folder, need_links)
    places: list[Place] = []
    if landmarks is not None:
        places = _read_landmarks(Path(landmarks), graph)
    elif with_places and (folder / "pois.txt").exists():
        places = read_places(folder / "pois.txt")
        _require_nearby(places, graph, folder / "pois.txt")
    names = _read_street_names(folder / "streets.txt", graph)
    return City(graph, places, names, _read_origin(folder / "origin.json"))


def write_city(folder: Path, city: City) -> None:
    """Write `folder/graph`."""
    folder = folder / "graph"
    write_graph(folder, city.graph)
    if city.places:
        write_places(folder / "pois.txt", city.places)
    if any(city.street_names):
        named = zip(city.graph.panoids, city.street_names, strict=True)
        write_rows(folder / "streets.txt", (row for row in named if row[1]))
    if city.origin:
        write_lines(folder / "origin.json", [json.dumps(asdict(city.origin), ensure_ascii=False)])


def _read_landmarks(path: Path, graph: Graph) -> list[Place]:
    places = read_extract_places(path, graph) if is_extract(path) else read_places(path)
    if not places:
        raise WaysayError(f"{path} holds no places.")
    _require_nearby(places, graph, path)
    return places


def _require_nearby(places: list[Place], graph: Graph, path: Path) -> None:
    """An agent would see none of them, and would fail without a word."""
    north, east = [place.latitude for place in places], [place.longitude for place in places]

    def any_near(latitude: list[float], longitude: list[float]) -> bool:
        tree = KDTree(graph.project(latitude, longitude))
        metres, _ = tree.query(graph.position, distance_upper_bound=_NEAR_METRES)
        return bool(metres.min() < _NEAR_METRES)

    if places and not any_near(north, east):
        cause = (
            "Latitude and longitude are swapped: put latitude first."
            if any_near(east, north)
            else "Was the file made for another city?"
        )
        raise WaysayError(
            f"{path}: none of its {len(places)} places is within {_NEAR_METRES} m of the graph. "
            f"The first is at {north[0]:.4f},{east[0]:.4f} and the graph's first node at "
            f"{graph.latitude[0]:.4f},{graph.longitude[0]:.4f}. {cause}"
        )


def _read_street_names(path: Path, graph: Graph) -> list[str]:
    if not path.exists():
        return []
    names = [""] * len(graph)
    for line, cells in read_rows(path, ("panoid", "name")):
        (node,) = graph.nodes_of([cells[0].strip()], f"{path} line {line}")
        if "".join(cells[2:]).strip():
            raise WaysayError(
                f"{path} line {line}: {','.join(cells[2:])!r:.40} follows the name. "
                "Remove that column, or put quotes around a name that holds a comma."
            )
        names[node] = words(cells[1])
    return names


def _read_origin(path: Path) -> Origin | None:
    if not path.exists():
        return None
    for where, fields in read_objects(path):
        return parse(_OriginFile, {"origin": fields}, where).origin
    # Taken for absent, it would change the action limit and hide that a graph is generated.
    raise WaysayError(
        f"{path} is empty. Restore it, or delete it if waysay did not make the graph."
    )
