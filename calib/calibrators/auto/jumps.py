"""Increasing curves with jumps, averaged exactly over how many there are, where, and how high."""

import math

import numpy as np

from calib.calibrators.auto.grid import Grid
from calib.calibrators.auto.laplace import Fits
from calib.numerics import Array, expit, logit

# About how many jumps the prior expects, and the share of the curve that follows a smooth trend.
JUMPS = {"steps": (6.0, 0.0), "ramps": (3.0, 0.5)}


def fit_jumps(grid: Grid, trend: Array) -> Fits:
    """c = (1 - share) level + share trend, where the level stays on a rung of a ladder or jumps up it.

    A path's prior weight is rate^jumps, so a forward and a backward pass sum over all paths.
    """
    held = grid.counts > 0
    events, counts = grid.events[held, None, None], grid.counts[held, None, None]
    expected, share = np.array(list(JUMPS.values())).T[:, :, None]
    ladder = _ladder(grid)
    bins, rungs = len(counts), len(ladder)
    rate = expected**2 / (bins * rungs)
    p = (1 - share) * ladder + share * trend[held, None, None]  # bins, models, rungs
    log_odds = logit(p.clip(1e-12, 1 - 1e-12, out=p))
    fit = np.log(1 - p) * counts + log_odds * events
    peaks = fit.max(axis=2, keepdims=True)
    fit -= peaks
    posterior, log_total = _sum_over_paths(np.exp(fit.clip(-200, 0, out=fit), out=fit), rate)

    # Paths with j jumps: C(bins - 1, j) places, and C(rungs + j, j + 1) choices of rungs that never fall.
    j = np.arange(1, min(bins, 60))
    paths = rungs * (1 + np.cumprod(rate * (bins - j) / j * (rungs + j) / (j + 1), axis=1).sum(axis=1))
    evidence = peaks.sum(axis=(0, 2)) + log_total - np.log(paths)

    means = np.maximum.accumulate(logit(np.vecdot(posterior, p)))
    variances = np.vecdot(posterior, (log_odds - means[:, :, None]) ** 2)
    nearest = (held.cumsum() - 1).clip(0)
    logits = means[nearest].T
    # The floor of -200 forgives data that fall steeply, so hold the evidence to what the curve achieves.
    return Fits(np.minimum(evidence, grid.log_likelihood(logits)), logits, variances[nearest].T)


def _ladder(grid: Grid) -> Array:
    """Probabilities around the pilot's range, evenly spaced in arcsin sqrt p, where noise is constant."""
    rungs = min(max(round(0.7 * math.sqrt(grid.n)), 24), 500)
    low, high = np.arcsin(np.sqrt(expit(np.array([grid.pilot.min() - 0.7, grid.pilot.max() + 0.7]))))
    return np.asarray(np.sin(low + (high - low) * (np.arange(rungs) + 0.5) / rungs) ** 2)


def _sum_over_paths(likelihood: Array, rate: Array) -> tuple[Array, Array]:
    """Each bin's posterior over the rungs, and the log of the sum of weight x likelihood over all paths."""
    models = len(rate)
    # The backward pass is the forward pass with bins and rungs reversed, so the two run as one.
    both, rates = np.concatenate([likelihood, likelihood[::-1, :, ::-1]], axis=1), np.tile(rate, (2, 1))
    arriving, totals = np.ones((len(both) + 1, *both.shape[1:])), np.empty((*both.shape[:2], 1))
    for here, before, after, total in zip(both, arriving, arriving[1:], totals, strict=False):
        staying = before * here
        jumping = np.add.accumulate(staying, axis=1)
        total[:] = jumping[:, -1:]
        jumping *= rates
        jumping += staying
        np.divide(jumping, total, out=after)
    posterior = arriving[:-1, :models] * likelihood * arriving[-2::-1, models:, ::-1] + 1e-300
    posterior /= posterior.sum(axis=2, keepdims=True)
    return posterior, np.log(totals[:, :models]).sum(axis=(0, 2))
