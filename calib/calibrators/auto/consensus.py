"""Move weight to the models that are precise and agree with the average.

The plain average has the least squared error, which its rare large misses dominate. CE is judged in ratios, and the
weights with the least expected log of the squared error satisfy w_i = posterior_i / risk_i, normalised.
"""

from typing import NamedTuple

import numpy as np

from calib.calibrators.auto.grid import Grid
from calib.calibrators.auto.laplace import Fits
from calib.numerics import Array, expit

_ROUNDS = 2  # more gave no gain
_DOUBT = 4.0  # the multiple of a model's own variance that counts as its risk
_FLOOR = 0.05  # in variances of one parameter, for the identity, which has none


class Agreement(NamedTuple):
    """Means over the rows, in squared probability. Leading axes, if any, run over samples."""

    products: Array  # of models i and j, as differences from one curve
    doubts: Array  # each model's risk, were the average to equal it

    @staticmethod
    def of(fits: Fits, grid: Grid) -> "Agreement":
        p, shares = expit(fits.logits), grid.counts / grid.n
        gaps = p - p[fits.evidence.argmax()]
        variances = (fits.variances * (p * (1 - p)) ** 2) @ shares
        return Agreement((gaps * shares) @ gaps.T, _DOUBT * variances + _FLOOR * grid.information.sum() / grid.n**2)

    def pulls(self, weights: Array) -> Array:
        return np.asarray((self.products @ weights[..., None])[..., 0])

    def risks(self, weights: Array) -> Array:
        """The squared error to expect of this average, if each model in turn were right."""
        pulls = self.pulls(weights)
        distances = np.einsum("...ii->...i", self.products) - 2 * pulls + np.vecdot(weights, pulls)[..., None]
        return np.asarray(np.maximum(distances, 0) + self.doubts)

    def rounds(self, posterior: Array) -> list[Array]:
        """The weights at the start and after each round."""
        weights = [posterior]
        for _ in range(_ROUNDS):
            moved = posterior / self.risks(weights[-1])
            weights.append(moved / moved.sum(axis=-1, keepdims=True))
        return weights
