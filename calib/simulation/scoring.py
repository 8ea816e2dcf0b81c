"""The procedures that fit a calibrator and hold its map against the truth."""

import dataclasses
import functools
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calib.calibrators import Calibrator
from calib.calibrators.controls import Shuffling
from calib.designs import Design, Rule
from calib.errors import unknown
from calib.maps import Map
from calib.measures.exact import MEASURES, bias_and_variance
from calib.measures.integration import resolve
from calib.measures.structure import in_range, ordered
from calib.numerics import Array
from calib.sample import Sample
from calib.simulation.procedure import Procedure

STRUCTURE = ("in_range", "ordered")
_ACROSS = ("squared_bias", "variance")  # these fit a second, independent sample
_TWIN_STREAM = 1_000_003


def fit_maps(method: Calibrator, samples: Sequence[Sample]) -> list[Map]:
    """Fit as a study does: a sample with one outcome only is refused, and so counted as a failure."""
    if method.learns:
        for sample in samples:
            sample.require_both_outcomes()
    return method.fit_maps(samples)


@dataclass(frozen=True, kw_only=True)
class FitAndScore(Procedure):
    """Fit each calibrator and take exact measures of its map.

    With `points` = (count, seed), integrals become means over that many random scores.
    """

    scores: tuple[str, ...] = ("ce",)
    points: tuple[int, int] | None = None

    def __post_init__(self) -> None:
        for name in self.scores:
            if name not in (choices := (*MEASURES, *STRUCTURE, *_ACROSS)):
                raise unknown("measure", name, choices)

    def measures(self, method: Calibrator) -> tuple[str, ...]:
        return ("ce",) if isinstance(method, Shuffling) else self.scores

    def rule(self, design: Design) -> Rule:
        """The nodes on which a design's own constants should be taken, to match the measures."""
        return design.base_rule if self.points is None else _random_rule(design, *self.points)

    def draw(self, design: Design, n: int, seed: int, replicate: int) -> tuple[Sample, ...]:
        sources = [self.draws]
        if "squared_bias" in self.scores or "variance" in self.scores:
            sources.append(dataclasses.replace(self.draws, stream=self.draws.stream + _TWIN_STREAM))
        return tuple(design.sample(*source.uniforms(n, seed, replicate)) for source in sources)

    def evaluate(self, method: Calibrator, design: Design, data: tuple[Sample, ...]) -> list[float]:
        return self.evaluate_many(method, design, [data])[0]

    def evaluate_many(
        self, method: Calibrator, design: Design, data: Sequence[tuple[Sample, ...]]
    ) -> list[list[float]]:
        fits = list(zip(*(fit_maps(method, samples) for samples in zip(*data, strict=True)), strict=True))
        if not method.learns and all(maps[0] is fits[0][0] for maps in fits):
            return [self._score(method, design, fits[0])] * len(fits)
        return [self._score(method, design, maps) for maps in fits]

    def _score(self, method: Calibrator, design: Design, maps: tuple[Map, ...]) -> list[float]:
        fit = resolve(design, maps[0], None if self.points is None else self.rule(design))
        across = bias_and_variance(fit, resolve(design, maps[1])) if len(maps) > 1 else ()
        row = []
        for name in self.measures(method):
            if name in MEASURES:
                row.append(MEASURES[name](fit))
            elif name in STRUCTURE:
                row.append(float(in_range(fit) if name == "in_range" else ordered(fit, method.order)))
            else:
                row.append(across[_ACROSS.index(name)])
        return row


@dataclass(frozen=True, kw_only=True)
class Portrait(Procedure):
    """For reports: each fitted curve at the scores `Portrait.grid(design)`, then the fit's time in seconds."""

    @staticmethod
    def grid(design: Design) -> tuple[Array, Array]:
        """Scores across the middle 99% of a design, and the truth at each."""
        return design.at(np.linspace(0.005, 0.995, 60))

    def measures(self, method: Calibrator) -> tuple[str, ...]:
        return (*(f"at_{point}" for point in range(60)), "seconds")

    def evaluate(self, method: Calibrator, design: Design, data: Sample) -> Array:
        start = time.process_time()
        (fitted,) = fit_maps(method, [data[:]])  # a fresh sample, with no work shared from other methods
        seconds = time.process_time() - start
        return np.append(fitted(data.shared("grid", lambda: self.grid(design)[0])), seconds)


@functools.lru_cache(maxsize=8)
def _random_rule(design: Design, count: int, seed: int) -> Rule:
    return design.rule_at(np.sort(np.random.default_rng(seed).random(count)))
