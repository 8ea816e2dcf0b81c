"""Degenerate and extreme data. A surprise here is reported as a trait, unless the process dies or hangs."""

import warnings
from typing import Any

import numpy as np

from calib.checking.subject import ORDINARY, Data, Subject, TraitError, difference, invalid
from calib.numerics import Array

_MIDDLE = np.array([0.3, 0.5, 0.7])


def _valid(subject: Subject, data: Data, scores: Any) -> Array:
    values = subject.fit_predict(data, scores)
    if found := invalid(scores, values):
        raise TraitError(f"{found}, after a fit on {data.text}")
    return values


def _near(subject: Subject, data: Data, expected: dict[float, float], tolerance: float) -> None:
    values = _valid(subject, data, list(expected))
    if np.abs(values - list(expected.values())).max() > tolerance:
        raise TraitError(f"predicts {values.round(3).tolist()} for {list(expected)}, after a fit on {data.text}")


def nearly_equal_scores(subject: Subject) -> None:
    """Copes with scores a subnormal distance apart."""
    _near(subject, Data.counted({0.0: (1, 10), 3e-319: (2, 10), 7e-312: (3, 10), 0.5: (8, 10)}), {1e-315: 0.2}, 0.101)


def outside_fitted_range(subject: Subject) -> None:
    """Gives probabilities beyond two fitted scores."""
    _valid(subject, Data.counted({0.3: (2, 10), 0.7: (8, 10)}), [0.05, 0.95])


def margin_units(subject: Subject) -> None:
    """Gives the same answer for margins in any unit."""
    fits = [
        _valid(subject, Data.counted({-unit: (2, 10), 0.0: (5, 10), unit: (8, 10)}), [-unit, 0.0, unit])
        for unit in (1.0, 1e9)
    ]
    if found := difference(np.array([-1.0, 0.0, 1.0]), fits[0], fits[1], 1e-3):
        raise TraitError(f"{found} with every margin multiplied by 1e9")


def margin_or_probability(subject: Subject) -> None:
    """After a fit on margins, reads 0.5 the same way whatever is beside it."""
    model = subject.fit(ORDINARY._replace(scores=12 * ORDINARY.scores - 6))
    if found := difference(
        np.array([0.5]), subject.predict(model, [0.5, 0.5])[:1], subject.predict(model, [0.5, 3])[:1]
    ):
        raise TraitError(f"{found} when 3 is in the same call")


def tied_scores(subject: Subject) -> None:
    """Gives the same fit to tied scores in any row order."""
    data, scores = Data.counted({0.2: (1, 1), 0.6: (2, 9)}), np.array([0.2, 0.6])
    flipped = Data(data.scores[::-1], data.outcomes[::-1], data.text)
    if found := difference(scores, _valid(subject, data, scores), _valid(subject, flipped, scores), 1e-3):
        raise TraitError(f"{found} with the rows of {data.text} reversed")


def zero_weights(subject: Subject) -> None:
    """Ignores rows of weight zero."""
    padded = Data(np.append(ORDINARY.scores, [0.3] * 200), np.append(ORDINARY.outcomes, [1] * 200), "")
    weights = (np.arange(len(padded.scores)) < len(ORDINARY.scores)) * 1.0
    weighted = subject.fit_predict(padded, _MIDDLE, weights)
    if found := difference(_MIDDLE, subject.fit_predict(ORDINARY, _MIDDLE), weighted, 1e-3):
        raise TraitError(f"{found} with 200 rows of weight zero added")


def one_outcome(subject: Subject) -> None:
    """Shows what becomes of a sample with no events."""
    values = _valid(subject, Data(np.linspace(0.1, 0.9, 20), np.zeros(20, dtype=int), "20 negatives"), _MIDDLE)
    raise TraitError(f"accepts 20 negatives, and predicts {values[1]:.3g}")


def separable(subject: Subject) -> None:
    """Ends, with probabilities, on data that a threshold separates."""
    _valid(subject, Data.counted({0.2: (0, 10), 0.8: (10, 10)}), [0.2, 0.5, 0.8])


def exact_zero_and_one(subject: Subject) -> None:
    """Fits float32 scores of exactly 0 and 1."""
    data = Data.counted({0.0: (1, 10), 0.5: (5, 10), 1.0: (9, 10)}, np.float32)
    _near(subject, data, {0.0: 0.1, 0.5: 0.5, 1.0: 0.9}, 0.1)


def constant_scores(subject: Subject) -> None:
    """Predicts about the base rate when every score is the same."""
    _near(subject, Data.counted({0.7: (6, 30)}), {0.7: 0.2}, 0.1)


def reversed_scores(subject: Subject) -> None:
    """Warns when the score or the label looks flipped."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        values = _valid(subject, Data.counted({0.2: (8, 10), 0.5: (5, 10), 0.8: (2, 10)}), [0.2, 0.5, 0.8])
    if not any(issubclass(warning.category, UserWarning) for warning in caught):
        raise TraitError(f"says nothing, and predicts {values.round(2).tolist()} where the rates are [0.8, 0.5, 0.2]")


def label_codes(subject: Subject) -> None:
    """Reads outcomes coded -1/1 or 1/2 rightly, or refuses them."""
    usual = subject.fit_predict(ORDINARY, _MIDDLE)
    for name, outcomes in {"-1/1": 2 * ORDINARY.outcomes - 1, "1/2": ORDINARY.outcomes + 1}.items():
        try:
            values = subject.fit_predict(ORDINARY._replace(outcomes=outcomes), _MIDDLE)
        except (ValueError, TypeError):
            continue
        if found := difference(_MIDDLE, usual, values, 0.1):
            raise TraitError(f"{found} with outcomes coded {name}")


HARD_INPUTS = (
    nearly_equal_scores,
    outside_fitted_range,
    margin_units,
    margin_or_probability,
    tied_scores,
    zero_weights,
    one_outcome,
    separable,
    exact_zero_and_one,
    constant_scores,
    reversed_scores,
    label_codes,
)
