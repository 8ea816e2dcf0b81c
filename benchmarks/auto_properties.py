"""What else AutoCalibrator promises: coverage, little damage, large samples, real forecasts and speed.

Usage: python -m benchmarks.auto_properties {coverage,damage,large,speed} | files FOLDER
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.auto_cases import SIZES, catalogue, held_out
from benchmarks.auto_vs_peers import ratio
from benchmarks.timing import SCORES, draw, race
from calib import CALIBRATORS, AutoCalibrator, Design
from calib.designs import PUBLISHED
from calib.measures import brier, log_loss
from calib.report import Table, table_markdown
from calib.sample import Sample
from calib.simulation import Estimate, Experiment, FitAndScore, Procedure, run

Rows = Iterator[dict[str, str]]


@dataclass(frozen=True, kw_only=True)
class Coverage(Procedure):
    """The share of scores at which the 90% band holds the truth, and the band's mean width."""

    def measures(self, method: AutoCalibrator) -> tuple[str, ...]:
        return "coverage", "width"

    def evaluate(self, method: AutoCalibrator, design: Design, data: Sample) -> tuple[float, float]:
        scores, truth = design.at((np.arange(200) + 0.5) / 200)
        low, high = AutoCalibrator(**method.get_params()).fit(data.scores, data.outcomes).band(scores)
        return ((low <= truth) & (truth <= high)).mean(), (high - low).mean()


def methods(*names: str) -> dict:
    return {name: CALIBRATORS[name]() for name in names}


def coverage(options: argparse.Namespace) -> Rows:
    for truths in options.truths:
        designs = TRUTHS[truths]()
        results = run(Experiment(Coverage(), designs, SIZES, methods("auto"), 100), options.jobs)
        for n in SIZES:
            covered, widths = (
                {name: results.values(name, n, "auto", measure) for name in designs}
                for measure in ("coverage", "width")
            )
            worst = min(covered, key=lambda name: np.nanmean(covered[name]))
            yield {
                "truths": truths,
                "n": str(n),
                "coverage": f"{Estimate.of(np.nanmean(list(covered.values()), axis=0)):.3f}",
                "worst design": f"{Estimate.of(covered[worst]):.3f} ({worst})",
                "mean width": f"{Estimate.of(np.nanmean(list(widths.values()), axis=0)):.4f}",
                "failed fits": str(np.isnan(list(covered.values())).sum()),
            }


def damage(options: argparse.Namespace) -> Rows:
    designs = {
        "identity": PUBLISHED["identity"],
        "wide": Design(scores={"name": "logit_normal", "sd": 2}),
        "narrow": Design(scores={"name": "beta", "a": 8, "b": 8}),
        "rare": Design(scores={"name": "logit_normal", "mean": -4}),
    }
    results = run(Experiment(FitAndScore(), designs, [4000], methods("auto", "platt"), 400), options.jobs)
    for name in designs:
        own, platt = (results.values(name, 4000, method) for method in ("auto", "platt"))
        yield {"scores": name, "CE": f"{Estimate.of(own):.4f}", "over Platt's": f"{ratio(own, platt):.2f}"}


def large(options: argparse.Namespace) -> Rows:
    sizes = (10_000, 100_000, 1_000_000)
    for truths in options.truths:
        designs = TRUTHS[truths]()
        results = run(Experiment(FitAndScore(), designs, sizes, methods("auto", "isotonic"), 6), options.jobs)
        for name in designs:
            last = (results.values(name, sizes[-1], method) for method in ("auto", "isotonic"))
            errors = {f"CE at {n:,}": f"{results.estimate(name, n, 'auto'):.4f}" for n in sizes}
            yield {"truth": name, **errors, "over isotonic's, at the last": f"{ratio(*last):.2f}"}


def speed(options: argparse.Namespace) -> Rows:
    for n in (4000, 1_000_000):
        for kind in SCORES:
            rows = draw(n, kind)
            times = race({name: partial(m.fit, *rows) for name, m in methods("auto", "platt").items()}, 0.3)
            yield {"n": f"{n:,}", "scores": kind} | {name: f"{1e3 * t:.1f} ms" for name, t in times.items()}


def forecasts(folder: Path) -> Iterator[tuple[str, pd.Series, pd.Series]]:
    rain, flares, games, images = (
        pd.read_csv(folder / f"{name}.csv")
        for name in ("niamey_rain_2016", "solar_flares_c1", "nfl_elo_games", "cifar10_resnet110")
    )
    games = games[games.result1 != 0.5]
    yield "Niamey rain", rain.ENS, rain.obs
    yield "Solar flares", flares.DAFFS, flares["rlz.C1"]
    yield "NFL Elo", games.elo_prob1, games.result1
    yield "CIFAR-10", images.confidence, images.true_label == images.pred_label


def files(options: argparse.Namespace) -> Rows:
    """Ten-fold cross-validation, five times over. The error shown is that of the split, not of the sample."""
    from sklearn.model_selection import KFold, cross_val_predict

    splits = [KFold(10, shuffle=True, random_state=seed) for seed in range(5)]
    for title, scores, outcomes in forecasts(options.folder):
        q, y = scores.to_numpy(float), outcomes.to_numpy(float)
        for name, method in methods("auto", "platt", "beta", "spline", "isotonic", "venn_abers").items():
            found = [cross_val_predict(method, q, y, cv=split) for split in splits]
            yield {"file": title, "method": name} | {
                loss.__name__: f"{Estimate.of(np.array([loss(p, y) for p in found])):.5f}" for loss in (brier, log_loss)
            }


TRUTHS = {"catalogue": catalogue, "held_out": held_out}
PARTS = {part.__name__: part for part in (coverage, damage, large, speed, files)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("folder", nargs="?", type=Path, default=Path(), help="holds the four files of forecasts")
    parser.add_argument("--truths", nargs="+", choices=TRUTHS, default=list(TRUTHS))
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    print(table_markdown(Table(options.part, "", list(PARTS[options.part](options)))))


if __name__ == "__main__":
    main()
