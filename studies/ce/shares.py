"""The share of the raw error that a method removes, and temperature's limit."""

from collections.abc import Mapping

from calib import Calibrator, calibrators
from calib.designs import PUBLISHED
from calib.gates import Claim, Ledger
from calib.gates.calibration import NOT_BINDING, binds, skip_unselected
from calib.gates.claims import TIE
from calib.numerics import Array
from calib.simulation import Cell, Estimate, Results

_PUBLISHED_METHODS = ("streaming_isotonic", "nearly_isotonic", "isotonic", "platt", "temperature")
_GATE = "temperature_limit"


def removed(results: Results, design: str, n: int, method: str) -> Array | None:
    """1 - CE / raw CE in each replicate, or None where there is no error to remove."""
    raw = results.estimate(design, n, "raw").mean
    return 1 - results.values(design, n, method) / raw if raw > TIE else None


def judge_temperature(ledger: Ledger, results: Results, methods: Mapping[str, Calibrator], everywhere: bool) -> None:
    """On power, temperature removes under half the share that the weakest other published method removes."""
    experiment = results.experiment
    published = [name for name in _PUBLISHED_METHODS if type(methods.get(name)) is calibrators.CALIBRATORS[name]]
    powers = [name for name, design in experiment.designs.items() if design == PUBLISHED["power"]]
    if not powers:
        skip_unselected(ledger, _GATE, Cell("power", max(experiment.sizes), "temperature"))
    for design in powers:
        for n in experiment.sizes:
            if {"temperature", "platt"} <= set(published):
                skip = None if everywhere or binds(PUBLISHED["power"], n) else NOT_BINDING
                claims = [_under_half(results, Cell(design, n, name), published) for name in ("temperature", "platt")]
                ledger.gate(_GATE, Cell(design, n, "temperature"), claims[0], skip)
                ledger.control(_GATE, Cell(design, n, "platt"), claims[1], skip)
            else:
                ledger.gate(_GATE, Cell(design, n, "temperature"), None, "needs temperature, and platt as its control")


def _under_half(results: Results, cell: Cell, published: list[str]) -> Claim:
    shares = {}
    for method in published:
        values = removed(results, cell.design, cell.n, method)
        assert values is not None  # the power design has error to remove
        shares[method] = Estimate.of(values)
    weakest = min((method for method in published if method != "temperature"), key=lambda method: shares[method].mean)
    share, bound = shares[cell.method], shares[weakest].mean / 2
    return Claim(share.mean < bound, share.mean, bound, f"half the share that {weakest} removes", f"{share:.4f}")
