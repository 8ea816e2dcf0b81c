"""The worked example, replayed from its seed and held to its printed digits."""

from dataclasses import dataclass

import numpy as np

from calib import Design, HistogramBinning
from calib.gates import Claim, Ledger, lower_bound
from calib.measures import auc, brier
from calib.report import Figure, Plot, Series, Table
from calib.sample import Sample
from calib.simulation import Cell, Experiment, NumberedDraws, Procedure, Results
from studies.fleet.procedure import BUCKETS

VANS = 8000
FLEET = Design(risks={"name": "uniform", "loc": 0.02, "scale": 0.58}, reported={"name": "power", "exponent": 0.6})
PRINTED = {
    "expected": "3781",
    "failed": "2447",
    "over_order": "0.55",
    "bucket_2_score": "0.25",
    "bucket_2_rate": "0.10",
    "bucket_5_score": "0.55",
    "bucket_5_rate": "0.39",
    "bucket_7_score": "0.72",
    "bucket_7_rate": "0.59",
    "brier_before": "0.2122",
    "brier_after": "0.1836",
    "brier_floor": "0.1828",
}
_TOTALS = ("expected", "failed", "over_order", "brier_before", "brier_after", "brier_floor", "auc_score", "auc_risk")
_BUCKETS = range(8)
_PARTS = ("score", "rate", "vans", "forecast")
_CELL = Cell("example", VANS, "buckets")


@dataclass(frozen=True, kw_only=True)
class Replay(Procedure):
    def measures(self, method: HistogramBinning) -> tuple[str, ...]:
        return (*_TOTALS, *(f"bucket_{bucket}_{part}" for part in _PARTS for bucket in _BUCKETS))

    def evaluate(self, method: HistogramBinning, design: Design, data: Sample) -> list[float]:
        even, odd = data[::2], data[1::2]
        assert method.edges is not None
        assert data.truth is not None
        expected, failed = data.scores.sum(), data.outcomes.sum()
        forecasts = (odd.scores, method.fit_map(even)(odd.scores), data.truth[1::2])
        row = [expected, failed, expected / failed - 1, *(brier(f, odd.outcomes) for f in forecasts)]
        row += [auc(data), auc(data.truth, data.outcomes)]
        buckets = np.searchsorted(method.edges, odd.scores, "right")
        vans = np.bincount(buckets)
        score, rate, forecast = (np.bincount(buckets, part) / vans for part in (odd.scores, odd.outcomes, forecasts[1]))
        return [*row, *score, *rate, *vans, *forecast]


def experiment() -> Experiment:
    """Replicate 0 is the example's seed. Replicate 1, another fleet, is the control."""
    return Experiment(Replay(draws=NumberedDraws()), {_CELL.design: FLEET}, [VANS], {_CELL.method: BUCKETS}, 2)


def values(results: Results, replicate: int = 0) -> dict[str, float]:
    return dict(zip(results.measures(_CELL.method), results.matrix(*_CELL)[replicate].tolist(), strict=True))


def judge(ledger: Ledger, results: Results) -> Table:
    own, other = values(results), values(results, 1)
    ledger.gate("printed_digits", _CELL, _matches(own))
    ledger.control("printed_digits", _CELL._replace(method="another_seed"), _matches(other))
    rows = [{"figure": name, "printed": text, "replayed": _like(own[name], text)} for name, text in PRINTED.items()]
    rows += [{"figure": name, "replayed": f"{own[name]:.6f}"} for name in ("auc_score", "auc_risk")]
    caption = f"The example's one fleet of {VANS:,} vans. Buckets are fitted on the even rows, and scored on the odd."
    return Table("example", caption, rows)


def diagram(results: Results) -> Figure:
    own = values(results)
    score, rate, vans, forecast = (np.array([own[f"bucket_{b}_{part}"] for b in _BUCKETS]) for part in _PARTS)
    counts = list(zip((rate * vans).round().astype(int), vans.astype(int), strict=True))
    low = [lower_bound(failed, total, 0.025) for failed, total in counts]
    high = [1 - lower_bound(total - failed, total, 0.025) for failed, total in counts]
    charts = [
        Plot(
            title,
            "forecast",
            "share that failed",
            [
                Series("", [0, 0.8], [0, 0.8], kind="guide"),
                Series(label, x, rate, low, high, "points"),
            ],
        )
        for title, label, x in (("Before", "raw", score), ("After", "buckets", forecast))
    ]
    return Figure("reliability", "The example's reliability diagram on the odd rows, with exact 95% intervals.", charts)


def _like(value: float, printed: str) -> str:
    return f"{value:.{len(printed.partition('.')[2])}f}"


def _matches(found: dict[str, float]) -> Claim:
    same = sum(_like(found[name], text) == text for name, text in PRINTED.items())
    return Claim(same == len(PRINTED), same, len(PRINTED), "every printed figure, to its last digit")
