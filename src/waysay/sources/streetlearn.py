"""StreetLearn's database (Mirowski et al. 2019): a graph, and a JPEG for each panorama."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from waysay.errors import WaysayError, missing_extra
from waysay.files import PathLike
from waysay.sources.bearings import graph_with_bearings
from waysay.sources.leveldb import is_leveldb, read_only
from waysay.streets.city import City, Origin

ORIGIN = Origin("streetlearn", "StreetLearn (Mirowski et al. 2019), under its own terms of use.")
_GRAPH_KEY = "panos_connectivity"


class Database:
    def __init__(self, folder: Path, get: Callable[[bytes], bytes | None]) -> None:
        from waysay.sources.streetlearn_messages import Connectivity, Panorama

        self._folder, self._get, self._panorama = folder, get, Panorama
        self._graph = self._read(_GRAPH_KEY, Connectivity)
        self._panoramas = {panorama.id: panorama for panorama in self._graph.panoramas}
        self.panoids: list[str] = sorted(self._panoramas)
        if not self.panoids:
            raise WaysayError(f"{folder}: its '{_GRAPH_KEY}' record lists no panoramas.")

    def jpeg(self, panoid: str) -> bytes:
        """The equirectangular picture."""
        jpeg = self._read(panoid, self._panorama).jpeg
        if not jpeg:
            raise WaysayError(f"{self._folder}: panorama '{panoid}' has no picture.")
        return jpeg

    def city(self) -> City:
        """Links that lead out of the database's area are left out."""
        index = {panoid: node for node, panoid in enumerate(self.panoids)}
        links = {
            (index[connection.id], index[neighbour])
            for connection in self._graph.connections
            for neighbour in connection.neighbours
            if connection.id in index and neighbour in index and neighbour != connection.id
        }
        if not links:
            raise WaysayError(f"{self._folder}: its '{_GRAPH_KEY}' record links no panoramas.")
        source, target = np.array(sorted(links)).T
        panoramas = [self._panoramas[panoid] for panoid in self.panoids]
        graph = graph_with_bearings(
            self.panoids,
            yaw=np.round([panorama.heading for panorama in panoramas]) % 360,
            latitude=np.array([panorama.coordinates.latitude for panorama in panoramas]),
            longitude=np.array([panorama.coordinates.longitude for panorama in panoramas]),
            source=source,
            target=target,
        )
        return City(graph, street_names=[panorama.street for panorama in panoramas], origin=ORIGIN)

    def _read(self, key: str, message: Any) -> Any:
        from google.protobuf.message import DecodeError

        value = self._get(key.encode())
        advice = "Is it a whole StreetLearn database, and of the right city?"
        if value is None:
            raise WaysayError(f"{self._folder} has no record '{key}'. {advice}")
        try:
            return message.FromString(value)
        except DecodeError:
            raise WaysayError(f"{self._folder}: record '{key}' is malformed. {advice}") from None


def is_database(folder: PathLike) -> bool:
    """Whether the folder looks like a LevelDB. Asking opens nothing and needs no extra."""
    return is_leveldb(Path(folder))


@contextmanager
def open_database(folder: PathLike) -> Iterator[Database]:
    """The folder is only read, so it may be read-only, or open in other processes."""
    if is_database(folder) and not find_spec("plyvel"):
        raise missing_extra("Reading StreetLearn", "streetlearn")
    with read_only(Path(folder)) as get:
        yield Database(Path(folder), get)
