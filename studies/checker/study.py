"""The checker's detection and false-alarm rates. A trial is one whole comparison, on replicates of its own."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from calib.calibrators.base import require_count
from calib.checking.comparison import ALARM_RATE, POWER, compare, replicates_for
from calib.checking.plan import DESIGNS, SENSITIVITY, SIZES
from calib.gates import FALSE_ALARMS, Ledger, always, margin, rate_at_least, rate_at_most
from calib.numerics import Array
from calib.report import Figure, HeatMap, Section, Table
from calib.simulation import Cell, Draws, Estimate, Experiment, FitAndScore, Results, generator, summary_row
from studies.checker import variants
from studies.checker.rivals import ECE_THRESHOLD, HeldOut
from studies.checker.variants import BUGS, HARMLESS, Thinned, Variant
from studies.study import Ademp, Conclusion, Settings, Study

_CHANGES = BUGS | HARMLESS
_CELLS = len(DESIGNS) * len(SIZES)
_DEFAULT = replicates_for(SENSITIVITY, _CELLS)
_SLOPE, _SMALL = {"slope": DESIGNS["slope"]}, min(SIZES)
# CE falls as n^(-1/2) for a right parametric model and as n^(-1/3) for isotonic, which sets the rows to drop.
_RATES = {variants.temperature: 2, variants.platt: 2, variants.isotonic: 3}
_RISES = (0.2, 0.1)
_ERROR = FALSE_ALARMS / (len(_RATES) * len(_RISES) + 3)
_RESAMPLES = 50


@dataclass(kw_only=True)
class CheckerStudy(Study):
    """`replicates` is the number of trials for the two promised rates; each planted change gets `change_trials`."""

    change_trials: int = 6

    page_only = ("changes", *(f"rise_{rise}" for rise in _RISES), "random")  # trials are what is summarised

    def __post_init__(self) -> None:
        require_count(self.change_trials, "change_trials", 2)

    def experiments(self, settings: Settings) -> dict[str, Experiment]:
        trials, seed = settings.replicates, settings.seed
        fits = {fit.__name__: Variant(function=fit) for change in _CHANGES.values() for fit in change}
        noisy = {f"run_{salt}": Thinned(function=variants.temperature, share=0.5, salt=salt) for salt in (1, 2)}
        power = {"power": DESIGNS["power"]}
        experiments = {
            "changes": Experiment(FitAndScore(), DESIGNS, SIZES, fits, self.change_trials * _DEFAULT, seed),
            "rivals": Experiment(HeldOut(draws=Draws(stream=1)), power, [max(SIZES)], _CHANGES, 2 * trials, seed),
            "random": Experiment(FitAndScore(), _SLOPE, [100], noisy, trials * _CELLS * 100, seed),
        }
        for rise in _RISES:
            methods: dict[str, Any] = {fit.__name__: Variant(function=fit) for fit in _RATES}
            for fit, rate in _RATES.items():
                methods[f"{fit.__name__}_thinned"] = Thinned(function=fit, share=(1 + rise) ** -rate)
            count = trials * replicates_for(rise, _CELLS)
            experiments[f"rise_{rise}"] = Experiment(FitAndScore(), _SLOPE, [_SMALL], methods, count, seed)
        return experiments

    def conclude(self, settings: Settings, results: Mapping[str, Results]) -> Conclusion:
        ledger, trials = Ledger(), settings.replicates
        derived: list[dict[str, Any]] = []
        rows, rates = self._changes(results, ledger, derived)
        promises = [
            *_power(results, trials, ledger, derived),
            *_false_alarms(results["random"], trials, ledger, derived),
        ]
        columns = ["calib check", f"ECE >= {ECE_THRESHOLD}", "Brier test"]
        bugs, harmless = rates[: len(BUGS)].mean(axis=0), rates[len(BUGS) :].mean(axis=0)
        finding = (
            f"Over {len(BUGS)} planted bugs, the baseline comparison alarms in {bugs[0]:.0%} of trials, against "
            f"{bugs[1]:.0%} for a held-out ECE threshold and {bugs[2]:.0%} for a paired Brier test. On {len(HARMLESS)} "
            f"harmless rewrites the three alarm in {harmless[0]:.1%}, {harmless[1]:.1%} and {harmless[2]:.1%}."
        )
        caption = (
            f"Alarm rates. calib check had {self.change_trials} trials of {_DEFAULT} replicates in {_CELLS} cells; "
            f"the others had {2 * trials} trials, each fitting {max(SIZES):,} rows of power and holding out as many."
        )
        heat = HeatMap("Share of trials with an alarm", list(_CHANGES), columns, rates, 0, 1, digits=2)
        sections = [
            Section("Planted changes", [Table("changes", caption, rows), Figure("alarms", "Alarm rates.", [heat])]),
            Section("The promised rates", [Table("promises", "Trials with an alarm.", promises)]),
        ]
        design = Ademp(
            "Measure how often the baseline comparison catches a regression, and how often it cries wolf.",
            "The check's own designs and sizes. Trials share no replicates.",
            "The chance of an alarm.",
            "The paired comparison alone, without the contract checks and gates, which would catch more; "
            f"held-out ten-bin ECE against {ECE_THRESHOLD}; a one-sided paired Brier test at {ALARM_RATE}.",
            "The share of trials with an alarm.",
        )
        metrics = {"bugs_caught": float(bugs[0]), "harmless_alarms": float(harmless[0])}
        return Conclusion("The checker, checked", finding, sections, ledger, design, metrics, derived)

    def _changes(
        self, results: Mapping[str, Results], ledger: Ledger, derived: list[dict[str, Any]]
    ) -> tuple[list[dict[str, str]], Array]:
        rows, rates = [], []
        for name, change in _CHANGES.items():
            cells = [(design, n) for design in DESIGNS for n in SIZES]
            before, after = (np.array([results["changes"].values(*c, fit.__name__) for c in cells]) for fit in change)
            alarms = np.max([_alarms(*pair, self.change_trials) for pair in zip(before, after, strict=True)], axis=0)
            worst = int((after.mean(axis=1) / before.mean(axis=1)).argmax())
            rise, cell = _rise(before[worst], after[worst]), Cell("all", max(SIZES), name)
            rivals = results["rivals"].matrix("power", max(SIZES), name).T
            if name in HARMLESS:
                ledger.gate("harmless", cell, always(1 - alarms, "no alarm in any trial"))
            elif name == "drops_half_the_rows":
                ledger.control("harmless", cell, always(1 - alarms, "no alarm in any trial"))
            derived.append(summary_row(cell, "alarm", alarms))
            rates.append([alarms.mean(), *rivals.mean(axis=1)])
            rows.append(
                {
                    "change": name,
                    "kind": "bug" if name in BUGS else "harmless",
                    "in": change.before.__name__,
                    "largest rise in CE": f"{rise:.0%}" if name in BUGS else "",
                    "calib check": f"{alarms.sum():.0f} of {len(alarms)}",
                    f"ECE >= {ECE_THRESHOLD}": f"{Estimate.of(rivals[0]):.1%}",
                    "Brier test": f"{Estimate.of(rivals[1]):.1%}",
                }
            )
        return rows, np.array(rates)


def _alarms(before: Array, after: Array, trials: int) -> Array:
    """Whether each trial calls this cell worse."""
    pairs = zip(before.reshape(trials, -1), after.reshape(trials, -1), strict=True)
    return np.array([compare(*pair, _CELLS).verdict == "worse" for pair in pairs], dtype=np.float64)


def _rise(before: Array, after: Array) -> Estimate:
    """mean(after) / mean(before) - 1, with the standard error of a ratio of paired means."""
    ratio = float(np.nanmean(after) / np.nanmean(before))
    return Estimate(ratio - 1, Estimate.of((after - ratio * before) / np.nanmean(before)).mcse)


def _power(
    results: Mapping[str, Results], trials: int, ledger: Ledger, derived: list[dict[str, Any]]
) -> list[dict[str, str]]:
    rows = []
    for rise in _RISES:
        for name in (fit.__name__ for fit in _RATES):
            part, cell = results[f"rise_{rise}"], Cell("slope", _SMALL, f"{name}_{rise:.0%}_worse".replace("%", ""))
            before, after = part.values("slope", _SMALL, name), part.values("slope", _SMALL, f"{name}_thinned")
            alarms = _alarms(before, after, trials)
            ledger.gate("power", cell, rate_at_least(alarms, POWER, _ERROR))
            few = _alarms(before[: 10 * trials], after[: 10 * trials], trials)
            ledger.control("power", cell._replace(method="only_10_replicates"), rate_at_least(few, POWER, _ERROR))
            derived.append(summary_row(cell, "alarm", alarms))
            rows.append(
                {
                    "case": f"{name}, worse by {_rise(before, after):.1%} in one cell",
                    "replicates": str(len(before) // trials),
                    "promise": f"at least {POWER:.0%}",
                    "alarms": f"{alarms.sum():.0f} of {trials}",
                }
            )
    return rows


def _false_alarms(results: Results, trials: int, ledger: Ledger, derived: list[dict[str, Any]]) -> list[dict[str, str]]:
    """Independent batches of one cell stand in for a run's cells: the worst case for Bonferroni's correction.

    Those trials are too few to tell 1% from 5%. So more are resampled from their pairs, each in a random order.
    """
    pairs = np.array([results.values("slope", 100, name) for name in results.experiment.methods])
    count = pairs.shape[1]
    rows: list[dict[str, str]] = []
    rng = generator(results.experiment.seed, 0, stream=7)
    picks = ((rng.random(count) * 2 * count).astype(np.intp) for _ in range(_RESAMPLES))
    resampled = (np.array([pairs.take(pick), pairs[::-1].take(pick)]) for pick in picks)
    for name, batches in {"own_randomness": [pairs], "resampled": resampled}.items():
        alarms, naive = np.concatenate([_chance_alarms(batch, trials) for batch in batches], axis=1)
        cell = Cell("slope", 100, name)
        ledger.gate("false_alarms", cell, rate_at_most(alarms, ALARM_RATE, _ERROR))
        ledger.control("false_alarms", cell._replace(method="uncorrected"), rate_at_most(naive, ALARM_RATE, _ERROR))
        derived.append(summary_row(cell, "alarm", alarms))
        rows.append(
            {
                "case": "the same, resampled" if rows else "unchanged, but fitting a random half of the rows",
                "replicates": str(count // (trials * _CELLS)),
                "promise": f"at most {ALARM_RATE:.0%}",
                "alarms": f"{alarms.sum():.0f} of {len(alarms):,}",
            }
        )
    return rows


def _chance_alarms(pairs: Array, trials: int) -> Array:
    """Whether each trial alarms in any cell: by the comparison, and by the control, a t test at 5% in each."""
    first, second = pairs
    naive = [np.nanmean(row) > margin(row, 0.05) for row in (second - first).reshape(trials * _CELLS, -1)]
    both = np.array([_alarms(first, second, trials * _CELLS), naive])
    return np.asarray(both.reshape(2, trials, _CELLS).max(axis=2))
