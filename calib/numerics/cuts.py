"""Cut sorted, weighted points into runs of about equal weight. A point, and so a tie, is never split."""

import numpy as np

from calib.numerics.links import Array, Indices
from calib.numerics.pooling import run_edges


def running_total(values: Array) -> Array:
    """The sum of the first i values, for i from 0 to all of them."""
    running = np.empty(len(values) + 1)
    running[0] = 0.0
    values.cumsum(out=running[1:])
    return running


def nearest_cuts(running: Array, shares: Array) -> Indices:
    """For each share in (0, 1], the number of points whose weight is nearest to that share of the total."""
    targets = shares * running[-1]
    cuts: Indices = running.searchsorted(targets)
    # The factor keeps a point that straddles a target evenly from being placed by rounding.
    cuts -= running[cuts - 1] + running[cuts] > targets * (2 + 2e-11)
    return cuts


def equal_count_cuts(running: Array, bins: int) -> Indices:
    """Edges of at most `bins` runs, none of them empty: run b is edges[b]:edges[b + 1].

    >>> equal_count_cuts(running_total(np.array([1.0, 1.0, 5.0, 1.0])), 3).tolist()
    [0, 2, 3, 4]
    """
    return run_edges(nearest_cuts(running, np.arange(1, bins) / bins), len(running) - 1)
