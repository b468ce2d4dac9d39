"""A graph from points and the links between them, with headings worked out from coordinates."""

from collections.abc import Sequence

import numpy as np

from waysay.arrays import Floats, Ints, signed_angle
from waysay.streets.graph import Graph


def graph_with_bearings(
    panoids: Sequence[str],
    *,
    yaw: Floats,
    latitude: Floats,
    longitude: Floats,
    source: Ints,
    target: Ints,
) -> Graph:
    """Headings are whole degrees, and differ at each node so that an agent can face every link."""
    east = signed_angle(longitude[target] - longitude[source])
    east *= np.cos(np.radians(latitude[source]))
    bearing = np.degrees(np.arctan2(east, latitude[target] - latitude[source]))
    heading = np.round(bearing).astype(np.int64) % 360
    while len(repeats := _repeats(source * 360 + heading)):
        heading[repeats] = (heading[repeats] + 1) % 360
    return Graph.from_links(
        panoids,
        yaw=yaw,
        latitude=latitude,
        longitude=longitude,
        source=source,
        heading=heading,
        target=target,
    )


def _repeats(keys: Ints) -> Ints:
    """The positions of all but the first of each value."""
    order = np.argsort(keys, kind="stable")
    return order[1:][np.diff(keys[order]) == 0]
