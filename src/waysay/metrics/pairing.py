"""Which prediction answers which route."""

from collections import defaultdict
from collections.abc import Sequence

from waysay.errors import WaysayError, examples
from waysay.records import Route, Walk


def pair_walks(walks: Sequence[Walk], routes: Sequence[Route]) -> list[tuple[Walk, Route]]:
    """Exactly one walk for each route, in an order that does not depend on either file's.

    Merged data sets use some numbers twice, so routes with one id are told apart by their start.
    """
    by_id: dict[str, dict[str, Route]] = defaultdict(dict)
    for route in routes:
        twin = by_id[_id(route.id)].setdefault(route.panoids[0], route)
        if twin is not route:
            raise WaysayError(
                f"{route.where}: this route has the same id ({route.id}) and the same start as "
                f"{twin.where}, so their walks cannot be told apart. Give one of them another id."
            )

    pairs: dict[tuple[str, str], tuple[Walk, Route]] = {}
    for walk in walks:
        route = _route_for(walk, by_id.get(_id(walk.route_id), {}))
        key = (_id(route.id), route.panoids[0])
        if key in pairs:
            raise WaysayError(
                f"{walk.where}: route {route.id} already has a walk, at {pairs[key][0].where}."
            )
        pairs[key] = (walk, route)
    if missing := [str(r.id) for r in routes if (_id(r.id), r.panoids[0]) not in pairs]:
        raise WaysayError(
            f"{len(missing)} of the {len(routes)} routes have no walk: {examples(missing)}. "
            "Every route counts, so follow them all or score against a file with fewer."
        )
    return [pairs[key] for key in sorted(pairs)]


def _id(route_id: int | str) -> str:
    return str(route_id).strip()


def _route_for(walk: Walk, by_start: dict[str, Route]) -> Route:
    if not by_start:
        raise WaysayError(
            f"{walk.where}: no gold route has the id {walk.route_id}. Is it from another split?"
        )
    if len(by_start) == 1:
        return next(iter(by_start.values()))
    if walk.panoids[0] not in by_start:
        raise WaysayError(
            f"{walk.where}: {len(by_start)} routes have the id {walk.route_id}, and this walk "
            "starts where none of them does, so there is no telling which it answers."
        )
    return by_start[walk.panoids[0]]
