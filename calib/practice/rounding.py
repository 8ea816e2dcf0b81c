"""Probabilities saved to a few decimals, where 0.00 is no claim of certainty."""

import numpy as np
from scipy.special import bdtrc

from calib.measures import certain_misses
from calib.sample import Sample


def unrounded(sample: Sample, level: float) -> Sample:
    """The sample with its 0 and its 1 each moved to their rows' rate, by half a rounding step at most.

    An end stays where it is if the scores are not rounded to 2 to 6 decimals, or if rounding would give so many
    misses with a chance below `level`.

    >>> unrounded(Sample.of([0.0] * 99 + [0.25], [1] + [0] * 99), 0.001).scores[[0, -1]].tolist()
    [0.005, 0.25]
    """
    if not certain_misses(sample):
        return sample
    distinct = sample.pooled.scores
    decimals = next((d for d in range(1, 7) if np.allclose(distinct, distinct.round(d), rtol=2e-7, atol=0)), 0)
    if decimals < 2:
        return sample
    scores, reach = sample.scores.copy(), 10.0**-decimals / 2
    for end in (0, 1):
        there = sample.scores == end
        rows, misses = int(there.sum()), int((sample.outcomes[there] != end).sum())
        if misses and bdtrc(misses - 1, rows, reach) >= level:
            scores[there] = abs(end - min(misses / rows, reach))
    return Sample(scores, sample.outcomes, None, sample.scale)
