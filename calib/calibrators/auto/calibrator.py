"""The calibrator itself."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, softmax

from calib.calibrators.auto.families import FAMILIES
from calib.calibrators.auto.grid import Grid
from calib.calibrators.auto.posterior import MODELS, fit_all
from calib.calibrators.base import Calibrator
from calib.maps.tilted import Tilted
from calib.numerics import Array, expit, logit
from calib.numerics.pooling import isotonic_blocks
from calib.sample import Sample


@dataclass(eq=False, kw_only=True)
class AutoCalibrator(Calibrator):
    """An average of many curves, each weighted by its evidence."""

    monotone: bool = True

    order = "strict"

    def _fit(self, sample: Sample) -> tuple[Tilted, Array, Array]:
        grid = Grid.of(sample)
        fits = fit_all(grid)
        weights = softmax(fits.evidence)
        logits = logit((weights @ expit(fits.logits)).clip(1e-12, 1 - 1e-7))
        spread = np.sqrt(weights @ (fits.variances + (fits.logits - logits) ** 2))
        values = logits - 1e-3 * np.arcsinh(grid.knots)
        if self.monotone:
            blocks = isotonic_blocks(values, grid.information + 1e-9)
            values = blocks.rates.repeat(np.diff(blocks.edges))
        return Tilted(grid.knots, values, 1e-3, sample.scale), weights, spread

    def fit_map(self, sample: Sample) -> Tilted:
        return self._fit(sample)[0]

    def _learn(self, sample: Sample) -> None:
        self.map_, self._weights, self._spread = self._fit(sample)
        self.scale_ = sample.scale

    def band(self, scores: ArrayLike, level: float = 0.9) -> tuple[Array, Array]:
        """Pointwise limits for the true probability at each score."""
        centre = logit(self.predict(scores))
        assert isinstance(self.map_, Tilted)
        spread = np.interp(self.scale_.logits(np.asarray(scores, float)), self.map_.knots, self._spread)
        reach = ndtri((1 + level) / 2) * spread
        return expit(centre - reach), expit(centre + reach)

    def describe(self) -> str:
        """What the fit found, in a sentence."""
        best = MODELS[int(self._weights.argmax())]
        return (
            f"The scores look {FAMILIES[best].finding if best in FAMILIES else 'irregularly miscalibrated'}."
        )
