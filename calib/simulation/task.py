"""A block of replicates as a pure task."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from calib.errors import OneOutcomeError
from calib.numerics import Array
from calib.simulation.procedure import Procedure, seed_globals

_ROWS_AT_ONCE = 200_000


class Failure(NamedTuple):
    """Why a replicate gave no numbers. `refused` means that its sample held one outcome only."""

    cause: str
    refused: bool = False

    @staticmethod
    def of(error: BaseException) -> "Failure":
        message = " ".join(str(error).split())[:400]
        return Failure(f"{type(error).__name__}: {message}", isinstance(error, OneOutcomeError))


@dataclass(eq=False)
class Rows:
    """One method's numbers for consecutive replicates, shape (replicates, measures), NaN where one failed."""

    values: Array
    failures: dict[int, Failure] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Task:
    procedure: Procedure
    design: Any
    n: int
    seed: int
    replicates: range
    methods: dict[str, Any]
    foreign: frozenset[str] = frozenset()  # methods that run code from outside calib

    def blank(self, name: str) -> Rows:
        return Rows(np.full((len(self.replicates), len(self.procedure.measures(self.methods[name]))), np.nan))

    def run(self, pulse: Callable[[], object]) -> dict[str, Rows]:
        """Evaluate every method on the same data, calling `pulse` at each sign of progress."""
        results = {name: self.blank(name) for name in self.methods}
        step = max(1, min(64, _ROWS_AT_ONCE // self.n))
        for first in range(0, len(self.replicates), step):
            drawn = {}
            for replicate in self.replicates[first : first + step]:
                try:
                    drawn[replicate] = self.procedure.draw(self.design, self.n, self.seed, replicate)
                except Exception as error:
                    for rows in results.values():
                        rows.failures[replicate] = Failure.of(error)
                pulse()
            for name, rows in results.items():
                for group in [[one] for one in drawn] if name in self.foreign else [list(drawn)]:
                    self._fill(rows, name, group, drawn)
                    pulse()
        return results

    def replay(self) -> dict[str, float]:
        """The measures of the first method on the first replicate, letting any exception through."""
        method, replicate = next(iter(self.methods.values())), self.replicates[0]
        data = self.procedure.draw(self.design, self.n, self.seed, replicate)
        seed_globals(self.seed, replicate)
        values = self.procedure.evaluate(method, self.design, data)
        return dict(zip(self.procedure.measures(method), map(float, values), strict=True))

    def _fill(self, rows: Rows, name: str, group: Sequence[int], drawn: dict[int, Any]) -> None:
        if not group:
            return
        method = self.methods[name]
        if name in self.foreign:
            seed_globals(self.seed, group[0])
        try:
            data = [drawn[replicate] for replicate in group]
            values = np.array(self.procedure.evaluate_many(method, self.design, data), dtype=np.float64)
            values = values.reshape(len(group), rows.values.shape[1])
            missing = np.isnan(values).any(axis=0)
            if missing.any():
                raise FloatingPointError(f"{self.procedure.measures(method)[missing.argmax()]} is NaN")
            rows.values[np.subtract(group, self.replicates.start)] = values
        except (Exception, SystemExit) as error:
            if len(group) == 1:
                rows.failures[group[0]] = Failure.of(error)
            else:
                for replicate in group:
                    self._fill(rows, name, [replicate], drawn)
