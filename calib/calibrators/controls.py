"""The uncalibrated input, and the deliberately bad methods that gates must fail."""

from dataclasses import dataclass

import numpy as np

from calib.calibrators.base import Calibrator
from calib.calibrators.isotonic import IsotonicCalibrator
from calib.maps import PROBABILITY, Identity, Linear, Map, Shuffled, Steps
from calib.maps.base import NO_BREAKPOINTS
from calib.sample import Sample

# One object each, so that a study integrates them once and not once per replicate.
_IDENTITY = Identity()
_REVERSED = Linear(np.array([0.0, 1.0]), np.array([1.0, 0.0]))
_TOO_HIGH = Linear(np.array([0.0, 1.0]), np.array([1.0, 2.0]))


@dataclass(eq=False, kw_only=True)
class Raw(Calibrator):
    """Returns the input unchanged."""

    order = "strict"
    learns = False

    def fit_map(self, sample: Sample) -> Map:
        return _IDENTITY if sample.scale.kind == PROBABILITY.kind else Identity(sample.scale)


@dataclass(eq=False, kw_only=True)
class Constant(Calibrator):
    """Predicts the training base rate: the right mean, and no resolution."""

    order = "increasing"

    def fit_map(self, sample: Sample) -> Map:
        return Steps(NO_BREAKPOINTS, np.array([sample.rate]))


@dataclass(eq=False, kw_only=True)
class Shuffling(Calibrator):
    """Isotonic regression with its answers permuted: the right histogram, on the wrong rows."""

    def fit_map(self, sample: Sample) -> Map:
        return Shuffled(IsotonicCalibrator().fit_map(sample))


@dataclass(eq=False, kw_only=True)
class Reversed(Calibrator):
    """Predicts 1 - score, while claiming to keep the ranking."""

    order = "strict"
    learns = False

    def fit_map(self, sample: Sample) -> Map:
        return _REVERSED


@dataclass(eq=False, kw_only=True)
class OutOfRange(Calibrator):
    """Predicts 1 + score."""

    order = "strict"
    learns = False

    def fit_map(self, sample: Sample) -> Map:
        return _TOO_HIGH
