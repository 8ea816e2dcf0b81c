"""Gauss-Legendre quadrature on panels, and their adaptive refinement."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import legendre

from calib.numerics.links import Array

ORDER = 8
_x, _w = legendre.leggauss(ORDER)
_NODES, _WEIGHTS = (_x + 1) / 2, _w / 2
_TO_SERIES = np.linalg.inv(legendre.legvander(_x, ORDER - 1))
_TAIL = np.ascontiguousarray(_TO_SERIES[-2:].T)
_ENDS = (legendre.legvander(np.array([-1.0, 1.0]), ORDER - 1) @ _TO_SERIES).T


def nodes(edges: Array) -> tuple[Array, Array]:
    """Nodes, in increasing order, and weights for the panels between the edges."""
    widths = (edges[1:] - edges[:-1])[:, None]
    return (edges[:-1, None] + widths * _NODES).ravel(), (widths * _WEIGHTS).ravel()


def roughness(values: Array) -> Array:
    """Per panel, the size of the two highest Legendre terms: next to zero where the function is smooth."""
    tail = np.abs(values.reshape(-1, ORDER).dot(_TAIL))
    total: Array = tail[:, 0] + tail[:, 1]
    return total


def mismatch(values: Array) -> Array:
    """Per panel, how far it is from meeting its neighbours: shows a jump that no node has landed past."""
    ends = values.reshape(-1, ORDER).dot(_ENDS)
    gaps = np.pad(np.abs(ends[1:, 0] - ends[:-1, 1]), 1)
    larger: Array = np.maximum(gaps[1:], gaps[:-1])
    return larger


def split(edges: Array, chosen: Array | slice, pieces: int) -> Array:
    """Cut each chosen panel into equal pieces."""
    lows, widths = edges[:-1][chosen, None], np.diff(edges)[chosen, None]
    return np.union1d(edges, lows + widths * (np.arange(1, pieces) / pieces))


def first_reaching(function: Callable[[Array], Array], targets: Array) -> Array:
    """The least x in [0, 1] at which an increasing function reaches each target, or 1.

    Bisects the bits of x, which is exact to the last place at every magnitude.
    """
    low = np.full(len(targets), -1, dtype=np.int64)
    high = np.ones(len(targets)).view(np.int64)
    for _ in range(62):
        middle = (low + high + 1) >> 1
        reached = function(middle.view(np.float64)) >= targets
        low, high = np.where(reached, low, middle), np.where(reached, middle, high)
    return high.view(np.float64)
