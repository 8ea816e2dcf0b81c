"""Bins of forecasts. Tied scores always share a bin, so the order of the rows never matters."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from calib.calibrators.base import require_count
from calib.errors import unknown
from calib.measures.forecasts import Scores, forecasts, points
from calib.numerics import Array, Indices
from calib.sample import Sample

MOST_BINS = 1_000_000


class Bins(NamedTuple):
    """The bins that hold any rows, in order: each one's mean score, outcome rate and weight."""

    scores: Array
    rates: Array
    weights: Array

    def distance(self, norm: float) -> float:
        """(sum of w |rate - score|^norm / sum of w)^(1 / norm)."""
        gaps = np.abs(self.rates - self.scores)
        return float(((gaps**norm).dot(self.weights) / self.weights.sum()) ** (1 / norm))


def binned(
    scores: Scores,
    outcomes: ArrayLike | None = None,
    bins: int = 10,
    *,
    strategy: str = "width",
    sample_weight: ArrayLike | None = None,
) -> Bins:
    """The points of a reliability diagram.

    "width" cuts [0, 1] evenly: a score on an edge goes to the bin above, and 1 to the last bin.
    "count" gives the bins equal weight, as nearly as ties allow.

    >>> binned([0.1, 0.3, 0.8, 1.0], [0, 1, 1, 1], bins=2).rates.tolist()
    [0.5, 1.0]
    """
    require_count(bins, "bins", 1, MOST_BINS)
    sample = forecasts(scores, outcomes, sample_weight)
    if strategy == "count":
        return merged(sample, count_starts(sample, bins))
    if strategy != "width":
        raise unknown("strategy", strategy, ("width", "count"))
    f, y, w = sample.probabilities, sample.outcomes, sample.weights
    index = (f * (bins * (1 + 2.0**-51))).astype(np.intp)  # the nudge: 0.29 * 100 rounds to just under 29
    np.minimum(index, bins - 1, out=index)
    weights = np.bincount(index, w)
    held = weights > 0
    expected, events = (np.bincount(index, v if w is None else v * w)[held] for v in (f, y))
    weights = weights[held].astype(np.float64)
    return Bins(expected / weights, events / weights, weights)


def running_weight(sample: Sample) -> Array:
    """The weight at or below each distinct score."""
    return sample.shared("running weight", sample.pooled.weights.cumsum)


def count_starts(sample: Sample, bins: int) -> Indices:
    """The first distinct score of each equal-count bin. Bin k ends once k / bins of the weight is reached."""
    running = running_weight(sample)
    starts = running.searchsorted(np.arange(bins) * running[-1] / bins) + 1
    starts[0] = 0
    return np.unique(starts[starts < len(running)])


def merged(sample: Sample, starts: Indices) -> Bins:
    """The bins that begin at these distinct scores."""
    f, rates, weights = points(sample)
    expected, events = sample.shared("totals", lambda: (f * weights, rates * weights))
    totals = np.add.reduceat(weights, starts)
    return Bins(np.add.reduceat(expected, starts) / totals, np.add.reduceat(events, starts) / totals, totals)
