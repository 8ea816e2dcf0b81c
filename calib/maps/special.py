"""Maps that no formula of ours describes: the input itself, foreign code, and a shuffle."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from calib.maps.base import Map
from calib.maps.scale import PROBABILITY, Scale
from calib.numerics import Array


@dataclass(eq=False)
class Identity(Map, tag="identity"):
    """The score, read as a probability."""

    scale: Scale = PROBABILITY

    pieces = "linear"

    def __call__(self, scores: Array) -> Array:
        return self.scale.probabilities(scores).copy()


@dataclass(eq=False)
class Opaque(Map):
    """Any function of an array of scores. It is given a copy, which it may overwrite."""

    function: Callable[[Array], Array]

    pieces = "unknown"

    def __call__(self, scores: Array) -> Array:
        values = np.asarray(self.function(scores.copy()), dtype=np.float64)
        if values.shape != scores.shape:
            raise ValueError(f"{len(scores)} scores gave predictions of shape {values.shape}")
        return values


@dataclass(eq=False)
class Shuffled(Map):
    """Another map's answers, handed to the wrong rows."""

    inner: Map

    def __call__(self, scores: Array) -> Array:
        return np.random.default_rng(0).permutation(self.inner(scores))
