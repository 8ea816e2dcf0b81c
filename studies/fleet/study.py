"""The worked example, then the same over many fleets."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from calib.calibrators.base import require_within
from calib.calibrators.controls import Raw
from calib.errors import require
from calib.gates import FALSE_ALARMS, Ledger, always, mean_below, mean_near
from calib.gates.claims import TIE
from calib.numerics import Array
from calib.report import Figure, Section, Table
from calib.report.dots import mean_dots
from calib.simulation import Cell, Draws, Estimate, Experiment, Results, summary_row
from studies.fleet import example
from studies.fleet.procedure import BUCKETS, TRUTH, Decide
from studies.study import Ademp, Conclusion, Settings, Study

_FIXED = {"raw": Raw(), "buckets": BUCKETS}
_COLUMNS = {
    "count error, %": ("count_error", 100, "+.2f"),
    "absolute, %": ("absolute_count_error", 100, ".2f"),
    "Brier": ("brier", 1, ".4f"),
    "AUC": ("auc", 1, ".4f"),
    "replaced, %": ("replaced", 100, ".1f"),
    "cost per van": ("cost", 1, ".2f"),
}


@dataclass(kw_only=True)
class FleetStudy(Study):
    false_alarm_cost: float = 100.0
    miss_cost: float = 400.0

    def __post_init__(self) -> None:
        require_within(self.false_alarm_cost, "false_alarm_cost", 1e-9, 1e12)
        require_within(self.miss_cost, "miss_cost", 1e-9, 1e12)

    def experiments(self, settings: Settings) -> dict[str, Experiment]:
        require(settings.designs, "select at least one distortion")
        procedure = Decide(false_alarm_cost=self.false_alarm_cost, miss_cost=self.miss_cost)
        methods, seed = {**_FIXED, **settings.calibrators, TRUTH: TRUTH}, settings.seed
        # The gates have their own experiment: other costs or designs can leave nothing for calibration to gain.
        fixed = Decide(draws=Draws(stream=1), false_alarm_cost=100.0, miss_cost=400.0)
        return {
            "example": example.experiment(),
            "fleets": Experiment(procedure, settings.designs, settings.sizes, methods, settings.replicates, seed),
            "gates": Experiment(
                fixed, {"reference": example.FLEET}, [example.VANS], {**_FIXED, TRUTH: TRUTH}, 300, seed
            ),
        }

    def conclude(self, settings: Settings, results: Mapping[str, Results]) -> Conclusion:
        fleets, ledger = results["fleets"], Ledger()
        replayed = example.judge(ledger, results["example"])
        _judge(ledger, results["gates"])
        threshold = Decide(false_alarm_cost=self.false_alarm_cost, miss_cost=self.miss_cost).threshold
        excess = {cell: _excess(fleets, cell) for cell in fleets.experiment.cells() if cell.method != TRUTH}
        rows = [
            cell._asdict()
            | {
                title: f"{Estimate.of(unit * fleets.values(*cell, measure)):{spec}}"
                for title, (measure, unit, spec) in _COLUMNS.items()
            }
            | {"above the least": f"{Estimate.of(excess[cell]):.3f}" if cell in excess else ""}
            for cell in fleets.experiment.cells()
        ]
        caption = (
            f"Means over {settings.replicates:,} fleets, on the odd rows. A needless replacement costs "
            f"{self.false_alarm_cost:g} and a failure {self.miss_cost:g}, so the threshold is {threshold:.3g}."
        )
        raw = Cell(next(iter(settings.designs)), settings.sizes[-1], "raw")
        after = raw._replace(method="buckets")
        before_error, after_error = (100 * fleets.values(*cell, "count_error") for cell in (raw, after))
        return Conclusion(
            "The van fleet",
            f"The example's scores order {example.values(results['example'])['over_order']:.0%} more batteries than "
            f"fail. Over {settings.replicates:,} fleets on {raw.design}, the error in the expected count is "
            f"{Estimate.of(before_error):+.2f}% before calibration and {Estimate.of(after_error):+.2f}% after, and "
            f"decisions cost {Estimate.of(excess[raw]):.2f} a van more than they must before and "
            f"{Estimate.of(excess[after]):.2f} after.",
            [
                Section("The worked example", [replayed, example.diagram(results["example"])]),
                Section("Over many fleets", [Table("fleets", caption, rows), _figure(fleets, raw)]),
            ],
            ledger,
            Ademp(
                "Show what miscalibration costs in an expected count and in decisions, and that AUC misses it.",
                f"The designs {', '.join(settings.designs)}; {settings.replicates:,} fleets from seed {settings.seed}. "
                "Calibrators are fitted on the even rows and judged on the odd rows.",
                "The expected number of failures, and the least expected cost.",
                f"{', '.join(fleets.experiment.methods)}. The buckets are 0.1 wide, with all above 0.7 in the last.",
                "Relative error in the count, Brier score, AUC, and the expected cost of the decisions.",
            ),
            {"excess_cost": {f"{c.design}.{c.n}.{c.method}": Estimate.of(v).mean for c, v in excess.items()}},
            [summary_row(cell, "excess_cost", values) for cell, values in excess.items()],
        )


def _excess(results: Results, cell: Cell, measure: str = "cost") -> Array:
    """A measure less that of the true risks, fleet by fleet."""
    return np.asarray(results.values(*cell, measure) - results.values(cell.design, cell.n, TRUTH, measure))


def _judge(ledger: Ledger, results: Results) -> None:
    procedure, error = results.experiment.procedure, FALSE_ALARMS / 3
    assert isinstance(procedure, Decide)
    raw, buckets, _ = results.experiment.cells()
    exact = procedure.exact_raw_cost(example.FLEET)
    for cell, of_raw, of_buckets in ((raw, ledger.gate, ledger.control), (buckets, ledger.control, ledger.gate)):
        cost = results.values(*cell, "cost")
        of_raw("exact_cost", cell, mean_near(cost, exact, error, "the raw score's cost by quadrature"))
        of_raw("auc_unmoved", cell, always(np.abs(_excess(results, cell, "auc")) < TIE, "the AUC of the true risks"))
        of_buckets("count_unbiased", cell, mean_near(results.values(*cell, "count_error"), 0.0, error, "no error"))
        of_buckets("cost_falls", cell, mean_below(cost - results.values(*raw, "cost"), 0.0, error, "the raw cost"))


def _figure(results: Results, where: Cell) -> Figure:
    cells = [where._replace(method=method) for method in results.experiment.methods if method != TRUTH]
    counts = {cell.method: 100 * results.values(*cell, "absolute_count_error") for cell in cells}
    costs = {cell.method: _excess(results, cell) for cell in cells}
    charts = [
        mean_dots("Spare batteries", "absolute error in the count, %", counts, 0),
        mean_dots("Decisions", "cost per van above the least", costs, 0),
    ]
    return Figure("costs", f"On {where.design} with {where.n:,} vans, with 95% Monte Carlo intervals.", charts)
