"""Running outcome rates in equal-width buckets: the state of the two streaming isotonic calibrators."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from calib.calibrators.base import StreamingCalibrator, require_count, require_within
from calib.maps import Scale
from calib.numerics import Array
from calib.sample import Sample

_MOST_CELLS = 2**14  # batches x buckets tallied at a time


class Rates(NamedTuple):
    rates: Array
    reached: Array
    scale: Scale


@functools.cache
def centres(buckets: int) -> Array:
    points = (np.arange(buckets) + 0.5) / buckets
    points.flags.writeable = False
    return points


@dataclass(eq=False, kw_only=True)
class BucketCalibrator(StreamingCalibrator[Rates]):
    """Each rate starts at its bucket's centre. The first batch to reach a bucket sets its rate, and later
    ones blend in with weight `blend`. Sample weights weigh rows within a batch.
    """

    buckets: int = 50
    blend: float = 0.3

    def validate(self) -> None:
        super().validate()
        require_count(self.buckets, "buckets", 2, 100_000)
        require_within(self.blend, "blend", 0, 1)

    def update(self, state: Rates | None, sample: Sample, batch_size: int) -> Rates:
        if state is not None:
            return self._stream(state, sample, batch_size)
        fresh = Rates(centres(self.buckets), np.zeros(self.buckets, dtype=bool), sample.scale)
        key = ("rates", self.buckets, self.blend, batch_size)
        return sample.shared(key, lambda: self._stream(fresh, sample, batch_size))

    def _stream(self, state: Rates, sample: Sample, batch_size: int) -> Rates:
        rows = batch_size * max(1, _MOST_CELLS // self.buckets)
        for start in range(0, len(sample), rows):
            state = self._blend(state, *self._tally(sample[start : start + rows], batch_size))
        return state

    def _tally(self, sample: Sample, batch_size: int) -> tuple[Array, Array]:
        """Events and weight, each with shape (batches, buckets)."""
        cells = (sample.probabilities * self.buckets).astype(np.intp)
        np.minimum(cells, self.buckets - 1, out=cells)
        firsts = np.arange(0, -(-len(sample) // batch_size) * self.buckets, self.buckets)
        cells += firsts.repeat(min(batch_size, len(sample)))[: len(sample)]
        cells *= 2
        cells += sample.outcomes != 0
        tally = np.bincount(cells, sample.weights, 2 * len(firsts) * self.buckets).reshape(
            -1, self.buckets, 2
        )
        return tally[..., 1], tally[..., 0] + tally[..., 1]

    def _blend(self, state: Rates, events: Array, weights: Array) -> Rates:
        # rate <- (1 - gain) rate + gain * batch rate, unrolled over the batches.
        present = weights > 0
        visits = present.cumsum(axis=0) + state.reached
        gain = np.where(visits == 1, 1.0, self.blend) * present
        kept = (1 - gain)[::-1].cumprod(axis=0)[::-1]
        gain[:-1] *= kept[1:]
        rates = kept[0] * state.rates + (gain * events / np.where(present, weights, 1)).sum(axis=0)
        return Rates(np.minimum(rates, 1.0), visits[-1] > 0, state.scale)
