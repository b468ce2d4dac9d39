"""`pois.txt`: an id, coordinates, then OpenStreetMap tags as JSON whose commas are not quoted."""

import csv
import json
from collections.abc import Iterable
from pathlib import Path

from pydantic_core import from_json

from waysay.data.tables import number, read_rows, words
from waysay.errors import WaysayError
from waysay.files import write_lines
from waysay.records import Place


def read_places(path: Path) -> list[Place]:
    places = []
    for line, cells in read_rows(path, ("id", "latitude", "longitude", "tags"), quoted=False):
        name, north, east = (cell.strip('" ') for cell in cells[:3])
        latitude = number(north, "latitude", path, line, 90)
        longitude = number(east, "longitude", path, line, 180)
        tags = _tags(",".join(cells[3:]).strip(", \t"), f"{path} line {line}")
        places.append(Place(name, latitude, longitude, tags))
    return places


def _tags(text: str, where: str) -> dict[str, str]:
    try:
        if text.startswith('"'):
            # A spreadsheet saves the JSON as quoted cells.
            text = ",".join(next(csv.reader([text]))).rstrip(",")
        tags = from_json(text).items()
        return {key.lower(): words(str(value)) for key, value in tags if value is not None}
    except (ValueError, AttributeError, csv.Error):
        raise WaysayError(
            f'{where}: the tags {text!r:.60} are not a JSON object such as {{"name": "Bo\'s"}}.'
        ) from None


def write_places(path: Path, places: Iterable[Place]) -> None:
    def line(place: Place) -> str:
        tags = json.dumps(dict(place.tags), ensure_ascii=False)
        return f"{place.id},{place.latitude:.7f},{place.longitude:.7f},{tags}"

    write_lines(path, map(line, places))
