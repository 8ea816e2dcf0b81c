"""Turn experiments into results: plan the blocks, reuse finished ones, and run the rest."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from calib.errors import require, unknown
from calib.simulation.backends import Backend, Local
from calib.simulation.checkpoints import Checkpoints
from calib.simulation.experiment import Cell, Experiment
from calib.simulation.fingerprint import Fingerprint, Fingerprinter
from calib.simulation.results import Results
from calib.simulation.supervisor import Supervisor
from calib.simulation.task import Rows, Task


class _Block(NamedTuple):
    """Where a task's rows belong, and the rows of the same block that were already on disk."""

    results: Results
    design: str
    checkpoint: str | None
    digests: Mapping[str, str]
    earlier: Mapping[str, Rows]


class Runner:
    """Runs experiments on one backend, whose workers stay up until the `with` block ends.

    With `checkpoints`, finished blocks are kept in that folder and reused. `patience` is how many
    replicates in a row a method may crash or hang on before the rest are failed untried.
    """

    def __init__(
        self,
        backend: Backend | None = None,
        *,
        checkpoints: Path | None = None,
        progress: bool = False,
        patience: int = 8,
    ) -> None:
        self.backend = backend or Local()
        self.checkpoints = None if checkpoints is None else Checkpoints(checkpoints)
        self._progress, self._patience = progress, patience
        self._fingerprint = Fingerprinter()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.backend.close()

    def run(self, experiment: Experiment) -> Results:
        return self.run_all({"": experiment})[""]

    def run_all(self, experiments: Mapping[str, Experiment]) -> dict[str, Results]:
        """Run several experiments as one queue of tasks."""
        scratch = None if self.checkpoints is None else self.checkpoints.folder
        results = {name: Results(experiment, scratch) for name, experiment in experiments.items()}
        parts = experiments.values()
        count = sum(len(part.designs) for part in parts for n in part.sizes for _ in part.blocks(n))
        bar = tqdm(
            total=sum(part.replicates * len(list(part.cells())) for part in parts),
            unit=" fits",
            unit_scale=True,
            disable=not self._progress,
            delay=2,
            leave=False,
            mininterval=0.2 if sys.stderr.isatty() else 10,
        )
        tasks = (task for part in results.values() for task in self._plan(part, bar.update))
        # One BLAS thread here as in the workers: more would change the rounding.
        with bar, threadpool_limits(1):
            for block, task, rows in Supervisor(self.backend, self._patience).run(tasks, count):
                self._keep(block, task, rows)
                bar.update(len(task.replicates) * len(rows))
        return results

    def _plan(self, results: Results, reused: Callable[[int], object]) -> Iterator[tuple[_Block, Task]]:
        """Store what the checkpoints hold, and yield tasks for the rest."""
        part = results.experiment
        prints = {name: self._fingerprint(method) for name, method in part.methods.items()}
        digests = {name: one.digest for name, one in prints.items() if one.certain}
        for design_name, design in part.designs.items():
            setting = self._fingerprint((part.procedure, design))
            foreign = frozenset(name for name, one in prints.items() if one.foreign or setting.foreign)
            for n in part.sizes:
                for replicates in part.blocks(n):
                    checkpoint, saved = self._saved(setting, n, part.seed, replicates.start)
                    earlier = {name: saved[digest] for name, digest in digests.items() if digest in saved}
                    missing: dict[int, dict[str, Any]] = defaultdict(dict)
                    for name, method in part.methods.items():
                        have = min(len(earlier[name].values), len(replicates)) if name in earlier else 0
                        if have:
                            failures = {i: why for i, why in earlier[name].failures.items() if i in replicates}
                            rows = Rows(earlier[name].values[:have], failures)
                            results.store(Cell(design_name, n, name), replicates.start, rows)
                            reused(have)
                        if have < len(replicates):
                            missing[have][name] = method
                    block = _Block(results, design_name, checkpoint, digests, earlier)
                    for have, methods in missing.items():
                        tainted = foreign.intersection(methods)
                        yield block, Task(part.procedure, design, n, part.seed, replicates[have:], methods, tainted)

    def _saved(self, setting: Fingerprint, *where: int) -> tuple[str | None, dict[str, Rows]]:
        if self.checkpoints is None or not setting.certain:
            return None, {}
        name = self.checkpoints.name(setting.digest, *where)
        return name, self.checkpoints.read(name)

    def _keep(self, block: _Block, task: Task, answers: dict[str, Rows]) -> None:
        worth_saving = {}
        for name, rows in answers.items():
            block.results.store(Cell(block.design, task.n, name), task.replicates.start, rows)
            # Any failure but a refused sample may be the machine's fault, so the next run tries it again.
            if name in block.digests and all(failure.refused for failure in rows.failures.values()):
                if before := block.earlier.get(name):
                    rows = Rows(np.vstack([before.values, rows.values]), before.failures | rows.failures)
                worth_saving[block.digests[name]] = rows
        if self.checkpoints is not None and block.checkpoint is not None and worth_saving:
            self.checkpoints.write(block.checkpoint, worth_saving)


def run(experiment: Experiment, jobs: int = -1, progress: bool = False) -> Results:
    """Run one experiment on this machine.

    >>> from calib import PlattScaling
    >>> from calib.designs import PUBLISHED
    >>> from calib.simulation import FitAndScore
    >>> results = run(Experiment(FitAndScore(), PUBLISHED, [4000], {"platt": PlattScaling()}, replicates=50))
    >>> results.estimate("power", 4000, "platt").mean < 0.02
    True
    """
    with Runner(Local(jobs=jobs), progress=progress) as runner:
        return runner.run(experiment)


def replay(experiment: Experiment, cell: Cell, replicate: int) -> dict[str, float]:
    """Run one replicate in this process, so that a failure shows its traceback and a debugger can stop in it."""
    if cell.design not in experiment.designs:
        raise unknown("design", cell.design, experiment.designs)
    if cell.method not in experiment.methods:
        raise unknown("method", cell.method, experiment.methods)
    require(cell.n >= 2 and replicate >= 0, "n must be at least 2, and the replicate 0 or more")
    design, methods = experiment.designs[cell.design], {cell.method: experiment.methods[cell.method]}
    task = Task(experiment.procedure, design, cell.n, experiment.seed, range(replicate, replicate + 1), methods)
    with threadpool_limits(1):
        return task.replay()
