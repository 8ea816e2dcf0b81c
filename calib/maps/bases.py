"""Sets of functions of the logit z, on which logistic maps are linear."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from calib.errors import require
from calib.maps.base import NO_BREAKPOINTS, Stored
from calib.numerics import Array
from calib.numerics.search import Locator


class Basis(Stored, ABC):
    """k functions of z."""

    @abstractmethod
    def columns(self, z: Array) -> Array:
        """Their values, with shape (k, n)."""

    def combine(self, coefficients: Array, z: Array) -> Array:
        """coefficients @ columns(z), summed term by term: BLAS would round a row by its position."""
        combined: Array = (coefficients[:, None] * self.columns(z)).sum(axis=0)
        return combined

    @property
    def joins(self) -> Array:
        """The values of z at which the functions change formula."""
        return NO_BREAKPOINTS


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
        combined: Array = highest if lower else np.full(len(z), highest)
        for coefficient in reversed(lower):
            combined = combined * z
            combined += coefficient
        return combined


@dataclass(frozen=True)
class LogOdds(Basis, tag="log_odds"):
    """1, ln q and -ln(1 - q): a constant and the two terms of z = logit q."""

    def columns(self, z: Array) -> Array:
        shared = np.log1p(np.exp(-np.abs(z)))
        columns = np.empty((3, len(z)))
        columns[0] = 1.0
        np.subtract(np.minimum(z, 0.0), shared, out=columns[1])
        np.add(np.maximum(z, 0.0), shared, out=columns[2])
        return columns


@dataclass(eq=False)
class Spline(Basis, tag="spline"):
    """Natural cubic splines on k >= 2 strictly increasing knots: k functions, straight beyond the ends.

    The first two are 1 and z - knots[0]. The coefficient of each other one is the spline's second
    derivative at an inner knot, so with those at zero the spline is a straight line.

    >>> Spline(np.array([0.0, 1.0, 2.0])).combine(np.array([0.0, 0.0, 6.0]), np.array([1.0, 3.0])).tolist()
    [1.0, 12.0]
    """

    knots: Array

    def columns(self, z: Array) -> Array:
        return self._evaluate(self._cubics, z)

    def combine(self, coefficients: Array, z: Array) -> Array:
        return self._evaluate((coefficients[:, None] * self._cubics).sum(axis=1), z)

    @property
    def joins(self) -> Array:
        return self.knots

    def verify(self) -> None:
        require(len(self.knots) > 1 and (np.diff(self.knots) > 0).all(), "a spline's knots must increase")

    def roughness(self) -> Array:
        """The matrix S for which b' S b is the integral of f''(z)^2."""
        spans = np.diff(self.knots)
        left, right = self._bends[:, :-1], self._bends[:, 1:]
        matrix: Array = (left * spans) @ (2 * left + right).T + (right * spans) @ (left + 2 * right).T
        return matrix / 6

    @cached_property
    def _bends(self) -> Array:
        """The second derivative of each function (row) at each knot (column)."""
        bends = np.eye(len(self.knots), k=-1)
        bends[1, 0] = 0.0
        return bends

    @cached_property
    def _cubics(self) -> Array:
        """Taylor coefficients at the start of each piece, shaped (4 powers, k functions, k + 1 pieces)."""
        h, left, right = np.diff(self.knots), self._bends[:, :-1], self._bends[:, 1:]
        cubics = np.zeros((4, len(self.knots), len(self.knots) + 1))
        values, slopes = cubics[:2]
        slopes[:, 2:] = (h * (left + right) / 2).cumsum(axis=1)
        slopes[1] = 1.0
        values[:, 2:] = (h * slopes[:, 1:-1] + h * h * (2 * left + right) / 6).cumsum(axis=1)
        values[0] = 1.0
        cubics[2, :, 1:-1] = left / 2
        cubics[3, :, 1:-1] = (right - left) / (6 * h)
        return cubics

    @cached_property
    def _locate(self) -> Locator:
        return Locator(self.knots)

    def _evaluate(self, cubics: Array, z: Array) -> Array:
        piece = self._locate(z)
        past = z - self.knots.take(piece - 1, mode="clip")
        total: Array = cubics[3].take(piece, axis=-1)
        for power in (2, 1, 0):
            total *= past
            total += cubics[power].take(piece, axis=-1)
        return total
