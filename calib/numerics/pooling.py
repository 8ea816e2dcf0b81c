"""Sort rows by score, merge ties, and pool adjacent violators."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from calib.numerics.links import Array, Indices


class Pooled(NamedTuple):
    """Distinct scores in increasing order, with the outcome rate and the total weight at each."""

    scores: Array
    rates: Array
    weights: Array


class Blocks(NamedTuple):
    """An isotonic fit: block b covers the points edges[b] to edges[b + 1] - 1."""

    edges: Indices
    rates: Array
    weights: Array


def pool(scores: Array, outcomes: Array, weights: Array | None = None) -> Pooled:
    """One row per distinct score. Outcomes are 0 or 1; scores that differ at all stay apart."""
    if weights is None and scores.min() >= 0:
        # The bits of a non-negative float sort as it does, and its free sign bit makes room for the
        # outcome. Sorting those keys is three times as fast as argsort.
        keys = scores.view(np.uint64) << np.uint64(1)
        keys |= outcomes != 0
        keys.sort()
        outcomes = (keys & np.uint64(1)).view(np.int64).astype(np.float64)
        keys >>= np.uint64(1)
        scores = keys.view(np.float64)
    else:
        order = np.argsort(scores, kind="stable")
        scores, outcomes = scores[order], outcomes[order]
        weights = None if weights is None else weights[order]
    distinct = scores[1:] != scores[:-1]
    if distinct.all():
        return Pooled(scores, outcomes, np.ones(len(scores)) if weights is None else weights)
    starts = np.concatenate([[0], distinct.nonzero()[0] + 1])
    if weights is None:
        totals = np.diff(starts, append=len(scores)).astype(np.float64)
    else:
        totals, outcomes = np.add.reduceat(weights, starts), outcomes * weights
    return Pooled(scores[starts], np.add.reduceat(outcomes, starts) / totals, totals)


def isotonic_blocks(rates: Array, weights: Array | None = None) -> Blocks:
    """The increasing sequence nearest to `rates` in weighted least squares, block by block."""
    fit = isotonic_regression(rates, weights=weights)
    return Blocks(fit.blocks, fit.x[fit.blocks[:-1]], fit.weights)


def equal_count_edges(weights: Array, bins: int) -> Indices:
    """Cut sorted points into at most `bins` runs of about equal weight: run b is edges[b]:edges[b + 1].

    >>> equal_count_edges(np.array([1.0, 1.0, 5.0, 1.0]), 3).tolist()
    [0, 2, 3, 4]
    """
    totals = weights.cumsum()
    targets = np.arange(1, bins) * totals[-1] / bins
    # The point that straddles a target goes to the side with more of it. The factor keeps an even split
    # from being decided by rounding.
    straddling = totals.searchsorted(targets)
    cuts = straddling + (totals[straddling] - weights[straddling] / 2 <= targets * (1 + 1e-11))
    return np.unique(np.concatenate([[0], cuts, [len(weights)]]))


def run_means(values: Array, weights: Array, edges: Indices) -> Array:
    """The weighted mean of each run edges[b]:edges[b + 1], none of which is empty."""
    means: Array = np.add.reduceat(values * weights, edges[:-1]) / np.add.reduceat(weights, edges[:-1])
    return means
