"""Increasing curves with jumps, averaged exactly over how many there are, where, and how high."""

import math

import numpy as np

from calib.calibrators.auto.grid import Grid
from calib.calibrators.auto.laplace import Fits
from calib.numerics import Array, expit, logit

# About how many jumps the prior expects, and the share of the curve that follows a smooth trend.
JUMPS = {"steps": (4.0, 0.0), "ramps": (4.0, 0.5)}


def fit_jumps(grid: Grid, trend: Array) -> Fits:
    """(1 - share) level + share trend, where the level climbs a ladder of probabilities, at times.

    Every path has prior weight rate^jumps, so a forward and a backward pass sum over them all.
    """
    held = grid.counts > 0
    events, counts = grid.events[held, None, None], grid.counts[held, None, None]
    expected, share = np.array(list(JUMPS.values())).T[:, :, None]
    rungs = min(max(int(math.sqrt(grid.n)), 24), 600)
    ends = np.arcsin(np.sqrt(expit(np.array([grid.pilot.min() - 0.7, grid.pilot.max() + 0.7]))))
    ladder = np.sin(ends[0] + (ends[1] - ends[0]) * (np.arange(rungs) + 0.5) / rungs) ** 2
    p = ((1 - share) * ladder + share * trend[held, None, None]).clip(
        1e-12, 1 - 1e-12
    )  # (bins, models, rungs)
    logits = logit(p)
    log_likelihood = events * logits + counts * np.log(1 - p)
    peaks = log_likelihood.max(axis=2, keepdims=True)
    likelihood = np.exp(np.maximum(log_likelihood - peaks, -200))

    # The backward pass is the forward pass with bins and rungs reversed, so they run as one.
    rate = expected**2 / (len(p) * rungs)
    both, rates = np.concatenate([likelihood, likelihood[::-1, :, ::-1]], axis=1), np.tile(rate, (2, 1))
    before, totals = np.ones((len(p) + 1, *both.shape[1:])), np.empty((*both.shape[:2], 1))
    for here, reach, following, total in zip(both, before, before[1:], totals, strict=False):
        mass = reach * here
        below = np.add.accumulate(mass, axis=1)
        total[:] = below[:, -1:]
        below *= rates
        below += mass
        np.divide(below, total, out=following)
    models = len(JUMPS)
    posterior = before[:-1, :models] * likelihood * before[-2::-1, models:, ::-1] + 1e-300
    posterior /= posterior.sum(axis=2, keepdims=True)

    # Paths with j jumps: C(bins - 1, j) places, and C(rungs + j, j + 1) levels that never fall.
    j = np.arange(1, min(len(p), 60))
    paths = rungs * (1 + np.cumprod(rate * (len(p) - j) / j * (rungs + j) / (j + 1), axis=1).sum(axis=1))
    evidence = (peaks + np.log(totals[:, :models])).sum(axis=(0, 2)) - np.log(paths)
    means = logit(np.vecdot(posterior, p))
    variances = np.vecdot(posterior, (logits - means[:, :, None]) ** 2)
    nearest = (held.cumsum() - 1).clip(0)
    return Fits(evidence, means[nearest].T, variances[nearest].T)
