"""Turn what users pass (lists, arrays, Series, labels of any usual coding) into checked float arrays."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from calib.errors import InputError, require
from calib.numerics import Array
from calib.numerics.extremes import greatest, least

# Codings in which the positive label is beyond doubt. In 1/2 it is not.
POSITIVE_LABELS = frozenset({"1", "1.0", "+1", "true", "t", "yes", "y", "positive", "pos"})
NEGATIVE_LABELS = frozenset({"0", "0.0", "-1", "-1.0", "false", "f", "no", "n", "negative", "neg"})
_NEGLIGIBLE = 1e-50  # a weight this far below the largest counts as zero


def as_rows(
    scores: ArrayLike, outcomes: ArrayLike, weights: ArrayLike | None = None
) -> tuple[Array, Array, Array | None]:
    """Finite scores, outcomes of 0 and 1, and positive weights. Rows of weight zero are left out."""
    q, y = as_numbers(scores, "score"), as_outcomes(outcomes)
    if not len(q) == len(y) > 0:
        raise InputError("there are no rows" if len(q) == len(y) else f"{len(q)} scores but {len(y)} outcomes")
    if weights is None:
        return q, y, None
    w = as_numbers(weights, "weight")
    require(len(w) == len(q), f"{len(q)} scores but {len(w)} weights")
    if w.min() <= 0:
        require(w.min() == 0, f"weight {float(w.min())!r} at position {int(w.argmin())} is negative")
        require(w.max() > 0, "every weight is zero")
    largest = float(w.max())
    if not 1e-100 < largest < 1e100:  # sums and squares would leave the range of a float
        w, largest = w / largest, 1.0
    held = w > largest * _NEGLIGIBLE
    return (q, y, w) if held.all() else (q[held], y[held], w[held])


def as_numbers(values: ArrayLike, what: str) -> Array:
    """A contiguous 1-D float64 array of finite numbers. It may share memory with the input."""
    column = as_column(values, what)
    if column.dtype.kind in "cmM":  # not `require`: a dtype's name takes longer to build than the checks to run
        raise InputError(f"{what}s must be real numbers, not {column.dtype.name}")
    try:
        numbers = np.ascontiguousarray(column, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{what}s must be numbers: {error}") from None
    finite = np.isfinite(numbers)
    if len(finite) and not least(finite):
        row = int(finite.argmin())
        raise InputError(f"{what} at position {row} is {numbers[row]} ({int((~finite).sum())} not finite)")
    return numbers


def as_outcomes(values: ArrayLike) -> Array:
    """Outcomes as 0.0 and 1.0, from 0/1, -1/1, booleans, yes/no or true/false."""
    column = as_column(values, "outcome")
    if _is_binary(column):
        return column.astype(np.float64)
    labels, codes = np.unique(column if column.dtype.kind in "iuf" else column.astype(str), return_inverse=True)
    words = [str(label).strip().lower() for label in labels]
    known = set(words) <= POSITIVE_LABELS | NEGATIVE_LABELS
    if not known or {"0", "-1"} <= {word.removesuffix(".0") for word in words}:
        shown = ", ".join(str(label) for label in labels[:6]) + (", ..." if len(labels) > 6 else "")
        if len(labels) == 2 and not any(_is_missing(label) for label in labels):
            raise InputError(f"outcomes are coded {shown}: which is positive? Pass `outcomes == that_label`")
        raise InputError(f"outcomes must be two labels such as 0 and 1, with none missing; found {shown}")
    return np.array([word in POSITIVE_LABELS for word in words], dtype=np.float64)[codes]


def _is_binary(column: Array) -> bool:
    kind = column.dtype.kind
    if kind == "b" or not len(column):
        return True
    if kind == "f":
        return bool(np.count_nonzero(column == 1) == np.count_nonzero(column.astype(np.bool_)))
    return kind in "iu" and least(column) >= 0 and greatest(column) <= 1


def _is_missing(label: Any) -> bool:
    return str(label) in {"None", "<NA>", "", str(math.nan)}


def as_column(values: ArrayLike, what: str) -> Array:
    """One value per row, of any type, from a sequence or a table of one column."""
    if np.ma.is_masked(values):
        raise InputError(f"some {what}s are masked; leave those rows out")
    try:
        column = np.asarray(values)
    except ValueError:
        raise InputError(f"{what}s must be one column, with one value in each row") from None
    if column.ndim == 2 and column.shape[1] == 1:
        return column[:, 0]
    if column.ndim != 1:
        hint = "; pass the positive class's column" if column.shape[1:] == (2,) else ""
        raise InputError(f"{what}s must be one column, not shape {column.shape}{hint}")
    return column
