"""Equirectangular panoramas of the scenery.

Everything in the town is upright, so one ray along the ground serves a whole column of pixels. A
pixel whose ray rises at slope s meets something d metres away at a height of EYE + s * d.
"""

import numpy as np
from PIL import Image

from waysay.arrays import Floats, Ints
from waysay.projection import column_bearings, row_elevations
from waysay.town.scenery import PAINT, PALETTE, WALL_PAINTS, Rectangles, Scenery

EYE = 2.5
"""The camera's height in metres, about that of one on a car."""
_STREETS_SEEN_METRES = 120
_BOXES_SEEN_METRES = 45
_HOUSE_METRES, _STOREY_METRES, _BAY_METRES = 9.0, 3.0, 3.0


def render(scenery: Scenery, position: Floats, yaw: float, width: int) -> Image.Image:
    """The panorama at a point in a street. Its centre column faces the compass bearing `yaw`."""
    bearings = np.radians(yaw) + column_bearings(width)
    rays = np.stack([np.sin(bearings), np.cos(bearings)]).astype(np.float32)
    slopes = np.tan(row_elevations(width // 2)).astype(np.float32)[:, None]

    wall_distance, paints = _houses(scenery, position, rays, slopes)
    downward = slopes[:, 0] < 0
    reach = -EYE / slopes[downward]
    east, north = position.astype(np.float32)[:, None, None] + reach * rays[:, None]
    ground = scenery.ground_at(east, north)
    paints[downward] = np.where(reach < wall_distance, ground, paints[downward])
    _draw_boxes(paints, scenery, position, rays, slopes, wall_distance)

    image = Image.fromarray(paints)
    image.putpalette(PALETTE)
    return image.convert("RGB")


def _crossings(shapes: Rectangles, position: Floats, rays: Floats) -> tuple[Floats, Floats]:
    """(shapes, rays): where each ray enters and leaves each shape. It misses if entry > exit."""
    offset = shapes.axes @ (shapes.centre - position)[..., None]
    pace = shapes.axes @ rays
    pace[pace == 0] = 1e-9
    middle, half = offset / pace, shapes.half_size[..., None] / np.abs(pace)
    return (middle - half).max(axis=1), (middle + half).min(axis=1)


def _houses(
    scenery: Scenery, position: Floats, rays: Floats, slopes: Floats
) -> tuple[Floats, Ints]:
    """Each column's distance to a house front, and a picture of the houses against the sky."""
    blocks = scenery.streets.near(position, _STREETS_SEEN_METRES)
    streets, columns = scenery.streets[blocks], np.arange(rays.shape[1])
    entries, exits = _crossings(streets, position, rays)
    exits[entries > exits] = 0

    # A ray runs on from street to street while they overlap, and ends at the first gap.
    distance = np.zeros(len(columns))
    while ((reached := np.where(entries <= distance, exits, 0)).max(axis=0) > distance).any():
        distance = reached.max(axis=0)
    last = reached.argmax(axis=0)

    point = position + (rays * distance).T - streets.centre[last]
    along, across = np.einsum("cax,cx->ac", streets.axes[last], point)
    # Only one of the two changes along any one wall, be it a street's side or its end.
    frontage = along + across
    house = 31 * blocks[last] + 17 * (across > 0) + 7 * (frontage // _HOUSE_METRES).astype(int)
    roof = _STOREY_METRES * (3 + house % 3)

    storeys = (EYE + slopes * distance.astype(np.float32)) / _STOREY_METRES
    in_bay = np.abs(frontage / _BAY_METRES % 1 - 0.5) < 0.2
    window = in_bay & (storeys > 1) & (np.abs(storeys - np.floor(storeys) - 0.5) < 0.22)
    paints = np.tile(WALL_PAINTS[house % len(WALL_PAINTS)].astype(np.uint8), (len(slopes), 1))
    paints[window] = PAINT["glass"]
    paints[slopes > ((roof - EYE) / distance).astype(np.float32)] = PAINT["sky"]
    return distance, paints


def _draw_boxes(
    paints: Ints,
    scenery: Scenery,
    position: Floats,
    rays: Floats,
    slopes: Floats,
    wall_distance: Floats,
) -> None:
    boxes = scenery.boxes.near(position, _BOXES_SEEN_METRES)
    entries, exits = _crossings(scenery.boxes[boxes], position, rays)
    box, column = np.nonzero((entries > 0) & (entries < exits) & (entries < wall_distance))
    near, far = entries[box, column], exits[box, column]
    bottom, top = (scenery.box_heights[boxes[box]] - EYE).T

    # Slopes fall from row to row. A box covers those between its highest and its lowest edge.
    falling = -slopes[:, 0]
    first = np.searchsorted(falling, -np.maximum(top / near, top / far))
    heights = np.searchsorted(falling, -np.minimum(bottom / near, bottom / far)) - first
    owner = np.repeat(np.arange(len(box)), heights)
    row = np.arange(len(owner)) + (first - heights.cumsum() + heights)[owner]

    # Where boxes overlap, the nearest wins.
    pixel = row * paints.shape[1] + column[owner]
    depth = np.full(paints.size, np.inf)
    np.minimum.at(depth, pixel, near[owner])
    seen = depth[pixel] == near[owner]
    paints.put(pixel[seen], scenery.box_paints[boxes[box]][owner[seen]])
