"""A divided street is mapped as two one-way lines, and a person counts it once."""

from dataclasses import replace

import numpy as np
from scipy.sparse import eye_array
from scipy.spatial import KDTree

from waysay.arrays import Bools, Floats, Ints
from waysay.sources.network import Network, Traffic
from waysay.streets.distances import adjacency

SEGMENT_METRES = 5
"""Carriageways are compared segment by segment, so segments must be no longer than this."""
_WIDEST_METRES = 45
_OPPOSITE_DEGREES = 30
_SPREAD_ROUNDS = 40


def zip_carriageways(network: Network) -> Network:
    """Lay both carriageways on their centre line, and join them wherever either meets a street.

    What is left between two joins is one street drawn twice, which `drop_doubles` removes.
    """
    segment, opposite, across = _facing_segments(network)
    if not len(segment):
        return network
    vertices, size = network.ends[segment].ravel(), len(network.points)
    paired = np.bincount(vertices, minlength=size)
    total = np.zeros((size, 2))
    np.add.at(total, vertices, np.repeat(across / 2, 2, axis=0))
    shift = _spread(network, total / np.maximum(paired, 1)[:, None], fixed=paired > 0)
    centred = replace(network, points=network.points + shift)

    candidates = np.repeat(network.ends[opposite], 2, axis=0)
    gaps = np.linalg.norm(centred.points[candidates] - centred.points[vertices, None], axis=2)
    pairs = np.stack([vertices, candidates[np.arange(len(gaps)), gaps.argmin(axis=1)]], axis=1)
    is_join = (network.degree != 2) | (paired == 1)
    return centred.joined(centred.groups(pairs[is_join[vertices]]))


def _spread(network: Network, shift: Floats, fixed: Bools) -> Floats:
    """Let the fixed vertices' shifts fade along the streets, or each pairing ends in a kink."""
    links = adjacency(network.ends[:, 0], network.ends[:, 1], len(shift))
    near = (links + links.T + eye_array(len(shift), dtype=bool)).astype(float)
    count = near.sum(axis=1)[:, None]
    for _ in range(_SPREAD_ROUNDS):
        shift = np.where(fixed[:, None], shift, near @ shift / count)
    return shift


def _facing_segments(network: Network) -> tuple[Ints, Ints, Floats]:
    """Segments with one of the same name running back beside them; that one; and the way across."""
    one_way = np.flatnonzero((network.traffic == Traffic.ONE_WAY) & (network.lengths > 0))
    direction = network.vectors[one_way] / network.lengths[one_way, None]
    middle = network.points[network.ends[one_way]].mean(axis=1)
    # A third axis puts other names out of reach, which keeps the list of pairs short.
    tree = KDTree(np.column_stack([middle, network.name[one_way] * 2.0 * _WIDEST_METRES]))
    pairs = tree.query_pairs(_WIDEST_METRES, output_type="ndarray")
    cosine = (direction[pairs[:, 0]] * direction[pairs[:, 1]]).sum(axis=1)
    pairs = pairs[cosine < -np.cos(np.radians(_OPPOSITE_DEGREES))]
    here, there = np.concatenate([pairs, pairs[:, ::-1]]).T

    axis = direction[here] - direction[there]
    axis /= np.linalg.norm(axis, axis=1, keepdims=True)
    offset = middle[there] - middle[here]
    ahead = (offset * axis).sum(axis=1)
    abreast = np.flatnonzero(np.abs(ahead) <= 0.6 * SEGMENT_METRES)
    nearest_first = abreast[np.argsort(np.linalg.norm(offset[abreast], axis=1), kind="stable")]
    best = nearest_first[np.unique(here[nearest_first], return_index=True)[1]]
    return one_way[here[best]], one_way[there[best]], (offset - ahead[:, None] * axis)[best]
