"""Increasing curves of up to four parameters, each a formula for the logit of the true probability."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from calib.calibrators.auto.grid import Grid
from calib.calibrators.auto.laplace import Curves
from calib.numerics import Array, Indices, expit

SIZE = 4
_STEP = 1e-6  # of the forward differences, in prior standard deviations


class Family(NamedTuple):
    """`formula(grid, a, b, c, d)` gets a as it is and the others exponentiated, so that they are positive.

    `mean` and `sd` are the normal prior of (a, ln b, ln c, ln d); an sd of 0 marks an unused parameter.
    """

    finding: str
    formula: Callable[[Grid, Array, Array, Array, Array], Array]
    mean: tuple[float, float, float, float]
    sd: tuple[float, float, float, float]


def _from_log(log_p: Array) -> Array:
    return np.asarray(log_p - np.log(1e-300 - np.expm1(log_p)))


def _probit(x: Array) -> Array:
    tail = ndtr(-np.abs(x)) + 1e-300
    return np.asarray(np.copysign(np.log((1 - tail) / tail), x))


def _cauchit(x: Array) -> Array:
    return np.asarray(np.log(np.arctan2(1, -x) / np.arctan2(1, x)))


def _noisy(p: Array, floor: Array, ceiling: Array) -> Array:
    """The logit of (p + floor) / (1 + floor + ceiling)."""
    return np.asarray(np.log((p + floor) / (1 - p + ceiling)))


_BENT = "bent away from a logistic curve"
_NOISY = "levelling off short of 0 or 1, as with noisy labels"
_LINE = "off by a shift and a slope in the log odds"

FAMILIES = {
    "identity": Family("calibrated", lambda g, a, b, c, d: g.z, (0, 0, 0, 0), (0, 0, 0, 0)),
    "temperature": Family(
        "off by a slope in the log odds", lambda g, a, b, c, d: b * g.z, (0, -0.1, 0, 0), (0, 0.55, 0, 0)
    ),
    "shift": Family(
        "off by a shift in the log odds", lambda g, a, b, c, d: a + g.z, (0, 0, 0, 0), (1.2, 0, 0, 0)
    ),
    "near": Family(_LINE, lambda g, a, b, c, d: a + b * g.z, (0, 0, 0, 0), (0.2, 0.15, 0, 0)),
    "platt": Family(_LINE, lambda g, a, b, c, d: a + b * g.z, (0, -0.1, 0, 0), (0.7, 0.5, 0, 0)),
    "far": Family(_LINE, lambda g, a, b, c, d: a + b * g.z, (0, -0.3, 0, 0), (2.5, 1.2, 0, 0)),
    "beta": Family(
        _BENT, lambda g, a, b, c, d: a + b * g.log_q - c * g.log_rest, (0, -0.1, -0.1, 0), (0.8, 0.6, 0.6, 0)
    ),
    "power": Family(_BENT, lambda g, a, b, c, d: _from_log(b * g.log_q), (0, 0, 0, 0), (0, 0.55, 0, 0)),
    "power_rest": Family(
        _BENT, lambda g, a, b, c, d: -_from_log(b * g.log_rest), (0, 0, 0, 0), (0, 0.55, 0, 0)
    ),
    "capped": Family(
        _NOISY, lambda g, a, b, c, d: _from_log(b * g.log_q - c), (0, 0, -2.5, 0), (0, 0.5, 1.1, 0)
    ),
    "capped_rest": Family(
        _NOISY, lambda g, a, b, c, d: -_from_log(b * g.log_rest - c), (0, 0, -2.5, 0), (0, 0.5, 1.1, 0)
    ),
    "probit": Family(_BENT, lambda g, a, b, c, d: _probit(a + b * g.z), (0, -0.5, 0, 0), (0.5, 0.5, 0, 0)),
    "binormal": Family(
        _BENT, lambda g, a, b, c, d: _probit(a + b * g.probit), (0, 0, 0, 0), (0.5, 0.5, 0, 0)
    ),
    "cloglog": Family(
        _BENT,
        lambda g, a, b, c, d: -_from_log(-np.exp((a + b * g.z).clip(-50, 4))),
        (-0.3, -0.4, 0, 0),
        (0.5, 0.5, 0, 0),
    ),
    "loglog": Family(
        _BENT,
        lambda g, a, b, c, d: _from_log(-np.exp((-a - b * g.z).clip(-50, 4))),
        (0.3, -0.4, 0, 0),
        (0.5, 0.5, 0, 0),
    ),
    "cauchit": Family(_BENT, lambda g, a, b, c, d: _cauchit(a + b * g.z), (0, -0.2, 0, 0), (0.6, 0.6, 0, 0)),
    "sigmoid": Family(_NOISY, lambda g, a, b, c, d: a + b * (g.q - 0.5), (0, 1.7, 0, 0), (0.9, 0.5, 0, 0)),
    "flipped": Family(_NOISY, lambda g, a, b, c, d: _noisy(g.q, c, c), (0, 0, -2.3, 0), (0, 0, 0.9, 0)),
    "linear": Family(_NOISY, lambda g, a, b, c, d: _noisy(g.q, c, d), (0, 0, -2.5, -2.5), (0, 0, 1.3, 1.3)),
    "noisy": Family(
        _NOISY,
        lambda g, a, b, c, d: _noisy(expit(a + b * g.z), c, d),
        (0, 0.1, -2.7, -2.7),
        (0.8, 0.55, 1.1, 1.1),
    ),
    "tails": Family(
        _BENT, lambda g, a, b, c, d: a + b * np.arcsinh(c * g.z) / c, (0, 0, -0.5, 0), (0.6, 0.6, 0.8, 0)
    ),
}


def family_curves(grid: Grid, means: Array, sds: Array) -> Curves:
    """Every family as a function of standardised parameters, under priors of shape (families, SIZE)."""
    formulas = [family.formula for family in FAMILIES.values()]
    nudges = np.eye(SIZE + 1, SIZE, -1).T[:, :, None] * _STEP

    def curves(u: Array, chosen: Indices) -> tuple[Array, Array]:
        parameters = means[chosen, :, None, None] + sds[chosen, :, None, None] * (
            u[:, :, None, None] + nudges
        )
        np.exp(parameters[:, 1:].clip(-30, 30), out=parameters[:, 1:])
        logits = np.empty((len(chosen), SIZE + 1, len(grid.z)))
        for row, index in enumerate(chosen.tolist()):
            p = parameters[row]
            logits[row] = formulas[index](grid, p[0], p[1], p[2], p[3])
        return logits[:, 0], (logits[:, 1:] - logits[:, :1]) / _STEP

    return curves
