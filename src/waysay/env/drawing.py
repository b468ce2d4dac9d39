"""A map around the agent, with north at the top."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from waysay.arrays import Floats, Ints
from waysay.streets.city import City

PIXELS, METRES = 384, 320
GROUND, STREET, ROUTE = (246, 244, 238), (205, 203, 197), (150, 200, 240)
WALK, GOAL, PLACE, SIGNAL = (213, 94, 0), (0, 114, 178), (0, 158, 115), (230, 180, 0)


class Painter:
    def __init__(self, city: City) -> None:
        self._graph, places = city.graph, city.places
        self._places = city.graph.project(
            [p.latitude for p in places], [p.longitude for p in places]
        )
        self._colours = [SIGNAL if place.is_signal else PLACE for place in places]

    def paint(self, route: Ints, walked: Ints, heading: float) -> NDArray[np.uint8]:
        """(384, 384, 3): the streets and places, the route and its goal, the walk and the agent."""
        graph, image = self._graph, Image.new("RGB", (PIXELS, PIXELS), GROUND)
        draw, here = ImageDraw.Draw(image), graph.position[walked[-1]]

        def pixels(points: Floats) -> Floats:
            return PIXELS / 2 + (points - here) * (1, -1) * PIXELS / METRES

        def dot(centre: Floats, radius: int, colour: tuple[int, int, int]) -> None:
            draw.ellipse([*(centre - radius), *(centre + radius)], colour)

        # Twice as far as can be seen, for long links that only cross the picture.
        is_near = np.abs(graph.position - here).max(axis=1) < METRES
        links = np.flatnonzero(is_near[graph.link_source] | is_near[graph.link_target])
        ends = [pixels(graph.position[n[links]]) for n in (graph.link_source, graph.link_target)]
        for line in np.hstack(ends).tolist():
            draw.line(line, STREET, 5)
        for place in np.flatnonzero(np.abs(self._places - here).max(axis=1) < METRES / 2).tolist():
            dot(pixels(self._places[place]), 2, self._colours[place])
        for path, colour, width in (route, ROUTE, 7), (walked, WALK, 3):
            draw.line(pixels(graph.position[path]).ravel().tolist(), colour, width, joint="curve")
        dot(pixels(graph.position[route[-1]]), 6, GOAL)
        angles = np.radians(heading + np.array([0, 140, 220]))
        arrow = here + 9 * np.stack([np.sin(angles), np.cos(angles)], axis=1)
        draw.polygon(pixels(arrow).ravel().tolist(), WALK, "white")
        return np.array(image)
