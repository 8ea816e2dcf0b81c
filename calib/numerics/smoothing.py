"""Logistic regression with a roughness penalty whose weight the data choose."""

import numpy as np

from calib.numerics.links import Array, expit
from calib.numerics.logistic import Prior, fit_logistic, solve

# Candidate penalties, relative to the information on the bend that the data see best.
_CANDIDATES = np.geomspace(1e-9, 1e2, 45)
_ROUNDS = 2


def fit_smooth(columns: Array, rates: Array, weights: Array, roughness: Array, penalty: float | None = None) -> Array:
    """Minimise the log loss plus penalty * b' roughness b / 2, which leaves the first two columns free.

    With no penalty given, it is chosen from a quadratic expansion of the loss: first about the fit to
    those two columns, then about the smooth fit that results.
    """
    # In these coordinates the roughness is the sum of squares of all but the first two coefficients.
    change = np.eye(len(columns))
    change[2:, 2:] = np.linalg.inv(np.linalg.cholesky(roughness[2:, 2:]))
    columns, zero = change @ columns, np.zeros(len(columns))
    bends = np.diag(np.arange(len(columns)) >= 2).astype(np.float64)
    coefficients = np.append(fit_logistic(columns[:2], rates, weights).coefficients, zero[2:])
    for _ in range(_ROUNDS if penalty is None else 1):
        chosen = _likely_penalty(columns, rates, weights, coefficients) if penalty is None else penalty
        prior = Prior(chosen * bends, zero)
        coefficients = fit_logistic(columns, rates, weights, prior=prior, start=coefficients).coefficients
    smooth: Array = coefficients @ change
    return smooth


def _likely_penalty(columns: Array, rates: Array, weights: Array, coefficients: Array) -> float:
    """The geometric mean of the candidates, each weighted by its marginal likelihood."""
    p = expit(coefficients @ columns)
    information = (columns * (weights * p * (1 - p))) @ columns.T
    pull = columns @ (weights * (rates - p)) + information @ coefficients
    line = solve(information[:2, :2], information[:2, 2:])  # integrates the two free coefficients out
    sizes, directions = np.linalg.eigh(information[2:, 2:] - information[2:, :2] @ line)
    pulls = (pull[2:] - pull[:2] @ line) @ directions
    if not sizes[-1] > 1e-9 * information[2:, 2:].trace():  # separable data say nothing of bends
        return 1.0
    sizes, penalties = np.maximum(sizes, 0.0), sizes[-1] * _CANDIDATES[:, None]
    evidence = (pulls**2 / (sizes + penalties) - np.log1p(sizes / penalties)).sum(axis=1) / 2
    belief = np.exp(evidence - evidence.max())
    return float(np.exp(belief @ np.log(penalties[:, 0]) / belief.sum()))
