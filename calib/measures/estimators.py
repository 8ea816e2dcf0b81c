"""Estimates of calibration error from bins. Each takes (scores, outcomes), or a Sample alone."""

import math

import numpy as np
from numpy.typing import ArrayLike

from calib.calibrators.base import require_count, require_within
from calib.measures.bins import MOST_BINS, binned, count_starts, merged, running_weight
from calib.measures.forecasts import Scores, counted, forecasts


def binned_ece(
    scores: Scores,
    outcomes: ArrayLike | None = None,
    bins: int = 10,
    *,
    strategy: str = "width",
    norm: float = 1,
    sample_weight: ArrayLike | None = None,
) -> float:
    """(sum of w_b |rate_b - score_b|^norm)^(1 / norm), over bins of equal "width" or "count" with shares w_b.

    Noise alone makes it positive: see docs/estimators.md.

    >>> round(binned_ece([0, 0.04, 0.92, 1], [0, 0, 1, 0]), 12)
    0.24
    """
    require_within(norm, "norm", 1, 16)
    return binned(scores, outcomes, bins, strategy=strategy, sample_weight=sample_weight).distance(norm)


def debiased_ece(
    scores: Scores, outcomes: ArrayLike | None = None, bins: int = 15, *, strategy: str = "count"
) -> float:
    """L2 less its noise: sqrt(sum of w_b ((rate_b - score_b)^2 - rate_b (1 - rate_b) / (n_b - 1))).

    A negative sum counts as 0, and so does a bin of one row, whose noise is unknown.

    >>> round(debiased_ece([0.7] * 30, [1] * 6 + [0] * 24), 4)
    0.4945
    """
    f, rates, counts = binned(counted(scores, outcomes), None, bins, strategy=strategy)
    excess = (rates - f) ** 2 - rates * (1 - rates) / np.maximum(counts - 1, 1)
    return math.sqrt(max(excess.dot(counts * (counts > 1)) / counts.sum(), 0.0))


def sweep_ece(
    scores: Scores,
    outcomes: ArrayLike | None = None,
    *,
    norm: float = 2,
    most_bins: int = 1000,
    sample_weight: ArrayLike | None = None,
) -> float:
    """The equal-count binned error, with bins added one at a time for as long as their rates never decrease.

    >>> round(sweep_ece([0.2, 0.4, 0.6, 0.8], [0, 1, 0, 1], norm=1), 12)
    0.2
    """
    require_within(norm, "norm", 1, 16)
    require_count(most_bins, "most_bins", 1, MOST_BINS)
    sample = forecasts(scores, outcomes, sample_weight)
    _, rates, weights = sample.pooled
    events, running = (rates * weights).cumsum(), running_weight(sample)
    best = count_starts(sample, 1)
    for bins in range(2, most_bins + 1):
        starts = count_starts(sample, bins)
        ends = np.concatenate([starts[1:], [len(rates)]]) - 1
        hits, totals = events[ends], running[ends]
        hits[1:] -= hits[:-1]
        totals[1:] -= totals[:-1]
        # Cross-multiplied, with room for rounding, so that equal rates never count as a decrease.
        if (hits[1:] * totals[:-1] < hits[:-1] * totals[1:] * (1 - 1e-10)).any():
            break
        best = starts
        if len(best) == len(rates):
            break
    return merged(sample, best).distance(norm)
