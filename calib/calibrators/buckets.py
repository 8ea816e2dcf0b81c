"""Running outcome rates in equal-width buckets: the state of the two streaming isotonic calibrators."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from calib.calibrators.base import StreamingCalibrator, require_count, require_within
from calib.errors import require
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
            require(len(state.rates) == self.buckets, "`buckets` has changed since the first batch; fit again")
            return self._stream(state, sample, batch_size)
        fresh = Rates(centres(self.buckets), np.zeros(self.buckets, dtype=bool), sample.scale)
        key = ("rates", self.buckets, self.blend, batch_size)
        return sample.shared(key, lambda: self._stream(fresh, sample, batch_size))

    def _stream(self, state: Rates, sample: Sample, batch_size: int) -> Rates:
        rows = batch_size * max(1, _MOST_CELLS // self.buckets)
        for start in range(0, len(sample), rows):
            state = self._blend(state, *self._tally(sample, slice(start, start + rows), batch_size))
        return state

    def _tally(self, sample: Sample, rows: slice, batch_size: int) -> tuple[Array, Array]:
        """Events and weight, each with shape (batches, buckets)."""
        cells = (sample.probabilities[rows] * self.buckets).clip(0, self.buckets - 1).astype(np.intp)
        size = -(-len(cells) // batch_size) * self.buckets
        if size > self.buckets:
            cells += np.arange(0, size, self.buckets).repeat(batch_size)[: len(cells)]
        weights = None if sample.weights is None else sample.weights[rows]
        events = sample.outcomes[rows] if weights is None else sample.outcomes[rows] * weights
        shape = (-1, self.buckets)
        return np.bincount(cells, events, size).reshape(shape), np.bincount(cells, weights, size).reshape(shape)

    def _blend(self, state: Rates, events: Array, weights: Array) -> Rates:
        # rate <- (1 - gain) rate + gain * batch rate, unrolled over the batches.
        present = weights > 0
        gain = present * float(self.blend)
        fresh = (present.any(axis=0) > state.reached).nonzero()[0]
        gain[present.argmax(axis=0)[fresh], fresh] = 1.0
        kept = np.multiply.accumulate(1 - gain[::-1])[::-1]
        gain[:-1] *= kept[1:]
        gain *= events / (weights + ~present)
        reached = state.reached.copy()
        reached[fresh] = True
        return Rates(np.minimum(kept[0] * state.rates + gain.sum(axis=0), 1.0), reached, state.scale)
