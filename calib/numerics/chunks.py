"""Work through long arrays a piece at a time, so that temporaries stay in cache."""

from collections.abc import Callable

import numpy as np

from calib.numerics.links import Array

CHUNK = 16_384


def in_chunks(function: Callable[[Array], Array], x: Array) -> Array:
    """function(x), for a function that acts on each element alone."""
    if len(x) <= CHUNK:
        return function(x)
    out = np.empty(len(x))
    for start in range(0, len(x), CHUNK):
        out[start : start + CHUNK] = function(x[start : start + CHUNK])
    return out
