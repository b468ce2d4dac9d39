"""Which prediction answers which route."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TypeVar

from waysay.errors import WaysayError, examples
from waysay.records import Route, Walk

Answer = TypeVar("Answer", Walk, Route)


def pair_walks(walks: Sequence[Walk], routes: Sequence[Route]) -> list[tuple[Walk, Route]]:
    return _pair(walks, routes, "walk", "follow")


def pair_texts(written: Sequence[Route], routes: Sequence[Route]) -> list[tuple[Route, Route]]:
    pairs = _pair(written, routes, "text", "describe")
    for own, route in pairs:
        if (own.panoids[0], own.panoids[-1]) != (route.panoids[0], route.panoids[-1]):
            raise WaysayError(
                f"{own.where}: route {own.id} starts or ends elsewhere than in {route.where}. "
                "Is it from another split that uses the same ids?"
            )
    return pairs


def _pair(
    answers: Sequence[Answer], routes: Sequence[Route], noun: str, verb: str
) -> list[tuple[Answer, Route]]:
    """Exactly one answer for each route, in an order that does not depend on either file's.

    Merged data sets use some numbers twice, so routes with one id are told apart by their start.
    """
    by_id: dict[str, dict[str, Route]] = defaultdict(dict)
    for route in routes:
        twin = by_id[_id(route.id)].setdefault(route.panoids[0], route)
        if twin is not route:
            raise WaysayError(
                f"{route.where}: this route has the same id ({route.id}) and the same start as "
                f"{twin.where}, so their {noun}s cannot be told apart. Give one of them another id."
            )

    pairs: dict[tuple[str, str], tuple[Answer, Route]] = {}
    for answer in answers:
        route = _route_for(answer, by_id, noun)
        key = (_id(route.id), route.panoids[0])
        if key in pairs:
            raise WaysayError(
                f"{answer.where}: route {route.id} already has a {noun}, at {pairs[key][0].where}."
            )
        pairs[key] = (answer, route)
    if missing := [str(r.id) for r in routes if (_id(r.id), r.panoids[0]) not in pairs]:
        raise WaysayError(
            f"{len(missing)} of the {len(routes)} routes have no {noun}: {examples(missing)}. "
            f"Every route counts, so {verb} them all or score against a file with fewer."
        )
    return [pairs[key] for key in sorted(pairs)]


def _id(route_id: int | str) -> str:
    return str(route_id).strip()


def _route_for(answer: Walk | Route, by_id: dict[str, dict[str, Route]], noun: str) -> Route:
    route_id = answer.route_id if isinstance(answer, Walk) else answer.id
    by_start = by_id.get(_id(route_id))
    if not by_start:
        raise WaysayError(
            f"{answer.where}: no gold route has the id {route_id}. Is it from another split?"
        )
    if len(by_start) == 1:
        return next(iter(by_start.values()))
    if answer.panoids[0] not in by_start:
        raise WaysayError(
            f"{answer.where}: {len(by_start)} routes have the id {route_id}, and this {noun} "
            "starts where none of them does, so there is no telling which it answers."
        )
    return by_start[answer.panoids[0]]
