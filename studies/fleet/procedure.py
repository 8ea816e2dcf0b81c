"""One fleet: calibrate on the even rows, then count, score and decide on the odd ones."""

from dataclasses import dataclass

import numpy as np

from calib import Calibrator, Design, HistogramBinning
from calib.measures import auc, brier
from calib.numerics import Array
from calib.sample import Sample
from calib.simulation import Procedure, fit_maps

TRUTH = "truth"  # in place of a calibrator: the true risks
BUCKETS = HistogramBinning(edges=[0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7])


@dataclass(frozen=True, kw_only=True)
class Decide(Procedure):
    """A battery is replaced when its probability is above `threshold`, which minimises the expected cost."""

    false_alarm_cost: float
    miss_cost: float

    @property
    def threshold(self) -> float:
        return self.false_alarm_cost / (self.false_alarm_cost + self.miss_cost)

    def costs(self, forecasts: Array, risks: Array) -> Array:
        """Each van's expected cost."""
        return np.where(forecasts > self.threshold, (1 - risks) * self.false_alarm_cost, risks * self.miss_cost)

    def measures(self, method: Calibrator | str) -> tuple[str, ...]:
        return ("count_error", "absolute_count_error", "brier", "auc", "replaced", "cost")

    def evaluate(self, method: Calibrator | str, design: Design, data: Sample) -> list[float]:
        scored = data[1::2]
        risks = scored.truth
        assert risks is not None
        forecasts = risks if isinstance(method, str) else fit_maps(method, [data[::2]])[0](scored.scores)
        judged = Sample.of(forecasts, scored.outcomes, scale="probability")
        # Against the risks, not the outcomes: the error that luck adds is the same for every method.
        error = float(forecasts.sum() / risks.sum()) - 1
        cost = float(self.costs(forecasts, risks).mean())
        return [error, abs(error), brier(judged), auc(judged), float((forecasts > self.threshold).mean()), cost]

    def exact_raw_cost(self, design: Design) -> float:
        rule = design.rule(np.array([self.threshold]))
        return float((rule.weights * self.costs(rule.scores, rule.truth)).sum())
