"""Straight lines between logits, with a slight tilt that keeps distinct scores distinct."""

from dataclasses import dataclass

import numpy as np

from calib.errors import require
from calib.maps.base import Map
from calib.maps.piecewise import Linear
from calib.maps.scale import PROBABILITY, Scale
from calib.numerics import Array, expit
from calib.numerics.chunks import in_chunks


@dataclass(eq=False)
class Tilted(Map, tag="tilted"):
    """expit(g(z) + tilt * asinh z), where z is the score's logit.

    g is straight between the points (knots[i], values[i]) and flat beyond them. If the values never
    decrease and the tilt is positive, the map strictly increases on the whole line.
    """

    knots: Array
    values: Array
    tilt: float
    scale: Scale = PROBABILITY

    def __call__(self, scores: Array) -> Array:
        line = Linear(self.knots, self.values).prepared()

        def evaluate(part: Array) -> Array:
            z = self.scale.logits(part)
            return expit(line(z) + self.tilt * np.arcsinh(z))

        return in_chunks(evaluate, scores)

    def verify(self) -> None:
        require(len(self.values) == len(self.knots) > 0, "the map's knots and values do not match in number")
        require((np.diff(self.knots) > 0).all(), "the map's knots must strictly increase")
        require(0 <= self.tilt <= 1, f"the stored tilt must be from 0 to 1, not {self.tilt!r}")

    @property
    def breakpoints(self) -> Array:
        return expit(self.knots)
