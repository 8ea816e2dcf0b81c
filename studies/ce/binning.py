"""Binned ECE finds error in a perfect forecaster, and more of it with more bins."""

from dataclasses import dataclass

from calib import Design, exact_error
from calib.calibrators.controls import Raw
from calib.designs import PUBLISHED
from calib.gates import Ledger, always_below
from calib.measures import binned_ece
from calib.report import Table
from calib.sample import Sample
from calib.simulation import Cell, Draws, Experiment, Procedure, Results

ROWS = 10_000
BINS = (5, 20, 200)


@dataclass(frozen=True, kw_only=True)
class Bin(Procedure):
    def measures(self, method: Raw) -> tuple[str, ...]:
        return (*(f"ece_{bins}" for bins in BINS), "true_error")

    def evaluate(self, method: Raw, design: Design, data: Sample) -> list[float]:
        return [*(binned_ece(data, bins=bins) for bins in BINS), exact_error(design, method.fit_map(data))]


def experiment(draws: Draws, replicates: int, seed: int) -> Experiment:
    """It needs no distortion, so it runs whichever are selected."""
    return Experiment(Bin(draws=draws), {"perfect": PUBLISHED["identity"]}, [ROWS], {"raw": Raw()}, replicates, seed)


def judge_binning(ledger: Ledger, results: Results) -> Table:
    cell = Cell("perfect", ROWS, "raw")
    fewest, *_, most, exact = results.matrix(*cell).T
    basis = f"no rise from {BINS[0]} bins to {BINS[-1]}"
    ledger.gate("binned_ece", cell, always_below(fewest - most, 0.0, basis))
    ledger.control("binned_ece", cell._replace(method="exact_ce"), always_below(exact - exact, 0.0, basis))
    row = {f"{bins} bins": f"{results.estimate(*cell, f'ece_{bins}'):.4f}" for bins in BINS}
    row["exact CE"] = f"{results.estimate(*cell, 'true_error'):.4f}"
    return Table("binned-ece", f"Binned ECE of a perfect forecaster, on {ROWS:,} rows.", [row])
