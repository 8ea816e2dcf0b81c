"""Tests of the hypothesis that each outcome is a Bernoulli draw from its score.

Each takes (scores, outcomes), or a Sample alone. The scores must not have been fitted to these outcomes.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, ndtr, rel_entr

from calib.calibrators.base import require_count
from calib.calibrators.histogram import MOST_BINS
from calib.measures.bins import binned, count_starts
from calib.measures.forecasts import Scores, chunks, counted, residuals, variances
from calib.measures.scoring import platt_refit
from calib.numerics import Array, logistic
from calib.numerics.extremes import greatest, least
from calib.sample import Sample

_TERMS = np.arange(1, 41)  # enough for the two Brownian series wherever the p-value is not 1 to rounding
_SIGNS = (-1.0) ** (_TERMS - 1)
_LARGEST, _RANGE = (4 * _SIGNS, 2.0 * _TERMS - 1), (8 * _SIGNS * _TERMS, 1.0 * _TERMS)  # weights and multiples


class Evidence(NamedTuple):
    """A test's statistic, and the chance of one as large from calibrated scores."""

    statistic: float
    p_value: float


def max_abs_z(scores: Scores, outcomes: ArrayLike | None = None, bins: int = 10) -> Evidence:
    """The largest |sum(y - f)| / sqrt(sum f (1 - f)) over equal-count groups, with Sidak's correction.

    >>> round(max_abs_z([0.5] * 100, [1] * 60 + [0] * 40).p_value, 4)
    0.0455
    """
    require_count(bins, "bins", 1, MOST_BINS)
    sample = counted(scores, outcomes)
    z = _standardised(*(np.add.reduceat(part(sample), count_starts(sample, bins)) for part in (residuals, variances)))
    largest = float(np.abs(z).max(initial=0.0))
    single = 2 * float(ndtr(-largest))
    return Evidence(largest, -math.expm1(len(z) * math.log1p(-single)) if single < 1 else 1.0)


def hosmer_lemeshow(
    scores: Scores, outcomes: ArrayLike | None = None, bins: int = 10, *, fitted_parameters: int = 0
) -> Evidence:
    """Chi-squared: the sum of (observed - expected)^2 / (n_b f_b (1 - f_b)) over B equal-count groups.

    Held-out scores have B degrees of freedom. The textbook B - 2 (`fitted_parameters=2`) is for a logistic
    model's own training rows, and rejects too often anywhere else.

    >>> round(hosmer_lemeshow([0.5] * 100, [1] * 60 + [0] * 40).statistic, 9)
    4.0
    """
    require_count(fitted_parameters, "fitted_parameters", 0)
    f, rates, counts = binned(counted(scores, outcomes), None, bins, strategy="count")
    z = _standardised((rates - f) * counts, counts * f * (1 - f))
    statistic = float(z.dot(z))
    return Evidence(statistic, float(chdtrc(max(len(z) - fitted_parameters, 1), statistic)))


def spiegelhalter(scores: Scores, outcomes: ArrayLike | None = None) -> Evidence:
    """Z = sum (y - f)(1 - 2f) / sqrt(sum (1 - 2f)^2 f (1 - f)), two-sided. Positive Z means overconfidence.

    >>> round(spiegelhalter([0.1] * 100, [1] * 16 + [0] * 84).statistic, 9)
    2.0
    """
    total = variance = 0.0
    for f, y, w in chunks(counted(scores, outcomes)):
        lever = 0.5 - f
        weighted = lever if w is None else lever * w
        total += (y - f).dot(weighted)
        variance += (lever * weighted).dot(f * (1 - f))
    z = _ratio(float(total), float(variance))
    return Evidence(z, math.erfc(abs(z) / math.sqrt(2)))


def kolmogorov_smirnov(scores: Scores, outcomes: ArrayLike | None = None) -> Evidence:
    """The largest |running sum of y - f| in order of score, over sqrt(sum f (1 - f)).

    Its reference is the largest |W| of a Brownian motion, which is conservative when few scores are distinct.

    >>> round(kolmogorov_smirnov([0.5] * 100, [1] * 60 + [0] * 40).statistic, 9)
    2.0
    """
    low, high = _excursion(counted(scores, outcomes))
    largest = max(high, -low)
    return Evidence(largest, _series(*_LARGEST, largest))


def kuiper(scores: Scores, outcomes: ArrayLike | None = None) -> Evidence:
    """The range of the running sum of y - f, from 0, over sqrt(sum f (1 - f)), against a Brownian motion's.

    >>> round(kuiper([0.2] * 50 + [0.8] * 50, [1] * 18 + [0] * 32 + [1] * 28 + [0] * 22).statistic, 9)
    3.0
    """
    low, high = _excursion(counted(scores, outcomes))
    return Evidence(high - low, _series(*_RANGE, high - low))


def cox(scores: Scores, outcomes: ArrayLike | None = None) -> Evidence:
    """The likelihood-ratio test of (intercept, slope) = (0, 1) in a logistic fit on logit f.

    It has two degrees of freedom, or one if the scores are constant.

    >>> round(cox([0.5] * 100, [1] * 60 + [0] * 40).p_value, 4)
    0.0448
    """
    sample = counted(scores, outcomes)
    z, y, w = sample.logits, sample.outcomes, sample.weights
    refit = 0.0  # with one outcome only, the best line predicts it without loss
    if 0 < sample.rate < 1:
        intercept, slope = platt_refit(sample).coefficients
        refit = logistic.log_loss(intercept + slope * z, y, w)
    statistic = max(2 * (logistic.log_loss(z, y, w) - refit), 0.0)
    return Evidence(statistic, float(chdtrc(2 if np.ptp(z) else 1, statistic)))


def omnibus(scores: Scores, outcomes: ArrayLike | None = None, bins: int = 10) -> Evidence:
    """Cox's test, for a wrong slope or level, joined by Simes' rule to a chi-squared test, for any other shape.

    The chi-squared sums the binomial deviance, with Williams' correction, over the equal-count groups whose
    variance, sum f (1 - f), is at least 1: in the others one event would decide it. With rare events, Pearson's
    Z^2 gives small p-values several times too often. The statistic is -log10 of min(2 smaller p, larger p).

    >>> round(omnibus([0.5] * 100, [1] * 60 + [0] * 40).p_value, 4)
    0.0453
    """
    sample = counted(scores, outcomes)
    groups = binned(sample, None, bins, strategy="count")
    held = np.add.reduceat(variances(sample), count_starts(sample, bins)) >= 1
    f, rates, counts = (part[held] for part in groups)
    deviances = 2 * counts * (rel_entr(rates, f) + rel_entr(1 - rates, 1 - f))
    shape = max(float((deviances / (1 + (1 / (f * (1 - f)) - 1) / (6 * counts))).sum()), 0.0)
    smaller, larger = sorted([cox(sample).p_value, float(chdtrc(len(f), shape)) if len(f) else 1.0])
    p_value = min(2 * smaller, larger)
    return Evidence(0.0 - math.log10(p_value) if p_value else math.inf, p_value)


def _ratio(total: float, variance: float) -> float:
    """total / sqrt(variance). With no variance, any total but 0 is impossible."""
    return total / math.sqrt(variance) if variance > 0 else total and math.copysign(math.inf, total)


def _standardised(totals: Array, spreads: Array) -> Array:
    """Each group's Z, leaving out groups that are certain and right: they test nothing."""
    if not len(spreads) or least(spreads) > 1e-100:
        return np.asarray(totals / np.sqrt(spreads))
    held = (spreads > 0) | (totals != 0)
    with np.errstate(divide="ignore"):
        z: Array = totals[held] / np.sqrt(spreads[held])
    return np.where(np.abs(z) > 1e100, np.copysign(np.inf, z), z)


def _excursion(sample: Sample) -> tuple[float, float]:
    """The least and greatest standardised running sum of the residuals, counting the 0 it starts from."""
    running, variance = residuals(sample).cumsum(), float(variances(sample).sum())
    return _ratio(min(least(running), 0.0), variance), _ratio(max(greatest(running), 0.0), variance)


def _series(weights: Array, multiples: Array, x: float) -> float:
    """sum of weights * P(Z > multiples * x): the reflection series, which keeps its precision in the tail."""
    return 1.0 if x < 0.25 else min(float(weights.dot(ndtr(multiples * -x))), 1.0)
