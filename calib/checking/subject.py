"""The calibrator under test, with the few operations that contract checks are written in."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from calib.designs import PUBLISHED
from calib.numerics import Array
from calib.simulation import Foreign
from calib.simulation.procedure import seed_globals


class BrokenContractError(Exception):
    """Wrong for any calibrator."""


class TraitError(Exception):
    """Worth knowing, but not wrong."""


class Data(NamedTuple):
    scores: Array
    outcomes: Array
    text: str

    @staticmethod
    def drawn(n: int, seed: int = 0, design: str = "slope") -> "Data":
        sample = PUBLISHED[design].draw(n, seed)
        text = f"calib.designs.PUBLISHED[{design!r}].draw({n}, {seed})"
        return Data(sample.scores, sample.outcomes.astype(int), text)

    @staticmethod
    def counted(counts: dict[float, tuple[int, int]], dtype: type = np.float64) -> "Data":
        """From {score: (events, rows)}."""
        scores: Array = np.repeat(np.array(list(counts), dtype=dtype), [rows for _, rows in counts.values()])
        outcomes = np.concatenate([np.arange(rows) < events for events, rows in counts.values()]).astype(int)
        text = ", ".join(f"{score!r}: {events}/{rows}" for score, (events, rows) in counts.items())
        return Data(scores, outcomes, f"{{{text}}} (score: events/rows)")


ORDINARY = Data.drawn(1000)
# From the smallest up, for showing a failure on as little data as possible.
SMALLER = (
    Data.counted({0.3: (0, 1), 0.7: (1, 1)}),
    Data.counted({0.3: (2, 10), 0.7: (8, 10)}),
    Data.drawn(30),
    Data.drawn(200),
)


class Subject:
    """Every fit starts from the same global random state, so that two fits can be compared."""

    def __init__(self, method: Foreign, pulse: Callable[[], object]) -> None:
        self._method, self._pulse = method, pulse
        self.seed = 0
        self.convention = method.detect()

    def fit(self, data: Data, model: Any = None, copy: bool = True, weights: Array | None = None) -> Any:
        self._pulse()
        seed_globals(self.seed, 0)
        scores, outcomes = (np.array(part, copy=copy) for part in data[:2])
        return self.convention.train(self.new() if model is None else model, scores, outcomes, weights)

    def new(self) -> Any:
        seed_globals(self.seed, 1)
        return self._method.build()

    def predict(self, model: Any, scores: Any) -> Array:
        self._pulse()
        return self.convention.probabilities(model, np.array(scores, dtype=np.float64))

    def fit_predict(self, data: Data, scores: Any, weights: Array | None = None) -> Array:
        return self.predict(self.fit(data, weights=weights), scores)

    def is_random(self, scores: Array) -> bool:
        """Whether two fits to the same rows differ."""
        return difference(scores, self.fit_predict(ORDINARY, scores), self.fit_predict(ORDINARY, scores)) is not None


def first_where(wrong: Array, scores: Any, values: Array) -> str | None:
    if not wrong.any():
        return None
    row = int(wrong.argmax())
    return f"predicts {float(values[row])!r} for the score {float(scores[row])!r}"


def invalid(scores: Any, values: Array) -> str | None:
    """The first prediction that is not a probability."""
    return first_where(~((values >= 0) & (values <= 1)), scores, values)


def difference(scores: Array, one: Array, other: Array, tolerance: float = 1e-6) -> str | None:
    """The largest disagreement, if it is beyond what single precision explains."""
    gaps = np.nan_to_num(np.abs(one - other), nan=0.0) + (np.isnan(one) != np.isnan(other))
    row = int(gaps.argmax())
    if gaps[row] <= tolerance:
        return None
    return f"the score {float(scores[row]):.6g} gives {float(one[row]):.6g}, then {float(other[row]):.6g}"
