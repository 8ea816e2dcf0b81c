"""What a check found, as data and as a report."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from calib.checking.comparison import CONFIDENCE, POWER, Change
from calib.checking.plan import TARGET
from calib.gates import Ledger
from calib.report import Block, Command, Report, Section, Table, gates_section, markdown
from calib.report.errors import curves_figure, error_figure, estimates_table
from calib.simulation import Convention, Results
from calib.strict_json import strict

FORMAT = 1


class Finding(NamedTuple):
    name: str
    status: str  # pass, fail, trait, known (a declared failure) or skipped
    detail: str = ""
    replay: str = ""  # the command that shows the failure again


@dataclass
class CheckResult:
    """`passed` is the verdict. `str()` is Markdown; `to_dict()` is what `--json` prints."""

    target: str
    command: str
    convention: Convention | None
    findings: Sequence[Finding]
    ledger: Ledger = field(default_factory=Ledger)
    results: dict[str, Results] = field(default_factory=dict)
    changes: dict[tuple[str, int], Change] = field(default_factory=dict)
    note: str = ""

    @property
    def failures(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.status == "fail"]

    @property
    def passed(self) -> bool:
        return not self.failures

    def __bool__(self) -> bool:
        return self.passed

    def __getitem__(self, name: str) -> Finding:
        return {finding.name: finding for finding in self.findings}[name]

    def __str__(self) -> str:
        return markdown(self.report())

    def __repr__(self) -> str:
        return f"<CheckResult: {self._verdict()}>"

    @property
    def detectable(self) -> float:
        """The least relative rise in CE that the comparison would catch in whichever cell it came."""
        return max((c.detectable for c in self.changes.values() if not math.isnan(c.detectable)), default=math.nan)

    def to_dict(self) -> dict[str, Any]:
        def errors(name: str) -> list[Any]:
            summary = self.results[name].summary() if name in self.results else None
            return [] if summary is None else list(summary[summary["measure"] == "ce"].to_dict("records"))

        cells = [{"design": design, "n": n} | change._asdict() for (design, n), change in self.changes.items()]
        data: dict[str, Any] = strict(
            {
                "format_version": FORMAT,
                "target": self.target,
                "passed": self.passed,
                "note": self.note,
                "convention": self.convention and vars(self.convention),
                "checks": [finding._asdict() for finding in self.findings],
                "gates": [verdict._asdict() for verdict in self.ledger.gates],
                "controls": [verdict._asdict() for verdict in self.ledger.controls],
                "ce": [row for row in errors("main") if row["method"] == TARGET],
                "beside_built_in": errors("beside"),
                "baseline": {"detectable": self.detectable, "cells": cells} if cells else None,
            }
        )
        return data

    def report(self) -> Report:
        order = ("fail", "known", "trait", "skipped")
        notable = sorted((f for f in self.findings if f.status != "pass"), key=lambda f: order.index(f.status))
        if self.convention is None:
            notable = self.failures or notable[:1]
        rows = [{"check": f.name, "result": f.status.replace("fail", "FAIL"), "detail": f.detail} for f in notable]
        passes = ", ".join(finding.name for finding in self.findings if finding.status == "pass")
        replays = "\n".join(dict.fromkeys(finding.replay for finding in self.failures if finding.replay))
        checks: list[Block] = [
            Table("checks", "A failure is wrong for any calibrator. A trait is only reported.", rows)
        ]
        if passes:
            checks.append(f"Passed: {passes}.")
        if replays:
            checks += ["To see a failure again, in one process and with its traceback:", Command(replays)]
        sections = [Section("Checks", checks), *self._baseline(), *self._errors()]
        if self.command:
            sections.append(Section("Reproduce", [Command(self.command)], page_only=True))
        called = f"Called as {self.convention}." if self.convention else "It does not run on ordinary data."
        return Report(
            f"calib check {self.target}", f"{called} {self.note}".strip(), self._verdict(), self.passed, sections
        )

    def _verdict(self) -> str:
        counts = {status: sum(f.status == status for f in self.findings) for status in ("pass", "trait", "known")}
        tally = f"{counts['pass']} checks pass; traits: {counts['trait']}; known failures: {counts['known']}."
        return f"PASS. {tally}" if self.passed else f"FAIL: {', '.join(f.name for f in self.failures)}. {tally}"

    def _baseline(self) -> list[Section]:
        rows = [{"design": design, "n": f"{n:,}"} | _describe(change) for (design, n), change in self.changes.items()]
        caption = (
            f"Paired differences, with intervals that hold for all {len(rows)} cells together at {CONFIDENCE:.1%}."
        )
        blocks: list[Block] = [Table("baseline", caption, rows)]
        if few := [f"{design} at n = {n:,}" for (design, n), change in self.changes.items() if change.concentrated]:
            blocks.append(f"On {', '.join(few)}, a few replicates changed a lot, and did so again in every rerun.")
        if not math.isnan(self.detectable):
            power = f"The smallest regression that this run would catch in any cell, {POWER:.0%} of the time"
            blocks.append(f"{power}, is {self.detectable:.0%} more CE.")
        return [Section("Against the baseline", blocks)] if rows else []

    def _errors(self) -> list[Section]:
        if "beside" not in self.results:
            return []
        beside = self.results["beside"]
        methods, designs = list(beside.experiment.methods), beside.experiment.designs
        caption = f"Mean CE ± its Monte Carlo standard error, on the same {beside.experiment.replicates} replicates."
        figures = [error_figure(beside, dict.fromkeys(designs, methods))]
        if "portraits" in self.results:
            figures.insert(0, curves_figure(self.results["portraits"], dict.fromkeys(designs, (TARGET,))))
        table = estimates_table("ce", caption, beside, methods)
        return [Section("Beside the built-in calibrators", [table, *figures]), gates_section(self.ledger)]


def _describe(change: Change) -> dict[str, str]:
    if math.isnan(change.low):
        return {"verdict": change.verdict, "CE now": "failed"}
    return {
        "verdict": change.verdict,
        "CE now": f"{change.after:.5f}" + (f" ({change.newly_failed} more failed)" if change.newly_failed else ""),
        "CE before": f"{change.before:.5f}",
        "difference": f"{change.difference:+z.5f}",
        "interval": f"{change.low:+z.5f} to {change.high:+z.5f}",
        "could catch": "" if math.isnan(change.detectable) else f"{change.detectable:.0%}",
    }
