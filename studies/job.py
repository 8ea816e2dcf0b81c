"""One job: from a resolved config to artifacts and an exit status."""

import hashlib
import json
import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from calib.errors import require, unknown
from calib.report import Command, Report, Section, Table, failures_section, gates_section, markdown
from calib.simulation import Cell, Experiment, Results, Runner, replay
from studies import artifacts
from studies.config import EXECUTION, backend_of, settings_of, study_of
from studies.folder import claim
from studies.study import Conclusion

RUNS = Path("results/runs")
_SPARE_CHECKPOINT_BYTES = 512_000_000  # of other runs, in the folder that runs without output= share


def run_job(config: Mapping[str, Any], name: str, words: Sequence[str], output: Path | None) -> int:
    """`name` is the study's, and `words` are the arguments that reproduce the job."""
    study, settings = study_of(config), settings_of(config)
    experiments = study.experiments(settings)
    if config["replay"]:
        return _replay(experiments, config["replay"])
    declared = {key: value for key, value in config.items() if key not in EXECUTION}
    folder = output or RUNS / _folder_name(name, words, declared)
    backend, checkpoints = backend_of(config), (output or RUNS) / ".checkpoints"
    with claim(folder):
        with Runner(backend, checkpoints=checkpoints, progress=True) as runner:
            assert runner.checkpoints is not None
            try:
                results = runner.run_all(experiments)
            finally:
                runner.checkpoints.prune(_SPARE_CHECKPOINT_BYTES)
        conclusion = study.conclude(settings, results)
        kept = {key: part for key, part in results.items() if key not in study.page_only}
        report = _report(conclusion, kept, shlex.join(["python", "-m", "studies.run", *words]))
        artifacts.write(folder, declared, list(kept.values()), conclusion, report)
        if output:
            runner.checkpoints.prune()
    print(markdown(report))
    print(f"Wrote {folder / 'report.html'} and the other artifacts beside it.", file=sys.stderr)
    return 0 if report.holds else 1


def _report(conclusion: Conclusion, results: Mapping[str, Results], command: str) -> Report:
    def replay_command(experiment: str, cell: Cell, replicate: int) -> str:
        return f"{command} " + shlex.quote(f"replay={experiment}/{cell.design}/{cell.n}/{cell.method}/{replicate}")

    failures = [failure for part in results.values() for cell in part.failures.values() for failure in cell.values()]
    verdict = str(conclusion.ledger) + (f" Failed replicates: {len(failures):,}." if failures else "")
    design = [{"": step.capitalize(), "this study": text} for step, text in conclusion.ademp._asdict().items()]
    sections = [
        *conclusion.sections,
        gates_section(conclusion.ledger),
        *failures_section(results, replay_command),
        Section("Design", [Table("design", "In ADEMP order.", design)], page_only=True),
        Section("Reproduce", [Command(command)], page_only=True),
    ]
    holds = conclusion.ledger.holds and all(failure.refused for failure in failures)
    return Report(conclusion.title, conclusion.finding, verdict, holds, sections)


def _folder_name(study: str, words: Sequence[str], declared: Mapping[str, Any]) -> str:
    """Readable, and different for every config, so that no run overwrites another's results."""
    slug = "-".join(re.findall(r"[A-Za-z0-9_]+", " ".join(w for w in words if not w.startswith("study="))))[:48]
    digest = hashlib.sha256(json.dumps(declared).encode()).hexdigest()[:8]
    return "-".join(filter(None, [re.sub(r"\W", "_", study), slug.strip("-"), digest]))


def _replay(experiments: Mapping[str, Experiment], where: str) -> int:
    match = re.fullmatch(r"(.+)/(.+)/(\d+)/(.+)/(\d+)", where)
    require(match, f"replay must be experiment/design/n/method/replicate, not {where!r}")
    assert match is not None
    name, design, n, method, replicate = match.groups()
    if name not in experiments:
        raise unknown("experiment", name, experiments)
    for measure, value in replay(experiments[name], Cell(design, int(n), method), int(replicate)).items():
        print(f"{measure} {value:.10g}")
    return 0
