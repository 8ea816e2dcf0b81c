"""Exact measures of a map f against the true curve c."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import rel_entr

from calib.designs import Design
from calib.errors import require, unknown
from calib.measures.integration import Resolved, resolve
from calib.measures.level_sets import level_sets
from calib.numerics import Array


def ce(fit: Resolved) -> float:
    """Calibration error: sqrt E[(f - c)^2]."""
    return math.sqrt(excess_brier(fit))


def excess_brier(fit: Resolved) -> float:
    """The Brier score of f less that of the truth, which is CE^2."""
    f, c = fit.values, fit.rule.truth
    if fit.shuffled:  # f and c are independent
        return fit.mean(f * f + c * c) - 2 * fit.mean(f) * fit.mean(c)
    gap = f - c
    return fit.mean(gap * gap)


def l1(fit: Resolved) -> float:
    """E|f - c|, with panels cut where f crosses c."""
    u, gap = _gaps(fit)
    at = np.flatnonzero(gap[:-1] * gap[1:] < 0)
    crossings = u[at] + (u[at + 1] - u[at]) * gap[at] / (gap[at] - gap[at + 1])
    cut = fit.on(np.union1d(fit.rule.edges, crossings))
    return cut.mean(np.abs(cut.values - cut.rule.truth))


def max_error(fit: Resolved) -> float:
    """The largest |f - c| over all but the outer 1e-9 of the scores at each end."""
    u, gap = _gaps(fit)
    largest = 0.0
    for _ in range(3):
        at = int(np.abs(gap).argmax())
        largest = max(largest, abs(float(gap[at])))
        u = np.linspace(u[max(at - 1, 0)], u[min(at + 1, len(u) - 1)], 65)
        gap = _gap_at(fit, u)
    return largest


def excess_log_loss(fit: Resolved) -> float:
    """E[KL(c, f)]: the log loss of f less that of the truth. Infinite if f is ever certain and wrong."""
    # The integrand is singular where f runs into 0 or 1, so panels shrink geometrically towards those edges.
    edges = fit.rule.edges
    ends = fit.values.reshape(len(edges) - 1, -1)[:, [0, -1]]
    nearness = np.minimum(ends, 1 - ends)
    steep = nearness.min(axis=1) < nearness.max(axis=1) / 2
    halvings = 2.0 ** -np.arange(1, 20)
    cuts = edges[:-1][steep, None] + np.diff(edges)[steep, None] * np.append(halvings, 1 - halvings)
    fine = fit.on(np.union1d(edges, cuts))
    held = fine.rule.weights > 0
    f, c = fine.values[held], fine.rule.truth[held]
    if fit.map.pieces == "smooth":  # a logistic map reaches 1 by rounding alone
        f = f.clip(max=1 - 2.0**-53)
    losses = rel_entr(c, f) + rel_entr(1 - c, 1 - f)
    counted = np.isfinite(losses) | (fine.rule.weights[held] > 1e-12)
    return float(fine.rule.weights[held][counted].dot(losses[counted]))


def reliability(fit: Resolved) -> float:
    """E[(f - E[y | f])^2]: the part of CE^2 that estimators of "ECE" aim at."""
    return max(excess_brier(fit) - lost_resolution(fit), 0.0)


def lost_resolution(fit: Resolved) -> float:
    """E[(E[y | f] - c)^2]: the part of CE^2 due to giving different truths the same prediction."""
    fine, _, given = level_sets(fit)
    return fine.mean((given - fine.rule.truth) ** 2)


def auc_lost(fit: Resolved) -> float:
    """The population AUC of the score less that of f. Negative where f mends a curve that is not monotone."""
    # Mann-Whitney: AUC = 1/2 + E[(c - m) R] / (m (1 - m)), for mid-rank R and base rate m.
    # The score's mid-rank can be taken as u, because c is constant across a tie.
    fine, ranks, _ = level_sets(fit)
    rate = fit.design.base_rate
    return fine.mean((fine.rule.truth - rate) * (fine.rule.u - ranks)) / (rate * (1 - rate))


def mean_gap(fit: Resolved) -> float:
    """E[f] - E[y]: the error in the expected count, per row."""
    return fit.mean(fit.values - fit.rule.truth)


MEASURES: dict[str, Callable[[Resolved], float]] = {
    measure.__name__: measure
    for measure in (
        ce,
        l1,
        max_error,
        excess_brier,
        excess_log_loss,
        reliability,
        lost_resolution,
        auc_lost,
        mean_gap,
    )
}


def bias_and_variance(first: Resolved, second: Resolved) -> tuple[float, float]:
    """From fits f and g to independent samples: E[(f - c)(g - c)] and E[(f - g)^2] / 2.

    They are unbiased for the squared bias and the variance, whose sum is the mean of CE^2.
    """
    edges = np.union1d(first.rule.edges, second.rule.edges)
    one, other = first.on(edges), second.on(edges)
    f, g, c = one.values, other.values, one.rule.truth
    return one.mean((f - c) * (g - c)), one.mean((f - g) ** 2) / 2


def exact_error(design: Design, fitted: Any, measure: str = "ce") -> float:
    """An exact measure (CE by default) of a fitted calibrator, a map, or any function of an array of scores.

    >>> from calib.designs import PUBLISHED
    >>> round(exact_error(PUBLISHED["slope"], lambda scores: scores), 9)
    0.106759644
    """
    if measure not in MEASURES:
        raise unknown("measure", measure, MEASURES)
    resolved = resolve(design, fitted)
    require(
        measure in ("ce", "excess_brier", "mean_gap") or not (resolved.shuffled or len(resolved.rule.edges) == 2),
        f"{measure} needs predictions that depend on the score alone",
    )
    return MEASURES[measure](resolved)


def _gaps(fit: Resolved) -> tuple[Array, Array]:
    """f - c at the nodes and on each side of every edge."""
    edges = fit.rule.edges
    u = np.unique(np.concatenate([fit.rule.u, edges - 1e-11, edges + 1e-11]).clip(1e-9, 1 - 1e-9))
    return u, _gap_at(fit, u)


def _gap_at(fit: Resolved, u: Array) -> Array:
    scores, truth = fit.design.at(u)
    gap: Array = fit.map(scores) - truth
    return gap
