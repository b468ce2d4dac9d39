"""Route files (Touchdown, map2seq in both formats, merged, Manh-50) and files of walks."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AliasChoices, AliasPath, BaseModel, BeforeValidator, ConfigDict, Field

from waysay.config import parse
from waysay.data.json_records import read_objects
from waysay.errors import WaysayError
from waysay.files import PathLike, name_of, write_lines
from waysay.records import Route, Walk
from waysay.streets.city import City

MAX_PATH_NODES = 5000
MAX_TEXT_CHARACTERS = 20_000
SPLIT_NAMES = {"train": ("train",), "dev": ("dev", "val", "valid"), "test": ("test",)}


def _identifier(value: Any) -> int | str:
    """Spreadsheets and data frames turn 12 into 12.0."""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, bool) or not isinstance(value, int | str):
        raise ValueError("An id is a whole number or a string")
    return value


Identifier = Annotated[int | str, BeforeValidator(_identifier)]


class _Line(BaseModel):
    model_config = ConfigDict(
        str_strip_whitespace=True, coerce_numbers_to_str=True, allow_inf_nan=False
    )


class _RouteLine(_Line):
    route_id: Identifier = Field(validation_alias=AliasChoices("route_id", "id", "instructions_id"))
    route_panoids: tuple[str, ...] = Field(
        validation_alias=AliasChoices("route_panoids", AliasPath("route", "pano_path")),
        min_length=1,
        max_length=MAX_PATH_NODES,
    )
    navigation_text: str = Field(
        default="",
        validation_alias=AliasChoices("navigation_text", "instructions"),
        max_length=MAX_TEXT_CHARACTERS,
    )
    start_heading: float = Field(
        default=0.0,
        validation_alias=AliasChoices("start_heading", AliasPath("route", "initial_heading")),
    )


class _WalkLine(_Line):
    route_id: Identifier = Field(validation_alias=AliasChoices("route_id", "id"))
    panoids: tuple[str, ...] = Field(
        validation_alias=AliasChoices("panoids", "pred"), min_length=1, max_length=MAX_PATH_NODES
    )
    sight: str = ""
    actions: Annotated[
        str, BeforeValidator(lambda given: given if isinstance(given, str) else "")
    ] = ""
    """Other programs write lists here, which are of no use to us."""
    planned: bool = False
    confidence: float | None = None
    sentences: tuple[int, ...] = ()
    probabilities: tuple[tuple[float, ...], ...] = ()


Line = TypeVar("Line", bound=_Line)


def read_routes(path: PathLike) -> list[Route]:
    """Routes in file order. One without a start heading faces north."""
    return list(stream_routes(path))


def stream_routes(path: PathLike) -> Iterator[Route]:
    for where, line in _read(path, _RouteLine, "routes"):
        heading = line.start_heading % 360 % 360  # Once rounds -1e-15 up to 360.
        yield Route(line.route_id, line.route_panoids, line.navigation_text, heading, where)


def read_walks(path: PathLike) -> list[Walk]:
    return [Walk(**dict(line), source=where) for where, line in _read(path, _WalkLine, "walks")]


def _read(path: PathLike, shape: type[Line], contents: str) -> Iterator[tuple[str, Line]]:
    where = ""
    for where, fields in read_objects(Path(path)):
        # A merged file saved from a data frame has every key on every line, some of them null.
        given = {key: value for key, value in fields.items() if value is not None}
        yield where, parse(shape, given, where)
    if not where:
        raise WaysayError(f"{name_of(path)} holds no {contents}.")


def route_line(route: Route) -> str:
    fields = {
        "route_id": route.id,
        "navigation_text": route.text,
        "start_heading": route.heading,
        "route_panoids": route.panoids,
    }
    return json.dumps(fields, ensure_ascii=False)


def walk_line(walk: Walk) -> str:
    return json.dumps(_fields(walk), ensure_ascii=False)


def _fields(walk: Walk) -> dict[str, Any]:
    always = ("route_id", "sight", "actions", "panoids")
    if_any = [name for name in ("planned", "sentences", "probabilities") if getattr(walk, name)]
    if_any += [] if walk.confidence is None else ["confidence"]
    return {name: getattr(walk, name) for name in (*always, *if_any)}


def walks_geojson(walks: Iterable[Walk], city: City) -> str:
    """A line on the map for each walk, or a point for one that never moved."""
    features, graph = [], city.graph
    for walk in walks:
        nodes = graph.nodes_of(walk.panoids, walk.where)
        points = [
            *zip(graph.longitude[nodes].tolist(), graph.latitude[nodes].tolist(), strict=True)
        ]
        geometry = {"type": "LineString", "coordinates": points}
        if len(points) == 1:
            geometry = {"type": "Point", "coordinates": points[0]}
        features.append({"type": "Feature", "geometry": geometry, "properties": _fields(walk)})
    credit = {"attribution": city.origin.credit} if city.origin and city.origin.credit else {}
    collection = {"type": "FeatureCollection", **credit, "features": features}
    return json.dumps(collection, ensure_ascii=False)


def write_routes(path: Path, routes: Iterable[Route]) -> None:
    write_lines(path, map(route_line, routes))


def find_split(folder: Path, split: str) -> Path | None:
    """The route file for `train`, `dev` or `test` in a data folder."""
    names = [name + ending for name in SPLIT_NAMES[split] for ending in (".json", ".jsonl")]
    return next(
        (folder / "data" / name for name in names if (folder / "data" / name).is_file()), None
    )
