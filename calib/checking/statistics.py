"""The findings that come from replicates: the gates, their controls, and the comparison with a baseline."""

from collections.abc import Callable

from calib.checking.comparison import Change
from calib.checking.outcome import Finding
from calib.checking.plan import TARGET
from calib.gates import Ledger, Verdict
from calib.gates.calibration import judge_error, judge_learning, judge_structure
from calib.simulation import Cell, Results
from calib.simulation.supervisor import NOT_TRIED

GATES = ("structure", "reduction_slope", "reduction_power", "resolution", "damage", "learning")
STATISTICS = ("completes", *GATES, "controls")

Replay = Callable[[Cell, int], str]


def judge(results: Results) -> Ledger:
    """The gates that bind. The other cells are reported, and face only `structure`."""
    ledger = Ledger()
    judge_structure(ledger, results, [TARGET])
    judge_error(ledger, results, [TARGET])
    ledger = Ledger(*([v for v in part if v.verdict != "skipped"] for part in (ledger.gates, ledger.controls)))
    judge_learning(ledger, results, [TARGET])
    return ledger


def findings(results: Results, ledger: Ledger, replay: Replay) -> list[Finding]:
    found = [_completes(results, replay)]
    for name in GATES:
        verdicts = [v for v in ledger.gates if name in (v.gate, f"{v.gate}_{v.design}")]
        worst = min(verdicts, key=lambda verdict: ("fail", "skipped", "pass").index(verdict.verdict))
        found.append(_of_gate(name, worst, results, replay))
    escaped = ", ".join(f"{v.method} passed {v.gate} on {v.design}" for v in ledger.escaped)
    return [*found, Finding("controls", "fail" if escaped else "pass", escaped)]


def against_baseline(changes: dict[tuple[str, int], Change]) -> Finding:
    worse = [
        f"{design} at n = {n:,} "
        + (f"({c.newly_failed} more replicates fail)" if c.newly_failed else f"({c.before:.4f} to {c.after:.4f})")
        for (design, n), c in changes.items()
        if c.verdict == "worse"
    ]
    detail = f"CE is worse in {len(worse)} of {len(changes)} cells: {', '.join(worse[:3])}" + ", ..." * (len(worse) > 3)
    return Finding("baseline", "fail", detail) if worse else Finding("baseline", "pass")


def _completes(results: Results, replay: Replay) -> Finding:
    failed = [
        (cell, replicate, why.cause)
        for cell in results.experiment.cells()
        for replicate, why in sorted(results.failures.get(cell, {}).items())
        if cell.method == TARGET and not why.refused
    ]
    if not failed:
        return Finding("completes", "pass")
    cell, replicate, cause = min(failed, key=lambda failure: failure[2].startswith(NOT_TRIED))
    untried = sum(cause.startswith(NOT_TRIED) for *_, cause in failed)
    count = f"{len(failed) - untried:,} of the replicates failed" + (
        f", and {untried:,} were not tried" if untried else ""
    )
    detail = f"{count}; on {cell.design} at n = {cell.n:,}, replicate {replicate}: {cause}"
    return Finding("completes", "fail", detail, replay(cell, replicate))


def _of_gate(name: str, verdict: Verdict, results: Results, replay: Replay) -> Finding:
    cell = Cell(verdict.design, verdict.n, TARGET)
    if verdict.verdict != "fail":
        return Finding(name, verdict.verdict, verdict.detail)
    where = f"on {cell.design} at n = {cell.n:,}"
    if results.failures.get(cell):
        return Finding(name, "fail", f"{len(results.failures[cell])} of the replicates failed {where}")
    if name == "structure":
        replicate = int(results.values(*cell, "in_range").argmin())
        return Finding(name, "fail", f"a prediction is outside [0, 1] {where}", replay(cell, replicate))
    what = "the change in CE" if name == "learning" else "the worst CE"
    detail = f"{where}, {what} is {verdict.observed:.4f}, not below {verdict.bound:.4f} ({verdict.basis})"
    return Finding(
        name, "fail", detail, "" if name == "learning" else replay(cell, int(results.values(*cell).argmax()))
    )
