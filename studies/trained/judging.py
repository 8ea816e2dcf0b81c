"""Measures of a calibrated model on new rows whose true probability p = P(y | x) is known.

With c = E[y | score], E[(f - p)^2] = E[(f - c)^2] + E[(c - p)^2]. The first part is CE^2. The second is what the
score does not know, which no calibrator can remove. c has no closed form, but it barely changes among 20 rows of
neighbouring score: there the variance of f - p estimates the second part, and its squared mean, less the
noise of that mean, the first.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from calib import Calibrator
from calib.maps import Map
from calib.measures import auc, binned_ece, brier
from calib.measures.scoring import platt_refit
from calib.numerics import Array
from calib.sample import Sample
from calib.simulation import Procedure, fit_maps, generator
from studies.trained.training import Scored, Training

NEIGHBOURS = 20
NEW_ROWS = 40_000


@dataclass(eq=False)
class Judged:
    """A fitted map beside the data. Each public method is a measure."""

    map: Map
    design: Training
    data: Scored

    @cached_property
    def _forecasts(self) -> Array:
        return self.map(self.data.new.scores)

    @property
    def _truth(self) -> Array:
        assert self.data.new.truth is not None
        return self.data.new.truth

    @cached_property
    def _parts(self) -> tuple[Array, Array]:
        """For each run of neighbours, estimates of (f - c)^2 and of (c - p)^2."""
        gaps = (self._forecasts - self._truth).reshape(-1, NEIGHBOURS)
        within = gaps.var(axis=1, ddof=1)
        return gaps.mean(axis=1) ** 2 - within / NEIGHBOURS, within

    def _population(self, scores: Array) -> Sample:
        """Each row counts as an event with weight p and as a non-event with weight 1 - p."""
        weights = np.concatenate([self._truth, 1 - self._truth])
        return Sample.of(np.tile(scores, 2), np.repeat([1, 0], len(scores)), weights, self.data.new.scale.kind)

    def ce(self) -> float:
        return _root(self._parts[0])

    def ce_noise(self) -> float:
        """An estimate of the error in `ce`: half the gap between its values on alternate runs, scaled to an sd."""
        return abs(_root(self._parts[0][::2]) - _root(self._parts[0][1::2])) / 2 * math.sqrt(math.pi / 2)

    def irreducible(self) -> float:
        return _root(self._parts[1])

    def slope(self) -> float:
        """The raw score's calibration slope."""
        return float(platt_refit(self._population(self.data.new.scores)).coefficients[1])

    def outside(self) -> float:
        """The share of raw scores outside [0, 1]."""
        return float((np.abs(self.data.new.scores - 0.5) > 0.5).mean())

    def auc(self) -> float:
        return auc(self._population(self._forecasts))

    def count_ratio(self) -> float:
        """The forecast number of events over the true expected number."""
        return float(self._forecasts.sum() / self._truth.sum())

    def true_brier(self) -> float:
        return float(((self._forecasts - self._truth) ** 2 + self._truth * (1 - self._truth)).mean())

    def seeming_brier(self) -> float:
        """On the rows that the calibrator was fitted to."""
        return brier(self.map(self.data.calibration.scores), self.data.calibration.outcomes)

    def seeming_ece(self) -> float:
        return binned_ece(self.map(self.data.calibration.scores), self.data.calibration.outcomes)

    def exact_squared_ce(self) -> float:
        """For a linear model of a linear truth, where c is a one-dimensional integral."""
        given = self.design.features.given(self.data.fitted.coef_[0], self.data.features)
        return float(((self._forecasts - given) ** 2).mean())

    def squared_ce(self) -> float:
        return float(self._parts[0].mean())

    def squared_distance(self) -> float:
        """E[(f - p)^2], both parts together."""
        return float(((self._forecasts - self._truth) ** 2).mean())


@dataclass(frozen=True, kw_only=True)
class TrainAndCalibrate(Procedure):
    """Train the design's model once, then fit each calibrator to its scores.

    `raw_scores` are further measures for a method that learns nothing.
    """

    scores: tuple[str, ...]
    raw_scores: tuple[str, ...] = ()

    block = 5

    def measures(self, method: Calibrator) -> tuple[str, ...]:
        return self.scores if method.learns else self.scores + self.raw_scores

    def draw(self, design: Training, n: int, seed: int, replicate: int) -> Scored:
        return design.run(n, NEW_ROWS, generator(seed, replicate, self.draws.stream))

    def evaluate(self, method: Calibrator, design: Training, data: Scored) -> list[float]:
        judged = Judged(fit_maps(method, [data.calibration])[0], design, data)
        measures: list[Callable[[], float]] = [getattr(judged, name) for name in self.measures(method)]
        return [measure() for measure in measures]


def _root(squares: Array) -> float:
    return math.sqrt(max(squares.mean(), 0.0))
