"""Fit every model to a grid, and average them."""

import numpy as np

from calib.calibrators.auto import families, jumps, smooth
from calib.calibrators.auto.grid import Grid
from calib.calibrators.auto.laplace import Fits, fit_models
from calib.numerics import expit

MODELS = (*families.FAMILIES, *smooth.RISING, *smooth.FREE, *jumps.JUMPS)


def fit_all(grid: Grid) -> Fits:
    """One row per name in MODELS."""
    means, sds = (
        np.array([getattr(f, part) for f in families.FAMILIES.values()], float) for part in ("mean", "sd")
    )
    size = smooth.terms(grid) + 2
    parts = [
        fit_models(families.family_curves(grid, means, sds), len(means), families.SIZE, grid)[0],
        fit_models(smooth.rising_curves(grid), len(smooth.RISING), size, grid)[0],
        fit_models(smooth.free_curves(grid), len(smooth.FREE), size, grid)[0],
    ]
    parts.append(jumps.fit_jumps(grid, expit(parts[0].logits[MODELS.index("far")])))
    return Fits(*map(np.concatenate, zip(*parts, strict=True)))
