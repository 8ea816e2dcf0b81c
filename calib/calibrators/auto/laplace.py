"""Fit many small models at once, each with Laplace's approximation to its evidence."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from calib.calibrators.auto.grid import Grid
from calib.numerics import Array, Indices, expit

# Parameters (m, d) of the models with these indices -> logits (m, bins) and their Jacobian (m, d, bins).
Curves = Callable[[Array, Indices], tuple[Array, Array]]

_LONGEST_STEP = 3.0  # in prior standard deviations
_TOLERANCE = 0.3  # Newton decrement: the squared distance to the mode, in posterior standard deviations
_HOPELESS = 16.0  # a model this far behind the best in log posterior is not worth refining
_MAX_STEPS = 40


class Fits(NamedTuple):
    """For each model: its log evidence, and the posterior centre and variance of each bin's logit."""

    evidence: Array
    logits: Array
    variances: Array


def fit_models(curves: Curves, shape: tuple[int, int], grid: Grid) -> Fits:
    """Fisher scoring for (models, parameters) under the prior N(0, I).

    `fit_logistic` does not serve here: these logits are not linear in the parameters.
    """
    active, modes, heights = np.arange(shape[0]), np.zeros(shape), np.full(shape[0], -np.inf)
    logits, jacobians = curves(modes, active)
    # The first step is least squares on the pilot's logits, which does not overshoot as Newton's can.
    steps, gains, hessians = _step(modes, jacobians, (grid.pilot - logits) * grid.information, grid.information)
    for _ in range(_MAX_STEPS):
        u = modes[active] + steps[active]
        eta, jacobian = curves(u, active)
        height = grid.log_likelihood(eta) - np.vecdot(u, u) / 2
        better, moved = height >= heights[active], active
        if not better.all():
            steps[active[~better]] /= 3
            gains[active[~better]] /= 3
            moved, u, eta, jacobian, height = (part[better] for part in (active, u, eta, jacobian, height))
        p = expit(eta)
        expected = grid.counts * p
        modes[moved], logits[moved], jacobians[moved], heights[moved] = u, eta, jacobian, height
        steps[moved], gains[moved], hessians[moved] = _step(
            u, jacobian, grid.events - expected, (expected * (1 - p))[:, None]
        )
        active = np.flatnonzero((gains > _TOLERANCE) & (heights + 2 * gains > heights.max() - _HOPELESS))
        if not len(active):
            break
    # The last, short step is taken along the tangent, which saves evaluating the curves once more.
    close = gains <= _TOLERANCE
    logits += ((steps * close[:, None])[:, None] @ jacobians)[:, 0]
    heights += gains * close / 2
    variances = ((np.linalg.inv(hessians) @ jacobians) * jacobians).sum(axis=1)
    return Fits(heights - np.linalg.slogdet(hessians)[1] / 2, logits, np.maximum(variances, 0))


def _step(u: Array, jacobian: Array, residuals: Array, weights: Array) -> tuple[Array, Array, Array]:
    """The step to take, its Newton decrement, and the Hessian."""
    hessian = (jacobian * weights) @ jacobian.mT
    diagonal = np.einsum("mii->mi", hessian)
    diagonal += 1 + 1e-12 * diagonal  # the prior, kept from being lost to rounding
    score = jacobian @ residuals[:, :, None] - u[:, :, None]
    step = np.linalg.solve(hessian, score)[:, :, 0]
    shrink = _LONGEST_STEP / np.abs(step).max(axis=1, keepdims=True, initial=_LONGEST_STEP)
    return step * shrink, np.vecdot(step, score[:, :, 0]), hessian
