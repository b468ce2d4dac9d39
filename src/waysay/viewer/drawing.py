"""Cities and routes as the pages draw them. A panorama is its node's number there."""

from typing import Any

import numpy as np

from waysay.arrays import Floats
from waysay.records import Route
from waysay.streets.city import City
from waysay.streets.graph import Graph
from waysay.streets.landmarks import KINDS, kind_of
from waysay.text.sentences import split_sentences


def drawn_city(city: City) -> dict[str, Any]:
    graph = city.graph
    ends = np.sort(np.stack([graph.link_source, graph.link_target], axis=1), axis=1)
    names, name_of_node = np.unique(np.array(city.street_names, dtype=str), return_inverse=True)
    places = [p for p in city.places if p.is_signal or p.name or kind_of(p)]
    positions = graph.project([p.latitude for p in places], [p.longitude for p in places])
    return {
        "points": _rounded(graph.position),
        "links": np.unique(ends[ends[:, 0] != ends[:, 1]], axis=0).ravel().tolist(),
        "names": names.tolist(),
        "nameOfNode": name_of_node.tolist(),
        "placePoints": _rounded(positions),
        "places": [
            ("signal", "") if p.is_signal else (kind := kind_of(p) or "", p.name or KINDS[kind][0])
            for p in places
        ],
        "credit": _credit(city),
    }


def drawn_route(graph: Graph, route: Route) -> dict[str, Any]:
    return {
        "id": str(route.id),
        "path": graph.nodes_of(route.panoids, route.where).tolist(),
        "heading": route.heading,
        "sentences": split_sentences(route.text),
    }


def _rounded(positions: Floats) -> list[float]:
    return positions.round(1).ravel().tolist()


def _credit(city: City) -> str:
    if city.origin and city.origin.maker == "osm":
        return "© OpenStreetMap contributors, ODbL"  # The whole credit would cover a phone's map.
    if city.origin:
        return "Generated streets" if city.origin.generated else city.origin.credit
    # Places carry OpenStreetMap's tags, and the published ones come from there.
    return "Places © OpenStreetMap contributors" if city.places else ""
