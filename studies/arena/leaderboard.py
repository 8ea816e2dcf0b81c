"""Rank methods by regret, with intervals from resampling whole replicates."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from calib.numerics import Array
from calib.report.regret import charged_errors, mean_errors, regret
from calib.simulation import Results, generator

_RESAMPLES = 1000
_MOST_BATCHES = 200


class Interval(NamedTuple):
    value: float
    mcse: float
    low: float
    high: float

    @staticmethod
    def of(value: float, resampled: Array) -> "Interval":
        """A resample that misses every usable replicate of some cell has no figure, and is passed over."""
        resampled = resampled[np.isfinite(resampled)]
        if len(resampled) < _RESAMPLES / 10:
            return Interval(value, np.nan, np.nan, np.nan)
        low, high = np.quantile(resampled, [0.025, 0.975])
        return Interval(value, float(resampled.std(ddof=1)), float(low), float(high))

    def __str__(self) -> str:
        return f"{self.value:.2f}" + (f" ({self.low:.2f} to {self.high:.2f})" if np.isfinite(self.high) else "")


class Standing(NamedTuple):
    method: str
    overall: Interval  # the geometric mean of regret over all cells
    by_size: list[Interval]
    worst: Interval
    worst_cell: tuple[str, int]
    worst_apart: Interval | None  # among the designs set apart
    tied_with: list[str]  # the 95% interval of the paired ratio includes 1


def standings(results: Results, methods: Sequence[str], apart: Collection[str] = ()) -> list[Standing]:
    """Best first. The intervals cover Monte Carlo error on these designs, not the choice of designs.

    The designs in `apart` count in the mean, but have a worst cell of their own.
    """
    designs, sizes = list(results.experiment.designs), results.experiment.sizes
    logs = np.log(regret(mean_errors(results, methods)))  # (designs, sizes, methods)
    resampled = np.log(regret(_resampled_errors(results, methods)))  # (resamples, designs, sizes, methods)
    overall, overall_resampled = logs.mean(axis=(0, 1)), resampled.mean(axis=(1, 2))
    order = np.argsort(overall, kind="stable")

    def tied(one: int, other: int) -> bool:
        with np.errstate(invalid="ignore"):
            ratio = Interval.of(0, overall_resampled[:, one] - overall_resampled[:, other])
        return ratio.low <= 1e-9 and ratio.high >= -1e-9

    def worst(m: int, among: Array) -> tuple[Interval, tuple[str, int]]:
        d, s = divmod(int(np.where(among[:, None], logs[..., m], -1).argmax()), len(sizes))
        return Interval.of(np.exp(logs[d, s, m]), np.exp(resampled[:, d, s, m])), (designs[d], sizes[s])

    table, aside = [], np.array([design in apart for design in designs])
    aside &= not aside.all()
    for m in order:
        by_size = [
            Interval.of(np.exp(logs[:, size, m].mean()), np.exp(resampled[:, :, size, m].mean(axis=1)))
            for size in range(len(sizes))
        ]
        table.append(
            Standing(
                methods[m],
                Interval.of(np.exp(overall[m]), np.exp(overall_resampled[:, m])),
                by_size,
                *worst(m, ~aside),
                worst(m, aside)[0] if aside.any() else None,
                [methods[other] for other in order if other != m and tied(m, other)],
            )
        )
    return table


def _resampled_errors(results: Results, methods: Sequence[str]) -> Array:
    """Replicate i shares its random numbers across all cells, so it is resampled in all of them at once."""
    experiment = results.experiment
    batches = min(experiment.replicates, _MOST_BATCHES)
    starts = np.arange(batches) * experiment.replicates // batches
    picks = (generator(experiment.seed, 0, stream=7).random((_RESAMPLES, batches)) * batches).astype(np.intp)
    counts = np.array([np.bincount(row, minlength=batches) for row in picks], dtype=np.float64)
    errors = np.full((_RESAMPLES, len(experiment.designs), len(experiment.sizes), len(methods)), np.nan)
    for d, design in enumerate(experiment.designs):
        for s, n in enumerate(experiment.sizes):
            for m, values in enumerate(charged_errors(results, design, n, methods)):
                totals, done = (
                    np.vecdot(counts, np.add.reduceat(part, starts))
                    for part in (np.nan_to_num(values), np.isfinite(values) * 1.0)
                )
                np.divide(totals, done, out=errors[:, d, s, m], where=done > 0)
    return errors
