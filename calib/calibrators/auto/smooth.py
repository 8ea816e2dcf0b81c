"""Curves of any shape: Gaussian processes around a straight line in the logit."""

from typing import NamedTuple

import numpy as np

from calib.calibrators.auto.grid import Grid
from calib.calibrators.auto.laplace import Curves
from calib.numerics import Array, Indices


class Process(NamedTuple):
    """g(t) = sum of c_j cos(pi j t), where var c_j falls as (1 + (j / corner)^2)^-decay and g has this sd."""

    sd: float
    corner: float
    decay: float
    axis: int = 0  # what the curve is straight in when g = 0: the logit (0) or the place (1)


# g is the log of the slope, so these always increase.
RISING = {
    "gentle": Process(0.3, 1.5, 1.5),
    "bent": Process(0.7, 1.5, 1.5),
    "wavy": Process(0.6, 5, 1.5),
    "rough": Process(1.2, 5, 1.2),
    "ranked": Process(0.6, 2.5, 1.5, axis=1),
    "ranked_rough": Process(1.2, 5, 1.2, axis=1),
}
# g is added to the line.
FREE = {
    "ripple": Process(0.15, 5, 1.5),
    "free": Process(0.4, 2, 2),
    "free_rough": Process(0.6, 2, 1.2),
    "wild": Process(1.5, 2, 1.5, axis=1),
}


def terms(grid: Grid) -> int:
    """How many cosines to keep."""
    return min(max(int(1.9 * grid.n**0.25), 8), 60)


def _cosines(grid: Grid, place: Array, processes: dict[str, Process]) -> tuple[Array, Array]:
    """Each process's scaled cosines (models, terms, places), and its centred axis (models, bins)."""
    sd, corner, decay, axis = np.array(list(processes.values())).T[:, :, None]
    j = np.arange(1, terms(grid) + 1)
    spectrum = (1 + (j / corner) ** 2) ** -decay
    scales = sd * np.sqrt(2 * spectrum / spectrum.sum(axis=1, keepdims=True))
    ranked = 5 * grid.place + 0.05 * np.arcsinh(grid.z)
    axes = np.where(axis, ranked - grid.centre(ranked), grid.z - grid.centre(grid.z))
    return scales[:, :, None] * np.cos(np.pi * j[:, None] * place), axes


def rising_curves(grid: Grid) -> Curves:
    """a + the integral of exp(b + g) along the axis, less its mean."""
    cosines, axes = _cosines(grid, (grid.place[1:] + grid.place[:-1]) / 2, RISING)
    basis = np.concatenate([np.full_like(cosines[:, :1], 0.7), cosines], axis=1)
    gaps, share, level = np.diff(axes), grid.information / grid.information.sum(), grid.centre(grid.pilot)

    def curves(u: Array, chosen: Indices) -> tuple[Array, Array]:
        rises = gaps[chosen, None] * np.exp((u[:, None, 1:] @ basis[chosen] - 0.2).clip(max=12))
        jacobian = np.zeros((*u.shape, len(share)))
        np.cumsum(rises * basis[chosen], axis=2, out=jacobian[:, 1:, 1:])
        jacobian -= (jacobian @ share)[:, :, None]
        jacobian[:, 0] = 1.0
        return level + u[:, :1] + jacobian[:, 1] / 0.7, jacobian

    return curves


def free_curves(grid: Grid) -> Curves:
    """a + b axis + g."""
    cosines, axes = _cosines(grid, grid.place, FREE)
    basis = np.concatenate([np.ones_like(axes[:, None]), 0.6 * axes[:, None], cosines], axis=1)
    line = grid.centre(grid.pilot) + 0.8 * axes

    def curves(u: Array, chosen: Indices) -> tuple[Array, Array]:
        jacobian = basis[chosen]
        return line[chosen] + (u[:, None] @ jacobian)[:, 0], jacobian

    return curves
