"""Step functions and piecewise linear functions."""

from dataclasses import dataclass

import numpy as np

from calib.maps.base import Map
from calib.maps.scale import PROBABILITY, Scale
from calib.numerics import Array


@dataclass(eq=False)
class _Piecewise(Map):
    """Knots are on the scale of `scale.probabilities(score)`: by default, the score itself."""

    knots: Array
    values: Array
    scale: Scale = PROBABILITY

    pieces = "linear"

    @property
    def breakpoints(self) -> Array:
        return self.knots


class Steps(_Piecewise, tag="steps"):
    """values[i] from knots[i - 1] up to, but not including, knots[i]: one more value than knots."""

    def __call__(self, scores: Array) -> Array:
        return self.values.take(self.knots.searchsorted(self.scale.probabilities(scores), side="right"))


class Linear(_Piecewise, tag="linear"):
    """Straight lines through (knots[i], values[i]), flat beyond the ends. Knots strictly increase."""

    def __call__(self, scores: Array) -> Array:
        x, knots = self.scale.probabilities(scores), self.knots
        if -1e-290 < knots[0] < 1e-290:
            # Knots a subnormal distance apart would give an infinite slope. Scaling by 2^k is exact.
            x, knots = x * 2.0**128, knots * 2.0**128
        values: Array = np.interp(x, knots, self.values)
        return values
