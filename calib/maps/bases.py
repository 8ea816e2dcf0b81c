"""Sets of functions of the logit z, on which logistic maps are linear."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from calib.maps.base import Stored
from calib.numerics import Array


class Basis(Stored, ABC):
    """k functions of z."""

    @abstractmethod
    def columns(self, z: Array) -> Array:
        """Their values, with shape (k, n)."""

    def combine(self, coefficients: Array, z: Array) -> Array:
        """coefficients @ columns(z), summed term by term: BLAS would round a row by its position."""
        combined: Array = (coefficients[:, None] * self.columns(z)).sum(axis=0)
        return combined


@dataclass(frozen=True)
class Polynomial(Basis, tag="polynomial"):
    """1, z, ..., z^degree."""

    degree: int = 1

    def columns(self, z: Array) -> Array:
        columns = np.empty((self.degree + 1, len(z)))
        columns[0] = 1.0
        for power in range(self.degree):
            np.multiply(columns[power], z, out=columns[power + 1])
        return columns

    def combine(self, coefficients: Array, z: Array) -> Array:
        *lower, highest = coefficients.tolist()
        combined = np.full(len(z), highest)
        for coefficient in reversed(lower):
            combined *= z
            combined += coefficient
        return combined
