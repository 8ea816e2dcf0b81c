"""Penalised logistic regression on a few columns, by Newton's method."""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv

from calib.numerics.links import Array, softplus

_CHUNK = 16_384  # rows at a time, so that temporaries stay in cache
_TOLERANCE = 1e-11  # Newton decrement per unit weight; the step that follows squares the error
_MAX_STEPS = 100


class Prior(NamedTuple):
    """Adds (b - mean)' precision (b - mean) / 2 to the summed log loss."""

    precision: Array
    mean: Array


class LogisticFit(NamedTuple):
    """The optimum, the Hessian of the penalised loss next to it, and the steps taken."""

    coefficients: Array
    information: Array
    steps: int


def fit_logistic(
    columns: Array,
    outcomes: Array,
    weights: Array | None = None,
    *,
    offset: Array | None = None,
    prior: Prior | None = None,
    start: Array | None = None,
) -> LogisticFit:
    """Minimise the log loss of expit(b @ columns + offset).

    `columns` has shape (k, n); `outcomes` may be rates of pooled rows. Separable data ends with finite
    coefficients, and a column of zeros keeps its starting coefficient.
    """
    problem = _Problem(columns, outcomes, weights, offset, prior)
    if start is None:
        start = problem.rough_start()
    tolerance = _TOLERANCE * (len(outcomes) if weights is None else float(weights.sum()))
    coefficients = start
    score, information = problem.derivatives(coefficients)
    for steps in range(1, _MAX_STEPS + 1):  # noqa: B007
        step = solve(information, score)
        decrement = float(score.dot(step))
        if decrement < tolerance:
            coefficients = coefficients + step
            break
        score, information = problem.derivatives(coefficients + step)
        if score.dot(step) < -0.05 * decrement:  # went well past the minimum on this line
            loss = problem.loss(coefficients)
            while problem.loss(coefficients + step) > loss:
                step = step / 2
            score, information = problem.derivatives(coefficients + step)
        coefficients = coefficients + step
    return LogisticFit(coefficients, information, steps)


def fit_centred(
    columns: Array, outcomes: Array, weights: Array | None = None, prior: Prior | None = None
) -> Array:
    """The coefficients for an intercept (the first column, all ones) and others, which it overwrites.

    Those are measured from their first value, so a constant column becomes zeros and gets no slope.
    """
    origin = columns[1:, 0].copy()
    columns[1:] -= origin[:, None]
    coefficients = fit_logistic(columns, outcomes, weights, prior=prior).coefficients
    coefficients[0] -= coefficients[1:].dot(origin)
    return coefficients


def log_loss(logits: Array, outcomes: Array, weights: Array | None = None) -> float:
    """The summed log loss of predictions given as logits."""
    losses = softplus(logits) - outcomes * logits
    return float(losses.sum() if weights is None else losses.dot(weights))


def solve(information: Array, score: Array) -> Array:
    """information^-1 score, or the shortest least-squares answer if the matrix is singular."""
    step: Array
    _, step, singular = dposv(information, score)
    if singular:
        step = np.linalg.lstsq(information, score, rcond=1e-13)[0]
    return step


class _Problem(NamedTuple):
    columns: Array
    outcomes: Array
    weights: Array | None
    offset: Array | None
    prior: Prior | None

    def rows(self, rows: slice) -> "_Problem":
        weights, offset = (None if part is None else part[rows] for part in (self.weights, self.offset))
        return _Problem(self.columns[:, rows], self.outcomes[rows], weights, offset, None)

    def rough_start(self) -> Array:
        """Zero, or for many rows the fit to a thinned copy, unless that copy is close to separable."""
        if len(self.outcomes) > 4 * _CHUNK:
            thin = self.rows(slice(None, None, 17))
            columns = np.ascontiguousarray(thin.columns)
            fit = fit_logistic(columns, thin.outcomes, thin.weights, offset=thin.offset, prior=self.prior)
            if fit.steps <= 12:
                return fit.coefficients
        return np.zeros(len(self.columns))

    def logits(self, coefficients: Array) -> Array:
        logits: Array = coefficients.dot(self.columns)
        if self.offset is not None:
            logits += self.offset
        return logits

    def loss(self, coefficients: Array) -> float:
        loss = log_loss(self.logits(coefficients), self.outcomes, self.weights)
        if self.prior is not None:
            gap = coefficients - self.prior.mean
            loss += float(gap @ self.prior.precision @ gap) / 2
        return loss

    def derivatives(self, coefficients: Array) -> tuple[Array, Array]:
        """The score (minus the gradient of the loss) and the Hessian."""
        n = len(self.outcomes)
        if n > _CHUNK:
            parts = [self.rows(slice(i, i + _CHUNK)).derivatives(coefficients) for i in range(0, n, _CHUNK)]
            score, information = (np.sum(terms, axis=0) for terms in zip(*parts, strict=True))
        else:
            p = self.logits(coefficients)
            p *= 0.5
            np.tanh(p, out=p)  # cannot overflow, unlike exp
            p *= 0.5
            p += 0.5
            residual, variance = self.outcomes - p, p - p * p
            if self.weights is not None:
                residual *= self.weights
                variance *= self.weights
            score = self.columns.dot(residual)
            information = np.vecdot((self.columns * variance)[:, None], self.columns)
        if self.prior is not None:
            score = score - self.prior.precision @ (coefficients - self.prior.mean)
            information = information + self.prior.precision
        return score, information
