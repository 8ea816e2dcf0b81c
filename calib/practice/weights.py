"""Whether a column of weights counts repeated rows, or only says how much each row matters."""

import numpy as np

from calib.errors import require, unknown
from calib.practice.rows import Rows

WEIGHTINGS = ("auto", "counts", "relative")


def settle_weights(rows: Rows, weighting: str) -> None:
    """Put the weights in the form that calibrators read as meant: whole numbers for counts, and else fractions.

    Survey weights taken for counts would claim far more rows than there are, and a flexible method would overfit.
    """
    if weighting not in WEIGHTINGS:
        raise unknown("weighting", weighting, WEIGHTINGS)
    if rows.weights is None or rows.weights.max() == 0:
        return
    whole = bool((rows.weights % 1 == 0).all())
    require(whole or weighting != "counts", "weights that are counts must be whole numbers")
    if weighting == "counts" or (weighting == "auto" and whole and _are_counts(rows)):
        rows.notes.append(f"The weights are read as counts, of {rows.weights.sum():,.0f} rows in all.")
    elif whole:
        rows.weights = rows.weights / (2 * rows.weights.max())
        rows.notes.append("The weights are read as relative, and not as counts of rows.")


def _are_counts(rows: Rows) -> bool:
    """A table of counts has two rows for most scores, one for each outcome."""
    assert rows.weights is not None
    if rows.weights.max() == 1:
        return True
    rarer, other = sorted((rows.scores[rows.outcomes == outcome] for outcome in (0, 1)), key=len)
    if 2 * np.isin(rarer, other).sum() <= len(rarer):
        return False
    require(
        all(len(np.unique(side)) == len(side) for side in (rarer, other)),
        "these whole-number weights could be counts of rows or sampling weights; set the weighting to counts or "
        "relative (--weighting)",
    )
    return True
