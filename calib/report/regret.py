"""Regret: a method's mean CE in a cell over that of the cell's best method."""

from collections.abc import Sequence

import numpy as np

from calib.numerics import Array
from calib.report.parts import Figure, HeatMap
from calib.simulation import Estimate, Results


def charged_errors(results: Results, design: str, n: int, methods: Sequence[str]) -> Array:
    """CE by method and replicate. Failing must not pay, so a failure costs the worst CE of its replicate.

    The raw scores are among those. NaN remains for a replicate, or a method, that has no result at all.
    """
    errors = np.array([results.values(design, n, method) for method in methods])
    done = ~np.isnan(errors)
    worst = np.fmax.reduce(errors, axis=0)
    if "raw" in results.experiment.methods:
        worst = np.maximum(worst, results.values(design, n, "raw"))
    return np.where(done | ~done.any(axis=1, keepdims=True), errors, worst)


def mean_errors(results: Results, methods: Sequence[str]) -> Array:
    """Mean charged CE, with shape (designs, sizes, methods). NaN where every replicate failed."""
    designs, sizes = results.experiment.designs, results.experiment.sizes
    return np.array(
        [[[Estimate.of(row).mean for row in charged_errors(results, d, n, methods)] for n in sizes] for d in designs]
    )


def regret(errors: Array) -> Array:
    """Divide by the least along the last axis. A method with no result has infinite regret."""
    known = np.where(np.isnan(errors), np.inf, np.maximum(errors, 1e-12))
    best = known.min(axis=-1, keepdims=True)
    ratios: Array = known / np.where(np.isinf(best), 1.0, best)
    return ratios


def regret_figure(results: Results, methods: Sequence[str]) -> Figure:
    """One heat map of designs by methods for each size."""
    ratios = regret(mean_errors(results, methods))
    charts = [
        HeatMap(f"Regret at n = {n:,}", list(results.experiment.designs), methods, ratios[:, size], 1, 8, log=True)
        for size, n in enumerate(results.experiment.sizes)
    ]
    return Figure("regret", "Regret: mean CE over that of the best method in the row. Darker is worse.", charts)
