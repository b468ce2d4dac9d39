"""Small StreetLearn databases, encoded from the published schema without the product's classes."""

import struct
from dataclasses import dataclass

import pytest


@dataclass(frozen=True)
class Pano:
    id: str
    latitude: float = 40.73
    longitude: float = -73.99
    heading: float = 0.0
    street: str = ""
    jpeg: bytes = b""
    neighbours: tuple[str, ...] = ()


def write_database(folder, panos, **leveldb_options):
    """Write a database and return its folder. Skips the test where plyvel is not installed."""
    plyvel = pytest.importorskip("plyvel", reason="needs the streetlearn extra")
    graph = b"".join(_field(3, _connection(pano, len(panos))) for pano in panos)
    graph += b"".join(_field(5, _metadata(pano)) for pano in panos)
    database = plyvel.DB(str(folder), create_if_missing=True, **leveldb_options)
    for pano in panos:
        database.put(pano.id.encode(), _metadata(pano) + _field(16, pano.jpeg))
    database.put(b"panos_connectivity", graph)
    database.close()
    return folder


def street_grid(side=5):
    """Panoramas `row_column`, about 10 m apart, with rows running east and columns north."""
    cells = [(row, column) for row in range(side) for column in range(side)]
    return [
        Pano(
            f"{row}_{column}",
            40.73 + row * 9e-5,
            -73.99 + column * 12e-5,
            heading=10.0 * row + column - 20.25,
            street=f"Row {row}",
            jpeg=f"picture {row} {column}".encode(),
            neighbours=tuple(f"{r}_{c}" for r, c in cells if abs(r - row) + abs(c - column) == 1),
        )
        for row, column in cells
    ]


def _metadata(pano):
    coordinates = _field(1, pano.latitude) + _field(2, pano.longitude)
    fields = [(1, pano.id), (3, pano.street), (9, coordinates), (10, 12.5), (11, 0.5), (12, -1.5)]
    fields += [(13, pano.heading), (14, "2018-06")]
    fields += [(17, _field(1, neighbour)) for neighbour in pano.neighbours]
    return b"".join(_field(*field) for field in fields)


def _connection(pano, component_size):
    neighbours = b"".join(_field(3, neighbour) for neighbour in pano.neighbours)
    return _field(1, pano.id) + _field(2, component_size) + neighbours


def _field(number, value):
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    if isinstance(value, float):
        return _varint(number << 3 | 1) + struct.pack("<d", value)
    content = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(content)) + content


def _varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)
