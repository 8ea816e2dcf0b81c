"""Straight lines between logits, with a slight tilt that keeps distinct scores distinct."""

from dataclasses import dataclass

import numpy as np

from calib.maps.base import Map
from calib.maps.scale import PROBABILITY, Scale
from calib.numerics import Array, expit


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
        z = self.scale.logits(scores).clip(-1e300, 1e300)
        return expit(np.interp(z, self.knots, self.values) + self.tilt * np.arcsinh(z))

    @property
    def breakpoints(self) -> Array:
        if self.scale.kind == "probability":
            return expit(self.knots)
        return self.scale.centre + self.scale.unit * self.knots
