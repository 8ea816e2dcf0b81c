"""Fit many small models at once, and weigh each by Laplace's approximation to its evidence."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from calib.calibrators.auto.grid import Grid
from calib.numerics import Array, Indices, expit, softplus

# Parameters (m, d) of the models with these indices -> logits (m, bins) and their Jacobian (m, d, bins).
Curves = Callable[[Array, Indices], tuple[Array, Array]]

_LONGEST_STEP = 3.0  # in prior standard deviations
_TOLERANCE = 0.02  # Newton decrement: the squared distance to the mode, in posterior standard deviations
_HOPELESS = 20.0  # a model this far behind the best in log posterior is not worth refining
_MAX_STEPS = 40


class Fits(NamedTuple):
    """For each model: its log evidence, and the posterior mean and variance of each bin's logit."""

    evidence: Array
    logits: Array
    variances: Array


def fit_models(curves: Curves, models: int, size: int, grid: Grid) -> tuple[Fits, Array, Array]:
    """Fisher scoring under the prior N(0, I). Also returns the modes and their covariances."""
    active, unit = np.arange(models), np.eye(size)

    def newton(u: Array, jacobian: Array, residuals: Array, weights: Array) -> tuple[Array, Array, Array]:
        hessian = (jacobian * weights) @ jacobian.mT + unit
        score = jacobian @ residuals[:, :, None] - u[:, :, None]
        step = np.linalg.solve(hessian, score)[:, :, 0]
        shrink = _LONGEST_STEP / np.maximum(np.abs(step).max(axis=1), _LONGEST_STEP)
        return step * shrink[:, None], np.vecdot(step, score[:, :, 0]), hessian

    # The first step is least squares on the pilot's logits, which cannot overshoot as Newton's can.
    modes = np.zeros((models, size))
    logits, jacobians = curves(modes, active)
    steps, gains, hessians = newton(
        modes, jacobians, (grid.pilot - logits) * grid.information, grid.information
    )
    heights = np.full(models, -np.inf)
    for _ in range(_MAX_STEPS):
        u = modes[active] + steps[active]
        eta, jacobian = curves(u, active)
        height = eta @ grid.events - softplus(eta) @ grid.counts - np.vecdot(u, u) / 2
        better = height >= heights[active]
        moved = active
        if not better.all():
            steps[active[~better]] /= 3
            gains[active[~better]] /= 2
            moved, u, eta, jacobian, height = (part[better] for part in (active, u, eta, jacobian, height))
        p = expit(eta)
        expected = grid.counts * p
        modes[moved], logits[moved], jacobians[moved], heights[moved] = u, eta, jacobian, height
        steps[moved], gains[moved], hessians[moved] = newton(
            u, jacobian, grid.events - expected, (expected * (1 - p))[:, None]
        )
        active = np.flatnonzero((gains > _TOLERANCE) & (heights + 3 * gains > heights.max() - _HOPELESS))
        if not len(active):
            break
    covariances = np.linalg.inv(hessians)
    evidence = heights - np.linalg.slogdet(hessians)[1] / 2
    variances = ((covariances @ jacobians) * jacobians).sum(axis=1)
    return Fits(evidence, logits, variances), modes, covariances
