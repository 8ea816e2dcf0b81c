"""The detector's size and power, and the two comparisons that the controls get past."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from calib import Design, IsotonicCalibrator
from calib.calibrators.controls import Constant, Shuffling
from calib.designs import PUBLISHED
from calib.gates import FALSE_ALARMS, Claim, Ledger, always_below, mean_near, rate_above, rate_within
from calib.gates.calibration import BINDING_N, skip_unselected
from calib.gates.claims import TIE
from calib.measures import max_abs_z
from calib.numerics import Array
from calib.numerics.pooling import Pooled
from calib.report import Table
from calib.sample import Sample
from calib.simulation import Cell, Draws, Experiment, Procedure, Results

ROWS = 20_000
LEVEL = 0.05
# Chance can fail the size gate on the three true maps and on clean input, and the comparison of means.
_ERROR = FALSE_ALARMS / 5
_UNCORRECTED = float(-ndtri(LEVEL / 2))
_ONLY_PUBLISHED = "binds only on the published designs"


@dataclass(frozen=True)
class OrderedDraws(Draws):
    """Rows in order of score, so that the test sorts nothing: ordered uniforms are scaled sums of exponentials."""

    def uniforms(self, n: int, seed: int, replicate: int) -> Array:
        u = super().uniforms(n + 1, seed, replicate)
        sums = np.log(1 - u[0]).cumsum()
        u[0] = sums / sums[-1]
        return u[:, :n]


@dataclass(frozen=True, kw_only=True)
class Detect(Procedure):
    """Run the max-abs-Z test on the true map or on the raw scores. The method is "truth" or "raw"."""

    def measures(self, method: str) -> tuple[str, ...]:
        return ("rejects", "rejects_uncorrected")

    def evaluate(self, method: str, design: Design, data: Sample) -> list[float]:
        assert data.truth is not None
        z, p_value = max_abs_z(Sample(data.truth, data.outcomes) if method == "truth" else data)
        return [p_value < LEVEL, z > _UNCORRECTED]


class _Pair(NamedTuple):
    training: Sample
    fresh: Sample


@dataclass(frozen=True, kw_only=True)
class Contrast(Procedure):
    """Fit a control, and judge it on fresh rows by its mean, its histogram and the detector."""

    def measures(self, method: Constant | Shuffling) -> tuple[str, ...]:
        return ("mean_difference", "histogram_gap", "rejects")

    def draw(self, design: Design, n: int, seed: int, replicate: int) -> _Pair:
        u, v = self.draws.uniforms(2 * n, seed, replicate)
        return _Pair(design.sample(u[:n], v[:n]), design.sample(np.sort(u[n:]), v[n:]))

    def evaluate(self, method: Constant | Shuffling, design: Design, data: _Pair) -> list[float]:
        training, fresh = data
        forecasts = method.fit_map(training)(fresh.scores)
        isotonic = fresh.shared("isotonic", lambda: IsotonicCalibrator().fit_map(training)(fresh.scores))
        # Groups are formed by score, not by forecast: the rows are in that order already.
        judged = Sample(forecasts, fresh.outcomes)
        judged.pooled = Pooled(forecasts, fresh.outcomes, np.ones(len(fresh)))
        distance = float(np.abs(np.sort(forecasts) - isotonic).mean())  # Wasserstein-1
        return [float(forecasts.mean()) - fresh.rate, distance, max_abs_z(judged).p_value < LEVEL]


def experiments(designs: Mapping[str, Design], draws: Draws, replicates: int, seed: int) -> dict[str, Experiment]:
    controls = {"constant": Constant(), "shuffling": Shuffling()}
    first = dict([next(iter(designs.items()))])
    return {
        "detector": Experiment(
            Detect(draws=draws), designs, [ROWS], {"truth": "truth", "raw": "raw"}, replicates, seed
        ),
        "contrasts": Experiment(Contrast(draws=Draws(stream=2)), first, [BINDING_N], controls, 100, seed),
    }


def judge_detector(ledger: Ledger, results: Results) -> Table:
    rows = []
    for name, design in results.experiment.designs.items():
        skip = None if design in PUBLISHED.values() else _ONLY_PUBLISHED
        for method in ("truth", "raw"):
            cell = Cell(name, ROWS, method)
            rejects, uncorrected = results.matrix(*cell).T
            if method == "truth" or design.raw_ce < TIE:
                ledger.gate("detector_size", cell, rate_within(rejects, LEVEL, _ERROR), skip)
                control = cell._replace(method=f"{method}_uncorrected")
                ledger.control("detector_size", control, rate_within(uncorrected, LEVEL, _ERROR), skip)
            else:
                ledger.gate("detector_power", cell, rate_above(rejects, LEVEL, _ERROR), skip)
                control = cell._replace(method="never_rejects")
                ledger.control("detector_power", control, rate_above(np.zeros(len(rejects)), LEVEL, _ERROR), skip)
        rows.append(
            {
                "design": name,
                "true map": f"{results.estimate(name, ROWS, 'truth', 'rejects'):.4f}",
                "raw scores": f"{results.estimate(name, ROWS, 'raw', 'rejects'):.4f}",
                "true map, test uncorrected": f"{results.estimate(name, ROWS, 'truth', 'rejects_uncorrected'):.4f}",
            }
        )
    if not any(verdict.gate == "detector_power" for verdict in ledger.gates):
        skip_unselected(ledger, "detector_power", Cell("slope", ROWS, "raw"))
    count = results.experiment.replicates
    caption = f"Detector: how often max-abs-Z rejects at {LEVEL}, over {count:,} samples of {ROWS:,}."
    return Table("detector", caption, rows)


def judge_contrasts(ledger: Ledger, results: Results) -> Table:
    """Each control gets past one usual comparison, and the detector rejects both."""
    ((name, design),) = results.experiment.designs.items()
    skip = None if design in PUBLISHED.values() else _ONLY_PUBLISHED
    constant, shuffling = Cell(name, BINDING_N, "constant"), Cell(name, BINDING_N, "shuffling")

    def same_mean(gaps: Array) -> Claim:
        return mean_near(gaps, 0.0, _ERROR, "no gap between mean forecast and mean outcome")

    def same_histogram(cell: Cell) -> Claim:
        return always_below(results.values(*cell, "histogram_gap"), 2 * TIE, "no distance from isotonic's outputs")

    gaps = results.values(*constant, "mean_difference")
    ledger.gate("contrast_means", constant, same_mean(gaps), skip)
    ledger.control("contrast_means", constant._replace(method="constant_plus_0.02"), same_mean(gaps + 0.02), skip)
    ledger.gate("contrast_histograms", shuffling, same_histogram(shuffling), skip)
    ledger.control("contrast_histograms", constant, same_histogram(constant), skip)
    for cell in (constant, shuffling):
        ledger.gate("contrast_detected", cell, rate_above(results.values(*cell, "rejects"), LEVEL, _ERROR), skip)
    never = rate_above(np.zeros(len(gaps)), LEVEL, _ERROR)
    ledger.control("contrast_detected", constant._replace(method="never_rejects"), never, skip)
    rows = [
        {
            "control": cell.method,
            "mean forecast - mean outcome": f"{results.estimate(*cell, 'mean_difference'):.4f}",
            "distance from isotonic's histogram": f"{results.estimate(*cell, 'histogram_gap'):.4f}",
            "detector rejects": f"{results.estimate(*cell, 'rejects'):.2f}",
        }
        for cell in (constant, shuffling)
    ]
    caption = f"Contrasts on {name}: the constant has the right mean and the shuffler the right histogram."
    return Table("contrasts", caption, rows)
