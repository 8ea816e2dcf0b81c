"""Learn the weight of each of AutoCalibrator's models, and write calib/calibrators/auto/weights.json.

Usage: python -m benchmarks.auto_learn [--truths T] [--replicates R] [--output FILE]
"""

import argparse
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtri, softmax
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from benchmarks.auto_cases import SIZES
from benchmarks.auto_truths import training_design
from calib import CALIBRATORS, Design
from calib.calibrators.auto import posterior
from calib.calibrators.auto.grid import Grid
from calib.numerics import Array, expit, logit
from calib.sample import Sample

SERIES = 100
RIVALS = ("temperature", "platt", "beta", "quadratic", "centered_isotonic", "venn_abers")
POINTS = (np.arange(400) + 0.5) / 400
RIDGE = 1e-4
NORMAL_90 = ndtri(0.95)


class Evidence(NamedTuple):
    """What one fit leaves for learning, or the same for many, stacked."""

    cell: Array
    evidence: Array  # by model
    products: Array  # E[(f_i - c)(f_j - c)] for models i and j, so that an average has CE^2 = w' products w
    rivals: Array  # each rival's CE
    logits: Array  # by model, at 16 of the points
    variances: Array
    truth: Array


def observe(cell: int, design: Design, sample: Sample, replicate: int) -> Evidence:
    scores, truth = design.at(POINTS)
    grid = Grid.of(sample)
    fits = posterior.fit_all(grid)
    position = np.interp(sample.scale.logits(scores), grid.knots, np.arange(len(grid.knots)))
    left = np.minimum(position.astype(int), len(grid.knots) - 2)
    logits, variances = (rows[:, left] + (rows[:, left + 1] - rows[:, left]) * (position - left) for rows in fits[1:])
    gaps, some = expit(logits) - truth, slice(7 * replicate % 25, None, 25)
    rivals = [np.sqrt(np.mean((CALIBRATORS[name]().fit_map(sample)(scores) - truth) ** 2)) for name in RIVALS]
    parts = (gaps @ gaps.T / len(POINTS), rivals, logits[:, some], variances[:, some], truth[some])
    return Evidence(np.array(cell), fits.evidence.clip(-200), *(np.array(part, np.float32) for part in parts))


def collect(truths: int, replicates: int) -> Evidence:
    seen = []
    for index in tqdm(range(truths), unit=" truths", disable=None):
        design = training_design(SERIES, index)
        for cell, n in enumerate(SIZES, index * len(SIZES)):
            samples = (design.draw(n, [SERIES, cell, replicate]) for replicate in range(replicates))
            seen += [observe(cell, design, one, r) for r, one in enumerate(samples) if 0 < one.rate < 1]
    return Evidence(*map(np.array, zip(*seen, strict=True)))


def cell_means(seen: Evidence, values: Array) -> Array:
    return np.bincount(seen.cell, values) / np.bincount(seen.cell)


def weights_of(rule: Array, seen: Evidence) -> Array:
    """A rule is the offsets, then 5 (power - 1), which puts the power on their scale."""
    return softmax(rule[:-1] + (1 + rule[-1] / 5) * seen.evidence, axis=1).astype(np.float32)


def learn(seen: Evidence, per_fit, per_cell) -> Array:
    """Minimise the mean over cells of per_cell(mean of per_fit(weights)). Each gives a value and a gradient."""
    sizes = np.bincount(seen.cell)

    def objective(rule: Array) -> tuple[float, Array]:
        weights = weights_of(rule, seen)
        losses, slopes = per_fit(weights)
        totals, outer = per_cell(cell_means(seen, losses))
        slopes = weights * (slopes - np.vecdot(slopes, weights)[:, None]) * (outer / sizes)[seen.cell, None]
        gradient = np.append(slopes.sum(axis=0), (slopes * seen.evidence).sum() / 5) / len(sizes)
        return 100 * (totals.mean() + RIDGE * rule @ rule / 2), 100 * (gradient + RIDGE * rule)

    start = np.zeros(seen.evidence.shape[1] + 1)
    return minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": 60}).x


def learn_curve(seen: Evidence, caution: float = 3.0) -> Array:
    """With r a cell's mean CE over its best rival's, the loss is 1.5 ln(r + 0.5) + caution (r - 1.1)+^2."""
    best = np.min([cell_means(seen, rival) for rival in seen.rivals.T], axis=0)

    def per_fit(weights: Array) -> tuple[Array, Array]:
        pulls = (seen.products @ weights[:, :, None])[:, :, 0]
        ce = np.sqrt(np.maximum(np.vecdot(weights, pulls), 1e-12))
        return ce, pulls / ce[:, None]

    def per_cell(ce: Array) -> tuple[Array, Array]:
        r = ce / best
        over = np.maximum(r - 1.1, 0)
        return 1.5 * np.log(r + 0.5) + caution * over**2, (1.5 / (r + 0.5) + 2 * caution * over) / best

    return learn(seen, per_fit, per_cell)


def learn_band(seen: Evidence, curve: Array) -> tuple[Array, float]:
    """Weights with the least interval score, and the factor on the spread that then gives 90% coverage."""
    centre = posterior.mixed(weights_of(curve, seen), seen.logits)
    squares = seen.variances + (seen.logits - centre[:, None]) ** 2
    misses = np.abs(logit(seen.truth.astype(float)).clip(-14, 14) - centre)
    stakes = expit(centre) * expit(-centre)  # turns a distance in logits into one in probability

    def spread(weights: Array) -> Array:
        return np.sqrt((weights[:, None] @ squares)[:, 0] + 1e-12)

    def per_fit(weights: Array) -> tuple[Array, Array]:
        sd = spread(weights)
        beyond = np.maximum(misses - NORMAL_90 * sd, 0)
        slopes = stakes * NORMAL_90 * (1 - 10 * (beyond > 0)) / (2 * sd)
        losses = (stakes * (NORMAL_90 * sd + 10 * beyond)).sum(axis=1)
        return losses, (squares @ slopes.astype(np.float32)[:, :, None])[:, :, 0]

    best = cell_means(seen, per_fit(weights_of(curve, seen))[0])
    # Relative to the curve's own weights, and linear, so that the worst covered cells count for most.
    rule = learn(seen, per_fit, lambda score: (score / best, 1 / best))
    return rule, float(np.quantile(misses / spread(weights_of(rule, seen)), 0.9) / NORMAL_90)


def stored(rule: Array) -> dict:
    offsets = dict(zip(posterior.INCREASING, rule[:-1].round(2).tolist(), strict=True))
    return {"power": round(1 + float(rule[-1]) / 5, 3), "offsets": offsets}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--truths", type=int, default=600)
    parser.add_argument("--replicates", type=int, default=24)
    parser.add_argument("--output", type=Path, default=Path(posterior.__file__).with_name("weights.json"))
    options = parser.parse_args()
    with threadpool_limits(1):
        seen = collect(options.truths, options.replicates)
        curve = learn_curve(seen)
        band, factor = learn_band(seen, curve)
    learned = {"format": 1, "curve": stored(curve), "band": {"factor": round(factor, 3), **stored(band)}}
    options.output.write_text(json.dumps(learned, indent=1) + "\n")


if __name__ == "__main__":
    main()
