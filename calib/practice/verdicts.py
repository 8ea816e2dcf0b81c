"""Whether scores are calibrated, and how to say so."""

import math
from typing import NamedTuple

import numpy as np

from calib import measures
from calib.measures.forecasts import variances
from calib.practice.perfect import Forecasts, simulate
from calib.sample import Sample

LEVEL = 0.05
MISCALIBRATED = "miscalibrated"
NO_SIGN = "no sign of miscalibration"
TOO_FEW = "too few rows to tell"
NOT_PROBABILITIES = "not probabilities"

# A chi-squared test on 2 degrees of freedom at LEVEL / 2 has 80% power at this root noncentrality.
_REACH = 3.4
_BLIND_BEYOND = 2.0  # a test that could miss odds this many times off has not shown much
_ASYMPTOTIC_FROM = 50  # sum f (1 - f), below which the large-sample p-value can be too small
_NULL_REPLICATES = 1000


class Judgement(NamedTuple):
    verdict: str
    p_value: float
    detectable: float  # the factor by which all the odds must be off for the test to notice, 4 times in 5


def judge(sample: Sample, seed: int = 0, comparisons: int = 1) -> Judgement:
    """The recommended test at the 5% level, with Bonferroni's correction for several comparisons.

    Where events are few, a rejection stands only if it is as rare among perfect forecasters on these scores.
    """
    information = float(variances(sample).sum())
    p_value = measures.RECOMMENDED_TEST(sample).p_value
    if measures.certain_misses(sample):
        p_value = 0.0
    elif 1e-6 < p_value * comparisons < LEVEL and information < _ASYMPTOTIC_FROM:
        null = simulate(Forecasts.of(sample, 1), ["test"], _NULL_REPLICATES, seed).values("yours", 2, "test", "p_value")
        p_value = max(p_value, 1 - float(np.mean(null > p_value * (1 + 1e-6))))
    p_value = min(p_value * comparisons, 1.0)
    detectable = math.exp(_REACH / math.sqrt(information)) if information > 0.01 else math.inf
    verdict = MISCALIBRATED if p_value < LEVEL else TOO_FEW if detectable > _BLIND_BEYOND else NO_SIGN
    return Judgement(verdict, p_value, detectable)


def p_text(p_value: float) -> str:
    """
    >>> p_text(0.0312), p_text(1e-9)
    ('0.031', '< 0.001')
    """
    return "< 0.001" if p_value < 0.001 else f"{p_value:.3f}"


def opening(judgement: Judgement, error: float) -> str:
    """The verdict as a sentence or two. `error` is the estimated root mean square error."""
    p = f"p {'' if judgement.p_value < 0.001 else '= '}{p_text(judgement.p_value)}"
    if judgement.verdict == MISCALIBRATED:
        size = f", with a root mean square error of about {error:.2g}" if error > 0 else ""
        return f"These scores are miscalibrated ({p}){size}."
    if judgement.verdict == NO_SIGN:
        return (
            f"There is no sign of miscalibration ({p}). "
            f"Odds that were all off by a factor of {judgement.detectable:.3g} would usually have shown."
        )
    factor = f"{judgement.detectable:.2g}" if judgement.detectable < 10 else "10"
    return f"There are too few rows to tell ({p}): odds that were all off by a factor of {factor} could go unseen."
