"""Pool a sample into bins, on which every model is fitted."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from calib.numerics import Array, expit, logit, softplus
from calib.numerics.pooling import isotonic_blocks
from calib.sample import Sample

_BEYOND = np.array([0.01, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0])  # empty bins past each end, in logits
_WIDEST = 60.0  # models see no logit beyond this


@dataclass(eq=False)
class Grid:
    """Bins in increasing order, with empty ones at each end that carry the curve past the data."""

    knots: Array  # each bin's logit
    z: Array  # the logit that the models see: the same, but with exact 0 and 1 drawn in
    place: Array  # from 0 to 1: a blend of rank, score and logit
    events: Array
    counts: Array

    @staticmethod
    def of(sample: Sample) -> "Grid":
        scores, rates, counts = sample.pooled
        counts = counts * _rows_per_weight(sample.weights)
        logits = sample.scale.logits(scores)
        low, high = _limits(scores, logits) if sample.scale.kind == "probability" else (-_WIDEST, _WIDEST)
        z = logits.clip(low, high)
        ranks = counts.cumsum()
        size = min(max(int(1.6 * math.sqrt(ranks[-1])), 24), 1000)
        place = (2 * _stretch(ranks - counts / 2) + _stretch(expit(z)) + _stretch(np.arcsinh(z))) / 4
        if len(z) <= size:
            starts = np.flatnonzero(np.diff(z, prepend=-np.inf) > 1e-9)
        else:
            starts = np.unique(place.searchsorted(np.arange(size) / size * place[-1]))
        totals, events, z_sums, place_sums = (
            np.add.reduceat(values, starts) for values in (counts, counts * rates, counts * z, counts * place)
        )
        knots = np.concatenate([z[0] - _BEYOND[::-1], z_sums / totals, z[-1] + _BEYOND])
        empty = np.zeros(len(_BEYOND))
        return Grid(
            knots,
            knots.clip(low, high),
            np.concatenate([empty, place_sums / totals, empty + 1]),
            np.concatenate([empty, np.minimum(events, totals), empty]),
            np.concatenate([empty, totals, empty]),
        )

    @cached_property
    def n(self) -> float:
        return float(self.counts.sum())

    @cached_property
    def q(self) -> Array:
        return expit(self.z)

    @cached_property
    def log_q(self) -> Array:
        return -softplus(-self.z)

    @cached_property
    def log_rest(self) -> Array:
        """ln(1 - q)."""
        return -softplus(self.z)

    @cached_property
    def probit(self) -> Array:
        return np.asarray(-np.sign(self.z) * ndtri(expit(-np.abs(self.z))))

    @cached_property
    def pilot(self) -> Array:
        """Logits to start from: isotonic regression with half an event of each kind added to each block."""
        held = self.counts > 0
        edges, rates, counts = isotonic_blocks(self.events[held] / self.counts[held], self.counts[held])
        centres = np.add.reduceat((self.counts * self.place)[held], edges[:-1]) / counts
        return np.asarray(np.interp(self.place, centres, logit((rates * counts + 0.5) / (counts + 1))))

    @cached_property
    def information(self) -> Array:
        """Each bin's information about its logit, under the pilot."""
        p = expit(self.pilot)
        return np.asarray(self.counts * (p * (1 - p) + 1e-12))

    def centre(self, values: Array) -> float:
        """The mean over the bins, weighted by information."""
        return float(self.information.dot(values) / self.information.sum())


def _rows_per_weight(weights: Array | None) -> float:
    """Whole weights count rows. Any others are relative, and are scaled to Kish's effective number of rows."""
    if weights is None:
        return 1.0
    largest = float(weights.max())
    if largest <= 1e12 and (weights == weights.round()).all():
        return 1.0
    relative = weights / largest
    return float(relative.sum() / relative.dot(relative)) / largest


def _limits(scores: Array, logits: Array) -> tuple[float, float]:
    """Exact 0 and 1 come from rounding or from votes, so they sit just past the other scores."""
    inner = logits[int(scores[0] == 0) : len(scores) - int(scores[-1] == 1)]
    low = inner[:1].min(initial=-3.0) - 1.2 if scores[0] == 0 else -_WIDEST
    high = inner[-1:].max(initial=3.0) + 1.2 if scores[-1] == 1 else _WIDEST
    return max(low, -_WIDEST), high


def _stretch(values: Array) -> Array:
    """Increasing values, moved to run from 0 to 1."""
    return np.asarray((values - values[0]) / max(values[-1] - values[0], 1e-9))
